"""Checked pieces of a scene, from values that a data set's files hold. Bad ones raise `ValueError`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from coopjax.geometry import Box, camera_angles
from coopjax.scenes import Objects, Outline, Scene
from coopjax.scenes.photos import load_photo, read_header
from coopjax.scenes.schema import MAX_CORNERS, MAX_OBJECTS

LARGEST = 1e7
MAX_TILT = np.radians(10)
"""A box that leans further has no upright description."""
STRUCTURE = ("wall", "floor", "ceiling")
"""Classes that the layout describes, and that are not objects."""


class Labelled(NamedTuple):
    """One object."""

    label: str
    box: Box = Box(np.full(3, np.nan), np.full(3, np.nan), np.nan)
    box2d: np.ndarray = np.full(4, np.nan)
    has_front: bool = True


def numbers(values: Any, *shape: int) -> np.ndarray:
    """Finite floats in this shape."""
    array = np.asarray(values, float).reshape(shape)
    if not (np.abs(array) < LARGEST).all():
        raise ValueError("a number is missing or out of range")
    return array


def class_name(value: Any) -> str:
    if not (isinstance(value, str) and value.strip() and value.isprintable()):
        raise ValueError("the name is missing or unprintable")
    return value.strip()


def solid(box: Box) -> Box:
    if not (box.size > 1e-4).all():
        raise ValueError("a side has no length")
    return box


def outline_of(polygon: Any, heights: Any) -> Outline:
    polygon, heights = numbers(polygon, -1, 2), numbers(heights, -1)
    (x, y), (next_x, next_y) = polygon.T, np.roll(polygon, -1, axis=0).T
    if len(polygon) > MAX_CORNERS:
        raise ValueError(f"more than the limit of {MAX_CORNERS} corners")
    if abs(x @ next_y - y @ next_x) < 1e-3 or np.ptp(heights) < 1e-3:
        raise ValueError("the room has no volume")
    return Outline(polygon, heights.min(), heights.max())


def angles_of(rotation: Any) -> dict[str, float]:
    """A `Camera`'s angles, from the matrix that takes its right, forward and up axes to the world."""
    rotation = numbers(rotation, 3, 3)
    if np.abs(rotation @ rotation.T - np.eye(3)).max() > 0.01 or np.linalg.det(rotation) < 0:
        raise ValueError("the matrix is not a rotation")
    if rotation[2, 2] < 0:
        raise ValueError("the camera is upside down")
    return dict(zip(("pitch", "roll", "yaw"), map(float, camera_angles(rotation)), strict=True))


def objects_of(found: Sequence[Labelled]) -> Objects:
    if len(found) > MAX_OBJECTS:
        raise ValueError(f"more than the limit of {MAX_OBJECTS} objects")
    labels, boxes, box2d, has_front = zip(*found, strict=True) if found else ((),) * 4
    stacked = Box([box.center for box in boxes], [box.size for box in boxes], [box.heading for box in boxes])
    return Objects.of(labels, boxes=stacked, box2d=box2d, has_front=has_front)


def photographed(id: str, photo: bytes) -> Scene:
    """A scene without labels. The photo is decoded once, so that a damaged one cannot stop training later."""
    load_photo(photo, side=64)
    width, height = read_header(photo).size
    return Scene(id, photo, width, height)
