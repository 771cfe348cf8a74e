"""Pictures of one piece of furniture, in a room or a studio, with its keypoints."""

from __future__ import annotations

import functools

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageFilter, ImageOps

from coopjax.geometry import Box, intrinsics, project_points
from coopjax.geometry.camera import turn
from coopjax.geometry.skeletons import CATEGORIES
from coopjax.scenes.keypoints import Annotation
from coopjax.synthetic import fittings, furniture, materials, seating
from coopjax.synthetic.arrangement import Maker, Room, surface
from coopjax.synthetic.materials import pick
from coopjax.synthetic.parts import CUSHION, PILLOW, Part, Piece, block
from coopjax.synthetic.renderer import Eye, look_at, random_light, render

SIZE = (288, 216)
_MAKERS: dict[str, Maker] = {
    "chair": seating.chair,
    "swivelchair": seating.swivel_chair,
    "bed": furniture.bed,
    "sofa": seating.sofa,
    "table": lambda rng: furniture.table(rng, low=rng.random() < 0.35),
}
_CLUTTER = (
    furniture.dresser, furniture.bookshelf, furniture.cabinet, furniture.desk, furniture.night_stand,
    fittings.box, fittings.door, seating.chair, functools.partial(fittings.lamp, standing=True),
)  # fmt: skip


def _framing(rng: Generator, piece: Piece, azimuth: float) -> Eye:
    """From near or far, and zoomed so that the piece takes up most of the picture."""
    radius = np.linalg.norm(piece.box.size) / 2
    elevation, distance = np.radians(rng.triangular(0, 17, 48)), radius / rng.uniform(0.17, 0.62)
    away = np.array([0, -np.cos(elevation), np.sin(elevation)]) * distance
    position = piece.box.center + turn(away, -azimuth)
    eye = look_at(position, piece.box.center + rng.normal(0, 0.07 * distance, 3), 1.0, SIZE)
    eye = eye._replace(roll=rng.normal(0, 0.03), K=np.eye(3))
    seen = project_points(piece.keypoints - position, **eye.pose)
    extent, middle = np.ptp(seen, axis=0), (seen.min(0) + seen.max(0)) / 2
    size = SIZE if extent[0] > extent[1] else SIZE[::-1]
    focal = (size / extent).min() * rng.uniform(0.62, 0.9)
    cx, cy = np.divide(size, 2) - focal * middle
    return eye._replace(K=intrinsics(focal, focal, cx, cy), size=size)


def _company(room: Room, piece: Piece, category: str) -> None:
    """What usually stands by such a piece, and often hides some of it."""
    rng, (width, depth, _) = room.rng, piece.box.size
    if category in ("bed", "sofa"):
        stand = furniture.night_stand(rng)
        x, y = (width + stand.box.size[0]) / 2 + 0.05, (depth - stand.box.size[1]) / 2
        for side in pick(rng, (-1, 1), (-1,), (1,), ()):
            room.on(room.by(piece, stand, (side * x, y, 0)), fittings.lamp, 0.6)
    if category == "sofa" and rng.random() < 0.5:
        table = furniture.table(rng, low=True)
        offset = (rng.normal(0, 0.3), -(depth + table.box.size[1]) / 2 - rng.uniform(0.2, 0.5), 0)
        room.on(room.by(piece, table, offset), fittings.box, 0.3)
    if category.endswith("chair") and rng.random() < 0.4:
        table = pick(rng, furniture.table, furniture.desk)(rng)
        y = pick(rng, -1, 1) * ((depth + table.box.size[1]) / 2 + 0.02)
        room.by(piece, table, (rng.normal(0, 0.4), y, 0))
    if category == "table":
        room.on(piece, pick(rng, fittings.box, fittings.lamp), 0.4)
        for side in pick(rng, (), (), (1,), (-1, 1)):
            room.facing(piece, seating.chair(rng), rng.normal(0, 0.25), side)


def _heap(rng: Generator, piece: Piece) -> Piece:
    """Clothes or bedding, left on a bed or a sofa."""
    top = piece.keypoints[3, 2]
    center = piece.box.center * (1, 1, 0) + rng.uniform(-0.28, 0.28, 3) * piece.box.size * (1, 1, 0) + (0, 0, top)
    axes = turn(np.diag(rng.uniform((0.12, 0.1, 0.04), (0.4, 0.25, 0.13))), rng.uniform(0, np.pi))
    return surface("clothes", Part(center, axes, pick(rng, PILLOW, CUSHION), materials.fabric(rng)))


def _room_around(rng: Generator, piece: Piece, eye: Eye, category: str) -> list[Piece]:
    """The rest of a room that just holds the piece and the camera, with the line between them kept clear."""
    gaps = rng.exponential(0.9, (2, 3)) + 0.01
    if category in ("bed", "sofa") and rng.random() < 0.85:
        gaps[1, 1] = 0.01
    low = np.minimum(-piece.box.size / 2 - gaps[0], eye.position - 0.3)
    high = np.maximum(piece.box.size / 2 + gaps[1], eye.position + 0.3)
    middle = (low + high) / 2 * (1, 1, 0)
    room = Room(rng, np.append((high - low)[:2], max(eye.position[2] + 0.6, 2.7)))
    placed = room.put(piece, -middle, 0.0)
    assert placed is not None
    for share in np.linspace(0, 0.8, 7):
        room.reserve(Box(eye.position + share * (piece.box.center - eye.position) - middle, np.full(3, 0.2), 0.0))
    _company(room, placed, category)
    for _ in range(4):
        room.at_wall(pick(rng, *_CLUTTER), 0.8)
    for make, height in ((fittings.window, 0.9), (fittings.picture, 1.2)):
        room.at_wall(make, 0.7, height=height)
    others = [other.moved(middle) for other in (*room.pieces[1:], *room.shell())]
    if category in ("bed", "sofa"):
        others += [_heap(rng, piece) for _ in range(pick(rng, 0, 0, 1, 3))]
    if rng.random() < 0.3:
        others.append(fittings.rug(rng).moved(rng.normal(0, 0.5, 3) * (1, 1, 0)))
    return others


def _studio(rng: Generator) -> list[Piece]:
    paper = materials.paint(rng, 0.6, 0.15)._replace(gloss=0.0, glow=rng.uniform(0.4, 1))
    paper = pick(rng, paper, paper._replace(color=np.full(3, 1.8), accent=np.full(3, 1.8)))
    walls = [surface("wall", block(paper, 20, (19, 20), (0, 20))).moved(0.0, k * np.pi / 2) for k in range(4)]
    return [surface("floor", block(paper, 20, 20, (-1, 0))), *walls]


def _develop(rng: Generator, pixels: np.ndarray) -> np.ndarray:
    """A camera's blur, contrast and noise."""
    values = np.asarray(Image.fromarray(pixels).filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 0.8)))) / 255
    values = values ** rng.uniform(0.75, 1.4) * rng.uniform(0.9, 1.25)
    noise = rng.uniform(0, 0.015) * rng.standard_normal((*values.shape[:2], 1))
    return ((values + noise).clip(0, 1) * 255).astype(np.uint8)


def _sketch(pixels: np.ndarray) -> np.ndarray:
    edges = Image.fromarray(pixels).convert("L").filter(ImageFilter.SMOOTH).filter(ImageFilter.FIND_EDGES)
    return np.asarray(ImageOps.invert(ImageOps.autocontrast(edges, cutoff=(75, 3))).convert("RGB"))


def render_portrait(seed: int, name: str = "", *, sketched: bool = False) -> Annotation:
    """Seeds take the categories in turn. `sketched` keeps only the outlines: another domain to adapt to."""
    rng, category = np.random.default_rng([seed, 1]), CATEGORIES[seed % len(CATEGORIES)]
    piece = _MAKERS[category](rng)
    from_front = rng.random() < (0.95 if category in ("bed", "sofa") else 0.5)
    azimuth = rng.uniform(-1, 1) * np.radians(100 if from_front else 180)
    eye = _framing(rng, piece, azimuth)
    in_studio = rng.random() < (0.1 if category in ("bed", "sofa") else 0.25)
    others = _studio(rng) if in_studio else _room_around(rng, piece, eye, category)
    lamp = np.append(eye.position[:2] * rng.uniform(0.2, 0.9) + rng.normal(0, 0.4, 2), 2.55)
    picture = render([piece, *others], eye, random_light(rng, lamp, piece.box.center, np.radians(85)))
    keypoints = project_points(piece.keypoints - eye.position, **eye.pose)
    rows, columns = np.nonzero(picture.piece == 0)
    shown = np.stack([columns, rows], axis=-1) if len(rows) > 1000 else keypoints
    pixels, (x, y, z) = _develop(rng, picture.pixels), (piece.keypoints - piece.box.center).T
    return Annotation(
        id=name or f"{category}{seed}",
        category=category,
        keypoints=keypoints,
        image=_sketch(pixels) if sketched else pixels,
        box2d=np.append(shown.min(0), shown.max(0) + 1).astype(float),
        keypoints3d=np.stack([x, z, -y], axis=-1),
        azimuth=azimuth,
    )
