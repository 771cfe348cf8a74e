"""Many photos in turn. One that cannot be used is reported, and the rest are done."""

from __future__ import annotations

import collections
import dataclasses
import itertools
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from coopjax.data.sources import Source
from coopjax.inference.attempts import Attempts
from coopjax.inference.boxes2d import BoxSource
from coopjax.inference.model import NO_INTRINSICS, Model
from coopjax.scenes import Scene
from coopjax.scenes.intrinsics import calibrated

logger = logging.getLogger(__name__)


def _ahead(work: Callable[[Scene], Scene], scenes: Iterable[Scene]) -> Iterator[Future[Scene]]:
    """In order, with a few under way: one photo is decoded while the network has another."""
    with ThreadPoolExecutor(2) as pool:
        queue: collections.deque[Future[Scene]] = collections.deque()
        for scene in scenes:
            queue.append(pool.submit(work, scene))
            if len(queue) > 3:
                yield queue.popleft()
        yield from queue


@dataclasses.dataclass
class Predictor:
    model: Model
    boxes: BoxSource
    camera: dict[str, Any]
    """What is known of every photo's camera."""
    fov: float | None = None
    known: Sequence[str] = ()
    """What to take from each scene's own camera, besides K."""
    attempts: Attempts = dataclasses.field(default_factory=Attempts)

    def _predict(self, labelled: Scene) -> Scene:
        photo = labelled.unlabelled(self.known).with_camera(**self.camera)
        photo = calibrated(photo.replace(width=None, height=None) if "K" in self.camera else photo, fov=self.fov)
        scene = self.model.infer(self.model.look(photo), self.boxes(photo, labelled), min_score=self.boxes.min_score)
        return scene.replace(
            boxes_from=self.boxes.name, trained_on=scene.trained_on or self.boxes.was_trained_on(photo)
        )

    def __call__(self, parts: Sequence[list[Scene] | Source]) -> Iterator[Scene]:
        if self.boxes.spec is None:
            self.model.require_detector()
        self.boxes.check(itertools.chain(*parts))
        total, assumed = sum(map(len, parts)), 0
        jobs = (future.result for future in _ahead(self._predict, itertools.chain(*parts)))
        for scene in self.attempts.results(jobs, total, "photo"):
            assumed += scene.camera.K_source == "default"
            yield scene
        if assumed:
            logger.warning(
                f"Warning: for {assumed} of {total} photos, {NO_INTRINSICS}. --fov or --intrinsics makes sizes right"
            )
