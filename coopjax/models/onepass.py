"""The `onepass` network: one backbone pass serves the camera, the room, the detector and every object."""

from __future__ import annotations

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from coopjax.geometry import Binned, pixel_rays
from coopjax.geometry.arrays import Array, stack
from coopjax.geometry.camera import cell_centers, focal_and_center
from coopjax.geometry.rectangles import box2d_around, box2d_center, box2d_size, points_across
from coopjax.losses.batch import Inputs, ObjectInputs
from coopjax.losses.prediction import Parameters
from coopjax.models import noise
from coopjax.models.camera_head import CameraHead
from coopjax.models.detector import DETECTIONS, Detector, detect, membership
from coopjax.models.dinov2 import DinoV2
from coopjax.models.edges import snap_to_edges
from coopjax.models.grid import GridBlock, cell_pixels, is_upright, mlp, sample_cells
from coopjax.models.object_head import ObjectHead, Surroundings
from coopjax.models.priors import Priors
from coopjax.models.room_head import RoomHead

SEGMENTS = 40
_POOLED = cell_centers(4, 4).reshape(-1, 2).astype(np.float32)
stop = jax.lax.stop_gradient


def _given_or(hint: Array, estimate: Array) -> Array:
    """Per scene: the hint, else the estimate, which only scenes with a photo have."""
    return jnp.where(jnp.isnan(hint), _for_all_scenes(estimate, len(hint)), hint)


def _for_all_scenes(values: Array, scenes: int) -> Array:
    return jnp.pad(values, [(0, scenes - len(values))] + [(0, 0)] * (values.ndim - 1), constant_values=1.0)


def _detections(maps: dict[str, Array], pixels: Array, image_size: Array) -> ObjectInputs:
    logits, boxes, places = (
        x.reshape(len(x), -1, x.shape[-1]) for x in (maps["class_logits"], maps["boxes2d"], pixels)
    )
    box2d, label, score = (x.reshape(-1, *x.shape[2:]) for x in jax.vmap(detect)(logits, boxes, places, image_size))
    box2d = box2d.at[:, 2:].max(box2d[:, :2] + 1e-2)
    scene = jnp.repeat(jnp.arange(len(pixels)), DETECTIONS)
    return ObjectInputs(scene, score > 0, label, box2d, score, jnp.zeros_like(scene, "uint32"), score * jnp.nan)


class Trunk(nn.Module):
    """Once the camera is known, the cells learn their height in the view and say how far away they are."""

    blocks: int
    dtype: Any

    @nn.compact
    def __call__(self, x: Array, rays: Array, zoom: Array, upright: Array) -> tuple[Array, Array, Array]:
        rise = rays[..., 2]
        x += mlp(
            stack(3 * rise, jnp.log(jnp.maximum(-rise, 0.05)) + 1.5, 3 * zoom[:, None, None]), x.shape[-1], start=0.3
        )
        for block in range(self.blocks):
            x = GridBlock((1, 4, 2)[block % 3], self.dtype)(x, upright)
        cells = nn.RMSNorm()(x)
        log_distance = 1 + 0.5 * mlp(cells, x.shape[-1] // 2, 1, dtype=self.dtype, start=0.1)[..., 0]
        return x, log_distance + 0.7 * zoom[:, None, None], mlp(cells, SEGMENTS, dtype=self.dtype)


class ObjectPooling(nn.Module):
    """How far away each object's visible surface is, and what the cells in and around its box hold."""

    dtype: Any

    @nn.compact
    def __call__(
        self, cells: Array, maps: dict[str, Array], pixels: Array, inputs: Inputs, objects: ObjectInputs
    ) -> tuple[Array, Array]:
        photos, count = len(cells), len(objects.scene)
        photo, size = jnp.minimum(objects.scene, photos - 1), inputs.image_size[objects.scene]
        center, extent = box2d_center(objects.box2d), box2d_size(objects.box2d)
        chances = jax.nn.sigmoid(stop(maps["class_logits"]))[photo, ..., objects.label].reshape(count, -1)
        boxes, places = (stop(x).reshape(photos, -1, x.shape[-1])[photo] for x in (maps["boxes2d"], pixels))
        central = jax.nn.softmax(-8 * (((places - center[:, None]) / (extent + size / 50)[:, None]) ** 2).sum(-1))
        weights = membership(objects.box2d, chances + 0.05, boxes) * jnp.sqrt(central + 1e-12) + 1e-6 * central
        weights /= weights.sum(-1, keepdims=True)
        log_distance = maps["log_distance"].reshape(photos, -1)[photo]
        surface = (weights * log_distance).sum(-1)

        # The shape of the visible surface: how its depth spreads, and leans across and down the box.
        relief, within = stop(log_distance - surface[:, None]), (places - center[:, None]) / extent[:, None]
        shape = (weights[..., None] * stack(jnp.abs(relief), *jnp.moveaxis(relief[..., None] * within, -1, 0))).sum(1)
        cells = mlp(nn.RMSNorm()(cells), 16, dtype=self.dtype)
        where = points_across(box2d_around(center, 1.15 * extent), _POOLED)
        samples = sample_cells(jnp.concatenate([cells, stop(maps["log_distance"])[..., None]], -1), photo, where, size)
        samples = samples.at[..., -1].set(2 * jnp.tanh(2 * (samples[..., -1] - stop(surface)[:, None])))
        return jnp.exp(surface), jnp.concatenate([samples.reshape(count, -1), jnp.tanh(20 * shape) * 3], axis=-1)


class OnePass(nn.Module):
    priors: Priors
    backbone_width: int
    layers: tuple[int, ...]
    width: int
    blocks: int
    object_width: int
    dropout: float
    edges: bool
    parametrized: bool
    dtype: Any = jnp.float32

    def encoder(self) -> DinoV2:
        return DinoV2(self.backbone_width, self.layers, self.dtype, parent=None)

    @nn.compact
    def __call__(self, inputs: Inputs, *, train: bool = False) -> Parameters:
        photos, scenes = inputs.photos, len(inputs.K)
        K, size, seed = inputs.K[:photos], inputs.image_size[:photos], inputs.seed[:photos]
        upright, features = is_upright(size), inputs.features
        if features is None:
            features = self.encoder().clone(parent=self, name="backbone")(inputs.images, upright)
        _, rows, columns, channels = features.shape
        if train and self.dropout:
            features = features * noise.dropout_mask(seed, 0, self.dropout, 1, 1, channels)
            features *= noise.dropout_mask(seed, 1, self.dropout / 2, rows, columns, 1) > 0

        pixels = cell_pixels(rows, columns, size)
        fx, fy, _, _ = focal_and_center(K)
        zoom = jnp.log(fx * fy / size.prod(-1)) / 2 - 0.06  # Zero for a 57° lens.
        own_rays = pixel_rays(pixels, pitch=0.0, roll=0.0, K=K[:, None, None])
        camera = CameraHead(self.width, self.dtype, name="camera")(features, own_rays, zoom, upright)

        hints = stack(*inputs.hints[:3])[:photos]
        angles = jnp.where(jnp.isnan(hints), stack(camera.pitch, camera.roll, camera.axis), hints)
        if self.edges and not train and inputs.images is not None:
            angles = jax.vmap(snap_to_edges)(inputs.images, K, size, angles, jnp.isnan(hints))
        pitch, roll, axis = stop(angles).T
        rays = pixel_rays(pixels, pitch=pitch[:, None, None], roll=roll[:, None, None], K=K[:, None, None])
        cells, log_distance, segments = Trunk(self.blocks, self.dtype, name="trunk")(camera.cells, rays, zoom, upright)
        log_distance -= jnp.log(own_rays[..., 1])
        logits, boxes2d = Detector(len(self.priors.classes), self.dtype, name="detector")(
            cells, pixels, size, upright, inputs.instances[:photos]
        )
        maps = {"class_logits": logits, "boxes2d": boxes2d, "log_distance": log_distance, "segment_logits": segments}

        # Training photos are fitted better than new ones will be. The heads must not come to rely on that.
        error = noise.normal(inputs.seed, 2, 2) * train
        stretch = jnp.exp(0.05 * error[:, 0])
        room = RoomHead(name="room")(
            nn.RMSNorm(use_scale=False)(cells).reshape(photos, rows * columns, -1),
            rays.reshape(photos, -1, 3),
            jnp.exp(log_distance).reshape(photos, -1) * stretch[:photos, None],
            axis,
        )
        floor = stop(room.center[:, 2] - room.size[:, 2] / 2)
        around = Surroundings(*map(_given_or, inputs.hints, (pitch, roll, axis, floor)))
        around = around._replace(axis=around.axis + 0.03 * error[:, 1])

        objects = inputs.objects or _detections(maps, pixels, size)
        surface, looks = ObjectPooling(self.dtype, name="pooling")(cells, maps, pixels, inputs, objects)
        seen = objects.scene < photos
        surface = jnp.where(seen, surface, objects.surface) * stretch[objects.scene]
        objects = objects._replace(surface=surface * jnp.exp(0.04 * train * noise.normal(objects.seed, 3)))
        if train:
            looks *= noise.dropout_mask(objects.seed, 4, 0.3, looks.shape[-1])
        looks = jnp.concatenate([looks, jnp.full_like(looks[:, :1], 4.0)], axis=-1) * seen[:, None]
        head = ObjectHead(self.object_width, self.dtype, name="objects")
        out = head(inputs, objects, around, looks, jnp.asarray(self.priors.column("size")))

        pitch, roll, axis = _for_all_scenes(angles, scenes).T
        room = jax.tree.map(lambda x: _for_all_scenes(x, scenes), room)
        votes = {"up_votes": camera.up_votes, "axis_votes": camera.axis_votes}
        return Parameters(
            pitch=Binned.regressed(pitch),
            roll=Binned.regressed(roll),
            room_center=room.center,
            room_size=room.size,
            room_heading=Binned.regressed(axis),
            objects=objects,
            offset=out["offset"],
            distance=out["distance"],
            heading=out["heading"],
            size=out["size"],
            center=None if self.parametrized else out["center"],
            extras=maps | votes | {"confidence": out["confidence"]},
        )
