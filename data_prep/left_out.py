"""Keeps a malformed part of a download from costing more than itself, and counts what was lost."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")

MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError, OSError)
"""What reading a file that lacks the expected structure raises."""


class LeftOut:
    def __init__(self) -> None:
        self.causes: dict[tuple[str, str], str] = {}
        """By kind of thing and place. A box that several views of a house meet counts once."""

    @contextlib.contextmanager
    def guard(self, what: str, place: str) -> Iterator[None]:
        """Ends the block, and notes why, if it meets malformed data. `what` is a plural, like "3D boxes"."""
        try:
            yield
        except MALFORMED as error:
            cause = f"lacks {error}" if isinstance(error, KeyError) else str(error)
            self.causes[what, place] = " ".join(cause.split())

    def attempt(self, what: str, place: str, read: Callable[..., T], *args: Any) -> T | None:
        with self.guard(what, place):
            return read(*args)
        return None

    def each(self, what: str, place: str, read: Callable[[Any], T | None], entries: Iterable[Any]) -> list[T]:
        """Reads each entry on its own. Those for which `read` gives None are skipped without a note."""
        results = (self.attempt(what, f"{place}, entry {i}", read, entry) for i, entry in enumerate(entries))
        return [result for result in results if result is not None]

    def summary(self) -> list[str]:
        """A line for each kind of thing and cause, commonest first."""
        groups: dict[tuple[str, str], list[tuple[str, str]]] = {}
        for (what, place), cause in self.causes.items():
            groups.setdefault((what, re.sub(r"\d+|'.*'", "", cause)), []).append((place, cause))
        return [
            f"{len(found):>7,} {what}: {found[0][1]} (first: {found[0][0]})"
            for (what, _), found in sorted(groups.items(), key=lambda group: -len(group[1]))
        ]

    def table(self) -> str:
        """Every loss, a line each, with tabs between what, where and why."""
        return "".join(f"{what}\t{place}\t{cause}\n" for (what, place), cause in self.causes.items())
