"""2D detections from other tools: a scene file, COCO results or Total3D's `detections.json`."""

from __future__ import annotations

import collections
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from coopjax.errors import InputError, reading
from coopjax.scenes.coco import CocoCategory, CocoImage
from coopjax.scenes.scene import Objects, Scene
from coopjax.scenes.scene_file import SceneFile
from coopjax.scenes.schema import MAX_OBJECTS, Name, Number, Rectangle, check_box2d

MAX_BYTES = 1_000_000_000
COCO_FURNITURE = {62: "chair", 63: "sofa", 65: "bed", 67: "table", 70: "toilet", 72: "tv", 81: "sink", 82: "fridge"}
_COCO_NAMES = {"couch": "sofa", "dining table": "table", "refrigerator": "fridge"}


class _Detection(msgspec.Struct):
    bbox: Rectangle
    name: Name | None = msgspec.field(default=None, name="class")
    image_id: int | str | None = None
    category_id: int | None = None
    category_name: Name | None = None
    score: Number = float("nan")


class _Coco(msgspec.Struct):
    annotations: list[_Detection]
    images: list[CocoImage] = []
    categories: list[CocoCategory] = []


def _label(detection: _Detection, categories: dict[Any, str]) -> str:
    name = detection.name or detection.category_name or categories.get(detection.category_id or 0)
    if name is None and detection.category_id is None:
        raise ValueError("needs `class`, or COCO's `category_id`")
    return _COCO_NAMES.get(name, name) if name else f"coco_{detection.category_id}"


def _read_json(path: Path) -> dict[str, Objects]:
    """By image; Total3D's format, which is about one unnamed photo, is filed under ''."""
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"larger than the limit of {MAX_BYTES:,} bytes")
    content = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=list[_Detection] | _Coco)
    coco = content if isinstance(content, _Coco) else _Coco(content)
    categories = {category.id: category.name for category in coco.categories} or COCO_FURNITURE
    names = {image.id: image.file_name for image in coco.images}
    rows: dict[str, list[tuple[str, Rectangle, float]]] = collections.defaultdict(
        list, {name: [] for name in names.values()} if coco.annotations or names else {"": []}
    )
    for number, detection in enumerate(coco.annotations):
        with reading(f"detection {number + 1}"):
            x, y, a, b = detection.bbox
            key, box = "", detection.bbox
            if detection.image_id is not None:
                key, box = names.get(detection.image_id, str(detection.image_id)), (x, y, x + a, y + b)
            check_box2d(box)
            rows[key].append((_label(detection, categories), box, detection.score))
            if len(rows[key]) > MAX_OBJECTS:
                raise ValueError(f"more than the limit of {MAX_OBJECTS} objects in one photo")
    return {
        key: Objects.of([row[0] for row in found], box2d=[row[1] for row in found], scores=[row[2] for row in found])
        for key, found in rows.items()
    }


class DetectionFile:
    """Looks a scene up by its id, or by its photo's name with or without the suffix."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._file = SceneFile(path) if self.path.suffix.lower() != ".json" else None
        with reading(path):
            self._objects = {} if self._file is not None else _read_json(self.path)
        self._keys = self._objects if self._file is None else self._file.ids

    def _key(self, scene: Scene) -> str | None:
        names = [scene.image.name, scene.image.stem] if isinstance(scene.image, Path) else []
        numbers = [name.lstrip("0") or "0" for name in (scene.id, *names) if name.isdecimal()]
        return next((key for key in (scene.id, *names, *numbers, "") if key in self._keys), None)

    def check_covers(self, scenes: Iterable[Scene]) -> None:
        """Refuses a file that is about other photos, or that cannot tell these apart."""
        owners: dict[str, str] = {}
        scene = None
        for scene in scenes:
            if (key := self._key(scene)) is not None and owners.setdefault(key, scene.id) != scene.id:
                what = f"the name {key!r} fits" if key else "it names no photo, so it cannot serve"
                raise InputError(f"{self.path}: {what} both {owners[key]!r} and {scene.id!r}")
        if scene and self._keys and not owners:
            raise InputError(
                f"{self.path}: none of its ids, such as {next(iter(self._keys))!r}, is the id or the file name "
                f"of a photo, such as {scene.id!r}"
            )

    def is_marked_trained(self, scene: Scene) -> bool:
        key = self._key(scene)
        return key is not None and self._file is not None and self._file[self._file.ids[key]].trained_on

    def __call__(self, scene: Scene) -> Objects:
        """A photo that the file does not mention has no detections."""
        if (key := self._key(scene)) is None:
            return Objects.of([])
        found = self._objects[key] if self._file is None else self._file[self._file.ids[key]].things
        found = found[found.has_2d]
        return Objects.of(found.labels, box2d=found.box2d, scores=found.scores)
