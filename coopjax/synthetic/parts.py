"""The solids that everything is built from.

A piece of furniture stands on z = 0 with its front towards -y, like a `Box` of heading 0.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from jaxtyping import Float

from coopjax.geometry import Box
from coopjax.geometry.arrays import Array
from coopjax.geometry.camera import turn
from coopjax.synthetic.materials import Material

Shape: TypeAlias = tuple[float, float, float, float]
"""(a, b, c, d): the part of the cube from -1 to 1 where a·x² + b·y² + c·z² + d·(z + 1) ≤ 1."""
CUBE: Shape = (0, 0, 0, 0)
CYLINDER: Shape = (1, 1, 0, 0)
BALL: Shape = (1, 1, 1, 0)
CONE: Shape = (1, 1, 0, 0.33)
ROUNDED: Shape = (0.6, 0.6, 0, 0)
"""Seen from above; `ARCHED` is so from the front, and `CUSHION` from all sides."""
ARCHED: Shape = (0.6, 0, 0.6, 0)
CUSHION: Shape = (0.43, 0.43, 0.43, 0)
PILLOW: Shape = (0.55, 0.55, 1, 0)
Span: TypeAlias = float | tuple[float, float]
"""From one coordinate to another; a single number reaches that far on both sides of 0."""


class Part(NamedTuple):
    """A shape under an affine map, or several over a leading axis."""

    center: Float[Array, "*batch 3"]
    axes: Float[Array, "*batch 3 3"]
    """Each row leads from the centre to the middle of a face."""
    shape: Float[Array, "*batch 4"]
    material: Material


def block(material: Material, x: Span, y: Span, z: Span, shape: Shape = CUBE) -> Part:
    low, high = np.array([span if isinstance(span, tuple) else (-span, span) for span in (x, y, z)]).T
    return Part((low + high) / 2, np.diag(np.abs(high - low) / 2 + 1e-4), shape, material)


def strut(material: Material, start: Array, end: Array, width: float, depth: float = 0.0, shape: Shape = CUBE) -> Part:
    """A bar, which is the shape's z from `start` to `end`. Its `width` lies as near to x as it can."""
    half = (np.asarray(end) - start) / 2 + 1e-6
    along = half / np.linalg.norm(half)
    across = np.eye(3)[int(abs(along[0]) > 0.95)]
    across = across - along * (across @ along)
    across /= np.linalg.norm(across)
    (ax, ay, az), (bx, by, bz) = along.tolist(), across.tolist()
    third = np.array([ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])
    return Part(start + half, np.array([across * width / 2, third * (depth or width) / 2, half]), shape, material)


def mirrored(points: Array) -> np.ndarray:
    return np.multiply(points, (-1, 1, 1))


def both_sides(*parts: Part) -> list[Part]:
    return [*parts, *(Part(mirrored(part.center), mirrored(part.axes), *part[2:]) for part in parts)]


def stack_parts(parts: Sequence[Part]) -> Part:
    centers, axes, shapes, materials = zip(*parts, strict=True)
    return Part(
        np.array(centers), np.array(axes), np.array(shapes), Material(*map(np.array, zip(*materials, strict=True)))
    )


def envelopes(parts: Part) -> Box:
    """The box along the axes around each part."""
    return Box(parts.center, 2 * np.abs(parts.axes).sum(-2), np.zeros(len(parts.center)))


@dataclasses.dataclass(frozen=True)
class Piece:
    """One object, or one of the room's surfaces."""

    label: str
    parts: Part
    box: Box
    keypoints: Float[np.ndarray, "points 3"]
    """In the order of its skeleton; none if it has no skeleton."""

    @classmethod
    def of(cls, label: str, parts: Sequence[Part], keypoints: Array = ()) -> Piece:
        """Moves the parts so that the middle of their box's bottom is the origin."""
        stacked = stack_parts(parts)
        each = envelopes(stacked)
        low, high = (each.center - each.size / 2).min(0), (each.center + each.size / 2).max(0)
        piece = cls(label, stacked, Box((low + high) / 2, high - low, 0.0), np.reshape(keypoints, (-1, 3)))
        return piece.moved(-np.append(piece.box.center[:2], low[2]))

    def moved(self, shift: Array, angle: float = 0.0) -> Piece:
        """Turned about the z axis, then shifted."""
        parts, box, rotation = self.parts, self.box, turn(np.eye(3), angle)
        return Piece(
            self.label,
            parts._replace(center=parts.center @ rotation + shift, axes=parts.axes @ rotation),
            Box(box.center @ rotation + shift, box.size, box.heading + angle),
            self.keypoints @ rotation + shift,
        )
