"""Recognises the scenes that a model was trained on: by SUN RGB-D id or by what the photo shows."""

from __future__ import annotations

import dataclasses
import functools
import re

import numpy as np
from PIL import Image

from coopjax.scenes.photos import PhotoSource, load_photo
from coopjax.scenes.scene import Scene

_SUNRGBD_ID = re.compile(r"NYU\d{4}|sun\d{5}")
_COSINES = np.cos(np.pi * np.arange(1, 17)[:, None] * (np.arange(48) + 0.5) / 48)
_SAME = 24
"""Of a hash's 256 bits, resizing or recompressing changes a few, and another photo about half."""


def photo_hash(photo: PhotoSource) -> str:
    """The signs of the photo's 16 × 16 lowest frequencies."""
    grey = np.asarray(load_photo(photo, side=128).convert("L").resize((48, 48), Image.Resampling.BOX))
    return np.packbits(_COSINES @ grey @ _COSINES.T > 1e-6).tobytes().hex()


def sunrgbd_id(scene: Scene) -> str | None:
    """Any other id is a user's own, and says nothing about which photo it is."""
    return scene.id if _SUNRGBD_ID.fullmatch(scene.id) else None


@dataclasses.dataclass(frozen=True)
class TrainedOn:
    ids: frozenset[str] = frozenset()
    photos: frozenset[str] = frozenset()

    def __or__(self, other: TrainedOn) -> TrainedOn:
        return TrainedOn(self.ids | other.ids, self.photos | other.photos)

    @functools.cached_property
    def _words(self) -> np.ndarray:
        return np.frombuffer(bytes.fromhex("".join(self.photos)), np.uint64).reshape(-1, 4)

    def __contains__(self, scene: Scene) -> bool:
        if sunrgbd_id(scene) in self.ids:
            return True
        if scene.image is None or not self.photos:
            return False
        words = np.frombuffer(bytes.fromhex(photo_hash(scene.image)), np.uint64)
        if np.bitwise_count(words).sum() < 64:  # A blank picture resembles every other blank one.
            return False
        return bool(np.bitwise_count(self._words ^ words).sum(-1).min() <= _SAME)
