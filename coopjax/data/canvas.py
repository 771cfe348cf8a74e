"""What the `onepass` backbone is given, and what it gives back."""

from __future__ import annotations

import jax
import numpy as np
from jaxtyping import UInt8
from PIL import Image

from coopjax.data.feature_cache import FeatureCache
from coopjax.data.views import View
from coopjax.files import cache_dir
from coopjax.models.architectures import Params, Settings
from coopjax.models.dinov2 import DinoV2
from coopjax.models.grid import is_upright
from coopjax.scenes import Scene
from coopjax.scenes.photos import load_photo, photo_bytes


def to_canvas(picture: Image.Image, shape: tuple[int, int], *, upright: bool) -> UInt8[np.ndarray, "h w 3"]:
    """Stretches a picture to `shape` (height, width); an upright one is transposed to fit."""
    picture = picture.transpose(Image.Transpose.TRANSPOSE) if upright else picture
    return np.asarray(picture.resize(shape[::-1], Image.Resampling.BICUBIC))


def view_canvas(scene: Scene, view: View, shape: tuple[int, int]) -> tuple[UInt8[np.ndarray, "h w 3"], bool]:
    """A view's canvas, and whether the view is upright."""
    upright = bool(is_upright(view.size(scene)))
    return to_canvas(view.picture(scene, load_photo(scene.image)), shape, upright=upright), upright


class CachedBackbone:
    """A frozen backbone's features of a view, in half precision whether or not they were on disk."""

    def __init__(self, settings: Settings, encoder: DinoV2, params: Params, fingerprint: str, gigabytes: float) -> None:
        self._shape = tuple(settings["canvas"])
        self._key = f"{fingerprint} {tuple(settings['layers'])} {settings['dtype']} {self._shape}"
        self._cache = FeatureCache(cache_dir("features"), int(gigabytes * 1e9))
        self._run, self._params = jax.jit(encoder.apply), {"params": jax.device_put(params)}

    def encode(self, canvas: UInt8[np.ndarray, "h w 3"], upright: bool) -> np.ndarray:
        return np.asarray(self._run(self._params, canvas[None], np.array([upright])))[0].astype(np.float16)

    def __call__(self, scene: Scene, view: View) -> np.ndarray:
        assert scene.image is not None
        warp = np.append(view.homography(scene), view.size(scene)).round(6) + 0.0
        key = f"{self._key} {warp.tolist()}".encode() + photo_bytes(scene.image)
        return self._cache.get(key, lambda: self.encode(*view_canvas(scene, view, self._shape)))
