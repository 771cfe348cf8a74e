"""2D boxes, as `[x0, y0, x1, y1]` in continuous pixels."""

from __future__ import annotations

from jaxtyping import Float

from coopjax.geometry.arrays import Array, namespace, stack, unstack


def box2d_center(box2d: Float[Array, "*batch 4"]) -> Float[Array, "*batch 2"]:
    x0, y0, x1, y1 = unstack(box2d, 4)
    return stack(x0 + x1, y0 + y1) / 2


def box2d_size(box2d: Float[Array, "*batch 4"]) -> Float[Array, "*batch 2"]:
    x0, y0, x1, y1 = unstack(box2d, 4)
    return stack(x1 - x0, y1 - y0)


def box2d_around(center: Float[Array, "*batch 2"], size: Float[Array, "*batch 2"]) -> Array:
    return namespace(center, size).concatenate([center - size / 2, center + size / 2], axis=-1)


def points_across(box2d: Float[Array, "*batch 4"], fractions: Float[Array, "n 2"]) -> Array:
    """The (..., n, 2) pixels at these fractions of each box's width and height."""
    return box2d[..., None, :2] + box2d_size(box2d)[..., None, :] * fractions


def both_corners(pair: Float[Array, "*batch 2"]) -> Float[Array, "*batch 4"]:
    """(a, b, a, b), to scale or shift a 2D box by."""
    a, b = unstack(pair, 2)
    return stack(a, b, a, b)


def clip_to_image(box2d: Float[Array, "*batch 4"], image_size: Float[Array, "*batch 2"]) -> Array:
    return namespace(box2d, image_size).clip(box2d, 0, both_corners(image_size))


def box2d_iou(a: Float[Array, "*batch 4"], b: Float[Array, "*batch 4"]) -> Float[Array, "*batch"]:
    xp = namespace(a, b)
    (ax0, ay0, ax1, ay1), (bx0, by0, bx1, by1) = unstack(a, 4), unstack(b, 4)
    width = xp.maximum(xp.minimum(ax1, bx1) - xp.maximum(ax0, bx0), 0)
    height = xp.maximum(xp.minimum(ay1, by1) - xp.maximum(ay0, by0), 0)
    union = (ax1 - ax0) * (ay1 - ay0) + (bx1 - bx0) * (by1 - by0) - width * height
    return width * height / xp.where(union > 0, union, 1)
