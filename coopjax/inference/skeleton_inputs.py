"""From photos or a COCO file to sightings. One that cannot be used is reported, and the rest are done."""

from __future__ import annotations

import functools
import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from coopjax.errors import InputError
from coopjax.inference.attempts import Attempts
from coopjax.inference.boxes2d import BoxSource
from coopjax.inference.skeleton_model import Sighting, SkeletonModel
from coopjax.scenes import Scene
from coopjax.scenes.intrinsics import calibrated
from coopjax.scenes.keypoints import MIN_POINTS, category_of, read_coco_keypoints
from coopjax.scenes.photos import PhotoSource

logger = logging.getLogger(__name__)


class Subject(NamedTuple):
    sighting: Sighting
    photo: PhotoSource | None
    score: float | None = None


class Gathered(NamedTuple):
    subjects: list[Subject]
    failures: int


def _gather(count: int, subjects_of: Callable[[int], Iterator[Subject]], unit: str) -> Gathered:
    attempts = Attempts()
    jobs = (functools.partial(list[Subject], subjects_of(index)) for index in range(count))
    subjects = [subject for found in attempts.results(jobs, count, unit) for subject in found]
    return Gathered(subjects, attempts.failures)


def from_keypoints(path: Path) -> Gathered:
    annotations = read_coco_keypoints(path)

    def subjects_of(index: int) -> Iterator[Subject]:
        given = annotations[index]
        if not given.usable:
            raise InputError(
                f"{path}: the {given.category} in {given.id!r} has fewer than {MIN_POINTS} distinct keypoints"
            )
        yield Subject(Sighting(given.id, given.category, given.peaks), given.image)

    return _gather(len(annotations), subjects_of, "annotation")


def from_photos(model: SkeletonModel, scenes: Sequence[Scene], where: str | BoxSource) -> Gathered:
    """`where` is the category of the one object that each photo shows, or else what finds the furniture."""
    model.require("keypoints", "interpreter")
    _ = model.encoder  # A backbone that cannot be loaded is not the fault of each photo.

    def subjects_of(index: int) -> Iterator[Subject]:
        scene = calibrated(scenes[index].unlabelled(()))
        photo = scene.image
        assert photo is not None
        if isinstance(where, str):
            yield Subject(model.locate(photo, where, name=scene.id), photo)
            return
        objects = where(scene, scenes[index])
        assert objects is not None
        rows = [(row, category) for row, label in enumerate(objects.labels) if (category := category_of(label))]
        if not rows:
            logger.warning(f"{scene.id}: found no chair, bed, sofa or table; if it shows just one, give --category")
        for row, category in rows:
            sighting = model.locate(photo, category, objects.box2d[row], name=scene.id, may_swivel=True)
            yield Subject(sighting, photo, float(objects.scores[row]) if objects.scores[row] >= 0 else None)

    return _gather(len(scenes), subjects_of, "photo")
