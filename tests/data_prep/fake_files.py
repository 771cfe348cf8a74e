"""What the writers of invented downloads share."""

import functools
import io
import json
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from coopjax.geometry import Box, box_corners, world_from_camera
from coopjax.scenes import Scene
from coopjax.synthetic.rooms import render_room

room = functools.cache(render_room)


def encoded(pixels: Any, format: str = "PNG") -> bytes:
    Image.fromarray(np.asarray(pixels)).save(file := io.BytesIO(), format)
    return file.getvalue()


def as_json(value: Any) -> bytes:
    return json.dumps(value, default=lambda array: np.asarray(array).tolist()).encode()


def write_files(target: Path, files: Iterable[tuple[str, bytes]]) -> Path:
    """Into a folder, or into an archive if `target` ends in .zip."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.suffix == ".zip":
        with zipfile.ZipFile(target, "w") as archive:
            for name, content in files:
                archive.writestr(name, content)
        return target
    for name, content in files:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).write_bytes(content)
    return target


def camera_line(scene: Scene, eye: np.ndarray, axes: np.ndarray) -> bytes:
    """The twelve numbers of SUNCG and Structured3D. `axes` takes our world's directions to theirs."""
    camera = scene.camera
    assert camera.K is not None
    _, forward, up = (axes @ world_from_camera(camera.pitch, camera.roll, camera.yaw)).T
    half_fov = np.arctan(scene.size / 2 / np.diag(camera.K)[:2])
    return "  ".join(f"{value:.8g}" for value in [*eye, *forward, *up, *half_fov, 1]).encode()


def assert_same_solid(found: Box, true: Box) -> None:
    """Whichever side is called the front."""
    gaps = np.linalg.norm(box_corners(found)[:, None] - box_corners(true), axis=-1)
    assert gaps.min(0).max() < 1e-3


def assert_same_scene(found: Scene, true: Scene) -> None:
    """The camera, the room, and the objects in order with their fronts."""
    assert (found.width, found.height, found.scene_type) == (true.width, true.height, true.scene_type)
    for name, value in true.camera.pose.items():
        np.testing.assert_allclose(found.camera.pose[name], value, rtol=1e-5, atol=1e-5)
    assert found.layout and true.layout
    assert_same_solid(found.layout, true.layout)
    assert found.labels == true.labels
    np.testing.assert_allclose(box_corners(found.boxes), box_corners(true.boxes), atol=1e-4)
    np.testing.assert_array_equal(found.things.box2d, true.things.box2d)
