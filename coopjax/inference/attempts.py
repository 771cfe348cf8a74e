"""Work on many inputs, in which one that cannot be used is reported and the rest are done."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

from coopjax.errors import InputError

Result = TypeVar("Result")
logger = logging.getLogger(__name__)


class Attempts:
    def __init__(self) -> None:
        self.failures = 0

    def results(self, jobs: Iterable[Callable[[], Result]], total: int, unit: str) -> Iterator[Result]:
        """Raises only if nothing at all could be done."""
        for job in tqdm(jobs, total=total, unit=unit, disable=None, leave=False):
            try:
                yield job()
            except InputError as error:
                if total == 1:
                    raise
                logger.error(f"coopjax: {error}")
                self.failures += 1
        if self.failures == total:
            raise InputError(f"none of the {total} {unit}s could be used")
