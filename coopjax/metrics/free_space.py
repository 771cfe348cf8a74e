"""Free-space IoU of two rooms, empty and furnished, on the benchmark's 10 cm grid.

Only the part of the grid in the camera's view is ever built, so a room of any size costs the same. It is
handled as upright columns: walls decide on a whole column at once, and the view is a range of its layers.
"""

from __future__ import annotations

import numpy as np
from jaxtyping import Bool, Float

from coopjax.geometry import Box, world_from_camera
from coopjax.geometry.camera import camera_from_pixels, focal_and_center
from coopjax.metrics.protocol import Protocol
from coopjax.scenes import Outline, Scene

STEP, NEAR, FAR = 0.1, 1.0, 5.5
_OWN_WALL = 0.5
"""A wall nearer than this hides nothing."""
_REACH = 25.0
"""Bounds the grid for lenses of more than about 150°."""
_MARGIN = 1e-9
"""One layer lies exactly on a floor, and one row may lie on a wall. Rounding must not let them in."""


def _view_grid(
    truth: Scene, rooms: list[Outline]
) -> tuple[np.ndarray, np.ndarray, np.ndarray, Bool[np.ndarray, "columns layers"]]:
    """The x and y of the columns that are in view, the layers' z, and which of those points are in view."""
    camera, (width, height) = truth.camera, truth.size
    rotation = world_from_camera(camera.pitch, camera.roll, camera.yaw)
    rays = camera_from_pixels(np.array([[0, 0], [width, 0], [0, height], [width, height]]), camera.K) @ rotation.T
    view = np.vstack([NEAR * rays, FAR * rays]).clip(-_REACH, _REACH)
    low = np.min([[*room.polygon.min(0), room.z_min] for room in rooms], axis=0)
    high = np.max([[*room.polygon.max(0), room.z_max] for room in rooms], axis=0)
    first = np.ceil((np.maximum(view.min(0), low) - low) / STEP)
    last = np.floor((np.minimum(view.max(0), high) - low) / STEP)
    xs, ys, zs = (low[i] + STEP * np.arange(first[i], last[i] + 1) for i in range(3))
    x, y = np.repeat(xs, len(ys)), np.tile(ys, len(xs))

    # Six half-spaces a·x + b·y + c·z + d > 0, each of which bounds a column from above or below.
    fx, fy, cx, cy = focal_and_center(camera.K)
    normals = np.array([[0, 1, 0], [0, -1, 0], [fx, cx, 0], [-fx, width - cx, 0], [0, cy, -fy], [0, height - cy, fy]])
    a, b, c = rotation @ normals.T
    c = np.where(np.abs(c) < 1e-13, 1e-13, c)
    d = np.array([-NEAR, FAR, 0, 0, 0, 0]) - _MARGIN
    limits = -(a[:, None] * x + b[:, None] * y + d[:, None]) / c[:, None]
    bottom, top = limits[c > 0].max(0, initial=-np.inf), limits[c < 0].min(0, initial=np.inf)
    seen = bottom < top
    return x[seen], y[seen], zs, (bottom[seen, None] < zs) & (zs < top[seen, None])


def _in_plan(
    x: np.ndarray, y: np.ndarray, polygon: Float[np.ndarray, "n 2"], walls: int
) -> tuple[np.ndarray, np.ndarray]:
    """Which columns are strictly inside the polygon, and which of them none of its first `walls` walls hides."""
    (x0, y0), (x1, y1) = polygon.T[..., None], np.roll(polygon, -1, axis=0).T[..., None]
    dx, dy = x1 - x0, y1 - y0
    origin_side = dy * x0 - dx * y0
    side = dx * y - dy * x + origin_side  # Positive to the left of a wall.
    winding = ((y0 <= y) & (y < y1) & (side > 0)).sum(0) - ((y1 <= y) & (y < y0) & (side < 0)).sum(0)
    inside = winding != 0
    wall, column = np.nonzero(np.abs(side) < _MARGIN * np.hypot(dx, dy))
    along = (x[column] - x0[wall, 0]) * (x[column] - x1[wall, 0]) + (y[column] - y0[wall, 0]) * (
        y[column] - y1[wall, 0]
    )
    inside[column[along <= _MARGIN]] = False

    wall, column = np.nonzero((side[:walls] * origin_side[:walls] < 0) & inside)
    px, py, origin = x[column], y[column], origin_side[wall, 0]
    between = (px * y0[wall, 0] - py * x0[wall, 0]) * (px * y1[wall, 0] - py * x1[wall, 0]) <= 0
    distance = np.hypot(px, py) * origin / (origin - side[wall, column])
    visible = inside.copy()
    visible[column[between & (distance > _OWN_WALL)]] = False
    return inside, visible


def _occupied(x: np.ndarray, y: np.ndarray, zs: np.ndarray, boxes: Box) -> Bool[np.ndarray, "columns layers"]:
    (cx, cy, cz), (width, depth, height) = boxes.center.T[..., None], boxes.size.T[..., None] / 2 - _MARGIN
    cos, sin, dx, dy = np.cos(boxes.heading)[:, None], np.sin(boxes.heading)[:, None], x - cx, y - cy
    plan = (np.abs(cos * dx + sin * dy) < width) & (np.abs(cos * dy - sin * dx) < depth)
    occupied = np.zeros((len(x), len(zs)), bool)
    for columns, layers in zip(plan, np.abs(zs - cz) < height, strict=True):
        occupied[columns] |= layers
    return occupied


def _iou(a: np.ndarray, b: np.ndarray) -> float:
    either = np.count_nonzero(a | b)
    return np.count_nonzero(a & b) / either if either else np.nan


def free_space_ious(
    truth: Scene, room: Outline, boxes: tuple[Box, Box] | None, protocol: Protocol
) -> tuple[float, float]:
    """The layout IoU of `room` against the true one, and the holistic IoU with the (true, predicted) `boxes`.

    NaN where neither has any free space in view.
    """
    assert truth.room is not None
    rooms = [truth.room, room]
    x, y, zs, in_view = _view_grid(truth, rooms)
    spans = [in_view & (each.z_min + _MARGIN < zs) & (zs < each.z_max - _MARGIN) for each in rooms]
    plans = [_in_plan(x, y, each.polygon, len(each.polygon) - (not protocol.all_walls_hide)) for each in rooms]
    true_free, free = (span & visible[:, None] for span, (_, visible) in zip(spans, plans, strict=True))
    layout = _iou(true_free, free)
    if boxes is None:
        return layout, np.nan
    if not protocol.all_walls_hide:  # There the predicted walls hide nothing.
        free = spans[1] & plans[1][0][:, None]
    return layout, _iou(true_free & ~_occupied(x, y, zs, boxes[0]), free & ~_occupied(x, y, zs, boxes[1]))
