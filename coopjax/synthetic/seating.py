"""Chairs, swivel chairs and sofas of random design, with their keypoints."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from coopjax.synthetic.materials import Material, fabric, hard, metal, pick
from coopjax.synthetic.parts import (
    ARCHED,
    BALL,
    CONE,
    CUBE,
    CUSHION,
    CYLINDER,
    PILLOW,
    ROUNDED,
    Part,
    Piece,
    block,
    both_sides,
    mirrored,
    strut,
)

MIDDLE = np.array([0, 1, 1])
"""Times a point: the point between it and its mirror image."""


def pillow(rng: Generator, material: Material, foot: np.ndarray, width: float, height: float) -> Part:
    """Stands on `foot` and leans backwards."""
    lean, half = rng.uniform(0.25, 1.0), height / 2
    up, thick = np.array([0, np.sin(lean), np.cos(lean)]), np.array([0, np.cos(lean), -np.sin(lean)])
    axes = np.array([[width / 2, rng.normal(0, 0.04), 0], up * half, thick * rng.uniform(0.07, 0.11)])
    return Part(foot + up * half, axes, PILLOW, material)


def _chair_back(rng: Generator, frame: Material, cover: Material, rear: np.ndarray, top: np.ndarray) -> list[Part]:
    """What fills the space between the back's two posts."""

    def panel(material: Material, low: float, high: float, share: float, depth: float) -> Part:
        start, end = ((rear + (top - rear) * t) * MIDDLE for t in (low, high))
        return strut(material, start, end, 2 * top[0] * share, depth, pick(rng, CUBE, CUBE, ARCHED))

    style, rail = rng.integers(6), panel(frame, rng.uniform(0.7, 0.92), 1.02, 1.05, 0.025)
    if style == 0:
        return [rail, *(panel(frame, t, t + 0.1, 1, 0.02) for t in np.linspace(0.6, 0.2, rng.integers(4)))]
    if style == 1:
        across, width = np.linspace(-1, 1, rng.integers(4, 9))[1:-1], rng.uniform(0.012, 0.04)
        return [rail, *(strut(frame, rear * (x, 1, 1), top * (x, 1, 1), width, 0.015) for x in across)]
    if style == 2:
        cross = both_sides(strut(frame, rear, mirrored(top), 0.03, 0.015))
        return [rail, *pick(rng, cross, [panel(frame, 0, 1, rng.uniform(0.25, 0.5), 0.015)])]
    return [panel(cover, pick(rng, 0, 0, rng.uniform(0.1, 0.55)), 1.02, 1.08, rng.uniform(0.03, 0.1))]


def _arms(rng: Generator, material: Material, front: np.ndarray, rear: np.ndarray) -> list[Part]:
    up, thick = np.array([0.02, 0, rng.uniform(0.17, 0.25)]), rng.uniform(0.025, 0.05)
    start = front + (rear - front) * rng.uniform(0, 0.4)
    rest = strut(material, start + up, rear + up + (0, 0.03, 0), rng.uniform(0.04, 0.07), thick)
    return both_sides(rest, strut(material, start, start + up, thick))


def chair(rng: Generator) -> Piece:
    w, d, seat = rng.uniform(0.18, 0.29), rng.uniform(0.18, 0.26), rng.uniform(0.38, 0.5)
    frame = hard(rng)
    cover = pick(rng, frame, fabric(rng))
    narrow, splay = rng.uniform(0.85, 1), pick(rng, 0, rng.uniform(0, 0.06))
    front, rear = np.array([w, -d, seat]), np.array([w * narrow, d, seat])
    toe, heel = np.array([w + splay, -d - splay, 0]), np.array([rear[0] + splay, d + rng.uniform(0, 0.1), 0])
    top = rear + np.array([rng.uniform(-0.02, 0.03), rng.uniform(0.01, 0.13), rng.uniform(0.28, 0.6)])
    thick, shape, sunk = rng.uniform(0.02, 0.055), pick(rng, CUBE, CYLINDER, CONE), np.array([0.01, 0, 0.02])
    parts = both_sides(
        strut(frame, front - sunk, toe, thick, shape=shape),
        strut(frame, rear - sunk, heel, thick, shape=shape),
        strut(frame, rear - sunk, top, thick, shape=pick(rng, CUBE, CYLINDER)),
    )
    padding = rng.uniform(0.025, 0.06 if cover is frame else 0.14)
    parts.append(block(cover, w + 0.02, d + 0.025, (seat - padding, seat + 0.01), pick(rng, CUBE, ROUNDED)))
    parts += _chair_back(rng, frame, cover, rear, top)
    if rng.random() < 0.45:
        height = rng.uniform(0.25, 0.55)
        a, b = toe + (front - toe) * height, heel + (rear - heel) * height
        parts += [*both_sides(strut(frame, a, b, thick * 0.6)), strut(frame, a, mirrored(a), thick * 0.6)]
    if rng.random() < 0.22:
        parts += _arms(rng, frame, front, rear)
    elif rng.random() < 0.12:
        parts += both_sides(block(cover, (w - 0.02, w + 0.07), d + 0.03, (seat - 0.12, seat + 0.2), CUSHION))
    m = mirrored
    return Piece.of("chair", parts, [m(toe), toe, heel, m(heel), m(front), front, rear, m(rear), m(top), top])


def swivel_chair(rng: Generator) -> Piece:
    w, d, seat = rng.uniform(0.2, 0.27), rng.uniform(0.2, 0.26), rng.uniform(0.44, 0.58)
    frame, cover = metal(rng), fabric(rng)
    if rng.random() < 0.5:
        cover = cover._replace(color=cover.color * 0.3, accent=cover.accent * 0.3)
    angles, radius = -2 * np.pi / 5 * (np.arange(5) + rng.random()), rng.uniform(0.26, 0.35)
    wheels = np.stack([radius * np.cos(angles), radius * np.sin(angles), np.full(5, 0.03)], axis=-1)
    padding, thick = rng.uniform(0.04, 0.11), rng.uniform(0.03, 0.05)
    hub, neck = np.array([0, 0, rng.uniform(0.09, 0.17)]), np.array([0, 0, seat - padding - 0.04])
    front, rear = np.array([w, -d, seat]), np.array([w * 0.95, d, seat])
    top = rear + np.array([rng.uniform(-0.05, 0.02), rng.uniform(0.03, 0.15), rng.uniform(0.35, 0.72)])
    low = rear + (top - rear) * pick(rng, 0, rng.uniform(0.05, 0.4))
    outline = pick(rng, CUSHION, ARCHED)
    parts = [
        *(strut(frame, hub, wheel + np.array([0, 0, 0.05]), thick) for wheel in wheels),
        *(Part(wheel, np.eye(3) * 0.035, BALL, frame._replace(color=np.full(3, 0.1))) for wheel in wheels),
        strut(frame, hub * 0.6, neck, 0.055, shape=CYLINDER),
        block(frame, 0.09, (-0.1, d), (neck[2], seat - padding)),
        block(cover, w + 0.02, d + 0.02, (seat - padding, seat + 0.01), pick(rng, CUSHION, ROUNDED)),
        strut(frame, (0, d + 0.03, neck[2]), (top + low) / 2 * MIDDLE + (0, 0.03, 0), 0.06, 0.02),
        strut(cover, low * MIDDLE, top * MIDDLE, 2 * top[0] + 0.04, rng.uniform(0.03, 0.1), outline),
        *(_arms(rng, frame, front, rear) if rng.random() < 0.6 else []),
    ]
    m = mirrored
    return Piece.of("chair", parts, [*wheels, hub, neck, m(front), front, rear, m(rear), m(top), top])


def sofa(rng: Generator) -> Piece:
    w, d, seat = rng.uniform(0.65, 1.2), rng.uniform(0.38, 0.5), rng.uniform(0.38, 0.48)
    back, leg = seat + rng.uniform(0.28, 0.52), pick(rng, 0.02, 0.05, rng.uniform(0.06, 0.2))
    arm, arm_width = min(seat + rng.uniform(0.1, 0.32), back), rng.uniform(0.08, 0.27)
    arm_front, inner = -d + pick(rng, 0, rng.uniform(0, 0.12)), w - arm_width
    cover, feet, base = fabric(rng), hard(rng), seat - rng.uniform(0.1, 0.16)
    parts = [
        block(cover, w - 0.02, (-d + 0.02, d - 0.01), (leg, base)),
        block(cover, w - 0.03, (d - 0.16, d), (leg, back - rng.uniform(0, 0.1)), pick(rng, CUBE, CUSHION)),
        *both_sides(*(strut(feet, (w - 0.07, y, leg + 0.02), (w - 0.06, y, 0), 0.06, shape=CONE)
                      for y in (0.07 - d, d - 0.07))),
    ]  # fmt: skip
    if rng.random() < 0.35:
        start, end = ((w - arm_width / 2, y, arm - arm_width / 2) for y in (arm_front - 0.01, d - 0.03))
        side = block(cover, (inner + 0.01, w - 0.03), (arm_front, d), (leg, arm - arm_width / 2))
        parts += both_sides(side, strut(cover, start, end, arm_width * 1.1, shape=CYLINDER))
    else:
        parts += both_sides(block(cover, (inner, w), (arm_front, d), (leg, arm), pick(rng, CUBE, CUSHION)))
    cushions, shape = pick(rng, cover, cover, cover, fabric(rng)), pick(rng, CUBE, CUSHION, CUSHION)
    seams = np.linspace(-inner, inner, pick(rng, 2, 3, 3 + (w > 0.85), 3 + (w > 0.85)))
    width, plump = seams[1] - seams[0], rng.uniform(0.12, 0.22)
    for x in seams[:-1] + width / 2:
        parts.append(block(cushions, (x - width / 2, x + width / 2), (-d, d - 0.1), (base, seat), shape))
        parts.append(strut(cushions, (x, d - 0.27, seat - 0.03), (x, d - 0.13, back), width, plump, shape))
    for x in [1, -1, 0.4, -0.4][: pick(rng, 0, 0, 1, 2, 2, 4)]:
        parts.append(pillow(rng, fabric(rng), np.array([x * (inner - 0.2), d - 0.55, seat]), 0.42, 0.4))
    x = w - arm_width / 2
    right = [(w - 0.04, d - 0.04, 0), (w - 0.04, 0.04 - d, 0), (x, d - 0.2, seat), (x, -d, seat)]
    right += [(x, d - 0.18, arm), (x, arm_front, arm), (x, d - 0.1, back)]
    return Piece.of("sofa", parts, [*mirrored(right), *right])
