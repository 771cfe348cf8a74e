"""Loss terms of the three training steps: functions of (prediction, batch) that give (sum, count).

Labels are first put in whichever of their equally right orders is nearest to the prediction.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Float, Int

from coopjax.geometry.arrays import Array, expand, norm, stack, wrap_angle
from coopjax.geometry.heatmaps import Peaks, log_gaussians
from coopjax.geometry.skeletons import HAS_POINT, SWIVEL_CHAIR, Fit, best_order, look_up, spread_of, wheel_angle
from coopjax.losses.penalties import Total, cross_entropy, masked, smooth_l1


class Crops(NamedTuple):
    """Photos with 2D labels. Lengths are pixels, from each crop's top left corner."""

    features: Float[Array, "batch rows columns features"]
    category: Int[Array, " batch"]
    size: Float[Array, "batch 2"]
    seed: Int[Array, " batch"]
    labels: Peaks


class Skeletons(NamedTuple):
    """Synthetic skeletons, whose exact projections are centred and of unit radius."""

    category: Int[Array, " batch"]
    peaks: Peaks
    truth: Fit


class KeypointBatch(NamedTuple):
    crops: Crops | None
    skeletons: Skeletons | None


class KeypointPrediction(NamedTuple):
    """A `Heatmaps` and its peaks, and an `Interpretation` of each half of the batch."""

    heatmaps: Any = None
    peaks: Any = None
    of_crops: Any = None
    of_skeletons: Any = None


def matched(labels: Peaks, like: Float[Array, "*batch points n"], category: Array) -> Peaks:
    return labels.reordered(best_order(labels.points, like, category, labels.present))


def _distance(points: Array, labels: Peaks, category: Array, beta: float) -> Total:
    """Over the labels' radius."""
    _, radius = spread_of(labels.points, labels.present)
    nearest = matched(labels, points, category)
    errors = jnp.where(nearest.present, smooth_l1(norm(points - nearest.points) / expand(radius), beta), 0)
    return errors.sum(), labels.present.sum()


# Step one


def heatmaps(prediction: KeypointPrediction, batch: Any, *, sigma: float = 0.6) -> Total:
    """Cross entropy with a Gaussian of `sigma` cells, before and after refinement."""
    maps, crops = prediction.heatmaps, batch.crops
    labels, shape = matched(crops.labels, prediction.peaks.points, crops.category), maps.refined.shape[-2:]
    places = jnp.clip(maps.to_cells(labels.points, crops.size), 0, jnp.array(shape[::-1]))
    target = jax.nn.softmax(log_gaussians(places, sigma, shape), axis=(-2, -1))
    errors = -(target * (maps.local + maps.refined)).sum((-1, -2)) / 2
    return jnp.where(labels.present, errors, 0).sum(), crops.labels.present.sum()


def peaks(prediction: KeypointPrediction, batch: Any, *, beta: float = 0.03) -> Total:
    return _distance(prediction.peaks.points, batch.crops.labels, batch.crops.category, beta)


def category(prediction: KeypointPrediction, batch: Any) -> Total:
    truth = batch.crops.category
    return cross_entropy(prediction.heatmaps.category_logits, truth).sum(), len(truth)


# Step two


def _exact(points: Array, category: Array) -> Peaks:
    return Peaks(points, jnp.zeros(points.shape[:-1]), look_up(HAS_POINT, category))


def structure(prediction: KeypointPrediction, batch: Any, *, beta: float = 0.02) -> Total:
    """On the 3D points and not on the weights, several sets of which can give one bed, sofa or table."""
    category, _, truth = batch.skeletons
    return _distance(
        prediction.of_skeletons.fit.points(category), _exact(truth.points(category), category), category, beta
    )


def viewpoint(prediction: KeypointPrediction, batch: Any, *, beta: float = 0.02) -> Total:
    """Azimuth and the wheels' angle as cosine and sine; elevation, roll and perspective as they are."""
    (category, _, truth), (fit, _, directions) = batch.skeletons, prediction.of_skeletons
    angles = stack(truth.azimuth, 5 * (truth.azimuth - wheel_angle(truth.deformation)))
    turns = smooth_l1(norm(directions - stack(jnp.cos(angles), jnp.sin(angles))), beta)
    others = (
        wrap_angle(fit.elevation - truth.elevation),
        fit.roll - truth.roll,
        fit.inverse_focal - truth.inverse_focal,
    )
    errors = turns[:, 0] + 0.3 * turns[:, 1] * (category == SWIVEL_CHAIR) + smooth_l1(stack(*others), beta).sum(-1)
    return masked(errors, jnp.ones(len(errors)))


def synthetic_reprojection(prediction: KeypointPrediction, batch: Any, *, beta: float = 0.02) -> Total:
    category, _, truth = batch.skeletons
    return _distance(
        prediction.of_skeletons.project(category), _exact(truth.project(category), category), category, beta
    )


# Step three


def reprojection(prediction: KeypointPrediction, batch: Any, *, beta: float = 0.03) -> Total:
    """Through the heatmaps, the interpreter and the projection layer, against 2D labels alone."""
    crops = batch.crops
    return _distance(prediction.of_crops.project(crops.category), crops.labels, crops.category, beta)
