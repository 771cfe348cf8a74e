"""Exact overlap of upright boxes.

Clamp every point of one rectangle's outline into the other rectangle: the clamped outline encloses just
their intersection. Its area, the integral of clamp(x) d clamp(y), has a closed form on each edge. No
corner is classed as inside or outside and no crossings are sorted, so the result is continuous in the
inputs, and touching, identical or nearly parallel boxes are not special cases.
"""

from __future__ import annotations

import jax
import jax.numpy as jnp
from jaxtyping import Bool, Float, Int

from coopjax.geometry.arrays import Array, namespace, unstack
from coopjax.geometry.boxes import Box, as_arrays


def _shares_outside(start: Array, end: Array, limit: Array) -> tuple[Array, Array]:
    """The shares of a segment, at its start and at its end, that lie outside [-limit, limit]."""
    xp = namespace(start, end, limit)
    step = end - start
    moves = xp.abs(step) > 1e-7 * limit + 1e-12
    sign, length = xp.sign(step), xp.where(moves, xp.abs(step), 1)
    before, after = (-limit - sign * start) / length, (sign * end - limit) / length
    return moves * xp.clip(before, 0, 1), moves * xp.clip(after, 0, 1)


def _edge_integral(x0: Array, y0: Array, x1: Array, y1: Array, width: Array, depth: Array) -> Array:
    """The integral of clamp(x) d clamp(y) along a segment, clamping to ±width and ±depth."""
    xp = namespace(x0, width)
    before, after = _shares_outside(y0, y1, depth)
    x0, x1 = x0 + before * (x1 - x0), x1 - after * (x1 - x0)
    before, after = _shares_outside(x0, x1, width)
    first, last = xp.clip(x0, -width, width), xp.clip(x1, -width, width)
    mean = (first + last + (before - after) * (first - last)) / 2
    return mean * (xp.clip(y1, -depth, depth) - xp.clip(y0, -depth, depth))


def iou_formula(a: Box, b: Box) -> Float[Array, "*batch"]:
    """`box_iou` without compilation; NumPy boxes are worked out in NumPy, in their own precision."""
    xp = namespace(a, b)
    a, b = as_arrays(a, xp), as_arrays(b, xp)
    dx, dy, dz = unstack(b.center - a.center, 3)
    (aw, ad, ah), (bw, bd, bh) = unstack(xp.abs(a.size) / 2, 3), unstack(xp.abs(b.size) / 2, 3)

    # b's centre and half axes in a's frame.
    cos, sin = xp.cos(a.heading), xp.sin(a.heading)
    x, y = cos * dx + sin * dy, cos * dy - sin * dx
    cos, sin = xp.cos(b.heading - a.heading), xp.sin(b.heading - a.heading)
    signs = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    corners = [(x + (i * bw * cos - j * bd * sin), y + (i * bw * sin + j * bd * cos)) for i, j in signs]
    area = sum(_edge_integral(*corners[k - 1], *corners[k], aw, ad) for k in range(4))

    # Far apart the four integrals cancel only to rounding; a separating axis makes it exactly zero.
    c, s = xp.abs(cos), xp.abs(sin)
    apart = (xp.abs(x) >= aw + bw * c + bd * s) | (xp.abs(y) >= ad + bw * s + bd * c)
    apart |= xp.abs(x * cos + y * sin) >= bw + aw * c + ad * s
    apart |= xp.abs(y * cos - x * sin) >= bd + aw * s + ad * c

    height = xp.maximum(xp.minimum(ah, dz + bh) - xp.maximum(-ah, dz - bh), 0)
    volume_a, volume_b = 8 * aw * ad * ah, 8 * bw * bd * bh
    shared = xp.where(apart, 0, xp.maximum(area, 0)) * height
    smaller = xp.minimum(volume_a, volume_b)
    shared = xp.where(shared > smaller, smaller, shared)
    union = volume_a + volume_b - shared
    iou = shared / xp.where(union > 1e-18, union, 1)  # Below that, the gradient's union² underflows.
    return xp.where(iou > 1, 1, iou)


_compiled_iou = jax.jit(iou_formula)


def box_iou(a: Box, b: Box) -> Float[Array, "*batch"]:
    """Intersection over union, in [0, 1]: exact, differentiable and broadcasting.

    Negative lengths count by their absolute value, and a box without volume overlaps nothing.
    """
    xp = namespace(a, b)
    a, b = as_arrays(a, xp), as_arrays(b, xp)
    if xp is not jnp:  # Subtract while the centres still have all their digits.
        a, b = Box(xp.zeros(3), a.size, a.heading), Box(b.center - a.center, b.size, b.heading)
    return _compiled_iou(a, b)


def pairwise_box_iou(a: Box, b: Box) -> Float[Array, "*batch n m"]:
    """The IoU of each of n boxes with each of m boxes."""
    xp = namespace(a, b)
    return box_iou(as_arrays(a, xp)[..., :, None], as_arrays(b, xp)[..., None, :])


@jax.jit
def box_nms(
    boxes: Box,
    scores: Float[Array, "*batch n"],
    *,
    threshold: float = 0.25,
    labels: Int[Array, "*batch n"] | None = None,
) -> Bool[Array, "*batch n"]:
    """Greedy non-maximum suppression, as a mask of the boxes to keep.

    A box goes if its IoU with a kept, better one (of its own label, if labels are given) exceeds the
    threshold. Among equal scores the earlier box is the better.
    """
    clash = pairwise_box_iou(boxes, boxes) > threshold
    if labels is not None:
        clash &= labels[..., :, None] == labels[..., None, :]

    def suppress(clash: Array, scores: Array) -> Array:
        keep = jnp.zeros(scores.shape, bool)
        if not scores.size:
            return keep
        order = jnp.argsort(-scores, stable=True)
        return jax.lax.scan(lambda keep, i: (keep.at[i].set(~(clash[i] & keep).any()), None), keep, order)[0]

    return jnp.vectorize(suppress, signature="(n,n),(n)->(n)")(clash, scores)
