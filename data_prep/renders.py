"""What the rendered data sets share: their cameras, their instance images, and the move to the camera."""

from __future__ import annotations

import dataclasses
import io
from collections.abc import Callable

import numpy as np
from PIL import Image
from scipy import ndimage

from coopjax.geometry import Box, intrinsics
from coopjax.geometry.arrays import normalize
from coopjax.scenes import Objects, Outline, Scene
from coopjax.scenes.schema import check_intrinsics

from .labels import angles_of, numbers
from .rooms import cuboid_around


@dataclasses.dataclass(frozen=True)
class Viewpoint:
    """A camera in a house whose z is up and whose unit is the metre."""

    eye: np.ndarray
    angles: dict[str, float]
    half_fov: np.ndarray

    @classmethod
    def parse(cls, line: str, *, metres: float, z_up: Callable[[np.ndarray], np.ndarray] = np.asarray) -> Viewpoint:
        """From twelve numbers: the eye, forward, up, both half fields of view, and one that is not used."""
        values = numbers(line.split(), 12)
        eye, forward, up = z_up(values[:9].reshape(3, 3))
        forward, right = normalize(forward), normalize(np.cross(forward, up))
        if not ((values[9:11] > 0.01) & (values[9:11] < np.pi / 2)).all():
            raise ValueError("the field of view is impossible")
        return cls(eye * metres, angles_of(np.stack([right, forward, np.cross(right, forward)], 1)), values[9:11])

    def labelled(self, scene: Scene, objects: Objects | None, room: Outline | None) -> Scene:
        """The scene with the house's objects and room, in the frame of a camera at 0 with no yaw."""
        K = check_intrinsics(intrinsics(*(scene.size / 2 / np.tan(self.half_fov)), *(scene.size / 2)))
        scene = scene.with_camera(K=K, **self.angles).replace(objects=objects)
        boxes = scene.boxes
        scene = scene.with_objects(boxes=Box(boxes.center - self.eye, boxes.size, boxes.heading))
        if room:
            room = Outline(room.polygon - self.eye[:2], room.z_min - self.eye[2], room.z_max - self.eye[2])
        scene = scene.replace(outline=room).facing(0.0)
        return scene.replace(layout=scene.outline and cuboid_around(scene.outline))


def id_image(content: bytes, scene: Scene) -> np.ndarray:
    """The integers of a one-channel PNG that covers the scene's photo. A palette's colours are ignored."""
    try:
        with Image.open(io.BytesIO(content), formats=["PNG"]) as image:
            if image.size != (scene.width, scene.height) or len(image.getbands()) != 1:
                raise ValueError("a label image must have one channel and the photo's size")
            return np.asarray(image).astype(np.int32)
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise ValueError("a label image is damaged") from None


def extents(ids: np.ndarray) -> dict[int, np.ndarray]:
    """The 2D box of each value's pixels."""
    values = np.flatnonzero(np.bincount(ids.ravel()))
    ranks = np.zeros(values[-1] + 1, np.int32)
    ranks[values] = np.arange(1, len(values) + 1)
    return {
        int(value): np.array([columns.start, rows.start, columns.stop, rows.stop], float)
        for value, (rows, columns) in zip(values, ndimage.find_objects(ranks[ids]), strict=True)
    }
