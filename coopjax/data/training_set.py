"""The scenes that a run trains on: checked, counted and reduced to the labels that its config allows."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
from tqdm import tqdm

from coopjax.data.sources import open_source
from coopjax.errors import InputError, reading
from coopjax.geometry.rectangles import box2d_size
from coopjax.models.priors import PriorCounter
from coopjax.scenes import Camera, Objects, Scene
from coopjax.scenes.classes import parse_classes, respell
from coopjax.scenes.detections import DetectionFile
from coopjax.scenes.identity import TrainedOn, photo_hash, sunrgbd_id
from coopjax.scenes.intrinsics import calibrated
from coopjax.scenes.matching import match_detections

logger = logging.getLogger(__name__)


class TrainingSet:
    """`settings` is a config's `data` section. Opening reads every scene and photo once."""

    def __init__(self, settings: Mapping[str, Any], *, photoless: bool) -> None:
        self.settings = dict(settings)
        self.classes = parse_classes(settings["classes"])
        specs = [spec.strip() for spec in settings["train"].split(",") if spec.strip()]
        if not specs:
            raise InputError("data.train names no source; give one with --config.data.train=SOURCE")
        self.sources = [open_source(spec, settings["dir"] or None) for spec in specs]
        self._starts = np.cumsum([0, *map(len, self.sources)])
        self._detections = None if settings["boxes"] in ("given", "projected") else DetectionFile(settings["boxes"])

        self.counter, ids, photos, digest = PriorCounter(), set(), set(), hashlib.sha256()
        self.counts, self.counts_3d, self.has_photo = np.zeros((3, self._starts[-1]), int)
        left_out = np.zeros(2, int)
        for index in tqdm(range(self._starts[-1]), "checking scenes", disable=None, leave=False):
            with reading(self.place(index)):
                raw = self._raw(index)
                scene = self._allowed(raw)
                if scene.image is not None:
                    photos.add(picture := photo_hash(scene.image))
                    digest.update(picture.encode())
            self.counter.add(scene)
            self.has_photo[index] = scene.image is not None
            usable = scene.image is not None or (photoless and scene.camera.complete and scene.width is not None)
            self.counts[index] = usable * len(objects := self.trainable(scene, index))
            self.counts_3d[index] = usable * objects.has_3d.sum()
            ids.add(sunrgbd_id(scene))
            foreign = (~raw.things.among(self.classes)).sum() if self.classes else 0
            left_out += [foreign, len(raw.things) - foreign - self.counts[index]]
            digest.update(repr((scene.id, scene.labels, scene.camera.pitch, scene.camera.roll)).encode())
            digest.update(scene.boxes.center.tobytes() + scene.boxes.size.tobytes() + scene.things.box2d.tobytes())
        self.trained_on = TrainedOn(frozenset(filter(None, ids)), frozenset(photos))
        self.digest = digest.hexdigest()[:16]
        if not self.has_photo.any():
            raise InputError(f"{settings['train']}: no scene has an image, and training needs some that do")
        logger.info(
            f"Training data: {self.has_photo.sum():,} photos, {(self.has_photo == 0).sum():,} scenes without one, "
            f"{self.counts.sum():,} objects ({self.counts_3d.sum():,} in 3D). Not used: {left_out[0]:,} objects "
            f"of other classes, {left_out[1]:,} without a 2D box or a photo, or left out by the config"
        )

    def _locate(self, index: int) -> tuple[int, int]:
        source = int(np.searchsorted(self._starts, index, side="right")) - 1
        return source, int(index - self._starts[source])

    def place(self, index: int) -> str:
        source, row = self._locate(index)
        return self.sources[source].place(row)

    def _raw(self, index: int) -> Scene:
        source, row = self._locate(index)
        scene = respell(self.sources[source].scenes[row], self.classes)
        return scene if scene.image is None else calibrated(scene)

    def __getitem__(self, index: int) -> Scene:
        return self._allowed(self._raw(index))

    def _allowed(self, scene: Scene) -> Scene:
        if scene.objects is not None:
            objects = scene.objects[scene.objects.among(self.classes)] if self.classes else scene.objects
            scene = scene.replace(objects=objects)
            if self._detections and scene.image is not None:
                scene = scene.replace(objects=match_detections(scene, self._detections(scene)))
            elif scene.image is not None and (self.settings["boxes"] == "projected" or not objects.has_2d.any()):
                projected = scene.projected_boxes()
                projected[~(box2d_size(projected) > 0).all(-1)] = np.nan
                scene = scene.with_objects(box2d=np.where(objects.has_3d[:, None], projected, objects.box2d))
        if not self.settings["labels_3d"]:
            flat = scene.things[scene.things.has_2d & (scene.image is not None)]
            objects2d = None if scene.objects is None else Objects.of(flat.labels, box2d=flat.box2d)
            scene = scene.replace(camera=Camera(scene.camera.K), layout=None, outline=None, objects=objects2d)
        return scene

    def trainable(self, scene: Scene, index: int, rng: np.random.Generator | None = None) -> Objects:
        """The objects that a step uses. How many is fixed for each scene; which 2D-only ones is up to `rng`."""
        if scene.image is None:
            return scene.things[scene.things.has_3d & self.settings["objects"]]
        objects = scene.things[scene.things.has_2d & self.settings["objects"]]
        flat = np.flatnonzero(~objects.has_3d)
        kept = int(len(flat) * self.settings["keep_2d_only"] + index * 0.618034 % 1) * (scene.image is not None)
        dropped = (rng.permutation(flat) if rng else flat)[kept:]
        return objects[np.delete(np.arange(len(objects)), dropped)]
