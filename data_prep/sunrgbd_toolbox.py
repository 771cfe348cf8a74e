"""SUN RGB-D's MATLAB files: the split, and the metadata of both label versions."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from coopjax.geometry import box_from_sunrgbd
from coopjax.scenes import Outline

from .labels import Labelled, class_name, numbers, outline_of, solid
from .matlab import read_variables

SENSORS = "kv1|kv2|realsense|xtion"
_FOLDER = re.compile(rf"(?:^|/)((?:{SENSORS})/.+?)(?:/image/[^/]+)?/?$")


def entries(array: Any) -> list[Any]:
    """A MATLAB array as a list. SciPy unwraps those of length one."""
    return [array] if isinstance(array, dict | str) else list(array)


def folder_of(path: Any) -> str:
    """A frame's folder, from the sensor on, given its path or its photo's on the authors' machine."""
    if not (isinstance(path, str) and (found := _FOLDER.search(re.sub("/+", "/", path)))):
        raise ValueError(f"{path!r} is not the path of a frame")
    return found[1]


def read_split(content: bytes) -> dict[str, list[str]]:
    """The folders of `test` and of `train`. In this order they are numbered as in the metadata."""
    variables = read_variables(content, simplify=True)
    if not all(isinstance(variables.get(name), np.ndarray | str) for name in ("alltest", "alltrain")):
        raise ValueError("lacks the lists `alltest` and `alltrain`")
    return {split: list(map(folder_of, entries(variables[f"all{split}"]))) for split in ("test", "train")}


def read_frames(content: bytes) -> list[dict[str, Any]]:
    """A metadata file's structs, whatever it calls their array."""
    for value in read_variables(content, simplify=True).values():
        if isinstance(value, list | dict):
            return entries(value)
    raise ValueError("holds no array of frames")


def frame_folder(frame: dict[str, Any]) -> str:
    return folder_of(frame.get("sequenceName", frame.get("rgbpath")))


def box_entries(frame: dict[str, Any], field: str) -> list[Any]:
    """Copies of the metadata add a suffix to the field's name, as in `groundtruth3DBB_tight`."""
    return entries(frame[min((name for name in frame if name.startswith(field)), default=field)])


def object_3d(entry: dict[str, Any]) -> Labelled:
    centroid, basis, coeffs = numbers(entry["centroid"], 3), numbers(entry["basis"], 3, 3), entry["coeffs"]
    if np.hypot(*basis[1, :2]) < 0.9:
        raise ValueError("the box is not upright")
    return Labelled(class_name(entry["classname"]), solid(box_from_sunrgbd(centroid, basis, numbers(coeffs, 3))))


def object_2d(entry: dict[str, Any]) -> Labelled:
    x, y, width, height = numbers(entry["gtBb2D"], 4)
    return Labelled(class_name(entry["classname"]), box2d=pixel_extent([x, x + width], [y, y + height]))


def pixel_extent(columns: Any, rows: Any) -> np.ndarray:
    """The 2D box that covers these pixels, which count from 1."""
    columns, rows = numbers(columns, -1), numbers(rows, -1)
    if not (columns.size and rows.size):
        raise ValueError("the outline has no points")
    return np.array([columns.min() - 1, rows.min() - 1, columns.max(), rows.max()])


def room(frame: dict[str, Any]) -> Outline | None:
    """`gtCorner3D` holds the polygon at one height and then at the other."""
    corners = numbers(frame["gtCorner3D"], 3, -1).T if np.size(frame["gtCorner3D"]) else None
    return None if corners is None else outline_of(corners[: len(corners) // 2, :2], corners[:, 2])
