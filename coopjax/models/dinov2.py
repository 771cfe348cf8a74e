"""DINOv2 (Oquab et al. 2023): a vision transformer on 14-pixel patches.

It reads a *canvas*: an image that is wider than high. An upright photo is stored transposed and flagged,
and is turned back patch by patch, so that one compiled program and one batch serve both orientations.
"""

from __future__ import annotations

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Bool, Float

from coopjax.geometry.arrays import Array
from coopjax.models.pretrained import normalize_pixels

PATCH = 14
HEAD_WIDTH = 64
POSITIONS = 37
"""The side of the grid of position embeddings."""


def _bicubic(size: int) -> Float[np.ndarray, "size positions"]:
    """PyTorch's bicubic resampling as a matrix. JAX's uses another kernel and other borders."""
    where = (np.arange(size) + 0.5) * POSITIONS / size - 0.5
    taps = np.floor(where)[:, None] + np.arange(-1, 3)
    t, a = np.abs(where[:, None] - taps), -0.75
    weights = np.where(t <= 1, ((a + 2) * t - (a + 3)) * t * t + 1, a * (((t - 5) * t + 8) * t - 4))
    return (weights[..., None] * np.eye(POSITIONS)[taps.clip(0, POSITIONS - 1).astype(int)]).sum(1)


def attend(query: Array, key: Array, value: Array) -> Array:
    """Softmax attention over (batch, tokens, heads, width)."""
    if jax.default_backend() != "cpu":
        return jax.nn.dot_product_attention(query, key, value)

    def one_head(qkv: tuple[Array, Array, Array]) -> Array:
        # One head's scores fit in the CPU's cache, and dividing afterwards touches a tenth as much.
        q, k, v = qkv
        scores = (q * q.shape[-1] ** -0.5) @ k.T
        weights = jnp.exp(scores - jax.lax.stop_gradient(scores.max(-1, keepdims=True)))
        return weights @ v / weights.sum(-1, keepdims=True)

    batch, tokens, heads, width = query.shape
    flat = tuple(x.swapaxes(1, 2).reshape(-1, tokens, width) for x in (query, key, value))
    return jax.lax.map(one_head, flat).reshape(batch, heads, tokens, width).swapaxes(1, 2)


class Layer(nn.Module):
    dtype: Any

    @nn.compact
    def __call__(self, x: Float[Array, "batch tokens width"]) -> Float[Array, "batch tokens width"]:
        width = x.shape[-1]

        def dense(name: str, features: int, inputs: Array) -> Array:
            return nn.Dense(features, dtype=self.dtype, name=name)(inputs)

        def scale(name: str) -> Array:
            return self.param(name, nn.initializers.constant(0.1), (width,))

        y = nn.LayerNorm(dtype=self.dtype, name="norm1")(x)
        qkv = (dense(name, width, y).reshape(*x.shape[:2], -1, HEAD_WIDTH) for name in ("query", "key", "value"))
        x = x + scale("scale1") * dense("out", width, attend(*qkv).reshape(x.shape))
        y = dense("fc1", 4 * width, nn.LayerNorm(dtype=self.dtype, name="norm2")(x))
        y = y * (1 + jax.lax.erf(y * 0.5**0.5)) / 2
        return x + scale("scale2") * dense("fc2", width, y)


class DinoV2(nn.Module):
    """Gives the normalised patch tokens after each of `layers` (counted from 1), side by side."""

    width: int
    layers: tuple[int, ...]
    dtype: Any = jnp.float32

    @nn.compact
    def __call__(
        self, canvas: Float[Array, "batch height width 3"], upright: Bool[Array, " batch"]
    ) -> Float[Array, "batch rows columns features"]:
        batch, rows, columns = len(canvas), canvas.shape[1] // PATCH, canvas.shape[2] // PATCH
        patches = normalize_pixels(canvas).reshape(batch, rows, PATCH, columns, PATCH, 3).swapaxes(2, 3)
        patches = jnp.where(upright.reshape(-1, 1, 1, 1, 1, 1), patches.swapaxes(3, 4), patches)
        x = nn.Dense(self.width, dtype=self.dtype, name="patches")(patches.reshape(batch, rows, columns, -1))

        initial = nn.initializers.normal(0.02)
        table = self.param("positions", initial, (POSITIONS, POSITIONS, self.width))
        wide, tall = (
            jnp.einsum("ri,cj,ijw->rcw", _bicubic(rows), _bicubic(columns), grid, precision="highest")
            for grid in (table, table.swapaxes(0, 1))
        )
        x = (x + jnp.where(upright.reshape(-1, 1, 1, 1), tall, wide)).reshape(batch, -1, self.width)
        first = jnp.broadcast_to(self.param("first", initial, (self.width,)), (batch, 1, self.width))
        x = jnp.concatenate([first, x], axis=1)

        norm, outputs = nn.LayerNorm(name="norm"), []
        apply_layer = jax.jit(Layer(self.dtype, parent=None).apply)  # Traced once for all layers: a quicker start.
        for number in range(1, max(self.layers) + 1):
            name = f"layer{number}"
            if self.is_initializing():
                x = Layer(self.dtype, name=name)(x)
            else:
                x = apply_layer({"params": self.get_variable("params", name)}, x)
            if number in self.layers:
                outputs.append(norm(x[:, 1:]))
        return jnp.concatenate(outputs, axis=-1).reshape(batch, rows, columns, -1)


def params_from_hub(weights: dict[str, np.ndarray], depth: int) -> dict[str, Any]:
    """The first `depth` layers of a `facebook/dinov2-*` file, under this module's names."""

    def dense(name: str) -> dict[str, np.ndarray]:
        return {"kernel": weights[f"{name}.weight"].T, "bias": weights[f"{name}.bias"]}

    def norm(name: str) -> dict[str, np.ndarray]:
        return {"scale": weights[f"{name}.weight"], "bias": weights[f"{name}.bias"]}

    def layer(name: str) -> dict[str, Any]:
        return {
            **{key: dense(f"{name}.attention.attention.{key}") for key in ("query", "key", "value")},
            "out": dense(f"{name}.attention.output.dense"),
            **{f"fc{i}": dense(f"{name}.mlp.fc{i}") for i in (1, 2)},
            **{f"norm{i}": norm(f"{name}.norm{i}") for i in (1, 2)},
            **{f"scale{i}": weights[f"{name}.layer_scale{i}.lambda1"] for i in (1, 2)},
        }

    positions, projection = (weights["embeddings.position_embeddings"][0], "embeddings.patch_embeddings.projection")
    kernel = weights[f"{projection}.weight"].transpose(2, 3, 1, 0)
    return {
        "patches": {"kernel": kernel.reshape(-1, kernel.shape[-1]), "bias": weights[f"{projection}.bias"]},
        "first": weights["embeddings.cls_token"][0, 0] + positions[0],
        "positions": positions[1:].reshape(POSITIONS, POSITIONS, -1),
        "norm": norm("layernorm"),
        **{f"layer{i + 1}": layer(f"encoder.layer.{i}") for i in range(depth)},
    }
