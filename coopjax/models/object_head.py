"""From a 2D box to the paper's parameters of its 3D box.

Most of the answer is geometry: the box as viewing rays, how far away its visible surface is, where the floor
lies and which way the walls run. Scenes without a photo can teach all of that. Pooled features add what the
object looks like, and attention what stands around it.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from coopjax.geometry import Binned, Bins, pixel_rays, size_from_template, wrap_angle
from coopjax.geometry.arrays import Array, norm, stack, unstack
from coopjax.geometry.camera import azimuth, focal_and_center, turn
from coopjax.geometry.rectangles import both_corners, box2d_size, points_across
from coopjax.losses.batch import Inputs, ObjectInputs
from coopjax.losses.prediction import object_cameras
from coopjax.models.grid import mlp

_LANDMARKS = np.array(
    [[0.5, 0.5], [0, 0.5], [1, 0.5], [0.5, 0], [0.5, 1]], np.float32
)  # Middle, left, right, top, bottom.
_HEADS = 4


class Surroundings(NamedTuple):
    pitch: Float[Array, " S"]
    roll: Float[Array, " S"]
    axis: Float[Array, " S"]
    floor: Float[Array, " S"]


def _describe(inputs: Inputs, objects: ObjectInputs, around: Surroundings) -> tuple[Array, Array, Array]:
    """Each object's geometric features, its surface point, and the walls' heading nearest to its ray."""
    scene, surface = objects.scene, objects.surface
    camera = object_cameras(inputs, scene[:, None], around.pitch, around.roll)
    rays = pixel_rays(points_across(objects.box2d, _LANDMARKS), **camera)
    bearing, elevation = azimuth(rays), jnp.arcsin(0.9999 * rays[..., 2])
    slant = wrap_angle(around.axis[scene] - bearing[:, 0], np.pi / 2)
    floor = around.floor[scene]
    ground = surface * jnp.cos(elevation[:, 0])
    spans = stack(norm(rays[:, 1] - rays[:, 2]), norm(rays[:, 3] - rays[:, 4])) + 1e-3
    heights = ground[:, None] * jnp.tan(jnp.clip(elevation[:, np.array([0, 3, 4])], -1.3, 1.3)) - floor[:, None]
    standing = floor / jnp.tan(jnp.minimum(elevation[:, 4], -0.05)) / ground
    gaps = (objects.box2d - inputs.bounds[scene]) * np.array([1, 1, -1, -1]) / both_corners(inputs.image_size[scene])
    features = [
        2 * jnp.exp(-40 * jnp.maximum(gaps, 0)),
        3 * elevation,
        jnp.log(spans) + 1,
        2 * jnp.log(spans * surface[:, None]),
        spans * surface[:, None],
        2 * jnp.clip(heights, -2, 3),
        stack(
            2 * jnp.log(surface / 2.5), 4 * (floor + 1.3), 2 * jnp.log(jnp.clip(standing, 0.3, 3)), 2 * bearing[:, 0]
        ),
        stack(2 * slant, jnp.sin(4 * slant), jnp.cos(4 * slant), 2 * jnp.abs(slant)),
    ]
    return jnp.concatenate(features, axis=-1), surface[:, None] * rays[:, 0], bearing[:, 0] + slant


class Neighbours(nn.Module):
    """Attention within a scene that favours the near and the sure, and reports where it looked."""

    dtype: Any

    @nn.compact
    def __call__(
        self, x: Array, objects: ObjectInputs, place: Float[Array, "N 3"], facing: Float[Array, " N"]
    ) -> Array:
        count, width = x.shape
        qkv = mlp(nn.RMSNorm()(x), 3 * width // 2, dtype=self.dtype).reshape(count, 3, _HEADS, -1)
        query, key, value = qkv.transpose(1, 2, 0, 3)
        offsets = turn(place - place[:, None], -facing[:, None])
        bias = 2 * jnp.log(objects.score + 1e-6) - jnp.arange(_HEADS)[:, None, None] * 0.7 * norm(offsets)
        allowed = (objects.scene[:, None] == objects.scene) & objects.mask
        logits = jnp.where(allowed, query @ key.swapaxes(1, 2) * key.shape[-1] ** -0.5 + bias, -1e9)
        weights = jax.nn.softmax(jnp.where(jnp.eye(count, dtype=bool), 0, logits))
        looked = jnp.concatenate([weights @ value, jnp.einsum("hij,ijc->hic", weights, offsets)], axis=-1)
        return x + mlp(looked.swapaxes(0, 1).reshape(count, -1), width, dtype=self.dtype, start=0.1)


class ObjectHead(nn.Module):
    width: int
    dtype: Any

    @nn.compact
    def __call__(
        self,
        inputs: Inputs,
        objects: ObjectInputs,
        around: Surroundings,
        looks: Array,
        templates: Float[Array, "classes 3"],
    ) -> dict[str, Any]:
        geometry, place, facing = _describe(inputs, objects, around)
        template = templates[objects.label]
        embedding = self.param("class_embedding", nn.initializers.normal(0.3), (len(templates), self.width))
        x = mlp(jnp.concatenate([geometry, jnp.log(template)], axis=-1), self.width, start=0.7)
        x += embedding[objects.label] + mlp(looks, self.width, dtype=self.dtype, start=0.2)
        for block in range(3):
            x = Neighbours(self.dtype)(x, objects, place, facing) if block == 1 else x
            x += mlp(nn.RMSNorm()(x), 2 * self.width, self.width, dtype=self.dtype, start=0.5)
        out = mlp(nn.RMSNorm()(x), 18, start=0.05)

        # Sizes are across and along the view, whichever way the front turns out to face.
        side = jnp.sqrt(template[:, 0] * template[:, 1])
        across, along, height = unstack(size_from_template(stack(side, side, template[:, 2]), 0.5 * out[:, :3]), 3)
        distance = objects.surface * jnp.exp(0.1 * out[:, 3]) + 0.15 * along
        fx, fy, _, _ = focal_and_center(inputs.K[objects.scene])
        shift = 0.3 * out[:, 4:6] * stack(fx * side, fy * template[:, 2]) / objects.surface[:, None]
        return {
            "offset": shift / box2d_size(objects.box2d),
            "distance": Binned.regressed(distance),
            "heading": Binned(Bins(facing, np.pi / 2, 4, True), out[:, 6:10], 0.2 * out[:, 10:14]),
            "size": stack(stack(across, along, height), stack(along, across, height)),
            "center": np.array([0, 3, -0.7], np.float32) + out[:, 14:17],
            "confidence": out[:, 17],
        }
