"""The cuboid that stands in for a room's polygon in training."""

from __future__ import annotations

import numpy as np

from coopjax.geometry import Box, box_corners, wrap_angle
from coopjax.geometry.camera import turn
from coopjax.scenes import Outline

SIGHT_LINE = 0.3
"""An edge whose line passes this near the camera, in metres, marks the end of the view and is no wall."""
CLEARANCE = 0.25
"""The least distance from the camera to a face of a room that was annotated only as far as it was seen."""
PARALLEL = np.radians(10)


def wall_heading(polygon: np.ndarray) -> float:
    """The direction, within 45° of x, that the greatest length of wall runs along or across."""
    (x, y), (dx, dy) = polygon.T, (np.roll(polygon, -1, axis=0) - polygon).T
    lengths, angles = np.hypot(dx, dy), np.arctan2(dy, dx)
    walls = np.abs(x * dy - y * dx) > SIGHT_LINE * lengths
    offsets = wrap_angle(angles - angles[:, None], np.pi / 2)
    support = (np.abs(offsets) < PARALLEL) * lengths * (walls if walls.any() else 1)
    best = support.sum(-1).argmax()
    return float(wrap_angle(angles[best] + np.average(offsets[best], weights=support[best]), np.pi / 2))


def cuboid_around(outline: Outline, points: np.ndarray | None = None) -> Box:
    """The smallest cuboid along the walls that holds the outline, and these (n, 3) points."""
    heading = wall_heading(outline.polygon)
    held = [np.insert(outline.polygon, 2, z, axis=1) for z in (outline.z_min, outline.z_max)]
    along = turn(np.concatenate(held if points is None else [*held, points]), -heading)
    low, high = along.min(0), along.max(0)
    return Box(turn((low + high) / 2, heading), high - low, np.array(heading))


def cuboid_of_view(outline: Outline, boxes: Box) -> Box:
    """For an outline cut to the view: the cuboid also holds the boxes, and the camera with room to spare."""
    camera = Box(np.zeros(3), np.full(3, 2 * CLEARANCE), wall_heading(outline.polygon))
    return cuboid_around(outline, np.concatenate([box_corners(camera), *box_corners(boxes)]))
