"""The floor plan, with dimensions."""

from __future__ import annotations

import numpy as np
from PIL import Image, ImageDraw

from coopjax.geometry import footprint, pixel_rays
from coopjax.scenes import Scene
from coopjax.viz.style import FAINT, INK, class_color, font


def _outlines(scene: Scene) -> list[np.ndarray]:
    return [*footprint(scene.boxes[scene.things.has_3d]), *([scene.room.polygon] if scene.room else [])]


def draw_plan(scene: Scene, truth: Scene | None = None, *, side: int = 720) -> Image.Image:
    """From above, with the camera as a dot and its view as two rays. `truth` is drawn underneath in grey."""
    behind = _outlines(truth) if truth else []
    points = np.vstack([[[-1, 0], [1, 2]], *_outlines(scene), *behind])
    low, high = points.min(0), points.max(0)
    scale, letters = 0.82 * side / (high - low).max(), max(side // 52, 10)
    picture = Image.new("RGB", (side, side), "white")
    draw = ImageDraw.Draw(picture, "RGBA")

    def at(points: np.ndarray) -> list[float]:
        return (side / 2 + (points - (low + high) / 2) * [scale, -scale]).ravel().tolist()

    def write(point: np.ndarray, text: str) -> None:
        x, y = at(point)
        draw.text((x, y), text, INK, font(letters), "mm", align="center", stroke_width=2, stroke_fill="white")

    for outline in behind:
        draw.polygon(at(outline), outline=FAINT, width=2)
    if scene.camera.complete and scene.width:
        for ray in pixel_rays(np.array([[0, 0.5], [1, 0.5]]) * scene.size, **scene.camera.pose):
            draw.line(at(np.outer([0, 2 * (high - low).max()], ray[:2])), (*FAINT, 110))
    if scene.room:
        draw.polygon(at(corners := scene.room.polygon), outline=INK, width=3)
        for start, end in zip(corners, np.roll(corners, 1, axis=0), strict=True):
            outwards = (start + end) / 2 - corners.mean(0)
            shift = 2 * letters / scale * outwards / max(np.hypot(*outwards), 1e-9)
            write((start + end) / 2 + shift, f"{np.hypot(*(end - start)):.2f} m")
    objects = scene.things[scene.things.has_3d]
    for label, corners, has_front in zip(objects.labels, footprint(objects.boxes), objects.has_front, strict=True):
        draw.polygon(at(corners), (*class_color(label), 70), class_color(label), width=2)
        draw.line(at(corners[2:]), class_color(label), 5 if has_front else 1)
    for label, center, size in zip(objects.labels, objects.boxes.center, objects.boxes.size, strict=True):
        write(center[:2], f"{label[:24]}\n{size[0]:.2f} x {size[1]:.2f}")
    x, y = at(np.zeros(2))
    draw.ellipse((x - 5, y - 5, x + 5, y + 5), INK)
    draw.line((14, side - 14, 14 + scale, side - 14), INK, 3)
    draw.text((14, side - 20), "1 m", INK, font(letters), "lb")
    return picture
