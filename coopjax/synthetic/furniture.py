"""Beds, tables and furniture for storage, of random design. Beds and tables have keypoints."""

from __future__ import annotations

import itertools

import numpy as np
from numpy.random import Generator

from coopjax.synthetic.materials import Material, fabric, hard, metal, paint, pick, wood
from coopjax.synthetic.parts import (
    ARCHED,
    CONE,
    CUBE,
    CUSHION,
    CYLINDER,
    ROUNDED,
    Part,
    Piece,
    block,
    both_sides,
    mirrored,
    strut,
)
from coopjax.synthetic.seating import pillow


def _bed_end(rng: Generator, frame: Material, w: float, y: float, top: float, *, barred: bool) -> list[Part]:
    post = rng.uniform(0.02, 0.04)
    depth = (y - post, y + post)
    posts = both_sides(block(frame, (w - post, w + post), depth, (0, top), pick(rng, CUBE, CYLINDER)))
    if not barred:
        return [*posts, block(frame, w, depth, (min(0.2, top / 2), top), pick(rng, CUBE, CUBE, ARCHED))]
    thick, across = rng.uniform(0.02, 0.06), np.linspace(-w, w, rng.integers(6, 12))[1:-1]
    bars = [strut(frame, (x, y, 0.25), (x, y, top - 0.04), thick, 0.02) for x in across]
    return [*posts, *bars, block(frame, w, depth, (top - rng.uniform(0.03, 0.14), top))]


def bed(rng: Generator) -> Piece:
    w, d, top = rng.uniform(0.48, 0.98), rng.uniform(0.95, 1.07), rng.uniform(0.4, 0.68)
    base, head = top - rng.uniform(0.15, 0.25), top + rng.uniform(0.25, 0.75)
    frame, cover = pick(rng, hard, hard, hard, fabric)(rng), fabric(rng)
    sheet = pick(rng, cover, fabric(rng), paint(rng, 0.85, 0.1)._replace(softness=0.1, gloss=0.0))
    hem, fold = rng.uniform(0.03, base + 0.05), d - rng.uniform(0.1, 0.8)
    barred = rng.random() < 0.3
    parts = [
        block(frame, w, d, (pick(rng, 0.02, base * rng.uniform(0.3, 0.7)), base)),
        *both_sides(block(frame, (w - 0.07, w), (-d, 0.07 - d), (0, base))),
        block(sheet, w - 0.01, d - 0.02, (base, top - 0.02), pick(rng, CUBE, CUSHION)),
        *_bed_end(rng, frame, w, d + 0.03, head, barred=barred),
    ]
    if rng.random() < 0.85:
        parts.append(block(cover, w + 0.025, (-d - 0.02, fold), (hem, top), pick(rng, CUBE, CUSHION)))
    if rng.random() < 0.35:
        start = rng.uniform(-d, 0)
        parts.append(block(fabric(rng), w + 0.04, (start, start + 0.5), (hem + 0.05, top + 0.02)))
    if rng.random() < 0.3:
        parts += _bed_end(rng, frame, w, -d - 0.05, top + rng.uniform(-0.1, 0.2), barred=barred)
    for row in range(pick(rng, 0, 1, 1, 1, 2, 2)):
        material, width = pick(rng, sheet, cover, fabric(rng)), min(0.9 * w, 0.7) - 0.1 * row
        for x in (-w / 2, w / 2) if w > 0.6 else (0,):
            foot = np.array([x, d - 0.33 - 0.2 * row, top])
            parts.append(pillow(rng, material, foot, width * (1 if w > 0.6 else 1.5), 0.38))
    right = [(w, d, 0), (w, -d, 0), (w, d, top), (w, -d, top), (w, d + 0.03, head)]
    return Piece.of("bed", parts, [*mirrored(right), *right])


def table(rng: Generator, *, low: bool = False) -> Piece:
    w, d = rng.uniform(0.35, 0.65 if low else 1.0), rng.uniform(0.25, 0.35 if low else 0.5)
    w, d, top = max(w, d), min(w, d), rng.uniform(0.38, 0.52) if low else rng.uniform(0.7, 0.8)
    surface, slab, thick = hard(rng), rng.uniform(0.02, 0.06), rng.uniform(0.03, 0.09)
    frame, shape = pick(rng, surface, surface, hard(rng)), pick(rng, CUBE, CUBE, CYLINDER, CONE)
    x, y = np.array([w, d]) - thick / 2 - pick(rng, 0, 1) * rng.uniform(0.01, [0.2 * w, 0.07])
    splay, under = pick(rng, 0, 0, rng.uniform(0, 0.06)), top - slab
    parts = [block(surface, w, d, (under, top), pick(rng, CUBE, CUBE, CUBE, (0.53, 0.53, 0, 0)))]
    for side in (-1, 1):
        foot = (x + splay, side * (y + splay), 0)
        parts += both_sides(strut(frame, (x, side * y, under), foot, thick, shape=shape))
    if rng.random() < 0.65:
        parts.append(block(frame, x, y, (under - rng.uniform(0.04, 0.12), under)))
    if rng.random() < 0.3:
        height = (0.25 * top, 0.25 * top + 0.03)
        rails = [*both_sides(block(frame, (x - 0.02, x + 0.02), y, height)), block(frame, x, 0.02, height)]
        parts += pick(rng, rails, [block(surface, x, y, height)])
    signs = np.array([(-1, 1, 1), (1, 1, 1), (-1, -1, 1), (1, -1, 1)])
    return Piece.of("table", parts, [*signs * (w, d, top), *signs * (x + splay, y + splay, 0)])


def _fronts(
    rng: Generator, body: Material, x: tuple[float, float], y: float, z: tuple[float, float], grid: tuple[int, int]
) -> list[Part]:
    """Drawers or doors, in (columns, rows), each with a handle."""
    face, handle, grip = body._replace(softness=0.02), metal(rng), rng.uniform(0.015, 0.07)
    columns, rows = (itertools.pairwise(np.linspace(*span, n + 1)) for span, n in zip((x, z), grid, strict=True))
    parts = []
    for (x0, x1), (z0, z1) in itertools.product(columns, rows):
        u, v = (x0 + x1) / 2, (z0 + z1) / 2
        parts.append(block(face, (x0 + 0.012, x1 - 0.012), (y - 0.018, y), (z0 + 0.012, z1 - 0.012)))
        parts.append(block(handle, (u - grip, u + grip), (y - 0.04, y), (v - 0.012, v + 0.012), ROUNDED))
    return parts


def _chest(rng: Generator, label: str, width: float, depth: float, top: float, grid: tuple[int, int]) -> Piece:
    body, w, d, leg = pick(rng, wood, wood, paint)(rng), width / 2, depth / 2, pick(rng, 0.02, 0.06, 0.13)
    parts = [
        block(body, w, d, (leg, top - 0.025)),
        block(body, w + 0.015, d + 0.015, (top - 0.025, top)),
        *both_sides(*(block(body, (w - 0.05, w), (y, y + 0.05), (0, leg)) for y in (-d, d - 0.05))),
        *_fronts(rng, body, (0.01 - w, w - 0.01), -d, (leg + 0.02, top - 0.03), grid),
    ]
    return Piece.of(label, parts)


def dresser(rng: Generator) -> Piece:
    width, depth, top = rng.uniform((0.7, 0.42, 0.75), (1.5, 0.55, 1.25))
    return _chest(rng, "dresser", width, depth, top, (1 + int(width > 1.05), int(top / 0.23)))


def night_stand(rng: Generator) -> Piece:
    width, depth, top = rng.uniform((0.4, 0.35, 0.48), (0.62, 0.48, 0.72))
    return _chest(rng, "night_stand", width, depth, top, (1, pick(rng, 1, 2, 2, 3)))


def cabinet(rng: Generator) -> Piece:
    width, depth, top = (rng.uniform(0.6, 1.6), rng.uniform(0.4, 0.6), pick(rng, 0.9, 1.9) * rng.uniform(0.9, 1.1))
    return _chest(rng, "cabinet", width, depth, top, (round(width / 0.45), 1))


def desk(rng: Generator) -> Piece:
    w, d, top = rng.uniform((0.55, 0.28, 0.72), (0.85, 0.4, 0.78))
    body, under, inner = pick(rng, wood, paint)(rng), top - 0.035, w - 0.42
    parts = [
        block(body, w, d, (under, top)),
        block(body, (0.02 - w, 0.05 - w), d - 0.02, (0, under)),
        block(body, w - 0.03, (d - 0.05, d - 0.03), (rng.uniform(0.1, 0.5), under)),
        block(body, (inner, w - 0.02), (0.04 - d, d - 0.02), (0, under)),
        *_fronts(rng, body, (inner, w - 0.02), 0.04 - d, (0.04, under), (1, pick(rng, 2, 3))),
    ]
    return Piece.of("desk", pick(rng, parts, both_sides(*parts)[len(parts) :]))


def bookshelf(rng: Generator) -> Piece:
    w, d, top = rng.uniform((0.3, 0.13, 0.9), (0.7, 0.2, 2.1))
    body, levels = pick(rng, wood, paint)(rng), np.linspace(0.05, top - 0.025, round(top / 0.36) + 1)
    parts = [*both_sides(block(body, (w - 0.025, w), d, (0, top))), block(body, w, (d - 0.015, d), (0, top))]
    parts += [block(body, w - 0.01, d, (z, z + 0.025)) for z in levels]
    for z in levels[:-1]:
        for span in itertools.pairwise(np.sort(rng.uniform(0.03 - w, w - 0.03, 5)).tolist()):
            parts.append(block(paint(rng, vivid=1), span, d - 0.03, (z, z + rng.uniform(0.18, 0.29))))
    return Piece.of("bookshelf", parts)
