"""The batches of the keypoint task. Each follows from the seed and the step."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from coopjax.data.keypoint_crops import CropEncoder, random_crop
from coopjax.data.keypoint_sources import open_annotations
from coopjax.data.packing import stack_shards
from coopjax.data.plan import Epochs
from coopjax.geometry.rectangles import box2d_size
from coopjax.geometry.skeletons import CATEGORIES
from coopjax.losses.keypoint_terms import Crops, KeypointBatch
from coopjax.scenes.keypoints import Annotation
from coopjax.scenes.photos import photo_bytes, read_header
from coopjax.synthetic.skeletons import sample_skeletons


class LabelledPhoto:
    """An annotation whose photo is known to open."""

    def __init__(self, annotation: Annotation) -> None:
        assert annotation.image is not None
        self.size = read_header(annotation.image).size
        self.id, self.box2d, self.labels = annotation.id, annotation.box2d, annotation.peaks
        self.image = annotation.image if isinstance(annotation.image, Path) else None  # Others are read again.
        self.category = CATEGORIES.index(annotation.category)


def single_precision(tree: Any) -> Any:
    return jax.tree.map(lambda x: x.astype(jax.dtypes.canonicalize_dtype(x.dtype)), tree)


class KeypointBatches:
    """`batch_size` crops if there is `data.train`, and `data.skeletons` synthetic skeletons for each."""

    def __init__(self, config: ConfigDict, shards: int, encoder: CropEncoder | None) -> None:
        self._config, self._shards, self._encoder = config, shards, encoder
        specs = filter(None, config.data.train.split(","))
        sources = [open_annotations(spec, config.data.dir or None) for spec in specs]
        self._places = [(source, i) for source in sources for i in range(len(source))]
        self.photos, digest = [], hashlib.sha256()
        for source, i in self._places:
            annotation = source[i]
            self.photos.append(LabelledPhoto(annotation))
            digest.update(annotation.keypoints.tobytes() + photo_bytes(annotation.image or b""))
        self.digest = digest.hexdigest()[:16]
        count = len(self.photos)
        self.epochs = Epochs(np.arange(count), np.zeros(count, int), config.batch_size, [config.seed])

    def _crop(self, index: int, step: int) -> Crops:
        """A photo has `data.views` crops, whatever the seed, so that runs share their cached features."""
        (source, row), photo = self._places[index], self.photos[index]
        seed = np.random.default_rng([self._config.seed, step, index]).integers(2**31)
        crop = random_crop(np.random.default_rng([row, seed % self._config.data.views]), photo.box2d, photo.size)
        size = box2d_size(crop.window)
        labels = photo.labels._replace(points=photo.labels.points - crop.window[:2])
        labels = labels.mirrored(photo.category, size[0]) if crop.mirrored else labels
        image = photo.image or source[row].image
        assert self._encoder is not None and image is not None
        features = self._encoder.of_photo(image, photo.size)(crop)
        return Crops(features, np.int32(photo.category), size, np.int32(seed), labels)

    def __call__(self, shards: range, step: int) -> KeypointBatch:
        config, crops, skeletons = self._config, None, None
        if self.photos:
            indices = self.epochs[step].reshape(self._shards, -1)[shards]
            crops = stack_shards([stack_shards([self._crop(i, step) for i in shard]) for shard in indices])
        if config.data.skeletons:
            drawn = sample_skeletons(
                np.random.default_rng([config.seed, step]), config.batch_size * config.data.skeletons
            )
            skeletons = jax.tree.map(lambda x: x.reshape(self._shards, -1, *x.shape[1:])[shards], drawn)
        return single_precision(KeypointBatch(crops, skeletons))
