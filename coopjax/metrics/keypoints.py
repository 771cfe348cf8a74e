"""Errors of keypoints, 3D structure and viewpoint for one object, and what is made of many.

Tables and wheels are compared in whichever equally right order of the labels is nearest.
"""

from __future__ import annotations

import numpy as np
from jaxtyping import Float

from coopjax.geometry import wrap_angle
from coopjax.geometry.skeletons import CATEGORIES, RELABELLINGS

MIN_DISAGREEMENT = 1.0
"""Pixels. Annotators can click on the very same one."""


def _orders(category: str, count: int) -> np.ndarray:
    return RELABELLINGS[CATEGORIES.index(category), :, :count]


def extent(points: Float[np.ndarray, "points n"]) -> Float[np.ndarray, " n"]:
    """The sides of the box around the labelled points."""
    return np.nanmax(points, axis=0) - np.nanmin(points, axis=0)


def point_errors(
    found: Float[np.ndarray, "points 2"], truth: Float[np.ndarray, "points 2"], category: str
) -> Float[np.ndarray, " points"]:
    """Each true point's distance from its estimate; NaN where it is unlabelled."""
    errors = np.linalg.norm(found[_orders(category, len(found))] - truth, axis=-1)
    return errors[np.nansum(errors, axis=-1).argmin()]


def mean_error(errors: np.ndarray, truth: np.ndarray) -> float:
    """As a share of the diagonal of the true points' box."""
    return float(np.nanmean(errors) / np.linalg.norm(extent(truth)))


def _labelled(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]


def pck(errors: np.ndarray, truth: np.ndarray, share: float = 0.1) -> float:
    """The share of points within `share` of the longer side of the true points' box."""
    return float(np.mean(_labelled(errors) <= share * extent(truth).max()))


def pcp(errors: np.ndarray, disagreement: np.ndarray) -> float:
    """The share of points within 1.5 times their annotators' spread."""
    return float(np.mean(_labelled(errors / np.maximum(disagreement, MIN_DISAGREEMENT)) < 1.5))


def average_error(errors: np.ndarray, disagreement: np.ndarray) -> float:
    """The mean error in units of the annotators' spread, each cut at 5."""
    return float(np.mean(np.minimum(_labelled(errors / np.maximum(disagreement, MIN_DISAGREEMENT)), 5)))


def structure_rmse(found: Float[np.ndarray, "points 3"], truth: Float[np.ndarray, "points 3"], category: str) -> float:
    """After the best turn, shift and scaling (never a reflection), as a share of the truth's diagonal."""
    source, target = found[_orders(category, len(found))] - found.mean(0), truth - truth.mean(0)
    u, singular, vt = np.linalg.svd(source.swapaxes(1, 2) @ target)
    singular[:, -1] *= np.sign(np.linalg.det(u @ vt))
    residual = (target**2).sum() - singular.sum(-1).max() ** 2 / (source[0] ** 2).sum()
    return float(np.sqrt(max(residual, 0) / len(truth)) / np.linalg.norm(extent(truth)))


def azimuth_error(found: float, truth: float, category: str = "chair") -> float:
    """In degrees. A table has no front, so its azimuth counts modulo a quarter turn."""
    return float(np.degrees(abs(wrap_angle(found - truth, np.pi / 2 if category == "table" else 2 * np.pi))))


def recall_curve(errors: np.ndarray, limit: float, steps: int = 30) -> tuple[np.ndarray, np.ndarray]:
    """Thresholds up to `limit`, and the share of errors within each. Their mean is the average recall."""
    thresholds = limit * np.arange(1, steps + 1) / steps
    return thresholds, (np.asarray(errors)[:, None] <= thresholds).mean(0)
