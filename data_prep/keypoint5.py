"""Keypoint-5: photos of one piece of furniture each, with several people's 2D keypoints."""

from __future__ import annotations

import warnings
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import tensorflow_datasets as tfds

from coopjax.errors import reading
from coopjax.geometry.skeletons import CATEGORIES, SKELETONS
from coopjax.scenes.keypoints import MIN_POINTS, Annotation

from .builder import Builder
from .download import Download
from .features import decoded, float_feature
from .labels import photographed
from .left_out import LeftOut
from .matlab import read_variables
from .prepared import Records

VAL_EVERY = 10
"""The authors give no validation list, so every tenth photo of their training list is set aside."""


class Keypoint5(Builder):
    """Keypoint-5 (Wu, Xue, Lim, Tian, Tenenbaum, Torralba and Freeman, 2016): furniture with 2D keypoints."""

    name = "keypoint5"
    VERSION = tfds.core.Version("1.0.0")
    HOMEPAGE = "http://3dinterpreter.csail.mit.edu"
    EXPECTED = f"keypoint-5.zip, zipped or unpacked, from {HOMEPAGE}"
    ITEMS = "photos with keypoints"

    def open(self, path: Path, left_out: LeftOut) -> Photos:
        download = Download([path], "|".join(CATEGORIES))
        if not (categories := [name for name in download.names() if f"{name}/coords.mat" in download]):
            raise self.refusal(path, "found no CATEGORY/coords.mat")
        return Photos(path, download, categories)

    def features(self) -> Any:
        labels = {"keypoints": float_feature(None, 2), "disagreement": float_feature(None)}
        return tfds.features.FeaturesDict(
            {"id": np.str_, "category": np.str_, "image": tfds.features.Image(), **labels}
        )

    def example(self, item: Annotation) -> dict[str, Any]:
        return {name: getattr(item, name) for name in ("id", "category", "image", "keypoints", "disagreement")}


def _read_clicks(content: bytes, count: int) -> np.ndarray:
    """By photo, annotator, keypoint and (x, y); NaN where there is no click."""
    coords = np.asarray(read_variables(content, simplify=False).get("coords", ()), np.float32)
    if coords.ndim != 4 or len(coords) != 2 or coords.shape[1] < count:
        raise ValueError(f"`coords` has shape {coords.shape}, not (2, {count}, annotators, photos)")
    clicks = coords[:, :count].T
    clicked = np.isfinite(clicks).all(-1, keepdims=True) & clicks.any(-1, keepdims=True)
    return np.where(clicked, clicks, np.nan)


def consensus(clicks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The annotators' median and their spread, which is NaN where fewer than two clicked."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.nanmedian(clicks, axis=0), np.sqrt(np.nanvar(clicks, axis=0, ddof=1).sum(-1))


class Photos:
    def __init__(self, path: Path, download: Download, categories: list[str]) -> None:
        self._download, self._clicks = download, {}
        self.splits: dict[str, list[str]] = {"train": [], "val": [], "test": []}
        for category in categories:
            with reading(f"{path}: {category}/coords.mat"):
                self._clicks[category] = _read_clicks(download.read(f"{category}/coords.mat"), SKELETONS[category].size)
            for split in ("train", "test"):
                with reading(f"{path}: {category}/{split}.txt"):
                    lines = download.text(f"{category}/{split}.txt").split()
                for number, line in enumerate(lines, 1):
                    held_out = split == "train" and number % VAL_EVERY == 0
                    self.splits["val" if held_out else split].append(f"{category}/{PurePosixPath(line).name}")

    def read(self, name: str) -> Annotation:
        category, file = name.split("/")
        clicks, number = self._clicks[category], int(PurePosixPath(file).stem)
        if not 1 <= number <= len(clicks):
            raise ValueError("not in coords.mat")
        photo = photographed(name, self._download.read(f"{category}/images/{file}")).image
        keypoints, disagreement = consensus(clicks[number - 1])
        annotation = Annotation(name, category, keypoints, photo, disagreement=disagreement)
        if not annotation.usable:
            raise ValueError(f"fewer than {MIN_POINTS} keypoints")
        return annotation


class Annotations(Records):
    def decode(self, example: dict[str, Any]) -> Annotation:
        return Annotation(decoded(example.pop("id")), decoded(example.pop("category")), **example)
