"""Upright 3D boxes."""

from __future__ import annotations

import dataclasses
import itertools
from typing import Any

import jax
import numpy as np
from jaxtyping import Bool, Float

from coopjax.geometry.arrays import Array, expand, namespace, stack, unstack, wrap_angle
from coopjax.geometry.camera import clipped_segments, turn
from coopjax.geometry.rectangles import clip_to_image

CORNER_SIGNS = np.array(list(itertools.product((-1, 1), repeat=3)), np.float32)
EDGES = np.array([(i, i | bit) for i in range(8) for bit in (1, 2, 4) if not i & bit])


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Box:
    """Boxes over any leading axes, which `box[...]` indexes.

    `size` holds full lengths along the box's own x, y and z. `heading` turns it counter-clockwise about
    +z. Its front faces its own -y, so a box with heading 0 faces the camera.
    """

    center: Float[Array, "*batch 3"]
    size: Float[Array, "*batch 3"]
    heading: Float[Array, "*batch"]

    def __getitem__(self, index: Any) -> Box:
        index = index if isinstance(index, tuple) else (index,)
        vectors = (*index, slice(None))
        return Box(self.center[vectors], self.size[vectors], self.heading[index])

    def __len__(self) -> int:
        return len(self.heading)

    def __bool__(self) -> bool:
        return True  # Else `if scene.layout:` would ask one box for its length.


def as_arrays(box: Box, xp: Any) -> Box:
    return Box(xp.asarray(box.center), xp.asarray(box.size), xp.asarray(box.heading))


def select_box(condition: Bool[Array, "*batch"], a: Box, b: Box) -> Box:
    xp = namespace(condition, a, b)
    return Box(
        xp.where(expand(condition), a.center, b.center),
        xp.where(expand(condition), a.size, b.size),
        xp.where(condition, a.heading, b.heading),
    )


def box_corners(box: Box) -> Float[Array, "*batch 8 3"]:
    """The signs of (x, y, z) count up from (-, -, -) to (+, +, +)."""
    return expand(box.center, 1) + turn(CORNER_SIGNS * expand(box.size, 1) / 2, expand(box.heading))


def footprint(box: Box) -> Float[Array, "*batch 4 2"]:
    """The plan corners in the benchmark's order: (-, +), (+, +), (+, -), (-, -)."""
    return box_corners(box)[..., np.array([2, 6, 4, 0]), :2]


def to_box_frame(points: Float[Array, "*batch 3"], box: Box) -> Float[Array, "*batch 3"]:
    xp = namespace(points, box)
    box = as_arrays(box, xp)
    return turn(xp.asarray(points) - box.center, -box.heading)


def points_in_box(points: Float[Array, "*batch 3"], box: Box) -> Bool[Array, "*batch"]:
    """Whether each point is strictly inside. Broadcasts: pass `points[:, None]` for all pairs."""
    xp = namespace(points, box)
    return (xp.abs(to_box_frame(points, box)) < xp.abs(xp.asarray(box.size)) / 2).all(-1)


def ray_span(origin: Array, direction: Array, box: Box) -> tuple[Array, Array]:
    """Where the line `origin + t * direction` enters and leaves the box. It misses if enter > leave."""
    xp = namespace(origin, direction, box)
    start, step = to_box_frame(origin, box), turn(direction, -box.heading)
    step = xp.where(xp.abs(step) < 1e-9, 1e-9, step)
    middle, reach = -start / step, xp.abs(box.size / 2 / step)
    return (middle - reach).max(-1), (middle + reach).min(-1)


def turn_box(box: Box, angle: Array) -> Box:
    """Turns the box about the world's z axis."""
    return Box(turn(box.center, angle), box.size, wrap_angle(box.heading + angle))


def mirror_box(box: Box) -> Box:
    """The box in a world with x negated. Its front is mirrored with it."""
    x, y, z = unstack(box.center, 3)
    return Box(stack(-x, y, z), box.size, -box.heading)


def quarter_turn(box: Box, turns: Array) -> Box:
    """The same solid, described with its heading this many quarter turns further on."""
    xp = namespace(box, turns)
    width, depth, height = unstack(box.size, 3)
    odd = turns % 2 == 1
    size = stack(xp.where(odd, depth, width), xp.where(odd, width, depth), height)
    return Box(box.center, size, box.heading + turns * (np.pi / 2))


def align_box(box: Box, like: Box, *, has_front: Bool[Array, "*batch"] = False) -> Box:
    """Of the four descriptions of a box without a front, the one whose corners are nearest to `like`'s."""
    xp = namespace(box, like, has_front)
    box = as_arrays(box, xp)
    agreement = [(box_corners(quarter_turn(box, k)) * box_corners(like)).sum((-1, -2)) for k in range(4)]
    return quarter_turn(box, xp.where(has_front, 0, stack(*agreement).argmax(-1)))


def clipped_edges(
    box: Box, *, pitch: Array, roll: Array, K: Array, yaw: Array = 0.0
) -> tuple[Float[Array, "*batch 12 2 2"], Bool[Array, "*batch 12"]]:
    return clipped_segments(box_corners(box)[..., EDGES, :], pitch=pitch, roll=roll, K=K, yaw=yaw)


def project_box(
    box: Box, *, pitch: Array, roll: Array, K: Array, image_size: Array | None = None, yaw: Array = 0.0
) -> Float[Array, "*batch 4"]:
    """The envelope `[x0, y0, x1, y1]` of the box's image, cut to `image_size` (width, height) if given.

    What lies behind the near plane is clipped off. A box wholly behind it gives zeros.
    """
    pixels, seen = clipped_edges(box, pitch=pitch, roll=roll, K=K, yaw=yaw)
    xp = namespace(pixels)
    low = xp.where(seen[..., None, None], pixels, np.inf).min((-3, -2))
    high = xp.where(seen[..., None, None], pixels, -np.inf).max((-3, -2))
    envelope = xp.where(seen.any(-1, keepdims=True), xp.concatenate([low, high], axis=-1), 0.0)
    return envelope if image_size is None else clip_to_image(envelope, image_size)
