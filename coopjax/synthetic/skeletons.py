"""Random skeletons under random cameras, and the peaks that a keypoint network might find for them."""

from __future__ import annotations

import numpy as np
from jaxtyping import Bool, Float
from numpy.random import Generator

from coopjax.geometry.arrays import expand, norm
from coopjax.geometry.heatmaps import Peaks
from coopjax.geometry.skeletons import (
    CATEGORIES,
    HAS_POINT,
    RANGES,
    WHEEL_ANGLE,
    Fit,
    project_skeleton,
    spread_of,
    with_wheels,
)
from coopjax.losses.keypoint_terms import Skeletons

ELEVATIONS = (np.radians(-8), np.radians(15), np.radians(60))
"""Least, commonest and greatest."""
NEAREST = 0.7
"""The greatest ratio of an object's radius to its distance. The least is 0: the parallel projection."""


def aim(
    points: Float[np.ndarray, "n points 3"], present: Bool[np.ndarray, "n points"], pose: dict
) -> Float[np.ndarray, "n 2"]:
    """The translation that puts the centroid of the projected points at the principal point."""
    still, moved = (spread_of(project_skeleton(points, **pose, translation=(t, t)), present)[0] for t in (0.0, 1.0))
    return still / (still - moved)


def _observe(rng: Generator, points: np.ndarray, present: np.ndarray) -> Peaks:
    """A third are like people's labels. The rest are as uncertain as their blur says, or somewhat less."""
    count = len(points)
    labelled = rng.random((count, 1)) < 0.35
    blur = np.exp(rng.uniform(np.log(0.04), np.log(0.2), (count, 1)) + rng.normal(0, 0.45, present.shape))
    error = np.where(labelled, rng.uniform(0, 0.05, (count, 1)), blur * rng.uniform(0.1, 1.1, (count, 1)))
    error *= np.where(rng.random(present.shape) < 0.02, 4, 1)
    warp = np.eye(2) + rng.normal(0, 0.5, (count, 2, 2)) * np.median(error, axis=-1)[:, None, None]
    lost = (rng.random((count, 1)) < 0.12) & (rng.random(present.shape) < rng.uniform(0, 0.4, (count, 1)))
    lost &= (present & ~lost).sum(-1, keepdims=True) >= 4
    return Peaks(points @ warp + rng.standard_normal(points.shape) * expand(error), blur * ~labelled, present & ~lost)


def sample_skeletons(rng: Generator, count: int) -> Skeletons:
    category = rng.integers(len(CATEGORIES), size=count)
    present, (low, high) = HAS_POINT[category], np.moveaxis(RANGES[category], -1, 0)
    deformation = with_wheels(category, rng.uniform(low, high), rng.uniform(-0.5, 0.5, count) * WHEEL_ANGLE)
    azimuth = rng.uniform(-np.pi, np.pi, count) * np.where(rng.random(count) < 0.4, 0.5, 1)
    angles = (azimuth, rng.triangular(*ELEVATIONS, count), rng.normal(0, 0.06, count))
    fit = Fit(np.ones(count), deformation, *angles, np.zeros((count, 2)), np.zeros(count))
    points = fit.points(category)
    fit = fit._replace(inverse_focal=rng.triangular(0, 0.2, NEAREST, count) / norm(points).max(-1))
    pose = {name: value for name, value in fit.pose.items() if name != "translation"}
    fit = fit._replace(translation=aim(points, present, pose))
    _, radius = spread_of(project_skeleton(points, **fit.pose), present)
    fit = fit.scaled(1 / radius)
    # Furniture departs from the base shapes.
    points = points / radius[:, None, None] + rng.standard_normal(points.shape) * rng.uniform(0, 0.035, (count, 1, 1))
    return Skeletons(category, _observe(rng, project_skeleton(points, **fit.pose), present), fit)
