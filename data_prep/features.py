"""The TFDS features that all the scene data sets share, and the way to and from `Scene`.

A number that is unlabelled is NaN. Names and conventions are those of the scene file.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow_datasets as tfds

from coopjax.geometry import Box
from coopjax.scenes import Camera, Objects, Outline, Scene

_NO_BOX = Box(np.full(3, np.nan), np.full(3, np.nan), np.nan)
_NO_OUTLINE = Outline(np.zeros((0, 2)), np.nan, np.nan)


def float_feature(*shape: int | None) -> Any:
    return tfds.features.Tensor(shape=shape, dtype=np.float32)


def scene_features() -> Any:
    return tfds.features.FeaturesDict(
        {
            "id": np.str_,
            "image": tfds.features.Image(),
            "width": np.int32,
            "height": np.int32,
            "scene_type": np.str_,
            "camera": {
                "K": float_feature(3, 3),
                "pitch": float_feature(),
                "roll": float_feature(),
                "yaw": float_feature(),
            },
            "layout": {
                "center": float_feature(3),
                "size": float_feature(3),
                "heading": float_feature(),
                "polygon": float_feature(None, 2),
                "z_min": float_feature(),
                "z_max": float_feature(),
            },
            "has_objects": np.bool_,
            "has_boxes_3d": np.bool_,
            "objects": {
                "label": tfds.features.Sequence(np.str_),
                "box2d": float_feature(None, 4),
                "center": float_feature(None, 3),
                "size": float_feature(None, 3),
                "heading": float_feature(None),
                "has_front": tfds.features.Tensor(shape=(None,), dtype=np.bool_),
            },
        }
    )


def _single(**values: Any) -> dict[str, np.ndarray]:
    return {name: np.asarray(np.nan if value is None else value, np.float32) for name, value in values.items()}


def to_example(scene: Scene) -> dict[str, Any]:
    camera, objects = scene.camera, scene.things
    return {
        "id": scene.id,
        "image": scene.image,
        "width": scene.width,
        "height": scene.height,
        "scene_type": scene.scene_type or "",
        "camera": _single(**camera.pose | {"K": np.full((3, 3), np.nan) if camera.K is None else camera.K}),
        "layout": _single(**vars(scene.layout or _NO_BOX), **vars(scene.outline or _NO_OUTLINE)),
        "has_objects": scene.objects is not None,
        "has_boxes_3d": scene.objects is not None and scene.classes_3d != (),
        "objects": {
            "label": scene.labels,
            "has_front": objects.has_front,
            **_single(box2d=objects.box2d, **vars(objects.boxes)),
        },
    }


def decoded(value: bytes | str) -> str:
    return value.decode() if isinstance(value, bytes) else value


def _known(value: np.ndarray) -> Any:
    """In double precision, or None if unlabelled."""
    return None if np.isnan(value).any() else np.asarray(value, float)[()]


def _box(fields: dict[str, Any]) -> Box:
    return Box(*(np.asarray(fields[name], float) for name in ("center", "size", "heading")))


def to_scene(example: dict[str, Any], origin: str) -> Scene:
    room, found = example["layout"], example["objects"]
    outline = Outline(*(_known(room[name]) for name in ("polygon", "z_min", "z_max")))
    labels = [decoded(label) for label in found["label"]]
    objects = Objects.of(labels, box2d=found["box2d"], boxes=_box(found), has_front=found["has_front"])
    return Scene(
        id=decoded(example["id"]),
        image=example["image"],
        width=int(example["width"]),
        height=int(example["height"]),
        scene_type=decoded(example["scene_type"]) or None,
        camera=Camera(**{name: _known(value) for name, value in example["camera"].items()}),
        layout=None if np.isnan(room["heading"]) else _box(room),
        outline=None if outline.z_min is None else outline,
        objects=objects if example["has_objects"] else None,
        classes_3d=() if example["has_objects"] and not example["has_boxes_3d"] else None,
        origin=origin,
    )
