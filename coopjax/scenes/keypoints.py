"""One piece of furniture's keypoint labels, and COCO's file for them."""

from __future__ import annotations

import dataclasses
import re
from pathlib import Path

import msgspec
import numpy as np
from jaxtyping import Float

from coopjax.errors import InputError, reading
from coopjax.geometry.heatmaps import Peaks
from coopjax.geometry.skeletons import CATEGORIES, POINTS, SKELETONS, pad
from coopjax.scenes.coco import CocoCategory, CocoImage
from coopjax.scenes.photos import PhotoSource

MAX_BYTES = 200_000_000
MAX_COORDINATE = 1e6
MIN_POINTS = 4
"""Fewer do not fix a pose."""


@dataclasses.dataclass(frozen=True)
class Annotation:
    id: str
    category: str
    keypoints: Float[np.ndarray, "points 2"]
    """Pixels, in the order of the category's skeleton; NaN where unlabelled."""
    image: PhotoSource | None = None
    box2d: Float[np.ndarray, " 4"] | None = None
    """Without one, the object fills the photo."""
    disagreement: Float[np.ndarray, " points"] | None = None
    """The spread of several people's clicks, in pixels."""
    keypoints3d: Float[np.ndarray, "points 3"] | None = None
    azimuth: float | None = None

    @property
    def peaks(self) -> Peaks:
        points = pad(self.keypoints, POINTS, fill=np.nan)
        return Peaks(np.nan_to_num(points), np.zeros(POINTS, np.float32), ~np.isnan(points).any(-1))

    def without_photo(self) -> Annotation:
        return dataclasses.replace(self, image=None)

    @property
    def usable(self) -> bool:
        """Whether it has enough distinct points to be interpreted."""
        return len(np.unique(self.keypoints[~np.isnan(self.keypoints).any(-1)], axis=0)) >= MIN_POINTS


def category_of(name: str) -> str | None:
    """Our name for a category, however it is spaced or capitalised."""
    name = re.sub(r"[\s_-]", "", name.lower())
    name = {"couch": "sofa", "diningtable": "table", "officechair": "swivelchair"}.get(name, name)
    return name if name in CATEGORIES else None


class _Annotation(msgspec.Struct):
    image_id: int | str
    category_id: int | str
    keypoints: list[float] = []
    bbox: list[float] = []


class _Coco(msgspec.Struct):
    images: list[CocoImage]
    annotations: list[_Annotation]
    categories: list[CocoCategory]


def _annotation(entry: _Annotation, name: str, category: str, folder: Path) -> Annotation:
    count = SKELETONS[category].size
    if len(entry.keypoints) not in (0, 3 * count):
        raise ValueError(f"a {category} has {count} keypoints, so {3 * count} numbers, not {len(entry.keypoints)}")
    if np.abs([0, *entry.keypoints, *entry.bbox]).max() > MAX_COORDINATE:
        raise ValueError(f"a coordinate is past the limit of {MAX_COORDINATE:,.0f} pixels")
    if len(entry.bbox) not in (0, 4):
        raise ValueError("bbox must be [x, y, width, height]")
    triples = np.reshape(entry.keypoints or np.zeros(3 * count), (count, 3))
    corner, size = np.reshape(entry.bbox or np.zeros(4), (2, 2))
    box2d = np.append(corner, corner + size) if size.min() > 0 else None
    return Annotation(name, category, np.where(triples[:, 2:] > 0, triples[:, :2], np.nan), folder / name, box2d)


def read_coco_keypoints(path: str | Path) -> list[Annotation]:
    """The furniture's annotations, in the file's order. Photos are named relative to the file."""
    path, found = Path(path), []
    with reading(path):
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"larger than the limit of {MAX_BYTES:,} bytes")
        coco = msgspec.json.decode(path.read_text(encoding="utf-8-sig"), type=_Coco)
        names = {image.id: image.file_name for image in coco.images}
        categories = {category.id: category_of(category.name) for category in coco.categories}
        if len(names) < len(coco.images) or len(categories) < len(coco.categories):
            raise ValueError("two images, or two categories, have the same id")
    for number, entry in enumerate(coco.annotations):
        with reading(f"{path}, annotation {number + 1}"):
            if entry.image_id not in names:
                raise ValueError(f"no image has the id {entry.image_id!r}")
            if entry.category_id not in categories:
                raise ValueError(f"no category has the id {entry.category_id!r}")
            if category := categories[entry.category_id]:
                found.append(_annotation(entry, names[entry.image_id], category, path.parent))
    if not found:
        raise InputError(f"{path}: holds no annotation of a {', '.join(CATEGORIES[:-1])} or {CATEGORIES[-1]}")
    return found
