"""Keeps rendered splits in the cache, so that each picture is rendered once."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Generic, TypeVar

from filelock import FileLock
from tqdm import tqdm

from coopjax.errors import InputError, reading
from coopjax.files import cache_dir

MAX_COUNT = 1_000_000
"""In one split. Each split has a range of seeds of this length."""
Item = TypeVar("Item")


class Lazy(Sequence[Item]):
    """`read(key)` for each key, when it is asked for."""

    def __init__(self, read: Callable[[Any], Item], keys: Sequence[Any]) -> None:
        self._read, self._keys = read, keys

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, index: Any) -> Any:
        keys = self._keys[index]
        return Lazy(self._read, keys) if isinstance(index, slice) else self._read(keys)


@dataclasses.dataclass(frozen=True)
class Store(Generic[Item]):
    """An item is known by its stem: its split's folder, then its id."""

    name: str
    version: int
    """Names the folder: raise it when a seed would give another picture."""
    splits: Mapping[str, int]
    """Each one's usual length."""
    files: Callable[[Path], list[Path]]
    write: Callable[[Path, int], None]
    """Takes the stem and the seed, and leaves each file whole or not at all."""
    read: Callable[[Path], Item]

    def open(self, split: str, count: int | None) -> Sequence[Item]:
        if split not in self.splits:
            raise InputError(f"synthetic:{split}: no such split; there are {', '.join(self.splits)}")
        count = self.splits[split] if count is None else count
        if count > MAX_COUNT:
            raise InputError(f"synthetic:{split}: {count:,} {self.name} are more than the limit of {MAX_COUNT:,}")
        folder = cache_dir(self.name).resolve() / f"v{self.version}" / split
        stems = [folder / f"{split}{i:06d}" for i in range(count)]
        if self._missing(stems):
            with reading(folder):
                folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / "lock"):  # It only keeps two processes from doing the same work.
                self._render(stems, list(self.splits).index(split) * MAX_COUNT)
        return Lazy(self.read, stems)

    def _missing(self, stems: list[Path]) -> list[int]:
        return [i for i, stem in enumerate(stems) if not all(path.exists() for path in self.files(stem))]

    def _render(self, stems: list[Path], first_seed: int) -> None:
        todo, pool = self._missing(stems), ThreadPoolExecutor(min(os.cpu_count() or 1, 4))
        try:
            done = pool.map(lambda i: self.write(stems[i], first_seed + i), todo)
            list(tqdm(done, f"Rendering {self.name}", len(todo), leave=False, mininterval=1))
        finally:
            pool.shutdown(cancel_futures=True)
