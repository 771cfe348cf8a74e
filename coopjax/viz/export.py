"""Writes predicted scenes into a folder."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from coopjax.files import FileNames
from coopjax.scenes import Scene, write_scenes
from coopjax.viz.gltf import scene_to_glb
from coopjax.viz.overlay import draw_overlay
from coopjax.viz.plan import draw_plan

SCENES, PICTURES = "scenes.jsonl", "pictures"
logger = logging.getLogger(__name__)


def _drawn(scenes: Iterable[Scene], folder: Path) -> Iterator[Scene]:
    names = FileNames()
    for scene in scenes:
        folder.mkdir(exist_ok=True)
        stem = names(scene.id)
        draw_overlay(scene).save(folder / f"{stem}.overlay.jpg", quality=90)
        draw_plan(scene).save(folder / f"{stem}.plan.png", compress_level=1)
        (folder / f"{stem}.glb").write_bytes(scene_to_glb(scene))
        yield scene


def write_predictions(scenes: Iterable[Scene], folder: Path, *, pictures: bool = True) -> None:
    write_scenes(folder / SCENES, _drawn(scenes, folder / PICTURES) if pictures else scenes, corners=True)
    logger.info(f"Wrote {folder / SCENES}" + f" and {folder / PICTURES}" * pictures)
