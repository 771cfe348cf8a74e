"""Boxes to and from other tools' conventions. docs/conventions.md draws them."""

from __future__ import annotations

import numpy as np
from jaxtyping import Float

from coopjax.geometry.arrays import Array, arctan2, expand, namespace, norm, stack, transform, unstack
from coopjax.geometry.boxes import CORNER_SIGNS, Box, as_arrays, box_corners
from coopjax.geometry.camera import azimuth, to_camera, world_from_camera


def box_from_sunrgbd(centroid: Array, basis: Float[Array, "*batch 3 3"], coeffs: Array) -> Box:
    """From the SUN RGB-D toolbox: axes in the rows of `basis`, half lengths in `coeffs`.

    The heading comes from the second row, the back direction: many real bases are left-handed.
    """
    xp = namespace(centroid, basis, coeffs)
    return Box(xp.asarray(centroid), 2 * xp.abs(xp.asarray(coeffs)), azimuth(xp.asarray(basis)[..., 1, :]))


def box_to_sunrgbd(box: Box) -> tuple[Array, Float[Array, "*batch 3 3"], Array]:
    """(centroid, basis, coeffs). The toolbox's `orientation` is minus the second row of the basis."""
    box = as_arrays(box, namespace(box))
    return box.center, world_from_camera(0.0, 0.0, box.heading).swapaxes(-1, -2), box.size / 2


def box_to_opencv(box: Box, *, pitch: Array, roll: Array, yaw: Array = 0.0) -> Float[Array, "*batch 8 3"]:
    """The corners, in `box_corners` order, in OpenCV's camera frame: x right, y down, z forward."""
    corners = to_camera(box_corners(box), pitch=expand(pitch), roll=expand(roll), yaw=expand(yaw))
    right, forward, up = unstack(corners, 3)
    return stack(right, -up, forward)


def box_from_opencv(corners: Float[Array, "*batch 8 3"], *, pitch: Array, roll: Array, yaw: Array = 0.0) -> Box:
    """The inverse of `box_to_opencv`."""
    right, down, forward = unstack(corners, 3)
    rotation = world_from_camera(expand(pitch), expand(roll), expand(yaw))
    world = transform(rotation, stack(right, forward, -down))
    x, y, z = ((world * expand(signs)).sum(-2) / 4 for signs in CORNER_SIGNS.T)
    heading = arctan2(x[..., 1] - y[..., 0], x[..., 0] + y[..., 1])
    return Box(world.mean(-2), stack(norm(x), norm(y), norm(z)), heading)


def box_to_mmdet3d(box: Box) -> Float[Array, "*batch 7"]:
    """A row of MMDetection3D 1.x's `DepthInstance3DBoxes`: bottom centre, three sizes, yaw.

    The solid is the same and yaw is our heading, so the box's front is its own -y, not its +x.
    """
    (x, y, z), size = unstack(box.center, 3), unstack(box.size, 3)
    return stack(x, y, z - size[2] / 2, *size, namespace(box).asarray(box.heading))


def box_from_mmdet3d(rows: Float[Array, "*batch 7"]) -> Box:
    """The inverse of `box_to_mmdet3d`."""
    x, y, bottom, width, depth, height, yaw = unstack(rows, 7)
    return Box(stack(x, y, bottom + height / 2), stack(width, depth, height), yaw)


def z_up_from_y_up(points: Float[Array, "*batch 3"]) -> Float[Array, "*batch 3"]:
    """From a right-handed frame with y up and -z forward (OpenGL, glTF, SUNCG) to the world's axes."""
    return transform(np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]], np.float32), points)
