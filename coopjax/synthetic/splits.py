"""The splits of the built-in rooms, which are rendered once and kept in the cache."""

from __future__ import annotations

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from PIL import Image
from tqdm import tqdm

from coopjax.errors import InputError, reading
from coopjax.files import cache_dir, replacing
from coopjax.scenes import Scene, SceneFile, write_scenes
from coopjax.synthetic.rooms import render_room

VERSION = 1
"""Names the cache's folder: raise it when a seed would give another room."""
SPLITS = {"train": 2000, "val": 200, "test": 200}
MAX_ROOMS = 1_000_000
"""In one split. Each split has a range of seeds of this length."""


def _files(folder: Path, scene_id: str) -> list[Path]:
    kinds = {"images": "jpg", "depth_cm": "png", "nyu40": "png"}
    return [
        *(folder / kind / f"{scene_id}.{suffix}" for kind, suffix in kinds.items()),
        folder / f"{scene_id}.jsonl",
    ]


def _store(folder: Path, scene_id: str, seed: int) -> None:
    room = render_room(seed, scene_id)
    photo, depth, classes, labels = _files(folder, scene_id)
    with replacing(photo) as scratch:
        Image.fromarray(np.asarray(room.scene.image)).save(scratch, "JPEG", quality=90)
    for path, values in ((depth, np.uint16(room.depth * 100 + 0.5)), (classes, room.nyu40)):
        with replacing(path) as scratch:
            Image.fromarray(np.asarray(values)).save(scratch, "PNG", compress_level=1)
    write_scenes(labels, [room.scene.replace(image=photo)])


class _Stored(Sequence[Scene]):
    def __init__(self, folder: Path, ids: list[str]) -> None:
        self._folder, self._ids = folder, ids

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _Stored(self._folder, self._ids[index])
        return SceneFile(_files(self._folder, self._ids[index])[-1])[0]


def open_split(split: str, count: int | None = None) -> Sequence[Scene]:
    """The split's first `count` rooms, which may be more than its usual number. Renders those it lacks."""
    if split not in SPLITS:
        raise InputError(f"synthetic:{split}: no such split; there are {', '.join(SPLITS)}")
    count = SPLITS[split] if count is None else count
    if count > MAX_ROOMS:
        raise InputError(f"synthetic:{split}: {count:,} rooms are more than the limit of {MAX_ROOMS:,}")
    folder, first_seed = (
        cache_dir("rooms").resolve() / f"v{VERSION}" / split,
        list(SPLITS).index(split) * MAX_ROOMS,
    )
    ids = [f"{split}{i:06d}" for i in range(count)]

    def missing() -> list[int]:
        return [i for i in range(count) if not all(path.exists() for path in _files(folder, ids[i]))]

    if missing():
        with reading(folder):
            folder.mkdir(parents=True, exist_ok=True)
            # Every file is written whole, so the lock only keeps two processes from doing the same work.
            with FileLock(folder / "lock"), ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
                todo = missing()
                done = pool.map(lambda i: _store(folder, ids[i], first_seed + i), todo)
                try:
                    list(
                        tqdm(
                            done,
                            f"rendering {split} rooms",
                            len(todo),
                            leave=False,
                            unit="room",
                            disable=None,
                        )
                    )
                finally:
                    pool.shutdown(cancel_futures=True)
    return _Stored(folder, ids)
