"""Keypoint labels come from a COCO file, `keypoint5:SPLIT` or `synthetic:SPLIT`, then maybe `[:N]`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from coopjax.data.sources import split_count
from coopjax.errors import InputError
from coopjax.scenes.keypoints import Annotation, read_coco_keypoints
from coopjax.synthetic.splits import PORTRAITS
from coopjax.synthetic.store import Lazy


def open_annotations(spec: str, data_dir: str | Path | None = None) -> Sequence[Annotation]:
    name, count = split_count(spec)
    dataset, _, split = name.partition(":")
    annotations: Sequence[Annotation]
    if Path(name).exists() or dataset not in ("synthetic", "keypoint5"):
        annotations = [annotation for annotation in read_coco_keypoints(name) if annotation.usable]
    elif dataset == "synthetic":
        annotations = PORTRAITS.open(split, count)
    else:
        from coopjax.data_prep.keypoint5 import Annotations  # type: ignore[import-not-found, unused-ignore]

        annotations = Annotations(dataset, split, data_dir)
    if not (rows := range(len(annotations))[:count]):
        raise InputError(f"{spec}: holds no usable keypoint labels")
    return Lazy(annotations.__getitem__, rows)
