"""A SOURCE is a scene file, `DATASET:SPLIT` for a prepared data set or `synthetic:SPLIT`, then maybe `[:N]`."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from coopjax.errors import InputError
from coopjax.scenes import Scene, SceneFile

_DATASET = re.compile(r"(?P<name>[a-z][a-z0-9]+(/\w+)?):(?P<split>\w+)")
_FIRST = re.compile(r"(?P<rest>.+)\[:(?P<count>\d+)\]")


@dataclasses.dataclass(frozen=True)
class Source:
    name: str
    scenes: Sequence[Scene]
    count: int

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Scene]:
        return map(self.scenes.__getitem__, range(self.count))

    def place(self, index: int) -> str:
        """Where a scene is, for messages."""
        return self.scenes.place(index) if isinstance(self.scenes, SceneFile) else f"{self.name}, scene {index + 1}"


def split_count(spec: str) -> tuple[str, int | None]:
    first = None if Path(spec).exists() else _FIRST.fullmatch(spec)
    return (first["rest"], int(first["count"])) if first else (spec, None)


def is_source(spec: str) -> bool:
    """Tells a SOURCE from a photo or a folder of photos."""
    name, _ = split_count(spec)
    return name.lower().endswith((".jsonl", ".ndjson")) or (bool(_DATASET.fullmatch(name)) and not Path(name).exists())


def absolute(spec: str) -> str:
    """The same source, however the working directory changes."""
    name, _ = split_count(spec)
    return str(Path(name).resolve()) + spec[len(name) :] if spec and Path(name).exists() else spec


def open_source(spec: str, data_dir: str | Path | None = None) -> Source:
    name, count = split_count(spec)
    dataset = None if Path(name).exists() else _DATASET.fullmatch(name)
    scenes: Sequence[Scene]
    if dataset is None:
        scenes = SceneFile(name)
    elif dataset["name"] == "synthetic":
        from coopjax.synthetic.splits import open_split

        scenes = open_split(dataset["split"], count)
    else:
        from coopjax.data_prep import open_prepared  # type: ignore[import-not-found, unused-ignore]

        scenes = open_prepared(dataset["name"], dataset["split"], data_dir)
    source = Source(spec, scenes, len(scenes) if count is None else min(count, len(scenes)))
    if not len(source):
        raise InputError(f"{spec}: holds no scenes")
    return source
