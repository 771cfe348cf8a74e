"""The text and JSON files in a SUN RGB-D frame's folder. Their axes are x right, y down and z forward."""

from __future__ import annotations

from typing import Any

import numpy as np

from coopjax.geometry import Box
from coopjax.geometry.camera import azimuth
from coopjax.scenes import Outline

from .labels import STRUCTURE, Labelled, class_name, numbers, outline_of, solid
from .sunrgbd_toolbox import pixel_extent

_WORLD_FROM_RAW = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])


def tilt(extrinsics: str) -> np.ndarray:
    """The toolbox's `Rtilt`."""
    return _WORLD_FROM_RAW @ numbers(extrinsics.split(), 3, 4)[:, :3] @ _WORLD_FROM_RAW.T


def _label(entry: dict[str, Any]) -> str:
    """Without the tag that may follow, as in `chair:occluded`."""
    return class_name(class_name(entry["name"]).partition(":")[0])


def _prism(entry: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """The plan corners and the two heights."""
    prism = entry["polygon"][0]
    return numbers([prism["X"], prism["Z"]], 2, -1).T, -numbers([prism["Ymin"], prism["Ymax"]], 2)


def object_3d(entry: dict[str, Any] | None) -> Labelled | None:
    """The edge from the first corner to the second is the front. Deleted objects leave empty entries."""
    if not entry or not entry.get("polygon") or (label := _label(entry)) in STRUCTURE:
        return None
    (first, second, third, _), heights = _prism(entry)
    size = np.array([np.hypot(*(second - first)), np.hypot(*(third - second)), np.ptp(heights)])
    center = np.append((first + third) / 2, heights.mean())
    return Labelled(label, solid(Box(center, size, azimuth(np.append(third - second, 0)))))


def object_2d(names: list[dict[str, Any]], polygon: dict[str, Any] | None) -> Labelled | None:
    if not polygon:
        return None
    return Labelled(_label(names[polygon["object"]]), box2d=pixel_extent(polygon["x"], polygon["y"]))


def room(annotation: dict[str, Any]) -> Outline | None:
    drawn = [entry for entry in annotation["objects"] if entry and entry.get("polygon")]
    return outline_of(*_prism(drawn[0])) if drawn else None
