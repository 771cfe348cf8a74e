"""The boxes and the room, drawn on the photo."""

from __future__ import annotations

import numpy as np
from PIL import Image, ImageDraw

from coopjax.geometry.boxes import EDGES, clipped_edges
from coopjax.geometry.camera import clipped_segments
from coopjax.scenes import Outline, Scene
from coopjax.scenes.photos import load_photo
from coopjax.viz.style import ROOM, Color, class_color, tag

_FRONT = ~(EDGES & 2).any(-1)


def _room_edges(room: Outline) -> np.ndarray:
    floor, ceiling = (np.column_stack([room.polygon, np.full(len(room.polygon), z)]) for z in (room.z_min, room.z_max))
    pairs = [(floor, np.roll(floor, 1, 0)), (ceiling, np.roll(ceiling, 1, 0)), (floor, ceiling)]
    return np.concatenate([np.stack(pair, axis=1) for pair in pairs])


def draw_overlay(scene: Scene, *, side: int = 1024) -> Image.Image:
    """At most `side` pixels across. A known front is drawn thicker; an object with no 3D box shows its 2D box."""
    picture = load_photo(scene.image).copy()
    scene = scene if scene.width else scene.replace(width=picture.width, height=picture.height)
    picture.thumbnail((side, side))
    draw, scale, objects = ImageDraw.Draw(picture), picture.size / scene.size, scene.things
    thickness, letters = max(round(max(picture.size) / 350), 1), max(max(picture.size) // 50, 10)

    def lines(pixels: np.ndarray, seen: np.ndarray, color: Color, width: int) -> None:
        for ends in pixels[seen] * scale:
            draw.line(ends.clip(-1e6, 1e6).ravel().tolist(), color, width)

    if scene.camera.complete and scene.room:
        lines(*clipped_segments(_room_edges(scene.room), **scene.camera.pose), ROOM, thickness)
    solid = objects.has_3d & scene.camera.complete
    places = np.where(solid[:, None], scene.projected_boxes(), objects.box2d) * np.tile(scale, 2)
    for i in reversed(np.flatnonzero(~np.isnan(places[:, 0]))):
        color = class_color(objects.labels[i])
        if solid[i]:
            pixels, seen = clipped_edges(objects.boxes[i], **scene.camera.pose)
            lines(pixels, seen, color, thickness)
            lines(pixels, seen & _FRONT & objects.has_front[i], color, 2 * thickness)
        else:
            draw.rectangle(places[i].tolist(), outline=color)
        score = "" if np.isnan(objects.scores[i]) else f" {objects.scores[i]:.2f}"
        tag(draw, places[i, 0], max(places[i, 1] - letters - 4, 0), objects.labels[i] + score, color, letters)
    return picture
