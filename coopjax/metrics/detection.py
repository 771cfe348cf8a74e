"""Average precision, for 3D and 2D boxes alike."""

from __future__ import annotations

import array
import collections
from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float


def true_positives(
    iou: Float[np.ndarray, "detections truths"], scores: np.ndarray, threshold: float
) -> Bool[np.ndarray, " detections"]:
    """Best score first, each detection claims the truth that it overlaps most. It has no second choice."""
    hits = np.zeros(len(iou), bool)
    if iou.size:
        order = np.argsort(-scores, kind="stable")
        order = order[iou.max(1)[order] >= threshold]
        hits[order[np.unique(iou.argmax(1)[order], return_index=True)[1]]] = True
    return hits


class Ranking:
    """One class's detections over all scenes, best first; ties stay in input order."""

    def __init__(self, detections: Float[np.ndarray, "n 3"], truth_scenes: np.ndarray) -> None:
        scores, scenes, hits = detections.T
        order = np.argsort(-scores, kind="stable")
        self.scenes, self.hits, self.truth_scenes = scenes[order].astype(int), hits[order] > 0, truth_scenes

    def curve(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Recall and the best precision from there on, at each true positive; scenes count `weights` times."""
        counted = weights[self.scenes]
        found = np.cumsum(counted[self.hits])
        precision = found / np.maximum(np.cumsum(counted)[self.hits], 1)
        return found / max(weights[self.truth_scenes].sum(), 1), np.maximum.accumulate(precision[::-1])[::-1]

    def average_precision(self, weights: np.ndarray) -> float:
        recall, precision = self.curve(weights)
        return float(np.diff(recall, prepend=0) @ precision) if weights[self.truth_scenes].any() else np.nan


class Detections:
    """Collects scene after scene, and keeps three numbers a detection."""

    def __init__(self, threshold: float) -> None:
        self.threshold = threshold
        self._found: dict[str, array.array] = collections.defaultdict(lambda: array.array("d"))
        self._truths: dict[str, array.array] = collections.defaultdict(lambda: array.array("q"))

    def add(self, scene: int, iou: np.ndarray, labels: np.ndarray, scores: np.ndarray, true_labels: np.ndarray) -> None:
        hits = true_positives(np.where(labels[:, None] == true_labels, iou, -1), scores, self.threshold)
        for label, score, hit in zip(labels, scores.tolist(), hits.tolist(), strict=True):
            self._found[label].extend((score, scene, hit))
        for label in true_labels:
            self._truths[label].append(scene)

    @property
    def any_found(self) -> bool:
        return bool(self._found)

    def rankings(self, classes: Sequence[str] = ()) -> dict[str, Ranking]:
        """For those of `classes`, or of all classes, that have a truth."""
        return {
            name: Ranking(np.reshape(self._found.get(name, []), (-1, 3)), np.array(self._truths[name]))
            for name in classes or sorted(self._truths)
            if name in self._truths
        }
