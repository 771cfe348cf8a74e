"""Every metric over a set of scenes, with bootstrap intervals."""

from __future__ import annotations

import array
import collections
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from coopjax.geometry import box2d_iou, wrap_angle
from coopjax.geometry.overlap import iou_formula
from coopjax.metrics.boxes import paired_ious
from coopjax.metrics.detection import Detections, Ranking
from coopjax.metrics.free_space import free_space_ious
from coopjax.metrics.holistic import holistic_scores
from coopjax.metrics.protocol import STRICT, Protocol
from coopjax.scenes import Objects, Scene
from coopjax.scenes.classes import respell

RESAMPLES = 200


class Series:
    """Values with the scenes that they came from. NaN is undefined and is left out."""

    def __init__(self) -> None:
        self.scenes, self.values = array.array("q"), array.array("d")

    def add(self, scene: int, value: float) -> None:
        if not np.isnan(value):
            self.scenes.append(scene)
            self.values.append(value)

    def mean(self, weights: np.ndarray) -> float:
        counted = weights[np.asarray(self.scenes)]
        return float((counted * np.asarray(self.values)).sum() / counted.sum()) if counted.any() else np.nan


def _mean(values: Iterable[float]) -> float:
    defined = [value for value in values if not np.isnan(value)]
    return sum(defined) / len(defined) if defined else np.nan


def _in_frame_of(truth: Scene, prediction: Scene) -> Scene:
    camera = prediction.camera
    has_camera = camera.yaw or any(part is not None for part in (camera.K, camera.pitch, camera.roll))
    return prediction.facing(truth.camera.yaw) if has_camera else prediction


def _solid(objects: Objects, truth: Scene) -> Objects:
    """The 3D boxes of the classes that were boxed in this scene."""
    keep = objects.has_3d if truth.classes_3d is None else objects.has_3d & objects.among(truth.classes_3d)
    return objects if keep.all() else objects[keep]


class Scorer:
    """Takes scenes one at a time. A metric appears once some truth and some prediction have what it needs.

    `classes` limits the per-class metrics; the holistic ones count every class, and every box from
    `holistic_min_score` up.
    """

    def __init__(
        self,
        protocol: Protocol = STRICT,
        iou: float = 0.15,
        classes: Sequence[str] = (),
        holistic_min_score: float = -np.inf,
    ) -> None:
        self.protocol, self.iou, self.classes, self.holistic_min_score = (
            protocol,
            iou,
            tuple(classes),
            holistic_min_score,
        )
        self.count = self.missing = 0
        self._detections = {"detection": Detections(iou), "detection2d": Detections(0.5)}
        self._series: dict[str, Series] = collections.defaultdict(Series)
        self._pairs: dict[str, dict[str, Series]] = {key: collections.defaultdict(Series) for key in ("iou3d", "iou2d")}
        self._offered: set[str] = set()
        self._origins: set[str] = set()

    def add(
        self,
        truth: Scene,
        prediction: Scene | None,
        *,
        paired: tuple[Scene, Scene] | None = None,
        boxes2d: Objects | None = None,
    ) -> None:
        """`paired` is another (truth, prediction) for the box IoU, and `boxes2d` other boxes for the 2D AP."""
        missing = prediction is None
        truth, prediction = self._comparable(truth, prediction or Scene(truth.id))
        self._origins.update(filter(None, [truth.origin]))
        self._add_camera(truth, prediction)
        solids = None
        if truth.objects is not None and truth.classes_3d != ():
            solids = self._add_solids(truth, _solid(truth.objects, truth), _solid(prediction.things, truth))
            self._add_pairs(*(self._comparable(*paired) if paired else (truth, prediction)), missing)
        self._add_rooms(truth, prediction, solids)
        if truth.objects is not None and (truth.objects.has_2d.any() or not len(truth.objects)):
            found, truths = (x[x.has_2d] for x in (prediction.things if boxes2d is None else boxes2d, truth.objects))
            iou = box2d_iou(found.box2d[:, None], truths.box2d)
            self._detections["detection2d"].add(self.count, iou, found.labels, self._scores(found), truths.labels)
        if prediction.objects is not None:
            self._offered.update(
                ["detection", "holistic"] if prediction.objects.has_3d.any() or not len(prediction.objects) else []
            )
        self.count, self.missing = self.count + 1, self.missing + missing

    def _comparable(self, truth: Scene, prediction: Scene) -> tuple[Scene, Scene]:
        return respell(truth, self.classes), respell(_in_frame_of(truth, prediction), self.classes)

    @staticmethod
    def _scores(objects: Objects) -> np.ndarray:
        return np.where(np.isnan(objects.scores), 1.0, objects.scores)

    def _add_camera(self, truth: Scene, prediction: Scene) -> None:
        for name in ("pitch", "roll"):
            true, found = getattr(truth.camera, name), getattr(prediction.camera, name)
            self._offered.update(["camera"] * (found is not None))
            if true is not None:  # A missing angle counts as a level camera.
                self._series[f"camera.{name}_mae_deg"].add(self.count, abs(np.degrees(wrap_angle((found or 0) - true))))

    def _add_solids(self, truth: Scene, truths: Objects, found: Objects) -> tuple[Objects, Objects]:
        iou = np.zeros((len(found), len(truths)))
        if iou.size:
            iou = iou_formula(truths.boxes[None], found.boxes[:, None])
        scores = self._scores(found)
        ranks = scores if self.protocol.ranks_by_score else np.ones(len(found))
        self._detections["detection"].add(self.count, iou, found.labels, ranks, truths.labels)
        sure = scores >= self.holistic_min_score
        values = holistic_scores(iou[sure], found.labels[sure, None] == truths.labels, self.iou)
        for name, value in zip(("pg", "rg", "rr"), values, strict=True):
            self._series[f"holistic.{name}"].add(self.count, value)
        return truths, found if sure.all() else found[sure]

    def _add_pairs(self, truth: Scene, prediction: Scene, missing: bool) -> None:
        pairs = paired_ious(truth, prediction)
        self._offered.update(["boxes"] * bool(pairs))
        if missing:
            pairs = [(label, 0.0, 0.0) for label in truth.things.labels[truth.things.has_2d & truth.things.has_3d]]
        for label, *ious in pairs:
            for by_class, iou in zip(self._pairs.values(), ious, strict=True):
                by_class[label].add(self.count, iou)

    def _add_rooms(self, truth: Scene, prediction: Scene, solids: tuple[Objects, Objects] | None) -> None:
        room = prediction.room
        self._offered.update(["layout"] * (room is not None))
        if (truth.layout or truth.outline) and truth.camera.complete and truth.width is not None:
            boxes = solids and (solids[0].boxes, solids[1].boxes)
            layout, furnished = free_space_ious(truth, room, boxes, self.protocol) if room else (0.0, 0.0)
            self._series["layout.iou"].add(self.count, layout if layout or self.protocol.keeps_zero_layouts else np.nan)
            self._series["holistic.iou"].add(self.count, furnished if solids else np.nan)

    def _rankings(self) -> dict[str, dict[str, Ranking]]:
        offered = {"detection": "detection" in self._offered, "detection2d": self._detections["detection2d"].any_found}
        return {
            group: {
                name: ranking
                for name, ranking in detections.rankings(self.classes).items()
                if len(ranking.hits) or self.protocol.counts_undetected_classes
            }
            for group, detections in self._detections.items()
            if offered[group]
        }

    def _figures(self, rankings: dict[str, dict[str, Ranking]], weights: np.ndarray) -> dict[str, Any]:
        """By dotted name. Per-class figures are dicts."""
        figures: dict[str, Any] = {}
        for group, by_class in rankings.items():
            figures[f"{group}.ap"] = {name: ranking.average_precision(weights) for name, ranking in by_class.items()}
            figures[f"{group}.mean_ap"] = _mean(figures[f"{group}.ap"].values())
        for key, pairs in self._pairs.items() if "boxes" in self._offered else ():
            figures[f"boxes.{key}"] = {
                name: pairs[name].mean(weights) for name in self.classes or sorted(pairs) if name in pairs
            }
            figures[f"boxes.mean_{key}"] = _mean(figures[f"boxes.{key}"].values())
        for name, series in self._series.items():
            if name.partition(".")[0] in self._offered and (name != "holistic.iou" or "layout" in self._offered):
                figures[name] = series.mean(weights)
        return figures

    def summary(self, *, intervals: bool = True) -> dict[str, Any]:
        """Fractions and degrees, nested as in `eval.json`. `intervals` holds 95 % ranges over resampled scenes."""
        rankings, rng = self._rankings(), np.random.default_rng(0)
        figures = self._figures(rankings, np.ones(self.count))
        result: dict[str, Any] = {}
        for name, value in figures.items():
            value = {k: v for k, v in value.items() if not np.isnan(v)} if isinstance(value, dict) else value
            if value != {} and value == value:
                group, key = name.split(".")
                result.setdefault(group, {})[key] = value
        draws = [
            self._figures(rankings, np.bincount(rng.integers(self.count, size=self.count), minlength=self.count))
            for _ in range(RESAMPLES * intervals * bool(self.count))
        ]
        headline = [name for name, value in figures.items() if isinstance(value, float) and not np.isnan(value)]
        scored = (
            result.get("detection", {}).get("ap")
            or result.get("boxes", {}).get("iou3d")
            or result.get("detection2d", {}).get("ap")
            or {}
        )
        return result | {
            "intervals": {
                name: np.nanpercentile([d[name] for d in draws], [2.5, 97.5]).tolist() for name in headline if draws
            },
            "protocol": self.protocol.name,
            "iou_threshold": self.iou,
            "classes": list(scored),
            "labels": sorted(self._origins),
            "scenes": self.count,
            "scenes_without_prediction": self.missing,
            "scenes_by_metric": {name: len(series.scenes) for name, series in self._series.items() if name in headline},
        }

    def curves(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Each class's (recall, precision) in 3D."""
        return {
            name: ranking.curve(np.ones(self.count)) for name, ranking in self._rankings().get("detection", {}).items()
        }

    def scene_quality(self) -> np.ndarray:
        """For picking good and bad scenes: the mean of each one's IoUs and recognition recall; NaN without any."""
        chosen = [self._series[name] for name in ("layout.iou", "holistic.rr") if name in self._series]
        total, count = np.zeros((2, self.count))
        for series in [*chosen, *self._pairs["iou3d"].values()]:
            np.add.at(total, np.asarray(series.scenes), series.values)
            np.add.at(count, np.asarray(series.scenes), 1)
        return total / np.where(count > 1, count, np.nan if (count > 1).any() else np.maximum(count, 1))


def score_scenes(truths: Iterable[Scene], predictions: Iterable[Scene], **options: Any) -> dict[str, Any]:
    """Scores predictions against the truths of the same id. `options` are `Scorer`'s."""
    scorer, by_id = Scorer(**options), {scene.id: scene for scene in predictions}
    for truth in truths:
        scorer.add(truth, by_id.get(truth.id))
    return scorer.summary()
