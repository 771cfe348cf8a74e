"""One built-in room: furnished, photographed and labelled."""

from __future__ import annotations

from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Float, Int, UInt8
from numpy.random import Generator
from scipy import ndimage

from coopjax.geometry import Box, intrinsics_from_fov, turn_box, wrap_angle
from coopjax.geometry.camera import azimuth
from coopjax.scenes import Camera, Objects, Scene
from coopjax.scenes.classes import nyu_id
from coopjax.synthetic import fittings
from coopjax.synthetic.arrangement import Room, furnish
from coopjax.synthetic.renderer import Eye, random_light, render

SIZE = (320, 240)
MIN_PIXELS = 120
"""An object that shows fewer is not labelled."""
SCENERY = ("floor", "ceiling", "wall", "door", "window", "floor_mat")
"""These appear in the class map, but are not objects."""


class RenderedRoom(NamedTuple):
    scene: Scene
    """Its `image` is the pixels."""
    depth: Float[np.ndarray, "height width"]
    """Metres along the optical axis."""
    instances: Int[np.ndarray, "height width"]
    """The row in `scene.objects` of what each pixel shows, or -1."""
    nyu40: UInt8[np.ndarray, "height width"]


def _photographer(rng: Generator, room: Room) -> Eye:
    """Tries several places, and takes a clear one with some furniture ahead and none right in front."""
    size = SIZE[::-1] if rng.random() < 0.12 else SIZE
    K = intrinsics_from_fov(np.radians(rng.uniform(50, 80)), np.array(size))
    half_view, tries = np.arctan(size[0] / 2 / K[0, 0]), 16
    centers = np.array([piece.box.center for piece in room.pieces if piece.label not in SCENERY])
    places = np.sin(rng.uniform(-np.pi / 2, np.pi / 2, (tries, 3))) * (room.box.size / 2 - 0.25)
    places[:, 2] = rng.uniform(1.0, 1.75)
    sights = centers - places[:, None]
    # The first pieces are those that make the room what it is.
    aims = sights[np.arange(tries), (rng.random(tries) ** 2 * len(centers)).astype(int)]
    yaws = azimuth(aims) + rng.normal(0, 0.4 * half_view, tries)
    ahead = np.abs(wrap_angle(azimuth(sights) - yaws[:, None])) < half_view
    ranges = np.linalg.norm(sights[..., :2], axis=-1)
    merit = np.minimum((ahead & (ranges > 1.4)).sum(-1), 4) - 2 * (ahead & (ranges < 1.2)).sum(-1)
    clear = [room.is_free(Box(place, np.array([0.3, 0.3, 1.0]), 0.0)) for place in places]
    best = np.argmax(merit + 100 * np.array(clear))
    down = np.arctan2(aims[best, 2], np.linalg.norm(aims[best, :2]))
    pitch = np.clip(0.75 * down + rng.normal(-0.05, 0.08), -0.6, 0.1)
    return Eye(places[best], float(pitch), rng.normal(0, 0.035), float(yaws[best]), K, size)


def render_room(seed: int, scene_id: str | None = None) -> RenderedRoom:
    """The room of this seed, in the frame where the camera is the origin and its yaw is 0."""
    rng = np.random.default_rng(seed)
    kind, room = furnish(rng)
    eye = _photographer(rng, room)
    pieces = [*room.pieces, *room.shell()]
    if kind != "bathroom" and rng.random() < 0.4:
        pieces.append(fittings.rug(rng).moved(rng.uniform(-0.3, 0.3, 3) * (1, 1, 0)))
    lamp = (eye.position * 0.5 + rng.uniform(-0.22, 0.22, 3) * room.box.size) * (1, 1, 0)
    lamp[2] = room.box.size[2] - 0.15
    target = eye.position * (1, 1, 0) + 3 * np.array([-np.sin(eye.yaw), np.cos(eye.yaw), 0])
    picture = render(pieces, eye, random_light(rng, lamp, target, np.radians(125)))

    areas = np.bincount(picture.piece.ravel(), minlength=len(pieces))
    shown = [i for i, piece in enumerate(pieces) if piece.label not in SCENERY and areas[i] >= MIN_PIXELS]
    rows = np.full(len(pieces), -1)
    rows[shown] = range(len(shown))
    instances = rows[picture.piece]
    extents = [(x.start, y.start, x.stop, y.stop) for y, x in ndimage.find_objects(instances + 1)]
    boxes = jax.tree.map(lambda *columns: np.array(columns), room.box, *(pieces[i].box for i in shown))
    boxes = turn_box(Box(boxes.center - eye.position, boxes.size, boxes.heading), -eye.yaw)
    scene = Scene(
        id=scene_id or f"room{seed}",
        image=picture.pixels,
        width=eye.size[0],
        height=eye.size[1],
        scene_type=kind,
        camera=Camera(eye.K, eye.pitch, eye.roll, height=float(eye.position[2])),
        layout=boxes[0],
        objects=Objects.of([pieces[i].label for i in shown], box2d=extents, boxes=boxes[1:]),
        origin="synthetic",
    )
    classes = np.array([nyu_id(piece.label) for piece in pieces], np.uint8)
    return RenderedRoom(scene, picture.depth, instances, classes[picture.piece])
