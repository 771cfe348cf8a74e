"""Improves a fit by gradient steps on its reprojection error. Pure."""

from __future__ import annotations

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Float, Int

from coopjax.geometry.arrays import Array, expand, norm
from coopjax.geometry.heatmaps import Peaks
from coopjax.geometry.skeletons import RANGES, Fit, look_up
from coopjax.losses.keypoint_terms import matched

STEPS = 100
LEEWAY = Fit(size=0.15, deformation=0.25, azimuth=0.15, elevation=0.15, roll=0.06, translation=0.3, inverse_focal=0.08)
"""How far a fit may stray from its start, for peaks of unit radius; a deformation, in shares of its range."""
_LABEL_ERROR = 0.04


def refine(
    start: Fit, peaks: Peaks, category: Int[Array, " batch"], *, steps: int = STEPS, leeway: Fit = LEEWAY
) -> tuple[Fit, Float[Array, " batch"]]:
    """The fit and its cost, for normalised peaks.

    A blurred peak counts for less, and an outlier pulls no harder than a near miss. A Gaussian prior around
    `start` holds what one view leaves open.
    """
    ranges = look_up(RANGES, category)
    leeway = leeway._replace(deformation=leeway.deformation * (ranges[..., 1] - ranges[..., 0]))

    def moved(change: Fit) -> Fit:
        fit = jax.tree.map(lambda x, unit, z: x + unit * z, start, leeway, change)
        return fit._replace(inverse_focal=jnp.abs(fit.inverse_focal))

    peaks = matched(peaks, start.project(category), category)
    sigma = jnp.hypot(peaks.blur, _LABEL_ERROR)

    def costs(change: Fit) -> Array:
        misses = norm(moved(change).project(category) - peaks.points) / sigma
        strayed = sum((expand(z) ** 2).reshape(len(z), -1).sum(-1) for z in change)
        return (2 * jnp.sqrt(1 + misses**2) * peaks.present).sum(-1) + strayed / 2

    adam = optax.adam(optax.cosine_decay_schedule(0.15, steps), b2=0.99)

    def step(_: Array, state: tuple[Fit, optax.OptState]) -> tuple[Fit, optax.OptState]:
        change, moments = state
        updates, moments = adam.update(jax.grad(lambda change: costs(change).sum())(change), moments)
        return optax.apply_updates(change, updates), moments

    change = jax.tree.map(jnp.zeros_like, start)
    change, _ = jax.lax.fori_loop(0, steps, step, (change, adam.init(change)))
    return moved(change), costs(change)
