"""The splits of the built-in rooms and of the furniture portraits, and their files in the cache."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from coopjax.files import replacing
from coopjax.scenes import Scene, SceneFile, write_scenes
from coopjax.scenes.keypoints import Annotation
from coopjax.synthetic.portraits import render_portrait
from coopjax.synthetic.rooms import render_room
from coopjax.synthetic.store import Store


def _write_image(path: Path, values: Any) -> None:
    kind = "JPEG" if path.suffix == ".jpg" else "PNG"
    with replacing(path) as scratch:
        Image.fromarray(values).save(scratch, kind, quality=90, compress_level=1)


def _room_files(stem: Path) -> list[Path]:
    kinds = {"images": "jpg", "depth_cm": "png", "nyu40": "png"}
    pictures = [stem.parent / kind / f"{stem.name}.{suffix}" for kind, suffix in kinds.items()]
    return [*pictures, stem.with_suffix(".jsonl")]


def _write_room(stem: Path, seed: int) -> None:
    room = render_room(seed, stem.name)
    photo, depth, classes, labels = _room_files(stem)
    _write_image(photo, room.scene.image)
    _write_image(depth, np.uint16(room.depth * 100 + 0.5))
    _write_image(classes, room.nyu40)
    write_scenes(labels, [room.scene.replace(image=photo)])


def _read_room(stem: Path) -> Scene:
    return SceneFile(stem.with_suffix(".jsonl"))[0]


def _portrait_files(stem: Path) -> list[Path]:
    return [stem.with_suffix(".jpg"), stem.with_suffix(".npz")]


def _write_portrait(stem: Path, seed: int) -> None:
    portrait = render_portrait(seed, stem.name, sketched=stem.name.startswith("sketch"))
    photo, labels = _portrait_files(stem)
    _write_image(photo, portrait.image)
    names = ("id", "category", "keypoints", "box2d", "keypoints3d", "azimuth")
    with replacing(labels) as scratch, scratch.open("wb") as file:
        np.savez(file, **{name: getattr(portrait, name) for name in names})


def _read_portrait(stem: Path) -> Annotation:
    photo, labels = _portrait_files(stem)
    with np.load(labels, allow_pickle=False) as arrays:
        return Annotation(image=photo, **{name: x if x.ndim else x.item() for name, x in arrays.items()})


ROOMS = Store("rooms", 1, {"train": 2000, "val": 200, "test": 200}, _room_files, _write_room, _read_room)
PORTRAITS = Store(
    "portraits",
    1,
    {"train": 4000, "val": 200, "test": 200, "sketch_train": 300, "sketch_val": 150},
    _portrait_files,
    _write_portrait,
    _read_portrait,
)


def open_split(split: str, count: int | None = None) -> Sequence[Scene]:
    """The split's first `count` rooms, which may be more than its usual number. Renders those it lacks."""
    return ROOMS.open(split, count)
