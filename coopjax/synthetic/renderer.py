"""A ray caster in JAX: textured parts, one lamp with shadows, and ambient light that corners hold back.

Each part is tested only against the tiles that its envelope covers, so the cost follows the area that
parts take up in the picture and not their number. One program is compiled for each size of picture.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float, Int, UInt8
from numpy.random import Generator

from coopjax.geometry import Box, intrinsics_from_fov, project_box, world_from_camera
from coopjax.geometry.arrays import Array
from coopjax.geometry.camera import azimuth, camera_from_pixels
from coopjax.synthetic.materials import SIDE, Material, patterns
from coopjax.synthetic.parts import Part, Piece, envelopes

MAX_PARTS = 640
_TILE = (16, 32)
_SHADOW_SIDE = 128
_FAR = 100.0


class Eye(NamedTuple):
    """A camera anywhere."""

    position: Float[np.ndarray, " 3"]
    pitch: float
    roll: float
    yaw: float
    K: Float[np.ndarray, "3 3"]
    size: tuple[int, int]
    """(width, height)."""

    @property
    def pose(self) -> dict[str, Array]:
        return {"pitch": self.pitch, "roll": self.roll, "yaw": self.yaw, "K": self.K}


def look_at(position: np.ndarray, target: np.ndarray, fov: float, size: tuple[int, int]) -> Eye:
    sight = target - position
    pitch = float(np.arctan2(sight[2], np.hypot(*sight[:2])))
    return Eye(position, pitch, 0.0, float(azimuth(sight)), intrinsics_from_fov(fov, np.array(size)), size)


class Light(NamedTuple):
    lamp: Eye
    strength: float
    fill: Float[np.ndarray, " 3"]
    """Ambient light is brighter on surfaces that face this way."""
    tint: Float[np.ndarray, " 3"]


def random_light(rng: Generator, position: np.ndarray, target: np.ndarray, fov: float) -> Light:
    """A lamp at `position`, which casts shadows within `fov` of `target`."""
    lamp = look_at(position, target, fov, (_SHADOW_SIDE, _SHADOW_SIDE))
    tint = rng.uniform(0.75, 1.25) * (1 + rng.normal(0.03, 0.07) * np.array([1, 0, -1.4]))
    return Light(lamp, rng.uniform(0.2, 0.9), rng.normal((0, 0, 0.12), (0.13, 0.13, 0.05)), tint)


class Picture(NamedTuple):
    pixels: UInt8[np.ndarray, "height width 3"]
    depth: Float[np.ndarray, "height width"]
    """Metres along the optical axis."""
    piece: Int[np.ndarray, "height width"]
    """The index of the piece that each pixel shows, or -1."""


class _View(NamedTuple):
    """An eye, and the parts as it sees them."""

    position: Array
    rays: Array
    """Times (column, row, 1): the step that takes a pixel's ray one metre deeper."""
    starts: Array
    """The eye's position in each part's own coordinates; `steps` is `rays` in them."""
    steps: Array
    windows: Array
    """(first column, first row, last column, last row) of each part's envelope."""


def _view(eye: Eye, parts: Part, inverses: np.ndarray) -> _View:
    """An upright picture is rendered transposed, so that it needs no program of its own."""
    corner, right, down = camera_from_pixels(np.array([(0.5, 0.5), (1.5, 0.5), (0.5, 1.5)]), eye.K)
    rays = world_from_camera(eye.pitch, eye.roll, eye.yaw) @ np.stack([right - corner, down - corner, corner], 1)
    around = envelopes(parts)
    around = Box(around.center - eye.position, around.size, around.heading)
    windows = project_box(around, image_size=np.array(eye.size), **eye.pose).round().astype(np.int32)
    if eye.size[1] > eye.size[0]:
        rays, windows = rays[:, [1, 0, 2]], windows[:, [1, 0, 3, 2]]
    starts = np.einsum("pij,pj->pi", inverses, eye.position - parts.center)
    return _View(eye.position, rays, *map(_padded, (starts, inverses @ rays, windows)))


def _padded(rows: np.ndarray) -> np.ndarray:
    padded = np.zeros((MAX_PARTS, *rows.shape[1:]), np.int32 if rows.dtype.kind == "i" else np.float32)
    padded[: len(rows)] = rows
    return padded


# Below, a vector is a list of three planes: the CPU is several times faster on those than on a last axis.


def _dot(a: Sequence[Array], b: Sequence[Array]) -> Array:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _unit(vector: Sequence[Array]) -> list[Array]:
    scale = jax.lax.rsqrt(_dot(vector, vector) + 1e-12)
    return [x * scale for x in vector]


def _enter(start: Array, step: Sequence[Array], shape: Array) -> Array:
    """The depth at which rays enter a shape, in whose coordinates they are given; `_FAR` if they miss."""
    near, far = jnp.zeros(()), jnp.full((), _FAR)
    for i in range(3):
        inverse = 1 / jnp.where(jnp.abs(step[i]) < 1e-9, 1e-9, step[i])
        near = jnp.maximum(near, -start[i] * inverse - jnp.abs(inverse))
        far = jnp.minimum(far, -start[i] * inverse + jnp.abs(inverse))
    # The quadratic is solved from the cube's face, since from the eye float32 would lose thin parts.
    point = [start[i] + near * step[i] for i in range(3)]
    a = sum(shape[i] * step[i] ** 2 for i in range(3)) + 1e-9
    b = sum(shape[i] * point[i] * step[i] for i in range(3)) + shape[3] * step[2] / 2
    c = sum(shape[i] * point[i] ** 2 for i in range(3)) + shape[3] * (point[2] + 1) - 1
    discriminant = b * b - a * c
    further = jnp.where(c <= 0, 0, (-b - jnp.sqrt(jnp.abs(discriminant))) / a)
    hits = (discriminant >= 0) & (further >= 0) & (near + further < far) & (near > 0)
    return jnp.where(hits, near + further, _FAR)


def _trace(view: _View, shapes: Array, count: Array, grid: tuple[int, int]) -> tuple[Array, Array]:
    """Each pixel's depth and part. The part rides in the depth's ten lowest bits: one minimum finds both."""
    (rows, columns), (high, wide) = grid, _TILE

    def draw_part(part: Array, nearest: Array) -> Array:
        x0, y0, x1, y1 = view.windows[part]
        start, steps, shape = view.starts[part], view.steps[part], shapes[part]
        across, down = (x1 - x0 + wide - 1) // wide, (y1 - y0 + high - 1) // high

        def draw_tile(tile: Array, nearest: Array) -> Array:
            x = jnp.minimum(x0 + jax.lax.rem(tile, across) * wide, columns - wide)
            y = jnp.minimum(y0 + jax.lax.div(tile, across) * high, rows - high)
            pixel = (x + jnp.arange(wide), y + jnp.arange(high)[:, None], 1)
            depth = _enter(start, [_dot(steps[i], pixel) for i in range(3)], shape)
            before = jax.lax.dynamic_slice(nearest, (y, x), _TILE)
            after = jnp.minimum(before, depth.view(jnp.int32) & ~1023 | part)
            return jax.lax.dynamic_update_slice(nearest, after, (y, x))

        return jax.lax.fori_loop(0, across * down, draw_tile, nearest)

    nearest = jax.lax.fori_loop(0, count, draw_part, jnp.full(grid, _FAR, jnp.float32).view(jnp.int32))
    return (nearest & ~1023 | 512).view(jnp.float32), nearest & 1023


def _surface(offset: list[Array], inverse: Array, shape: Array, softness: Array) -> tuple[list[Array], list[Array]]:
    """The normal, which blends those of all faces nearby, and the place on the nearest face in metres."""
    point = [_dot(inverse[i], offset) for i in range(3)]
    halves = [jax.lax.rsqrt(_dot(inverse[i], inverse[i]) + 1e-12) for i in range(3)]
    gaps = [(1 - jnp.abs(point[i])) * halves[i] for i in range(3)]
    slope = [2 * shape[i] * point[i] + (shape[3] if i == 2 else 0) for i in range(3)]
    curved = [_dot(slope, inverse[:, j]) for j in range(3)]
    flatness = jax.lax.rsqrt(_dot(curved, curved) + 1e-12)
    level = sum(shape[i] * point[i] ** 2 for i in range(3)) + shape[3] * (point[2] + 1)

    def closeness(gap: Array, reach: Array) -> Array:
        return jnp.maximum(1 - gap / reach, 1e-3) ** 2

    faces = [closeness(gaps[i], jnp.minimum(softness, halves[i])) * jnp.sign(point[i]) * halves[i] for i in range(3)]
    curve = closeness((1 - level) * flatness, softness) * flatness
    x, y, z = (point[i] * halves[i] for i in range(3))
    on_x, on_z = gaps[0] < jnp.minimum(gaps[1], gaps[2]), gaps[2] < jnp.minimum(gaps[0], gaps[1])
    normal = _unit([_dot(faces, inverse[:, j]) + curve * curved[j] for j in range(3)])
    return normal, [jnp.where(on_x, y, x), jnp.where(on_z, y, z)]


def _openness(points: Array, normal: Array) -> Array:
    """The share of ambient light that nearby surfaces let through, judged from a spiral of pixels."""
    taps, reach = 10, points.shape[2] // 24
    turns, radii = np.arange(taps) * 2.4, reach * (np.arange(taps) + 1) / taps
    corners = jnp.int32(reach + np.round(radii * [np.cos(turns), np.sin(turns)]))
    padded = jnp.pad(points, [(0, 0), (reach, reach), (reach, reach)], mode="edge")

    def add_tap(tap: Array, hidden: Array) -> Array:
        other = jax.lax.dynamic_slice(padded, (0, corners[0, tap], corners[1, tap]), points.shape)
        towards = [other[i] - points[i] for i in range(3)]
        squared = _dot(towards, towards) + 1e-4
        return hidden + jnp.maximum(_dot(towards, normal) * jax.lax.rsqrt(squared) - 0.1, 0) / (1 + 12 * squared)

    return jnp.maximum(1 - jax.lax.fori_loop(0, taps, add_tap, jnp.zeros(points.shape[1:])) * 2.2 / taps, 0.2)


def _lit(from_lamp: list[Array], pixels_from_world: Array, shadow: Array) -> Array:
    """The share of the four nearest of the lamp's pixels that see as far as the point."""
    x, y, depth = (_dot(pixels_from_world[i], from_lamp) for i in range(3))
    x, y, last = x / depth, y / depth, _SHADOW_SIDE - 1
    inside = (depth > 0) & (x > 0) & (x < last) & (y > 0) & (y < last)
    cell = jnp.where(inside, jnp.int32(y) * _SHADOW_SIDE + jnp.int32(x), 0)
    across, down = x - jnp.floor(x), y - jnp.floor(y)
    share = sum(
        (shadow.ravel().at[cell + j * _SHADOW_SIDE + i].get(mode="clip") > 0.985 * depth) * weight_x * weight_y
        for i, weight_x in enumerate((1 - across, across))
        for j, weight_y in enumerate((1 - down, down))
    )
    return jnp.where(inside, share, 1)


@functools.partial(jax.jit, static_argnames="grid")
def _render(
    table: Array, count: Array, view: _View, lamp: _View, light: Array, bank: Array, grid: tuple[int, int]
) -> tuple[Array, Array, Array]:
    settle = jax.lax.optimization_barrier  # Else XLA computes a value anew for each of its uses.
    depth, part = _trace(view, table[:, 12:16], count, grid)
    shadow, _ = _trace(lamp, table[:, 12:16], count, (_SHADOW_SIDE, _SHADOW_SIDE))
    columns = settle([column.at[part].get(mode="promise_in_bounds") for column in table.T])
    center, shape, material = (columns[:3], columns[12:16], Material(columns[16:19], columns[19:22], *columns[22:]))
    inverse = np.empty((3, 3), object)
    for i in range(9):
        inverse[divmod(i, 3)] = columns[3 + i]
    pixel = (jnp.arange(grid[1]), jnp.arange(grid[0])[:, None], 1)
    sight = [_dot(view.rays[i], pixel) * depth for i in range(3)]
    points = [view.position[i] + sight[i] for i in range(3)]
    normal, place = settle(_surface([points[i] - center[i] for i in range(3)], inverse, shape, material.softness))
    u, v = (jnp.int32(jnp.floor(x * SIDE / material.period) + 37 * part) & SIDE - 1 for x in place)
    blend = bank.ravel().at[settle((jnp.int32(material.pattern) * SIDE + v) * SIDE + u)].get(mode="clip")

    strength, fill, tint, pixels_from_world = light[0], light[1:4], light[4:7], light[7:].reshape(3, 3)
    from_lamp = [points[i] + 0.04 * normal[i] - lamp.position[i] for i in range(3)]
    blend, lit = settle((blend, _lit(from_lamp, pixels_from_world, shadow)))
    beam, gaze = _unit(from_lamp), _unit(sight)
    direct = strength * lit * 1.6 / (1 + 0.08 * _dot(from_lamp, from_lamp))
    shine = direct * material.gloss * jnp.maximum(-_dot(normal, _unit([beam[i] + gaze[i] for i in range(3)])), 0) ** 24
    ambient = (0.95 - 0.5 * strength + _dot(normal, fill)) * _openness(jnp.stack(points), normal)
    diffuse = jnp.maximum(ambient + direct * jnp.maximum(-_dot(normal, beam), 0), 0.02)
    diffuse, shine = settle((diffuse + material.glow * (1.1 - diffuse), 0.4 * shine))
    colors = [material.color[i] + blend * (material.accent[i] - material.color[i]) for i in range(3)]
    radiance = [(colors[i] ** 2 * diffuse + shine) * tint[i] for i in range(3)]
    rgb = [jnp.sqrt(x * jax.lax.rsqrt(1 + x * x)) for x in radiance]  # Highlights roll off, as on film.
    return jnp.uint8(jnp.stack(rgb) * 255), depth, part


def render(pieces: Sequence[Piece], eye: Eye, light: Light) -> Picture:
    parts = jax.tree.map(lambda *columns: np.concatenate(columns), *(piece.parts for piece in pieces))
    count = len(parts.center)
    if count > MAX_PARTS:
        raise ValueError(f"{count} parts are more than the limit of {MAX_PARTS}")
    inverses = np.linalg.inv(parts.axes).swapaxes(1, 2)
    table = np.column_stack([parts.center, inverses.reshape(-1, 9), parts.shape, *parts.material])
    view, lamp = _view(eye, parts, inverses), _view(light.lamp, parts, inverses)
    lighting = np.hstack([light.strength, light.fill, light.tint, np.linalg.inv(lamp.rays).ravel()])
    grid = (min(eye.size), max(eye.size))
    planes = map(np.asarray, _render(_padded(table), count, view, lamp, lighting, _bank(), grid))
    rgb, depth, part = (x.swapaxes(-1, -2) if eye.size[1] > eye.size[0] else x for x in planes)
    owners = np.repeat(np.arange(len(pieces)), [len(piece.parts.center) for piece in pieces])
    return Picture(np.stack(list(rgb), axis=-1), depth, np.where(depth < _FAR - 1, owners[part], -1))


@functools.cache
def _bank() -> jax.Array:
    return jnp.asarray(patterns())
