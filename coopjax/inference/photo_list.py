"""From the command line's photos, folders and sources to scenes with distinct ids."""

from __future__ import annotations

import collections
import os
from collections.abc import Sequence
from pathlib import Path

from coopjax.data.sources import Source, is_source, open_source
from coopjax.errors import InputError
from coopjax.scenes import Scene
from coopjax.scenes.photos import SUFFIXES


def _photos_in(folder: Path, skip: Path | None) -> list[Path]:
    """At any depth, without hidden files and folders, and without `skip`."""
    photos = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in SUFFIXES
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not (skip and folder.resolve() != skip.resolve() == path.parent.resolve())
    ]
    if not photos:
        raise InputError(f"{folder}: holds no photos ({', '.join(sorted(SUFFIXES))})")
    return photos


def photo_ids(paths: Sequence[Path]) -> dict[Path, str]:
    """A photo's id is its name without the suffix. Where that is shared, it is its path from their common folder."""
    groups = collections.defaultdict(list)
    for path in paths:
        groups[path.stem].append(path)
    ids: dict[Path, str] = {}
    for stem, group in groups.items():
        common = os.path.commonpath([path.parent for path in group])
        ids |= {path: path.relative_to(common).as_posix() if len(group) > 1 else stem for path in group}
    return {path: name.encode(errors="replace").decode() for path, name in ids.items()}


def list_scenes(
    arguments: Sequence[str], *, skip: Path | None = None, data_dir: Path | None = None
) -> list[list[Scene] | Source]:
    """Each argument's scenes, in order; they can be gone through more than once. `skip` is a folder to pass over."""
    photos: dict[str, list[Path]] = {}
    taken: set[Path] = set()
    for argument in dict.fromkeys(arguments):
        path = Path(os.path.abspath(argument))  # noqa: PTH100 - a link keeps its own name
        if not is_source(argument):
            if not path.exists():
                raise InputError(f"{argument}: no such photo, folder or source")
            photos[argument] = [
                each for each in (_photos_in(path, skip) if path.is_dir() else [path]) if each not in taken
            ]
            taken.update(photos[argument])
    ids = photo_ids([path for paths in photos.values() for path in paths])
    parts: list[list[Scene] | Source] = [
        [Scene(ids[path], path) for path in photos[argument]] if argument in photos else open_source(argument, data_dir)
        for argument in dict.fromkeys(arguments)
    ]
    if len(parts) > 1:
        name, count = collections.Counter(scene.id for part in parts for scene in part).most_common(1)[0]
        if count > 1:
            raise InputError(f"the id {name!r} occurs in more than one of the inputs; run them one at a time")
    return parts
