"""The parameters that either network fills in, and the geometry that follows from them."""

from __future__ import annotations

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Float

from coopjax.geometry import Binned, Box, align_box, center_from_image, wrap_angle
from coopjax.geometry.arrays import Array
from coopjax.geometry.bins import pick
from coopjax.geometry.rectangles import box2d_center, box2d_size
from coopjax.losses.batch import Inputs, Labels, ObjectInputs


class Parameters(NamedTuple):
    pitch: Binned
    roll: Binned
    room_center: Float[Array, "S 3"]
    room_size: Float[Array, "S 3"]
    room_heading: Binned
    objects: ObjectInputs
    """The objects that the rest describes: those given, or those detected."""
    offset: Float[Array, "N 2"]
    """δ_I, in widths and heights of the 2D box."""
    distance: Binned
    heading: Binned
    size: Float[Array, "N 3 bins"]
    """A size for each heading bin, or one for all."""
    center: Float[Array, "N 3"] | None
    """World centres, from a network that bypasses the parametrization."""
    extras: dict[str, Array]
    """One network's own outputs, for its own loss terms."""


class Prediction(NamedTuple):
    parameters: Parameters
    pitch: Float[Array, " S"]
    roll: Float[Array, " S"]
    layout: Box
    boxes: Box
    true_layout: Box
    true_boxes: Box
    """The labels; those without a front in the description nearest to the prediction."""


def object_cameras(inputs: Inputs, scene: Array, pitch: Array, roll: Array) -> dict[str, Any]:
    """Each object's camera, as the keywords of the geometry's projections."""
    return {"pitch": pitch[scene], "roll": roll[scene], "K": inputs.K[scene]}


def _assemble(parameters: Parameters, inputs: Inputs, labels: Labels | None) -> Prediction:
    p, objects = parameters, parameters.objects
    index: dict[str, Array] = {}
    if labels is not None:
        index = {
            "pitch": p.pitch.choose(labels.pitch, labels.has_camera),
            "roll": p.roll.choose(labels.roll, labels.has_camera),
            "room": p.room_heading.choose(labels.layout.heading, labels.has_layout),
            "distance": p.distance.choose(jnp.linalg.norm(labels.boxes.center, axis=-1), labels.has_3d),
            "heading": p.heading.choose(labels.boxes.heading, labels.has_3d),
        }
    pitch, roll = (
        jnp.where(jnp.isnan(hint), estimate.value(index.get(name)), hint)
        for name, estimate, hint in [("pitch", p.pitch, inputs.hints.pitch), ("roll", p.roll, inputs.hints.roll)]
    )
    center = p.center
    if center is None:
        center = center_from_image(
            box2d_center(objects.box2d),
            p.offset * box2d_size(objects.box2d),
            jnp.maximum(p.distance.value(index.get("distance")), 0.1),
            **object_cameras(inputs, objects.scene, pitch, roll),
        )
    turn: Array = index.get("heading", p.heading.choose())
    boxes = Box(center, pick(p.size, turn[:, None] % p.size.shape[-1]), p.heading.value(turn))
    layout = Box(p.room_center, p.room_size, p.room_heading.value(index.get("room")))
    truth = (layout, boxes) if labels is None else (labels.layout, labels.boxes)
    return Prediction(p, pitch, roll, layout, boxes, *truth)


def decode(parameters: Parameters, inputs: Inputs, labels: Labels | None = None) -> Prediction:
    """The likeliest bins decide. In training the true bins do, so that the residuals get the gradient."""
    free = _assemble(parameters, inputs, None)
    if labels is None:
        return free

    def aligned(truth: Box, like: Box, has_front: Array) -> Box:
        box = align_box(truth, jax.lax.stop_gradient(like), has_front=has_front)
        return dataclasses.replace(box, heading=wrap_angle(box.heading))

    labels = labels._replace(
        layout=aligned(labels.layout, free.layout, False), boxes=aligned(labels.boxes, free.boxes, labels.has_front)
    )
    return _assemble(parameters, inputs, labels)
