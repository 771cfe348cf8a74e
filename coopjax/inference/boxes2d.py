"""Where a run's 2D boxes come from: what `--detections` names."""

from __future__ import annotations

import math
from collections.abc import Iterable
from pathlib import Path

from coopjax.errors import InputError, reading
from coopjax.inference.model import Model
from coopjax.inference.outputs import MIN_SCORE
from coopjax.scenes import Objects, Scene
from coopjax.scenes.detections import DetectionFile


def given_boxes(scene: Scene) -> Objects:
    """Only the label and the 2D box of each object that has one."""
    objects = scene.things[scene.things.has_2d]
    return Objects.of(objects.labels, box2d=objects.box2d)


class BoxSource:
    """`spec` is "given", a file of detections, a model (or "shipped"), or None for the predicting model's own."""

    def __init__(self, spec: str | None, min_score: float | None, backbone: str | None = None) -> None:
        self.spec, self.name = spec, spec or "the model's detector"
        self._file = self._detector = None
        if spec and (spec == "shipped" or (Path(spec).is_dir() and spec != "given") or spec.endswith(".safetensors")):
            self._detector = Model.load(spec, backbone=backbone)
            with reading(spec):
                self._detector.require_detector()
        elif spec and spec != "given":
            self._file = DetectionFile(spec)
        self.min_score = (MIN_SCORE if self.is_model else -math.inf) if min_score is None else min_score

    @property
    def is_model(self) -> bool:
        return self.spec is None or self._detector is not None

    def check(self, scenes: Iterable[Scene]) -> None:
        if self._file:
            self._file.check_covers(scenes)
        elif self.spec == "given" and all(scene.objects is None for scene in scenes):
            raise InputError("--detections given needs a source whose scenes have objects with 2D boxes")

    def was_trained_on(self, photo: Scene) -> bool:
        """Whether the detector behind these boxes has had this photo in training."""
        if self._detector:
            return photo in self._detector.record.trained_on
        return bool(self._file and self._file.is_marked_trained(photo))

    def __call__(self, photo: Scene, labelled: Scene) -> Objects | None:
        """`photo` is the calibrated scene that models may see, and `labelled` the source's own."""
        if self._detector:
            found = self._detector.infer(self._detector.look(photo), min_score=self.min_score).things
            return Objects.of(found.labels, box2d=found.box2d, scores=found.scores)
        if self._file:
            found = self._file(photo)
            return found[~(found.scores < self.min_score)]
        return given_boxes(labelled) if self.spec else None
