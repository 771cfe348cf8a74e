"""Writes a source into a folder that stands alone: a scene file, its photos, and pictures of some labels."""

import logging
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tqdm import tqdm

from coopjax.data.sources import Source
from coopjax.errors import InputError, reading
from coopjax.files import FileNames, claim_output
from coopjax.scenes import Scene, SceneFile, write_scenes
from coopjax.scenes.photos import SUFFIXES, PhotoSource, photo_bytes
from coopjax.viz.export import PICTURES, SCENES
from coopjax.viz.overlay import draw_overlay
from coopjax.viz.plan import draw_plan

IMAGES = "images"
logger = logging.getLogger(__name__)


def _suffix(photo: PhotoSource) -> str:
    if isinstance(photo, Path):
        return photo.suffix if photo.suffix.lower() in SUFFIXES else ""
    return ".png" if photo_bytes(photo).startswith(b"\x89PNG") else ".jpg"


def _copied(source: Source, folder: Path, pictures: int) -> Iterator[Scene]:
    """Copies each photo unchanged, and yields the scenes that point to the copies."""
    names, pictures = FileNames(), min(pictures, len(source))
    drawn = {i * len(source) // pictures for i in range(pictures)}
    for index, scene in enumerate(tqdm(source, "exporting", disable=None, leave=False)):
        stem = names(scene.id)
        if index in drawn:
            draw_plan(scene).save(folder / PICTURES / f"{stem}.plan.png", compress_level=1)
        if scene.image is None:
            yield scene
            continue
        with reading(source.place(index) + f": {scene.image}" * isinstance(scene.image, Path)):
            content = photo_bytes(scene.image)
            overlay = draw_overlay(scene.replace(image=content)) if index in drawn else None
        if overlay:
            overlay.save(folder / PICTURES / f"{stem}.overlay.jpg", quality=90)
        copy = folder / IMAGES / (stem + _suffix(scene.image))
        copy.write_bytes(content)
        yield scene.replace(image=copy)


def _check_apart(source: Source, folder: Path) -> None:
    """Even --overwrite must not replace what is being exported."""
    if isinstance(source.scenes, SceneFile):
        photos = (scene.image.resolve() for scene in source.scenes if isinstance(scene.image, Path))
        images = (folder / IMAGES).resolve()
        if source.scenes.path.resolve() == (folder / SCENES).resolve() or images in {p.parent for p in photos}:
            raise InputError(f"{folder} holds the source or its photos; choose another --out")


def export_source(source: Source, folder: Path, *, pictures: int = 0, overwrite: bool = False) -> None:
    """Nothing in `folder` changes until every scene has been read."""
    subfolders = [IMAGES, PICTURES] if pictures else [IMAGES]
    _check_apart(source, folder)
    claim_output(folder, [SCENES, *subfolders], overwrite)
    with tempfile.TemporaryDirectory(".partial", ".", folder) as name:
        scratch = Path(name)
        for subfolder in subfolders:
            (scratch / subfolder).mkdir()
        write_scenes(scratch / SCENES, _copied(source, scratch, pictures))
        for path in [*scratch.glob("*/*"), scratch / SCENES]:
            target = folder / path.relative_to(scratch)
            target.parent.mkdir(exist_ok=True)
            path.replace(target)
    logger.info(f"Wrote {len(source):,} scenes to {folder / SCENES}" + f", and {folder / PICTURES}" * (pictures > 0))
