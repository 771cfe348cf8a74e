"""The pinhole camera.

The world has its origin at the camera, x right, y forward and z up. The camera's own axes are right,
forward and up. Pixels are continuous, with (0, 0) at the photo's top left corner and v downwards.
"""

from __future__ import annotations

import numpy as np
from jaxtyping import Bool, Float

from coopjax.geometry.arrays import Array, arctan2, expand, namespace, normalize, stack, transform, unstack

NEAR = 0.05
"""Depth in metres at which lines are clipped before they are projected."""


def _matrix(*rows: list[Array]) -> Float[Array, "*batch 3 3"]:
    entries = stack(*(entry for row in rows for entry in row))
    return entries.reshape(*entries.shape[:-1], 3, 3)


def world_from_camera(pitch: Array, roll: Array, yaw: Array = 0.0) -> Float[Array, "*batch 3 3"]:
    """Rz(yaw)·Rx(pitch)·Ry(roll). Pitch > 0 looks up; roll > 0 lowers the camera's right side."""
    xp = namespace(pitch, roll, yaw)
    cp, sp, cr, sr, cy, sy = (f(xp.asarray(angle)) for angle in (pitch, roll, yaw) for f in (xp.cos, xp.sin))
    rows = [
        [cy * cr - sy * sp * sr, -sy * cp, cy * sr + sy * sp * cr],
        [sy * cr + cy * sp * sr, cy * cp, sy * sr - cy * sp * cr],
        [-cp * sr, sp, cp * cr],
    ]
    return _matrix(*rows)


def angles_from_up(up: Float[Array, "*batch 3"]) -> tuple[Array, Array]:
    """(pitch, roll) from the world's up direction in camera axes, which need not have unit length."""
    x, y, z = unstack(up, 3)
    return arctan2(y, namespace(up).sqrt(x * x + z * z + 1e-24)), arctan2(-x, z)


def camera_angles(rotation: Float[Array, "*batch 3 3"]) -> tuple[Array, Array, Array]:
    """(pitch, roll, yaw): the inverse of `world_from_camera`."""
    rotation = namespace(rotation).asarray(rotation)
    return *angles_from_up(rotation[..., 2, :]), arctan2(-rotation[..., 0, 1], rotation[..., 1, 1])


def intrinsics(fx: Array, fy: Array, cx: Array, cy: Array) -> Float[Array, "*batch 3 3"]:
    return _matrix([fx, 0.0, cx], [0.0, fy, cy], [0.0, 0.0, 1.0])


def intrinsics_from_fov(fov: Array, image_size: Float[Array, "*batch 2"]) -> Float[Array, "*batch 3 3"]:
    """K of a centred camera whose field of view, in radians, spans the image's longer side."""
    xp = namespace(fov, image_size)
    width, height = unstack(image_size, 2)
    focal = xp.maximum(width, height) / 2 / xp.tan(fov / 2)
    return intrinsics(focal, focal, width / 2, height / 2)


def focal_and_center(K: Float[Array, "*batch 3 3"]) -> tuple[Array, Array, Array, Array]:
    """(fx, fy, cx, cy)."""
    K = namespace(K).asarray(K)
    return K[..., 0, 0], K[..., 1, 1], K[..., 0, 2], K[..., 1, 2]


def to_camera(points: Float[Array, "*batch 3"], *, pitch: Array, roll: Array, yaw: Array = 0.0) -> Array:
    """World points in the camera's (right, forward, up) axes."""
    return transform(world_from_camera(pitch, roll, yaw).swapaxes(-1, -2), points)


def pixels_from_camera(points: Float[Array, "*batch 3"], K: Array) -> Float[Array, "*batch 2"]:
    xp = namespace(points, K)
    x, depth, z = unstack(points, 3)
    fx, fy, cx, cy = focal_and_center(K)
    depth = xp.where(xp.abs(depth) < 1e-6, 1e-6, depth)  # The camera's own plane has no image.
    return stack(cx + fx * x / depth, cy - fy * z / depth)


def camera_from_pixels(pixels: Float[Array, "*batch 2"], K: Array) -> Float[Array, "*batch 3"]:
    """The points at depth 1 that the pixels show, in camera axes."""
    u, v = unstack(pixels, 2)
    fx, fy, cx, cy = focal_and_center(K)
    return stack((u - cx) / fx, 1.0, (cy - v) / fy)


def project_points(
    points: Float[Array, "*batch 3"], *, pitch: Array, roll: Array, K: Array, yaw: Array = 0.0
) -> Float[Array, "*batch 2"]:
    """World points to pixels. Meaningful only in front of the camera; `project_box` clips for you."""
    return pixels_from_camera(to_camera(points, pitch=pitch, roll=roll, yaw=yaw), K)


def clipped_segments(
    segments: Float[Array, "*batch n 2 3"], *, pitch: Array, roll: Array, K: Array, yaw: Array = 0.0
) -> tuple[Float[Array, "*batch n 2 2"], Bool[Array, "*batch n"]]:
    """The pixels at both ends of each segment's part beyond the near plane, and whether there is one."""
    xp = namespace(segments, pitch, roll, K, yaw)
    pitch, roll, yaw = (expand(expand(angle)) for angle in (pitch, roll, yaw))
    ends = to_camera(segments, pitch=pitch, roll=roll, yaw=yaw)
    others = ends[..., ::-1, :]
    depth, other_depth = ends[..., 1:2], others[..., 1:2]
    crosses = (depth < NEAR) & (other_depth > NEAR)
    ends = ends + crosses * (NEAR - depth) / xp.where(crosses, other_depth - depth, 1.0) * (others - ends)
    x, y, z = unstack(ends, 3)
    pixels = pixels_from_camera(stack(x, xp.maximum(y, NEAR), z), expand(expand(K, 2), 2))
    return pixels, depth[..., 0].max(-1) > NEAR


def pixel_rays(
    pixels: Float[Array, "*batch 2"], *, pitch: Array, roll: Array, K: Array, yaw: Array = 0.0
) -> Float[Array, "*batch 3"]:
    """Unit world directions through the pixels."""
    return normalize(transform(world_from_camera(pitch, roll, yaw), camera_from_pixels(pixels, K)))


def azimuth(vectors: Float[Array, "*batch 3"]) -> Array:
    """The angle about z from world y (forward), counter-clockwise like a heading."""
    x, y, _ = unstack(vectors, 3)
    return arctan2(-x, y)


def turn(points: Float[Array, "*batch 3"], angle: Array) -> Float[Array, "*batch 3"]:
    """Turns points counter-clockwise about the z axis."""
    xp = namespace(points, angle)
    x, y, z = unstack(points, 3)
    cos, sin = xp.cos(angle), xp.sin(angle)
    return stack(cos * x - sin * y, sin * x + cos * y, z)


def cell_centers(rows: int, columns: int) -> Float[np.ndarray, "rows columns 2"]:
    """(x, y) of the cells of a grid laid over the unit square."""
    return stack((np.arange(columns) + 0.5) / columns, expand((np.arange(rows) + 0.5) / rows))
