"""The backbone's grid of cells, and the layers that work on it.

The grid has the canvas's shape, so an upright photo lies on it transposed.
"""

from __future__ import annotations

from typing import Any

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Bool, Float

from coopjax.geometry.arrays import Array, namespace
from coopjax.geometry.camera import cell_centers


def is_upright(image_size: Float[Array, "*batch 2"]) -> Bool[Array, "*batch"]:
    return image_size[..., 1] > image_size[..., 0]


def oriented(xy: Float[Array, "batch *cells 2"], image_size: Float[Array, "batch 2"]) -> Array:
    """From the canvas's (x, y) to the photo's, or back."""
    upright = is_upright(image_size).reshape(-1, *[1] * (xy.ndim - 1))
    return namespace(xy, image_size).where(upright, xy[..., ::-1], xy)


def cell_pixels(rows: int, columns: int, image_size: Float[Array, "batch 2"]) -> Float[Array, "batch rows columns 2"]:
    """The photo's pixel at the centre of each cell."""
    return oriented(cell_centers(rows, columns)[None], image_size) * image_size[:, None, None]


def sample_cells(
    values: Float[Array, "photos rows columns features"],
    photo: Array,
    pixels: Float[Array, "n samples 2"],
    image_size: Float[Array, "n 2"],
) -> Float[Array, "n samples features"]:
    """Bilinear samples at pixels of each row's own photo."""
    last = jnp.array(values.shape[2:0:-1]) - 1
    where = jnp.clip(oriented(pixels / image_size[:, None], image_size) * (last + 1) - 0.5, 0, last - 1e-3)
    low, share = where.astype(int), where % 1
    weights = [1 - share, share]
    return sum(
        values[photo[:, None], low[..., 1] + j, low[..., 0] + i] * weights[i][..., :1] * weights[j][..., 1:]
        for i in (0, 1)
        for j in (0, 1)
    )


def mlp(x: Array, *widths: int, dtype: Any = jnp.float32, start: float = 1.0) -> Array:
    """Dense layers with ReLU between them. `start` scales the last one's initial weights."""
    for width in widths[:-1]:
        x = nn.relu(nn.Dense(width, dtype=dtype)(x))
    initial = nn.initializers.variance_scaling(start**2, "fan_in", "uniform")
    return nn.Dense(widths[-1], dtype=dtype, kernel_init=initial)(x).astype(jnp.float32)


class GridBlock(nn.Module):
    """Mixes each cell with eight neighbours and with the whole photo's mean, then passes it through an MLP."""

    dilation: int
    dtype: Any

    @nn.compact
    def __call__(self, x: Float[Array, "batch rows columns width"], upright: Bool[Array, " batch"]) -> Array:
        (_, rows, columns, width), d = x.shape, self.dilation
        kernel = self.param("kernel", nn.initializers.normal(0.15), (3, 3, width))
        kernel = jnp.where(upright[:, None, None, None], kernel.swapaxes(0, 1), kernel)
        y = nn.RMSNorm()(x)
        padded = jnp.pad(y, [(0, 0), (d, d), (d, d), (0, 0)])
        y += nn.Dense(width, dtype=self.dtype)(y.mean((1, 2), keepdims=True)) + sum(
            padded[:, i * d : i * d + rows, j * d : j * d + columns] * kernel[:, None, None, i, j]
            for i in range(3)
            for j in range(3)
        )
        return x + mlp(y, 2 * width, width, dtype=self.dtype, start=0.3)
