"""Random surfaces, and the patterns on them."""

from __future__ import annotations

import colorsys
import functools
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from numpy.random import Generator

from coopjax.geometry.arrays import Array

PATTERNS = ("mottle", "grain", "stripes", "plaid", "tiles", "planks", "blobs", "folds")
VARIANTS = 4
SIDE = 128


class Material(NamedTuple):
    color: Float[Array, "*batch 3"]
    accent: Float[Array, "*batch 3"]
    """The pattern blends from `color` to this."""
    pattern: Array = 0
    period: Array = 1.0
    """Metres after which the pattern repeats."""
    softness: Array = 0.004
    """Metres over which edges are shaded as if rounded."""
    gloss: Array = 0.0
    glow: Array = 0.0
    """The share of its colour that needs no light."""


@functools.cache
def patterns() -> Float[np.ndarray, "patterns side side"]:
    """Seamless squares with values from 0 to 1: `VARIANTS` of each of `PATTERNS`."""
    rng = np.random.default_rng(0)
    y, x = np.mgrid[:SIDE, :SIDE] / SIDE
    fy, fx = np.meshgrid(*[np.fft.fftfreq(SIDE) * SIDE] * 2, indexing="ij")

    def noise(falloff: float, lowest: float = 2.0, stretch: float = 1.0) -> np.ndarray:
        amplitude = (lowest**2 + (stretch * fx) ** 2 + fy**2) ** (-falloff / 2)
        field = np.fft.ifft2(amplitude * np.exp(2j * np.pi * rng.random(x.shape))).real
        return (field - field.mean()) / field.std()

    def bands(along: np.ndarray, count: int) -> np.ndarray:
        return rng.random(4)[(along * count).astype(int) % 4]

    def make(name: str, k: int) -> np.ndarray:
        return {
            "mottle": lambda: 0.5 + 0.2 * noise(0.8 + 0.4 * k),
            "grain": lambda: 0.5 + 0.22 * noise(1.3, stretch=4.0 + 3 * k),
            "stripes": lambda: bands(y if k % 2 else x, 8 + 4 * k) + 0.05 * noise(1),
            "plaid": lambda: (bands(x, 8 + 4 * k) + bands(y, 8 + 4 * k)) / 2,
            "tiles": lambda: (np.minimum(x * (k + 2) % 1, y * (k + 2) % 1) < 0.05) + 0.2 + 0.08 * noise(1.5),
            "planks": lambda: 0.6 * bands(y, 8) + 0.5 * (y * 8 % 1 < 0.06) + 0.12 * noise(1.3, stretch=8),
            "blobs": lambda: 0.3 + 1.5 * noise(5, lowest=4.0 + 4 * k),
            "folds": lambda: 0.8 - 0.45 * np.abs(noise(3.5, lowest=3, stretch=0.3 + 0.6 * k)),
        }[name]()

    return np.array([make(name, k) for name in PATTERNS for k in range(VARIANTS)], np.float32).clip(0, 1)


def pick(rng: Generator, *options: Array) -> Array:
    return options[rng.integers(len(options))]


def _pattern(rng: Generator, *names: str) -> int:
    return PATTERNS.index(pick(rng, *names)) * VARIANTS + int(rng.integers(VARIANTS))


def _hsv(hue: float, saturation: float, value: float) -> np.ndarray:
    return np.array(colorsys.hsv_to_rgb(hue, saturation, value))


def any_color(rng: Generator, darkest: float = 0.12, vivid: float = 0.85) -> np.ndarray:
    """Mostly muted, and half of the time warm."""
    hue = pick(rng, rng.random(), rng.uniform(0.02, 0.14))
    return _hsv(hue, vivid * rng.random() ** 2, rng.uniform(darkest, 0.95))


def wood(rng: Generator) -> Material:
    value = rng.uniform(0.18, 0.85)
    color = _hsv(rng.uniform(0.04, 0.08) + 0.03 * value, rng.uniform(0.3, 0.7), value)
    accent = color * rng.uniform(0.65, 0.9)
    return Material(color, accent, _pattern(rng, "grain"), rng.uniform(0.5, 1.2), 0.008, rng.uniform(0, 0.4))


def paint(rng: Generator, darkest: float = 0.12, vivid: float = 0.85) -> Material:
    color = any_color(rng, darkest, vivid)
    return Material(color, color * 0.94, _pattern(rng, "mottle"), 2.0, 0.008, rng.uniform(0, 0.3))


def metal(rng: Generator) -> Material:
    color = np.full(3, pick(rng, 0.12, 0.2, rng.uniform(0.3, 0.8)))
    return Material(color, color * 0.7, _pattern(rng, "mottle"), gloss=0.8)


def porcelain(rng: Generator) -> Material:
    color = any_color(rng, 0.85, 0.12)
    return Material(color, color, softness=0.04, gloss=0.6)


def hard(rng: Generator) -> Material:
    """What frames and cabinets are made of."""
    return pick(rng, wood, wood, wood, paint, paint, metal)(rng)


def fabric(rng: Generator) -> Material:
    color = any_color(rng)
    if rng.random() < 0.3:
        accent, pattern = any_color(rng), _pattern(rng, "stripes", "plaid", "blobs", "blobs")
    else:
        accent, pattern = color * rng.uniform(0.65, 0.95), _pattern(rng, "mottle", "folds", "folds")
    period, softness = rng.uniform(0.5, 1.4), rng.uniform(0.04, 0.14)
    return Material(color, accent, pattern, period, softness, pick(rng, 0.0, 0.0, 0.35))


def artwork(rng: Generator) -> Material:
    pattern = _pattern(rng, "blobs", "mottle", "folds", "plaid")
    return Material(any_color(rng, vivid=1), any_color(rng, vivid=1), pattern, rng.uniform(0.8, 2.5))


def flooring(rng: Generator) -> Material:
    color = any_color(rng, 0.3, 0.5)
    return pick(
        rng,
        wood(rng)._replace(pattern=_pattern(rng, "planks"), period=rng.uniform(1, 2)),
        Material(color, color * 0.6, _pattern(rng, "tiles"), rng.uniform(1, 2), gloss=0.3),
        Material(color, color * 0.8, _pattern(rng, "mottle"), rng.uniform(0.8, 2)),
    )


def wallpaper(rng: Generator) -> Material:
    plain = paint(rng, 0.55, 0.45)._replace(gloss=0.0)
    if rng.random() < 0.7:
        return plain
    pattern = _pattern(rng, "stripes", "tiles", "blobs", "planks")
    return plain._replace(accent=plain.color * rng.uniform(0.6, 0.9), pattern=pattern, period=1.2)
