"""K for a photo: given, read from a file, taken from EXIF, or assumed."""

from __future__ import annotations

import json
import re
from pathlib import Path

import numpy as np

from coopjax.errors import InputError, reading
from coopjax.geometry import intrinsics, intrinsics_from_fov
from coopjax.scenes.photos import read_header
from coopjax.scenes.scene import Scene
from coopjax.scenes.schema import check_intrinsics

DEFAULT_FOV = 67.0
"""Degrees across the longer side: a phone's main camera."""
_FILM_DIAGONAL = np.hypot(36, 24)
_OFF_CENTER = 0.115
"""How far the principal point may be from the middle. A 4:3 camera's K is 0.125 off on a photo turned upright."""
_MAX_BYTES = 100_000


def read_intrinsics(path: Path) -> np.ndarray:
    """Nine numbers row by row, as in Total3D's `cam_K.txt`; or JSON: the matrix, or an object with `K`."""
    with reading(path):
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError(f"larger than the limit of {_MAX_BYTES:,} bytes; expected the nine numbers of K")
        text = re.sub(r"#.*", "", path.read_text(encoding="utf-8-sig")).strip()
        if text.startswith("{"):
            text = json.dumps(json.loads(text).get("K", ""))
        words = re.sub(r'[][,;"]', " ", text).split()
        if len(words) != 9:
            raise ValueError(
                f"expected the nine numbers of K, row by row, with decimal points; found {len(words)} items"
            )
        return check_intrinsics(np.array([float(word) for word in words]).reshape(3, 3))


def check_fit(K: np.ndarray, size: tuple[int, int], *, cropped: bool = False) -> None:
    """A K that comes with the photo's own size may describe an off-centre crop. Any other must be centred."""
    if (np.abs(K[:2, 2] / size - 0.5) > (1.0 if cropped else _OFF_CENTER)).any():
        raise ValueError(
            f"K has its principal point at ({K[0, 2]:.0f}, {K[1, 2]:.0f}), which does not fit a "
            f"{size[0]}×{size[1]} photo; is it for another size or orientation?"
        )


def calibrated(scene: Scene, *, fov: float | None = None) -> Scene:
    """The scene with its photo's size, and with a K whose source `camera.K_source` names."""
    if scene.image is None:
        raise InputError(f"scene {scene.id!r} has no image")
    header, K, source = read_header(scene.image), scene.camera.K, scene.camera.K_source or "given"
    width, height = header.size
    with reading(scene.image if isinstance(scene.image, Path) else scene.id):
        if scene.width is not None and (scene.width, scene.height) != header.size:
            raise ValueError(f"the photo is {width}×{height}, but its scene says {scene.width}×{scene.height}")
        if fov is not None:
            if not 5 <= fov <= 170:
                raise ValueError(f"the field of view must be between 5 and 170 degrees, not {fov}")
            K, source = intrinsics_from_fov(np.radians(fov), header.size), "fov"
        elif K is not None:
            K = check_intrinsics(K)
            check_fit(K, header.size, cropped=scene.width is not None)
        elif header.focal_35mm:
            focal = header.focal_35mm / _FILM_DIAGONAL * np.hypot(width, height)
            K, source = intrinsics(focal, focal, width / 2, height / 2), "exif"
        else:
            K, source = intrinsics_from_fov(np.radians(DEFAULT_FOV), header.size), "default"
    return scene.replace(width=width, height=height).with_camera(K=K, K_source=source)
