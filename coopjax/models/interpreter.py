"""The 3D interpreter: from the peaks of heatmaps to a skeleton's shape and the camera that sees it."""

from __future__ import annotations

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Float, Int

from coopjax.geometry.arrays import Array, arctan2, expand, wrap_angle
from coopjax.geometry.heatmaps import Peaks
from coopjax.geometry.skeletons import (
    BASES,
    CATEGORIES,
    RANGES,
    RELABELLINGS,
    SWIVEL_CHAIR,
    WHEEL_ANGLE,
    Fit,
    look_up,
    with_wheels,
)
from coopjax.models.grid import mlp


class Interpretation(NamedTuple):
    fit: Fit
    """In the peaks' unit."""
    center: Float[Array, "batch 2"]
    """The principal point: the camera is taken to look at the middle of the peaks."""
    directions: Float[Array, "batch 2 2"]
    """Unnormalised (cosine, sine) of the azimuth and of five times the wheels' angle to the camera."""

    def project(self, category: Array) -> Float[Array, "batch points 2"]:
        return self.fit.project(category) + self.center[:, None]


def _from_leftmost_wheel(peaks: Peaks, category: Array) -> Peaks:
    first = jnp.where(category == SWIVEL_CHAIR, peaks.points[:, :5, 0].argmin(-1), 0)
    return peaks.reordered(jnp.asarray(RELABELLINGS[SWIVEL_CHAIR])[first])


class Interpreter(nn.Module):
    """The peaks are normalised first, so that neither their place nor their scale has to be learnt."""

    width: int
    blocks: int

    @nn.compact
    def __call__(self, peaks: Peaks, category: Int[Array, " batch"]) -> Interpretation:
        peaks, center, radius = peaks.normalized()
        points, blur, present = _from_leftmost_wheel(peaks, category)
        trust = expand(present / (1 + (blur / 0.15) ** 2))
        inputs = jnp.concatenate([points, points * trust, trust - 0.5], axis=-1).reshape(len(points), -1)
        chosen = jax.nn.one_hot(category, len(CATEGORIES))
        x = nn.Dense(self.width)(jnp.concatenate([inputs, 3 * chosen], axis=-1))
        for _ in range(self.blocks):
            x += nn.Dense(self.width)(nn.silu(nn.Dense(self.width)(nn.RMSNorm()(x))))
        outputs = mlp(x, len(CATEGORIES) * (BASES + 9), start=0.05)
        outputs = (outputs.reshape(len(x), len(CATEGORIES), -1) * expand(chosen)).sum(1)

        shape, directions, translation, rest = jnp.split(outputs, [BASES - 1, BASES + 3, BASES + 5], axis=-1)
        size, elevation, roll, perspective = rest.T
        ranges, directions = look_up(RANGES, category), directions.reshape(-1, 2, 2)
        azimuth, wheels = arctan2(directions[..., 1], directions[..., 0]).T
        deformation = ranges.mean(-1) + shape * (ranges[..., 1] - ranges[..., 0]) / 2
        # The wheels' angle to the camera can be seen. Their angle to the seat jumps every fifth of a turn.
        deformation = with_wheels(category, deformation, wrap_angle(azimuth - wheels / 5, WHEEL_ANGLE))
        fit = Fit(
            size=0.55 * jnp.exp(size / 3),
            deformation=deformation,
            azimuth=azimuth,
            elevation=0.35 + elevation / 3,
            roll=roll / 10,
            translation=translation / 3,
            inverse_focal=jax.nn.softplus(2 * perspective) / 5,
        )
        return Interpretation(fit.scaled(radius), center, directions)
