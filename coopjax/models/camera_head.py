"""Which way is up and which way the walls run, by a vote among the cells.

A cell answers relative to its own viewing ray, and K turns the answers into one frame. So what is learnt
from one lens holds for another.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Float

from coopjax.geometry import world_from_camera
from coopjax.geometry.arrays import Array, arctan2, normalize, stack, transform
from coopjax.geometry.camera import angles_from_up, azimuth
from coopjax.models.grid import GridBlock, mlp


class CameraEstimate(NamedTuple):
    cells: Float[Array, "P rows columns width"]
    pitch: Float[Array, " P"]
    roll: Float[Array, " P"]
    axis: Float[Array, " P"]
    up_votes: Float[Array, "P rows columns 3"]
    axis_votes: Float[Array, "P rows columns 2"]


def _elect(votes: Array, logits: Array) -> Array:
    return (votes * jax.nn.softmax(logits, axis=(1, 2))[..., None]).sum((1, 2))


class CameraHead(nn.Module):
    width: int
    dtype: Any

    @nn.compact
    def __call__(
        self, features: Array, rays: Float[Array, "P rows columns 3"], zoom: Float[Array, " P"], upright: Array
    ) -> CameraEstimate:
        lens = stack(3 * rays[..., 0], 3 * rays[..., 2], 3 * zoom[:, None, None])
        x = mlp(features, self.width, dtype=self.dtype, start=0.5) + mlp(lens, self.width, start=0.3)
        x = GridBlock(2, self.dtype)(x, upright)
        out = mlp(nn.RMSNorm()(x), self.width // 2, 6, dtype=self.dtype, start=0.1)

        bearing = azimuth(rays)
        camera_from_ray = world_from_camera(jnp.arcsin(rays[..., 2]), 0.0, bearing)
        up_votes = transform(camera_from_ray, normalize(stack(0.2 * out[..., 0], 0.4 * out[..., 1], 1.0)))
        cos, sin = jnp.cos(4 * bearing), jnp.sin(4 * bearing)
        axis_votes = stack(cos * out[..., 2] - sin * out[..., 3], sin * out[..., 2] + cos * out[..., 3])
        axis = _elect(axis_votes, out[..., 5])
        pitch, roll = angles_from_up(_elect(up_votes, out[..., 4]))
        return CameraEstimate(x, pitch, roll, arctan2(axis[:, 1], axis[:, 0]) / 4, up_votes, axis_votes)
