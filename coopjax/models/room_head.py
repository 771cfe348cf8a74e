"""The room, as the distances to its six faces, each read off the cells that seem to lie on it."""

from __future__ import annotations

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from coopjax.geometry import Box
from coopjax.geometry.arrays import Array, stack, transform
from coopjax.geometry.camera import turn
from coopjax.models.grid import mlp

_NORMALS = np.vstack([np.eye(3), -np.eye(3)]).astype(np.float32)
_WIDTH = 32


class RoomHead(nn.Module):
    @nn.compact
    def __call__(
        self,
        cells: Float[Array, "P cells width"],
        rays: Float[Array, "P cells 3"],
        distance: Float[Array, "P cells"],
        axis: Float[Array, " P"],
    ) -> Box:
        normals = turn(_NORMALS, axis[:, None])
        facing = transform(normals[:, None], rays)  # (P, cells, 6)
        reach = facing * distance[..., None]
        furthest = jax.lax.stop_gradient(reach.max(1, keepdims=True))
        vertical = _NORMALS[:, 2]
        geometry = stack(2 * facing, 2 * rays[..., 2:], reach / 3, jnp.tanh(furthest - reach), vertical, abs(vertical))
        looks = mlp(cells, 3 * _WIDTH).reshape(*cells.shape[:2], 3, _WIDTH)  # As a wall, a ceiling, a floor.
        looks = jnp.stack([looks[:, :, kind] for kind in (0, 0, 1, 0, 0, 2)], axis=2)
        hidden = nn.relu(looks + mlp(geometry, _WIDTH))
        weights = jax.nn.softmax(mlp(hidden, 1, start=0.3)[..., 0] + 2 * reach, axis=1)

        seen = (weights * reach).sum(1)
        summary = stack(seen / 2, furthest[:, 0] / 2, facing.max(1), normals[..., 1], vertical, abs(vertical))
        whole = jnp.broadcast_to(mlp(cells.mean(1), _WIDTH // 2)[:, None], (len(cells), 6, _WIDTH // 2))
        summary = jnp.concatenate([2 * summary, (weights[..., None] * hidden).sum(1), whole], axis=-1)
        out = mlp(summary, 4 * _WIDTH, 4 * _WIDTH, 3, start=0.1)
        trust = jax.nn.sigmoid(out[..., 0])
        faces = trust * jnp.maximum(seen, 0.1) * jnp.exp(0.2 * out[..., 1]) + (1 - trust) * 1.4 * jnp.exp(out[..., 2])
        return Box(turn((faces[:, :3] - faces[:, 3:]) / 2, axis), faces[:, :3] + faces[:, 3:], axis)
