"""Bathroom fittings, small things and what hangs on walls, of random design."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from coopjax.synthetic.materials import Material, artwork, fabric, hard, metal, paint, pick, porcelain, wood
from coopjax.synthetic.parts import BALL, CONE, CUBE, CUSHION, CYLINDER, Part, Piece, block, both_sides, strut


def toilet(rng: Generator) -> Piece:
    w, d, seat, top = rng.uniform((0.18, 0.32, 0.38, 0.68), (0.24, 0.38, 0.44, 0.84))
    white, bowl = porcelain(rng), (-d, d - 0.18)
    parts = [
        block(white, 0.12, (0.1 - d, d - 0.05), (0, seat - 0.1), CYLINDER),
        strut(white, (0, -0.09, seat - 0.03), (0, -0.09, 0.15), 0.36, 2 * d - 0.2, CONE),
        block(white, 0.185, bowl, (seat - 0.03, seat + 0.015), CYLINDER),
        block(white, w - 0.01, (d - 0.19, d), (seat - 0.08, top - 0.03), CUSHION),
        block(white, w, (d - 0.2, d), (top - 0.04, top)),
    ]
    return Piece.of("toilet", parts)


def _basin(rng: Generator, w: float, d: float, bottom: float, top: float) -> list[Part]:
    white, tap = porcelain(rng), metal(rng)
    return [
        block(white, w - 0.01, d - 0.01, (bottom, bottom + 0.06)),
        *both_sides(block(white, (w - 0.07, w), d, (bottom, top))),
        *(block(white, w, side, (bottom, top)) for side in ((-d, 0.06 - d), (d - 0.09, d))),
        block(tap, 0.015, (d - 0.06, d - 0.03), (top, top + 0.08)),
        block(tap, 0.015, (d - 0.17, d - 0.03), (top + 0.06, top + 0.085)),
    ]


def bathtub(rng: Generator) -> Piece:
    w, d, top = rng.uniform((0.7, 0.34, 0.4), (0.88, 0.42, 0.56))
    return Piece.of("bathtub", _basin(rng, w, d, 0, top))


def sink(rng: Generator) -> Piece:
    w, d, top = rng.uniform((0.23, 0.19, 0.12), (0.35, 0.26, 0.18))
    return Piece.of("sink", _basin(rng, w, d, 0, top))


def lamp(rng: Generator, *, standing: bool = False) -> Piece:
    top = rng.uniform(1.4, 1.75) if standing else rng.uniform(0.4, 0.68)
    stand, radius, rim = hard(rng), rng.uniform(0.12, 0.17) + 0.05 * standing, top - rng.uniform(0.17, 0.27)
    shade = paint(rng, 0.75, 0.4)._replace(glow=pick(rng, 0.0, 0.8))
    belly = 0.015 if standing else rng.uniform(0.02, 0.08)
    parts = [
        block(stand, 0.7 * radius, 0.7 * radius, (0, 0.025), CYLINDER),
        block(stand, 0.012, 0.012, (0, rim), CYLINDER),
        block(stand, belly, belly, (0, rim), BALL),
        block(shade, radius, radius, (rim, top), pick(rng, CONE, CONE, CYLINDER)),
    ]
    return Piece.of("lamp", parts)


def box(rng: Generator) -> Piece:
    w, d, top = rng.uniform((0.13, 0.1, 0.15), (0.28, 0.2, 0.4))
    card = pick(rng, wood, paint, artwork)(rng)
    return Piece.of("box", [block(card, w, d, (0, top)), block(card, w + 0.006, d + 0.006, (top - 0.04, top))])


def _framed(label: str, frame: Material, face: Material, w: float, h: float, border: float) -> Piece:
    front = block(face, w - border, (-0.024, 0), h - border)
    return Piece.of(label, [block(frame, w, 0.02, h), front])


def picture(rng: Generator) -> Piece:
    w, h, border = rng.uniform((0.15, 0.15, 0.015), (0.5, 0.38, 0.05))
    return _framed("picture", hard(rng), artwork(rng), w, h, border)


def whiteboard(rng: Generator) -> Piece:
    return _framed("whiteboard", metal(rng), porcelain(rng), rng.uniform(0.5, 1), rng.uniform(0.4, 0.55), 0.02)


def window(rng: Generator) -> Piece:
    w, h = rng.uniform((0.35, 0.4), (0.9, 0.62))
    frame, outside = paint(rng, 0.7, 0.1), artwork(rng)
    outside = outside._replace(color=np.array([0.92, 0.96, 1]), accent=outside.accent / 2 + 0.5, glow=1.0)
    parts = [block(outside, w, 0.005, h), *(block(frame, w, 0.02, (z - 0.03, z + 0.03)) for z in (-h, h))]
    parts += [block(frame, (x - 0.025, x + 0.025), 0.02, h) for x in np.linspace(-w, w, rng.integers(2, 5))]
    return Piece.of("window", parts)


def door(rng: Generator) -> Piece:
    w, top, leaf = rng.uniform(0.38, 0.46), rng.uniform(1.98, 2.1), pick(rng, wood(rng), paint(rng, 0.6, 0.2))
    parts = [
        block(paint(rng, 0.6, 0.2), w + 0.06, (0, 0.02), (0, top + 0.06)),
        block(leaf._replace(softness=0.02), w, 0.015, (0.01, top)),
        block(metal(rng), (w - 0.15, w - 0.04), (-0.05, 0), (1, 1.03)),
    ]
    return Piece.of("door", parts)


def rug(rng: Generator) -> Piece:
    w, d = rng.uniform((0.6, 0.5), (1.2, 0.9))
    return Piece.of("floor_mat", [block(fabric(rng), w, d, (0, 0.008), pick(rng, CUBE, CUBE, CYLINDER))])
