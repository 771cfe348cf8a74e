"""From a frozen backbone's features of a crop to one heatmap a keypoint, for all five categories."""

from __future__ import annotations

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Float, Int

from coopjax.geometry.arrays import Array, expand, norm
from coopjax.geometry.camera import cell_centers
from coopjax.geometry.heatmaps import Peaks, log_gaussians, read_peaks
from coopjax.geometry.skeletons import CATEGORIES, HAS_POINT, POINTS, look_up
from coopjax.models.grid import GridBlock, mlp
from coopjax.models.noise import dropout_mask

BORDER = 5
"""Cells by which heatmaps reach past the crop, for the keypoints that it cuts off."""


class Heatmaps(NamedTuple):
    """Log probabilities, at twice the backbone's resolution, over the crop and its border."""

    local: Float[Array, "batch points rows columns"]
    refined: Float[Array, "batch points rows columns"]
    category_logits: Float[Array, "batch categories"]

    def _cell_size(self, crop_size: Float[Array, "batch 2"]) -> Float[Array, "batch 1 2"]:
        return crop_size[:, None] / (jnp.array(self.refined.shape[:1:-1]) - 2 * BORDER)

    def to_cells(self, points: Float[Array, "batch points 2"], crop_size: Float[Array, "batch 2"]) -> Array:
        return points / self._cell_size(crop_size) + BORDER

    def peaks(self, category: Int[Array, " batch"], crop_size: Float[Array, "batch 2"]) -> Peaks:
        """In the unit of `crop_size`, from the crop's top left corner."""
        places, deviations = read_peaks(jnp.exp(self.refined))
        cell = self._cell_size(crop_size)
        return Peaks((places - BORDER) * cell, norm(deviations * cell) / 2**0.5, look_up(HAS_POINT, category))


def _normalized(logits: Array) -> Array:
    return jax.nn.log_softmax(logits, axis=(-2, -1))


class Refinement(nn.Module):
    """Passes all the heatmaps through a narrow layer, which so learns the layouts that are plausible.

    It comes out as a Gaussian for each keypoint, by which that keypoint's heatmap is multiplied.
    """

    width: int

    @nn.compact
    def __call__(self, local: Float[Array, "batch points rows columns"], context: Array, category: Array) -> Array:
        batch, _, rows, columns = local.shape
        heat, places = jnp.exp(local), cell_centers(rows, columns) * 4 - 2
        basis = jnp.concatenate([places, jnp.sin(2 * places), jnp.cos(2 * places)], axis=-1)
        means = jnp.einsum("bprc,rcm->bpm", heat, basis)
        summary = jnp.concatenate([means, expand(local.max((-1, -2))) / 3 + 1], axis=-1)
        summary = jax.lax.stop_gradient(summary) * expand(look_up(HAS_POINT, category))
        # The same slot means another point in another category, so each has its own inputs and outputs.
        chosen = jax.nn.one_hot(category, len(CATEGORIES))[..., None]
        inputs = jnp.concatenate([(summary.reshape(batch, 1, -1) * chosen).reshape(batch, -1), context], axis=-1)
        outputs = mlp(inputs, 3 * self.width, self.width, 3 * self.width, len(CATEGORIES) * POINTS * 5, start=0.1)
        outputs = (outputs.reshape(batch, len(CATEGORIES), -1) * chosen).sum(1).reshape(batch, POINTS, 5)
        center = (summary[..., :2] + outputs[..., :2] + 2) / 4 * jnp.array([columns, rows])
        prior = log_gaussians(center, 0.5 + 3 * jnp.exp(outputs[..., 2:4]), (rows, columns))
        return _normalized(local * jax.nn.sigmoid(outputs[..., 4, None, None] + 1) + prior)


class KeypointNetwork(nn.Module):
    width: int
    blocks: int
    bottleneck: int
    dropout: float

    @nn.compact
    def __call__(
        self,
        features: Float[Array, "batch rows columns features"],
        category: Int[Array, " batch"],
        crop_size: Float[Array, "batch 2"],
        seeds: Int[Array, " batch"] | None = None,
    ) -> Heatmaps:
        """`seeds` turns dropout on."""
        batch, rows, columns, depth = features.shape
        features, small = features.astype(jnp.float32), nn.initializers.normal(0.1)
        if seeds is not None:
            features *= dropout_mask(seeds, 0, self.dropout, 1, 1, depth)
        category_logits = mlp(features.mean((1, 2)), len(CATEGORIES), start=0.1)
        kind = nn.Embed(len(CATEGORIES), self.width, embedding_init=nn.initializers.normal(0.3))(category)
        kind += nn.Dense(self.width)(jnp.log(crop_size[:, :1] / crop_size[:, 1:]))
        places = jnp.sin(nn.Dense(self.width)(cell_centers(rows, columns) * 6 - 3)) / 2
        x = mlp(features, self.width, start=0.5) + kind[:, None, None] + places
        for i in range(self.blocks):
            x = GridBlock(2**i, jnp.float32)(x, jnp.zeros(batch, bool))
        x = nn.RMSNorm()(x)

        kernels = self.param("heatmap_kernel", small, (len(CATEGORIES), self.width, 2 * 2 * POINTS))
        logits = jnp.einsum("brcw,bwk->brck", x, kernels[category]).reshape(batch, rows, columns, 2, 2, POINTS)
        logits = logits.transpose(0, 5, 1, 3, 2, 4).reshape(batch, POINTS, 2 * rows, 2 * columns)
        # The crop's edge cells stand for all that lies beyond them.
        down, across = (jnp.eye(n + 2 * BORDER)[:, BORDER:-BORDER] for n in (2 * rows, 2 * columns))
        down, across = (m.at[:BORDER, 0].set(1).at[-BORDER:, -1].set(1) for m in (down, across))
        local = _normalized(jnp.einsum("bprc,ir,jc->bpij", logits, down, across))
        refined = Refinement(self.bottleneck)(local, x.mean((1, 2)) + kind, category)
        return Heatmaps(local, refined, category_logits)
