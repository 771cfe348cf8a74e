"""The 2D detector: every cell names a class and a box, and the cells of one object agree on it."""

from __future__ import annotations

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Float, Int

from coopjax.geometry import box2d_iou
from coopjax.geometry.arrays import Array
from coopjax.geometry.rectangles import both_corners, clip_to_image
from coopjax.models.grid import GridBlock, mlp

CANDIDATES = 600
DETECTIONS = 48


class Detector(nn.Module):
    classes: int
    dtype: Any

    @nn.compact
    def __call__(
        self,
        cells: Array,
        pixels: Float[Array, "P rows columns 2"],
        image_size: Array,
        upright: Array,
        instances: Array,
    ) -> tuple[Float[Array, "P rows columns classes"], Float[Array, "P rows columns 4"]]:
        width, size = cells.shape[-1], image_size[:, None, None]
        cells += instances[:, None, None, None] * self.param("instances", nn.initializers.zeros, (width,))
        cells = nn.RMSNorm()(GridBlock(2, self.dtype)(cells, upright))
        kernel = self.param("class_kernel", nn.initializers.normal(0.02), (self.classes, width))
        logits = cells @ kernel.T + self.param("class_bias", nn.initializers.constant(-4.0), (self.classes,))

        # A side is a blend of a reach from the cell and the image's border, where many boxes end.
        out = mlp(cells, width, 8, dtype=self.dtype, start=0.1)
        start, scale = both_corners(pixels), both_corners(size)
        reach = jnp.array([-0.1, -0.1, 0.1, 0.1]) * scale * jnp.exp(out[..., :4])
        border = jax.nn.sigmoid(out[..., 4:] - 3)
        return logits, (1 - border) * (start + reach) + border * scale * jnp.array([0, 0, 1, 1])


def soft_nms(
    boxes: Float[Array, "n 4"], scores: Float[Array, " n"], labels: Int[Array, " n"], count: int, sigma: float = 0.12
) -> tuple[Int[Array, " count"], Float[Array, " count"]]:
    """Gaussian Soft-NMS (Bodla et al. 2017): the indices and lowered scores of the best `count` boxes.

    Another class's reading of the same box is lowered too, but only by half.
    """

    def take(scores: Array, _: None) -> tuple[Array, tuple[Array, Array]]:
        best = scores.argmax()
        iou = box2d_iou(boxes, boxes[best])
        decay = jnp.where(
            labels == labels[best], jnp.exp(-(iou**2) / (2 * sigma)), 1 - jax.nn.sigmoid(20 * iou - 14) / 2
        )
        return (scores * decay).at[best].set(0), (best, scores[best])

    return jax.lax.scan(take, scores, length=count)[1]


def detect(
    logits: Float[Array, "cells classes"],
    boxes: Float[Array, "cells 4"],
    pixels: Float[Array, "cells 2"],
    image_size: Array,
) -> tuple[Float[Array, "n 4"], Int[Array, " n"], Float[Array, " n"]]:
    """One photo's boxes, labels and scores, best first."""
    chances, boxes = jax.nn.sigmoid(logits), clip_to_image(boxes, image_size)
    scores, index = jax.lax.top_k(chances.ravel(), min(CANDIDATES, chances.size))
    cell, labels = jnp.divmod(index, chances.shape[1])

    # The cells that agree with a candidate vote on its sides; those near a side know it best.
    nearness = 1 / (jnp.abs(boxes - both_corners(pixels)) / both_corners(image_size) + 0.05)
    voted = boxes[cell]
    for _ in range(2):
        weights = membership(voted, chances.T[labels], boxes) + 1e-12
        sums = jnp.matmul(weights, jnp.concatenate([nearness * boxes, nearness], axis=-1), precision="highest")
        voted = sums[:, :4] / sums[:, 4:]
    keep, scores = soft_nms(voted, scores, labels, DETECTIONS)
    return voted[keep], labels[keep], scores


def membership(
    box2d: Float[Array, "n 4"], chances: Float[Array, "n cells"], boxes: Float[Array, "*n cells 4"]
) -> Float[Array, "n cells"]:
    """How much each cell belongs to each object: it must name the object's class and about its box."""
    return chances**2 * box2d_iou(box2d[:, None], boxes) ** 4
