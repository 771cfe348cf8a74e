"""The trained keypoint network and interpreter, ready for photos or for given keypoints."""

from __future__ import annotations

import copy
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np

from coopjax.data.keypoint_crops import Crop, CropEncoder, crop_around
from coopjax.data.packing import stack_shards
from coopjax.errors import InputError
from coopjax.geometry import box2d_iou
from coopjax.geometry.arrays import Array, norm
from coopjax.geometry.heatmaps import Peaks
from coopjax.geometry.rectangles import box2d_size
from coopjax.geometry.skeletons import CATEGORIES, SKELETONS, SWIVEL_CHAIR, Fit, best_order, reorder
from coopjax.inference.skeleton_fitting import STEPS, refine
from coopjax.losses.keypoint_terms import matched
from coopjax.models import skeleton_file
from coopjax.models.architectures import Params, Settings
from coopjax.models.interpreter import Interpreter
from coopjax.models.keypoint_network import KeypointNetwork
from coopjax.models.pretrained import check_fingerprint
from coopjax.scenes.photos import PhotoSource, as_photo, read_header
from coopjax.scenes.skeletons import FoundSkeleton

_CHUNK = 16
_LOOSE = 0.55
"""A photo whose keypoints' box overlaps it by less than this is looked at again, closer."""


class Sighting(NamedTuple):
    """One object's keypoints in a photo's pixels."""

    id: str
    category: str
    peaks: Peaks


def interpret(settings: Settings, steps: int, params: Params, peaks: Peaks, category: Array) -> Fit:
    """The fit to normalised peaks, after this many gradient steps. Pure."""
    fit = Interpreter(**settings).apply({"params": params}, peaks, category).fit  # type: ignore[union-attr]
    return refine(fit, peaks, category, steps=steps)[0] if steps else fit


def _find_peaks(settings: Settings, params: Params, features: Array, category: Array, size: Array) -> Any:
    features, category, size = features[None], category[None], size[None]
    heatmaps: Any = KeypointNetwork(**settings).apply({"params": params}, features, category, size)
    return jax.tree.map(lambda x: x[0], (heatmaps.peaks(category, size), heatmaps.category_logits))


class SkeletonModel:
    """Call it on a photo of one object. `locate` and `interpret` are the two halves of that."""

    def __init__(self, settings: Settings, params: Params, fingerprint: str = "", *, cache_gb: float = 0.0) -> None:
        self.settings, self.params = settings, jax.device_put(params)
        self._fingerprint, self._cache_gb = fingerprint, cache_gb
        self._find = jax.jit(functools.partial(_find_peaks, settings.get("keypoints", {})))
        self._interpret = jax.jit(functools.partial(interpret, settings.get("interpreter", {})), static_argnums=0)

    @classmethod
    def load(
        cls, path: str | Path | None = None, *, backbone: str | Path | None = None, cache_gb: float = 0.0
    ) -> SkeletonModel:
        """The shipped model, or that in a file or a workdir, or in two with a comma between them."""
        params, settings, fingerprint = skeleton_file.load_networks(path or skeleton_file.SHIPPED)
        return cls(settings | ({"backbone": str(backbone)} if backbone else {}), params, fingerprint, cache_gb=cache_gb)

    def with_params(self, params: Params) -> SkeletonModel:
        """Shares this model's compiled programs."""
        model = copy.copy(self)
        model.params = jax.device_put(params)
        return model

    def require(self, *networks: str) -> None:
        for name in networks:
            if name not in self.params:
                raise InputError(f"the model has no `{name}` network; give both, as in --model KEYPOINTS,INTERPRETER")

    @functools.cached_property
    def encoder(self) -> CropEncoder:
        """Loaded when first used, since given keypoints need no backbone."""
        encoder = CropEncoder(self.settings, self._cache_gb)
        check_fingerprint(self.settings["backbone"], encoder.fingerprint, self._fingerprint or encoder.fingerprint)
        return encoder

    def _peaks(self, features: np.ndarray, crop: Crop, category: int) -> tuple[Peaks, np.ndarray]:
        size = box2d_size(crop.window)
        peaks, logits = jax.device_get(self._find(self.params["keypoints"], features, np.int32(category), size))
        peaks = peaks.mirrored(category, size[0]) if crop.mirrored else peaks
        return peaks._replace(points=peaks.points + crop.window[:2]), logits

    def locate(
        self,
        photo: PhotoSource,
        category: str,
        box2d: np.ndarray | None = None,
        *,
        name: str = "photo",
        may_swivel: bool = False,
    ) -> Sighting:
        """The keypoints of the object in `box2d`, or of the one that the photo shows.

        The crop and its mirror image are averaged. With `may_swivel`, the network decides a chair's kind.
        """
        if category not in CATEGORIES:
            raise InputError(f"no skeleton for {category!r}; there are {', '.join(CATEGORIES)}")
        self.require("keypoints")
        size, index = read_header(photo).size, CATEGORIES.index(category)
        encode, crop = self.encoder.of_photo(photo, size), crop_around(box2d, size)
        peaks, logits = self._peaks(features := encode(crop), crop, index)
        if may_swivel and category == "chair" and logits[SWIVEL_CHAIR] > logits[index]:
            peaks, _ = self._peaks(features, crop, index := SWIVEL_CHAIR)
        found = peaks.points[peaks.present]
        closer = crop_around(np.append(found.min(0), found.max(0)), size, 0.15)
        if box2d is None and box2d_iou(closer.window, crop.window) < _LOOSE:
            peaks, _ = self._peaks(encode(crop := closer), crop, index)
        mirror = crop._replace(mirrored=True)
        other = matched(self._peaks(encode(mirror), mirror, index)[0], peaks.points, np.array(index))
        blur = np.sqrt((peaks.blur**2 + other.blur**2) / 2 + norm(peaks.points - other.points) ** 2 / 8)
        return Sighting(name, CATEGORIES[index], Peaks((peaks.points + other.points) / 2, blur, peaks.present))

    def _interpret_chunk(self, sightings: Sequence[Sighting], steps: int) -> list[FoundSkeleton]:
        padded = [*sightings, *[sightings[0]] * (_CHUNK - len(sightings))]
        category = np.array([CATEGORIES.index(sighting.category) for sighting in padded])
        peaks, center, radius = stack_shards([sighting.peaks for sighting in padded]).normalized()
        fit = jax.tree.map(
            lambda x: np.array(x, float), self._interpret(steps, self.params["interpreter"], peaks, category)
        )
        flat = fit.project(category)
        order = np.argsort(best_order(peaks.points, flat, category, peaks.present))  # Wheels as they were given.
        flat, solid = (
            reorder(flat, order) * radius[:, None, None] + center[:, None],
            reorder(fit.points(category), order),
        )
        found = []
        for (name, kind, _), points2d, points3d, azimuth, elevation in zip(
            sightings, flat, solid, *fit.viewpoint(), strict=False
        ):
            count = SKELETONS[kind].size
            points3d = points3d[:count] / norm(np.ptp(points3d[:count], axis=0))
            found.append(FoundSkeleton(name, kind, points2d[:count], points3d, float(azimuth), float(elevation)))
        return found

    def interpret(self, sightings: Sequence[Sighting], *, steps: int = STEPS) -> list[FoundSkeleton]:
        """The interpreter's skeletons, each refined by `steps` gradient steps."""
        self.require("interpreter")
        chunks = (sightings[i : i + _CHUNK] for i in range(0, len(sightings), _CHUNK))
        return [found for chunk in chunks for found in self._interpret_chunk(chunk, steps)]

    def __call__(
        self, photo: Any, category: str, box2d: np.ndarray | None = None, *, steps: int = STEPS
    ) -> FoundSkeleton:
        """`photo` is a file, a Pillow image or an array."""
        return self.interpret([self.locate(as_photo(photo), category, box2d)], steps=steps)[0].canonical()
