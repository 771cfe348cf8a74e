"""What a model takes from its training labels before it learns anything: classes, sizes and means."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np

from coopjax.errors import InputError
from coopjax.geometry import Box, align_box
from coopjax.scenes import Scene

Triple = tuple[float, float, float]

TYPICAL_SIZES: dict[str, Triple] = {
    "bathtub": (1.5, 0.75, 0.5), "bed": (1.5, 2.0, 0.9), "blinds": (1.2, 0.1, 1.2), "books": (0.35, 0.22, 0.22),
    "bookshelf": (1.2, 0.35, 1.8), "box": (0.38, 0.32, 0.28), "cabinet": (1.15, 0.5, 1.0), "chair": (0.55, 0.55, 0.82),
    "coffee_table": (0.95, 0.6, 0.43), "computer": (0.5, 0.22, 0.42), "counter": (2.0, 0.65, 0.9),
    "cpu": (0.22, 0.46, 0.45), "curtain": (1.3, 0.15, 1.9), "desk": (1.35, 0.7, 0.75), "door": (0.9, 0.1, 2.0),
    "drawer": (0.7, 0.48, 0.68), "dresser": (0.95, 0.5, 1.0), "endtable": (0.55, 0.52, 0.52),
    "fridge": (0.75, 0.72, 1.65), "garbage_bin": (0.35, 0.32, 0.5), "keyboard": (0.44, 0.18, 0.05),
    "lamp": (0.35, 0.35, 0.6), "mirror": (0.7, 0.06, 0.9), "monitor": (0.5, 0.2, 0.42),
    "night_stand": (0.55, 0.45, 0.6), "painting": (0.72, 0.06, 0.56), "paper": (0.3, 0.24, 0.08),
    "picture": (0.48, 0.06, 0.44), "pillow": (0.55, 0.34, 0.28), "recycle_bin": (0.38, 0.32, 0.5),
    "shelf": (1.2, 0.4, 1.0), "sink": (0.55, 0.44, 0.2), "sofa": (1.85, 0.9, 0.82), "sofa_chair": (0.8, 0.78, 0.78),
    "stool": (0.4, 0.4, 0.6), "table": (1.3, 0.8, 0.72), "toilet": (0.42, 0.66, 0.72), "tv": (0.9, 0.15, 0.6),
    "whiteboard": (1.5, 0.06, 0.95), "window": (1.2, 0.12, 1.2),
}  # fmt: skip
"""Everyday (width, depth, height), for classes that have no 3D label."""
UNKNOWN_SIZE = (0.5, 0.5, 0.5)
MAX_CLASSES = 1000


@dataclasses.dataclass(frozen=True)
class ClassPrior:
    size: Triple
    distance: float = 3.0
    has_3d: bool = False
    has_front: bool = False


@dataclasses.dataclass(frozen=True)
class Priors:
    classes: tuple[str, ...]
    by_class: tuple[ClassPrior, ...]
    room_center: Triple = (0.0, 1.5, 0.0)
    room_size: Triple = (3.5, 4.5, 2.6)
    pitch: float = 0.0
    roll: float = 0.0

    def column(self, name: str) -> np.ndarray:
        values = np.array([getattr(prior, name) for prior in self.by_class])
        return values if values.dtype == bool else values.astype(np.float32)

    def indices(self, labels: Iterable[str]) -> np.ndarray:
        try:
            return np.array([self.classes.index(label) for label in labels], np.int32)
        except ValueError:
            unknown = next(label for label in labels if label not in self.classes)
            raise InputError(f"the model has no class {unknown!r}; it knows {', '.join(self.classes)}") from None


class PriorCounter:
    """Adds up scenes one at a time, so that no data set need fit in memory."""

    def __init__(self) -> None:
        self._sums: dict[tuple[str, str], np.ndarray] = collections.defaultdict(lambda: np.zeros(1))
        self.labels: set[str] = set()

    def _add(self, key: tuple[str, str], *values: float) -> None:
        self._sums[key] = self._sums[key] + np.array([1, *values])

    def _mean(self, *key: str) -> list[float]:
        total = self._sums.get((key[0], key[1]), np.ones(1))
        return (total[1:] / total[0]).tolist()

    def add(self, scene: Scene) -> None:
        objects = scene.things
        self.labels.update(objects.labels)
        distances = np.linalg.norm(objects.boxes.center, axis=-1)
        for i in np.flatnonzero(objects.has_3d):
            width, depth, height = objects.boxes.size[i]
            if not objects.has_front[i]:
                width, depth = max(width, depth), min(width, depth)
            self._add(
                ("front" if objects.has_front[i] else "plain", objects.labels[i]), width, depth, height, distances[i]
            )
        if scene.image is not None and scene.camera.pitch is not None and scene.camera.roll is not None:
            self._add(("camera", ""), scene.camera.pitch, scene.camera.roll)
        if layout := scene.facing(0.0).layout:
            layout = align_box(layout, Box(layout.center, np.ones(3), 0.0))
            self._add(("room", ""), *layout.center, *layout.size)

    def priors(self, classes: Sequence[str] = (), inherited: Priors | None = None) -> Priors:
        """What the labels do not tell comes from `inherited`, a pre-trained model's, or else from tables."""
        classes = tuple(classes or sorted(self.labels) or (inherited.classes if inherited else ["object"]))
        if len(classes) > MAX_CLASSES:
            raise InputError(f"{len(classes)} classes are more than the limit of {MAX_CLASSES}; set data.classes")
        known = dict(zip(inherited.classes, inherited.by_class, strict=True)) if inherited else {}

        def class_prior(name: str) -> ClassPrior:
            front = self._mean("front", name)
            if mean := front or self._mean("plain", name):
                return ClassPrior((mean[0], mean[1], mean[2]), mean[3], True, bool(front))
            return known.get(name) or ClassPrior(TYPICAL_SIZES.get(name, UNKNOWN_SIZE))

        priors = dataclasses.replace(
            inherited or Priors((), ()), classes=classes, by_class=tuple(map(class_prior, classes))
        )
        if camera := self._mean("camera", ""):
            priors = dataclasses.replace(priors, pitch=camera[0], roll=camera[1])
        if room := self._mean("room", ""):
            x, y, z, width, depth, height = room
            priors = dataclasses.replace(priors, room_center=(x, y, z), room_size=(width, depth, height))
        return priors
