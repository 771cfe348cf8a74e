"""Writes found skeletons into a folder."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path

from coopjax.files import FileNames, write_text
from coopjax.inference.skeleton_retrieval import nearest
from coopjax.scenes.photos import PhotoSource
from coopjax.scenes.skeletons import VERSION, FoundSkeleton
from coopjax.viz.skeletons import draw_skeleton, draw_viewpoint_map

SKELETONS, SIMILAR, PICTURES = "skeletons.jsonl", "similar.jsonl", "skeletons"
OUTPUTS = (SKELETONS, SIMILAR, PICTURES)
Photos = Sequence[PhotoSource | None]


def write_skeletons(found: Sequence[FoundSkeleton], folder: Path) -> None:
    write_text(folder / SKELETONS, "".join(skeleton.to_json() + "\n" for skeleton in found))


def write_similar(found: Sequence[FoundSkeleton], by: str, folder: Path) -> None:
    """A line for each of `skeletons.jsonl`. `index` counts that file's lines from 0, since ids can repeat."""
    lines = []
    for skeleton, others in zip(found, nearest(found, by), strict=True):
        similar = [{"id": found[i].id, "index": i, "distance": round(distance, 5)} for i, distance in others]
        lines.append(json.dumps({"version": VERSION, "id": skeleton.id, "by": by, "similar": similar}) + "\n")
    write_text(folder / SIMILAR, "".join(lines))


def write_pictures(found: Sequence[FoundSkeleton], photos: Photos, folder: Path) -> None:
    names = FileNames()
    (folder / PICTURES).mkdir(exist_ok=True)
    for skeleton, photo in zip(found, photos, strict=True):
        draw_skeleton(skeleton, photo).save(folder / PICTURES / f"{names(skeleton.id)}.jpg", quality=90)


def write_maps(found: Sequence[FoundSkeleton], photos: Photos, folder: Path) -> None:
    (folder / PICTURES).mkdir(exist_ok=True)
    for category in {skeleton.category for skeleton in found}:
        rows = [i for i, skeleton in enumerate(found) if skeleton.category == category]
        picture = draw_viewpoint_map([found[i].canonical() for i in rows], [photos[i] for i in rows])
        picture.save(folder / PICTURES / f"{category}.viewpoints.jpg", quality=90)
