"""A network's forward pass, down to scored boxes. Pure."""

from __future__ import annotations

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Bool, Float, Int

from coopjax.geometry import Box, box_nms
from coopjax.geometry.arrays import Array
from coopjax.losses.batch import Inputs
from coopjax.losses.prediction import decode
from coopjax.models.architectures import Params
from coopjax.models.priors import Priors

MIN_SCORE = 0.3
"""Detections below it are not reported by default."""
_DUPLICATE_IOU = 0.2
_UNRATED = 0.7
"""The confidence of a box whose class had no 3D labels to learn one from."""


class Outputs(NamedTuple):
    """Objects are padded to a fixed number; `mask` marks those that reach the default score."""

    boxes: Box
    labels: Int[Array, "*batch n"]
    """Indices into `model.classes`."""
    scores: Float[Array, "*batch n"]
    box2d: Float[Array, "*batch n 4"]
    mask: Bool[Array, "*batch n"]
    layout: Box
    pitch: Float[Array, "*batch"]
    roll: Float[Array, "*batch"]


def forward(network: nn.Module, priors: Priors, params: Params, inputs: Inputs) -> Outputs:
    """For inputs that hold one scene."""
    prediction = decode(network.apply({"params": params}, inputs), inputs)  # type: ignore[arg-type]
    objects, extras = prediction.parameters.objects, prediction.parameters.extras
    scores = objects.score
    if "confidence" in extras:
        rated = jnp.asarray(priors.column("has_3d"))[objects.label]
        scores *= jnp.sqrt(jnp.where(rated, jax.nn.sigmoid(extras["confidence"]), _UNRATED))
    if inputs.objects is None:  # Two 2D boxes can be one object in 3D.
        scores *= jnp.where(box_nms(prediction.boxes, scores, threshold=_DUPLICATE_IOU, labels=objects.label), 1, 0.3)
    mask = objects.mask & (scores >= MIN_SCORE)
    layout, pitch, roll = prediction.layout[0], prediction.pitch[0], prediction.roll[0]
    return Outputs(prediction.boxes, objects.label, scores, objects.box2d, mask, layout, pitch, roll)
