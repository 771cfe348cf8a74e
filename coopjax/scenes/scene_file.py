"""Scene files: JSON Lines, one scene a line."""

from __future__ import annotations

import array
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from coopjax.errors import InputError, reading
from coopjax.files import replacing
from coopjax.scenes.scene import Scene
from coopjax.scenes.schema import scene_from_json, scene_to_json

MAX_LINE_BYTES = 4_000_000


class SceneFile(Sequence[Scene]):
    """Random access to a scene file. Opening checks every line, and keeps only the ids and their places."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self.ids: dict[str, int] = {}
        self._offsets, self._lines = array.array("q"), array.array("q")
        with reading(self.path):
            file = self.path.open("rb")
        with file:
            number = 0
            while file.peek(1):
                offset, number = file.tell(), number + 1
                if (scene := self._read_line(file, number)) is None:
                    continue
                if scene.id in self.ids:
                    first = self._lines[self.ids[scene.id]]
                    raise InputError(f"{self.path}, line {number}: id {scene.id!r} is also on line {first}")
                self.ids[scene.id] = len(self._offsets)
                self._offsets.append(offset)
                self._lines.append(number)

    def _read_line(self, file: BinaryIO, number: int) -> Scene | None:
        with reading(f"{self.path}, line {number}"):
            line = file.readline(MAX_LINE_BYTES + 1)
            if len(line) > MAX_LINE_BYTES:
                raise ValueError(f"longer than the limit of {MAX_LINE_BYTES:,} bytes")
            text = line.decode("utf-8-sig").strip()
            if text.startswith("[") or text == "{":
                raise ValueError("a scene file is JSON Lines: one whole {...} object on each line")
            return scene_from_json(text, self.path.parent) if text else None

    def place(self, index: int) -> str:
        return f"{self.path}, line {self._lines[index]}"

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        with self.path.open("rb") as file:
            file.seek(self._offsets[index])
            return self._read_line(file, self._lines[index])

    def __iter__(self) -> Iterator[Scene]:
        return map(self.__getitem__, range(len(self)))


def write_scenes(path: str | Path, scenes: Iterable[Scene], *, corners: bool = False) -> None:
    """Writes the whole file or nothing. `corners` adds each box's corners in OpenCV's camera frame."""
    path = Path(path)
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8") as file:
        for scene in scenes:
            file.write(scene_to_json(scene, path.parent, corners=corners) + "\n")
