"""The crop that the keypoint network sees, and the frozen backbone's features of it."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Float
from numpy.random import Generator
from PIL import Image

from coopjax.data.feature_cache import FeatureCache
from coopjax.errors import InputError
from coopjax.files import cache_dir
from coopjax.geometry.rectangles import both_corners, box2d_size, clip_to_image
from coopjax.models.architectures import Settings, pretrained_params
from coopjax.models.dinov2 import DinoV2
from coopjax.scenes.photos import PhotoSource, load_photo, photo_bytes

MARGIN = 0.08
"""Around an object's box, as a share of its size."""
_OUTWARDS = np.array([-1, -1, 1, 1])


class Crop(NamedTuple):
    """A window on a photo, which is stretched to the network's canvas."""

    window: Float[np.ndarray, " 4"]
    mirrored: bool = False


def crop_around(box2d: np.ndarray | None, image_size: tuple[int, int], margins: float | np.ndarray = MARGIN) -> Crop:
    """Cut to the photo. Without a box, or with one that is off the photo, it is the whole photo."""
    whole = np.array([0, 0, *image_size], float)
    if box2d is None:
        return Crop(whole)
    window = clip_to_image(box2d + _OUTWARDS * margins * both_corners(box2d_size(box2d)), whole[2:])
    return Crop(window.round(2) if box2d_size(window).min() >= 2 else whole)


def random_crop(rng: Generator, box2d: np.ndarray | None, image_size: tuple[int, int]) -> Crop:
    """Mostly as a detector's box would give; sometimes loose, and sometimes with a side cut off."""
    margins = rng.uniform(0, 0.5 if rng.random() < 0.2 else 2 * MARGIN, 4)
    margins = np.where(rng.random(4) < (0.14, 0.05, 0.14, 0.18), rng.uniform(-0.22, 0, 4), margins)
    box2d = np.array([0, 0, *image_size]) if box2d is None else box2d
    return Crop(crop_around(box2d, image_size, margins).window, bool(rng.random() < 0.5))


class CropEncoder:
    """Gives features in half precision, whether or not they were on disk."""

    def __init__(self, settings: Settings, cache_gb: float = 0.0) -> None:
        if not settings["backbone"]:
            raise InputError("config key model.backbone is empty, but the keypoint network needs one")
        params, self.fingerprint = pretrained_params(settings)
        self._params, self._shape = {"params": jax.device_put(params["backbone"])}, tuple(settings["canvas"])
        self._run = jax.jit(DinoV2(settings["backbone_width"], tuple(settings["layers"])).apply)
        self._key = f"crop {self.fingerprint} {tuple(settings['layers'])} {self._shape}"
        self._cache = FeatureCache(cache_dir("features"), int(cache_gb * 1e9))

    def _encode(self, picture: Image.Image, image_size: tuple[int, int], crop: Crop) -> np.ndarray:
        """`picture` is the photo, which has `image_size`, or a reduced copy of it."""
        x0, y0, x1, y1 = clip_to_image(crop.window * both_corners(np.divide(picture.size, image_size)), picture.size)
        canvas = np.asarray(picture.resize(self._shape[::-1], Image.Resampling.BICUBIC, (x0, y0, x1, y1)))
        canvas = canvas[:, ::-1] if crop.mirrored else canvas
        return np.asarray(self._run(self._params, canvas[None], np.array([False])))[0].astype(np.float16)

    def of_photo(self, photo: PhotoSource, image_size: tuple[int, int]) -> Callable[[Crop], np.ndarray]:
        """Gives any crop's features. The photo is decoded once at most."""
        picture = functools.cache(lambda: load_photo(photo))

        def features(crop: Crop) -> np.ndarray:
            if not self._cache.max_bytes:
                return self._encode(picture(), image_size, crop)
            key = f"{self._key} {crop.window.tolist()} {crop.mirrored}".encode() + photo_bytes(photo)
            return self._cache.get(key, lambda: self._encode(picture(), image_size, crop))

        return features
