"""Furniture skeletons as weighted base shapes, and their projection (Wu et al. 2016).

A skeleton's frame has y up, z towards its front, and x to the right of someone who faces that front.
Points are in Keypoint-5's order. Arrays are padded to `POINTS` and `BASES`, and a category is an index
into `CATEGORIES`, so that one batch holds all five.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from coopjax.geometry import camera
from coopjax.geometry.arrays import Array, arctan2, expand, namespace, norm, stack, transform, unstack

POINTS, BASES = 14, 9
WHEEL_ANGLE = 2 * np.pi / 5
Points = list[tuple[float, float, float]]


def _seat_and_back(w: float, height: float, lean: float) -> Points:
    return [(-w, 0, 1), (w, 0, 1), (w, 0, -1), (-w, 0, -1), (-w, height, -1 - lean), (w, height, -1 - lean)]


def _chair(leg: float, back: float, width: float, splay: float, lean: float) -> Points:
    x, y, z = 1 + width + splay, -2 - leg, 1 + splay
    return [(-x, y, z), (x, y, z), (x, y, -z), (-x, y, -z), *_seat_and_back(1 + width, 2 + back, lean)]


def _swivel_chair(
    column: float, back: float, width: float, radius: float, twist: float, hub: float, drop: float, lean: float
) -> Points:
    y, wheels = (-1.5 - column, (_BASE_RADIUS + radius + 1j * twist) * np.exp(1j * WHEEL_ANGLE * np.arange(1, 6)))
    base = [*((wheel.real, y, wheel.imag) for wheel in wheels), (0, y + hub, 0), (0, -drop, 0)]
    return base + _seat_and_back(1 + width, 1.5 + back, lean)


def _bed(length: float, width: float, leg: float, head: float) -> Points:
    d, y = 2 + length, -1 - leg
    side = [(y, -d), (y, d), (0, -d), (0, d), (1 + head, -d)]
    return [(x, *point) for x in (-1 - width, 1 + width) for point in side]


def _sofa(depth: float, width: float, back: float, arm: float, leg: float, setback: float) -> Points:
    d, y, rest = 1 + depth, -2 - leg, 1 + back / 2 + arm
    side = [(y, -d), (y, d), (0, -d), (0, d), (rest, -d), (rest, d - setback), (2 + back, -d)]
    return [(x, *point) for x in (-2 - width, 2 + width) for point in side]


def _table(height: float, width: float, depth: float, inset: float, splay: float) -> Points:
    levels = [(1 + width, 1 + height, 1 + depth), (1 + width - inset, -1 - height, 1 + depth + splay)]
    return [(i * x, y, j * z) for x, y, z in levels for j in (-1, 1) for i in (-1, 1)]


@dataclasses.dataclass(frozen=True)
class Skeleton:
    """One category. The chairs' `lean` and `drop` are ours; they follow the published deformations."""

    shape: Callable[..., Points]
    """Linear in its arguments, and the mean shape where all are 0."""
    ranges: tuple[tuple[float, float], ...]
    """Of each argument, over everyday furniture."""
    chains: tuple[tuple[int, ...], ...]
    """Runs of points that are joined by edges."""
    mirror: tuple[int, ...]
    """Each point's counterpart in a mirror image."""
    turn: tuple[int, ...] = ()
    """The same for the smallest turn that leaves the labels equally right, if there is one."""

    @property
    def size(self) -> int:
        return len(self.mirror)

    @property
    def edges(self) -> list[tuple[int, int]]:
        return [(chain[i], chain[i + 1]) for chain in self.chains for i in range(len(chain) - 1)]

    @property
    def bases(self) -> Float[np.ndarray, "bases points 3"]:
        count = len(self.ranges)
        mean, *moved = (np.array(self.shape(*a), float) for a in np.eye(count + 1, count, -1))
        return np.stack([mean, *(shape - mean for shape in moved)])


SKELETONS = {
    "chair": Skeleton(
        _chair,
        ((-1.3, 1.5), (-1.2, 2.0), (-0.35, 0.8), (-0.05, 0.35), (-0.1, 0.8)),
        ((0, 4, 5, 1), (2, 6, 7, 3), (4, 7, 8, 9, 6, 5)),
        (1, 0, 3, 2, 5, 4, 7, 6, 9, 8),
    ),
    "swivelchair": Skeleton(
        _swivel_chair,
        ((-0.3, 1.6), (-0.7, 2.2), (-0.35, 0.6), (-0.4, 0.7), (-1.1, 1.1), (0, 0.7), (0, 0.9), (-0.1, 0.8)),
        ((0, 5, 1), (2, 5, 3), (4, 5, 6), (10, 7, 8, 9, 10, 11, 12, 9)),
        (4, 3, 2, 1, 0, 5, 6, 8, 7, 10, 9, 12, 11),
        (1, 2, 3, 4, 0, 5, 6, 7, 8, 9, 10, 11, 12),
    ),
    "bed": Skeleton(
        _bed,
        ((-0.4, 0.4), (-0.2, 1.3), (-0.6, 0.5), (-0.8, 1.0)),
        ((1, 3, 8, 6), (3, 2, 7, 8), (0, 2, 4, 9, 7, 5, 0)),
        (5, 6, 7, 8, 9, 0, 1, 2, 3, 4),
    ),
    "sofa": Skeleton(
        _sofa,
        ((-0.3, 0.3), (-0.8, 1.6), (-1.4, 0.0), (-0.4, 0.5), (-1.4, -0.2), (0, 0.8)),
        ((1, 3, 10, 8), (3, 2, 9, 10), (0, 2, 6, 13, 9, 7), (4, 5, 3), (11, 12, 10)),
        (7, 8, 9, 10, 11, 12, 13, 0, 1, 2, 3, 4, 5, 6),
    ),
    "table": Skeleton(
        _table,
        ((-0.5, 0.3), (-0.4, 1.8), (-0.4, 1.8), (-0.1, 0.4), (-0.3, 0.15)),
        ((4, 0, 1, 5), (6, 2, 3, 7), (0, 2), (1, 3)),
        (1, 0, 3, 2, 5, 4, 7, 6),
        (2, 0, 3, 1, 6, 4, 7, 5),
    ),
}
CATEGORIES = tuple(SKELETONS)
SWIVEL_CHAIR, TABLE = CATEGORIES.index("swivelchair"), CATEGORIES.index("table")
_RADIUS, _TWIST = 3, 4
"""The swivel chair's two deformations that place its wheels."""
_BASE_RADIUS = 1.2


def pad(values: Array, *lengths: int, fill: float = 0.0) -> np.ndarray:
    """Lengthens the first axes."""
    values = np.asarray(values, np.float32)
    missing = [(0, n - size) for n, size in zip((*lengths, *values.shape[len(lengths) :]), values.shape, strict=True)]
    return np.pad(values, missing, constant_values=fill)


def _relabellings(skeleton: Skeleton) -> list[np.ndarray]:
    turn, orders = np.array([*skeleton.turn, *range(len(skeleton.turn), POINTS)]), [np.arange(POINTS)]
    for _ in range(4):
        orders.append(orders[-1][turn])
    return orders


BASE_SHAPES = np.stack([pad(skeleton.bases, BASES, POINTS) for skeleton in SKELETONS.values()])
RANGES = np.stack([pad(skeleton.ranges, BASES - 1) for skeleton in SKELETONS.values()])
HAS_POINT = np.stack([np.arange(POINTS) < skeleton.size for skeleton in SKELETONS.values()])
RELABELLINGS = np.array([_relabellings(skeleton) for skeleton in SKELETONS.values()])
"""Five orders of each category's points that are equally right, some of them the same."""


def look_up(table: np.ndarray, category: Int[Array, "*batch"]) -> Array:
    """The rows of one of the tables above."""
    return namespace(category).asarray(table)[category]


def mirror_order(category: int) -> Int[np.ndarray, " points"]:
    skeleton = SKELETONS[CATEGORIES[category]]
    return np.array([*skeleton.mirror, *range(skeleton.size, POINTS)])


def with_wheels(category: Array, deformation: Float[Array, "*batch bases-1"], angle: Array) -> Array:
    """Turns swivel chairs' bases by `angle` from where they would be without twist."""
    xp, slots = namespace(category, deformation, angle), np.arange(BASES - 1)
    radius, angle = _BASE_RADIUS + deformation[..., _RADIUS, None], expand(angle)
    turned = xp.where(slots == _RADIUS, radius * xp.cos(angle) - _BASE_RADIUS, radius * xp.sin(angle))
    return xp.where(expand(category == SWIVEL_CHAIR) & np.isin(slots, (_RADIUS, _TWIST)), turned, deformation)


def wheel_angle(deformation: Float[Array, "*batch bases-1"]) -> Array:
    return arctan2(deformation[..., _TWIST], _BASE_RADIUS + deformation[..., _RADIUS])


def skeleton_points(category: Array, weights: Float[Array, "*batch bases"]) -> Float[Array, "*batch points 3"]:
    """Σ α_k B_k. The first weight is the size."""
    return (weights[..., None, None] * look_up(BASE_SHAPES, category)).sum(-3)


def project_skeleton(
    points: Float[Array, "*batch points 3"],
    *,
    azimuth: Array,
    elevation: Array,
    roll: Array = 0.0,
    translation: Float[Array, "*batch 2"] = (0.0, 0.0),
    inverse_focal: Array = 0.0,
) -> Float[Array, "*batch points 2"]:
    """P(R·points + T), in pixels from the principal point, with v downwards.

    Lengths are pixels, and the skeleton's origin lies in the image plane, so `inverse_focal` = 0 is the
    parallel projection. Azimuth 0 faces the camera and grows like a box's heading; elevation > 0 is a view
    from above. Depths are held above a tenth of the origin's.
    """
    xp = namespace(points, azimuth, elevation, roll, translation, inverse_focal)
    x, y, z = unstack(points, 3)
    world = camera.turn(stack(x, -z, y), expand(azimuth))
    right, forward, up = unstack(camera.to_camera(world, pitch=-expand(elevation), roll=expand(roll)), 3)
    across, down = unstack(expand(translation, 1), 2)
    depth = xp.maximum(1 + forward * expand(inverse_focal), 0.1)
    return camera.pixels_from_camera(stack(right + across, depth, up - down), np.eye(3, dtype=np.float32))


class Fit(NamedTuple):
    """A skeleton and the camera that sees it. All lengths are in one unit, such as a photo's pixels."""

    size: Float[Array, "*batch"]
    deformation: Float[Array, "*batch bases-1"]
    """The other weights, over the first."""
    azimuth: Float[Array, "*batch"]
    elevation: Float[Array, "*batch"]
    roll: Float[Array, "*batch"]
    translation: Float[Array, "*batch 2"]
    inverse_focal: Float[Array, "*batch"]

    def points(self, category: Array) -> Float[Array, "*batch points 3"]:
        xp, size = namespace(self), expand(self.size)
        return skeleton_points(category, xp.concatenate([size, size * self.deformation], axis=-1))

    @property
    def pose(self) -> dict[str, Any]:
        """The keywords that `project_skeleton` takes."""
        return {name: getattr(self, name) for name in self._fields[2:]}

    def project(self, category: Array) -> Float[Array, "*batch points 2"]:
        return project_skeleton(self.points(category), **self.pose)

    def scaled(self, factor: Array) -> Fit:
        """In a unit that is `factor` times smaller."""
        return self._replace(
            size=self.size * factor,
            translation=self.translation * expand(factor),
            inverse_focal=self.inverse_focal / factor,
        )

    def viewpoint(self) -> tuple[Array, Array]:
        """(azimuth, elevation) from the ray through the skeleton's origin, not from the optical axis."""
        across, down = unstack(self.translation * expand(self.inverse_focal), 2)
        ray = transform(camera.world_from_camera(-self.elevation, self.roll, -self.azimuth), stack(across, 1.0, -down))
        return -camera.azimuth(ray), arctan2(-ray[..., 2], norm(ray[..., :2]))


def reorder(values: Float[Array, "*batch points n"], order: Int[Array, "*batch points"]) -> Array:
    return namespace(values, order).take_along_axis(values, expand(order), axis=-2)


def best_order(
    points: Float[Array, "*batch points n"],
    like: Float[Array, "*batch points n"],
    category: Int[Array, "*batch"],
    present: Bool[Array, "*batch points"],
) -> Int[Array, "*batch points"]:
    """Of the equally right orders of `points`, the one that brings the `present` ones nearest to `like`."""
    xp, orders = namespace(points, like, category), look_up(RELABELLINGS, category)
    distances = norm(reorder(expand(points, 2), orders) - expand(like, 2))
    costs = xp.where(xp.take_along_axis(expand(present, 1), orders, axis=-1), distances, 0).sum(-1)
    return xp.take_along_axis(orders, costs.argmin(-1)[..., None, None], axis=-2)[..., 0, :]


def spread_of(points: Float[Array, "*batch points n"], present: Bool[Array, "*batch points"]) -> tuple[Array, Array]:
    """The centroid of the points that are present, and their root-mean-square distance from it."""
    xp = namespace(points, present)
    share = expand(present / xp.maximum(present.sum(-1, keepdims=True), 1).astype(points.dtype))
    center = (points * share).sum(-2)
    return center, xp.sqrt((share * (points - expand(center, 1)) ** 2).sum((-1, -2)) + 1e-12)
