"""Scores a skeleton model on keypoint labels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from coopjax.evaluation.tables import aligned
from coopjax.geometry.skeletons import CATEGORIES
from coopjax.inference.skeleton_fitting import STEPS
from coopjax.inference.skeleton_model import Sighting, SkeletonModel
from coopjax.metrics import keypoints as metrics
from coopjax.scenes.keypoints import Annotation
from coopjax.scenes.skeletons import FoundSkeleton

RECALL_LIMITS = {"structure_rmse": 0.15, "azimuth_error_deg": 30.0}
_MEDIANS = ("keypoint_error", "reprojection_error", *RECALL_LIMITS)
"""The other measures are averaged."""


def _of_keypoints(points: np.ndarray, truth: Annotation) -> dict[str, float]:
    errors = metrics.point_errors(points, truth.keypoints, truth.category)
    row = {"keypoint_error": metrics.mean_error(errors, truth.keypoints), "pck": metrics.pck(errors, truth.keypoints)}
    if truth.disagreement is not None and not np.isnan(errors + truth.disagreement).all():
        row |= {
            "pcp": metrics.pcp(errors, truth.disagreement),
            "average_error": metrics.average_error(errors, truth.disagreement),
        }
    return row


def measure(found: FoundSkeleton, truth: Annotation) -> dict[str, float]:
    """Whatever the truth has labels for."""
    errors = metrics.point_errors(found.keypoints2d, truth.keypoints, truth.category)
    row = {"reprojection_error": metrics.mean_error(errors, truth.keypoints)}
    if truth.keypoints3d is not None:
        row["structure_rmse"] = metrics.structure_rmse(found.keypoints3d, truth.keypoints3d, truth.category)
    if truth.azimuth is not None:
        row["azimuth_error_deg"] = metrics.azimuth_error(found.azimuth, truth.azimuth, truth.category)
    return row


def summarize(rows: Sequence[dict[str, float]]) -> dict[str, Any]:
    summary: dict[str, Any] = {"count": len(rows), "recall": {}}
    for name in dict.fromkeys(name for row in rows for name in row):
        values = np.array([row[name] for row in rows if name in row])
        summary[name] = float(np.median(values) if name in _MEDIANS else values.mean())
        if name in RECALL_LIMITS:
            thresholds, recall = metrics.recall_curve(values, RECALL_LIMITS[name])
            summary["recall"][name] = {
                "thresholds": thresholds.tolist(),
                "recall": recall.tolist(),
                "average": recall.mean(),
            }
    return summary


def evaluate_skeletons(
    model: SkeletonModel, annotations: Sequence[Annotation], *, from_photos: bool, steps: int = STEPS
) -> dict[str, dict[str, Any]]:
    """Scores for `all` and for each category, from the photos or else from the labelled 2D keypoints."""
    sightings, rows, labels = [], [], []
    for truth in annotations:
        if from_photos:
            assert truth.image is not None
            sightings.append(model.locate(truth.image, truth.category, truth.box2d))
        else:
            sightings.append(Sighting(truth.id, truth.category, truth.peaks))
        rows.append(_of_keypoints(sightings[-1].peaks.points[: len(truth.keypoints)], truth) if from_photos else {})
        labels.append(truth.without_photo())
    if "interpreter" in model.params:
        found = model.interpret(sightings, steps=steps)
        rows = [row | measure(*pair) for row, *pair in zip(rows, found, labels, strict=True)]  # type: ignore[arg-type]
    groups = {
        name: [row for row, truth in zip(rows, labels, strict=True) if truth.category == name] for name in CATEGORIES
    }
    return {name: summarize(group) for name, group in ({"all": rows} | groups).items() if group}


def as_table(scores: dict[str, dict[str, Any]]) -> str:
    names = [name for name in scores["all"] if name != "recall"]
    rows = [[group, *(f"{row[name]:.4g}" if name in row else "" for name in names)] for group, row in scores.items()]
    return aligned([["", *names], *rows])
