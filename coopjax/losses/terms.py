"""Loss terms for any network: functions of (prediction, batch) that give (sum, count).

Each is a mean over its elements, of a smooth L1 whose knee `beta` is 1 in the authors' code.
"""

from __future__ import annotations

from functools import partial

import jax.numpy as jnp

from coopjax.geometry import Binned, box_iou, image_from_center, project_box, size_residual
from coopjax.geometry.arrays import Array, norm, stack, unstack
from coopjax.geometry.bins import pick
from coopjax.geometry.boxes import to_box_frame
from coopjax.geometry.camera import to_camera
from coopjax.geometry.rectangles import both_corners, box2d_center, box2d_size
from coopjax.losses.batch import Batch
from coopjax.losses.cooperative import corner_loss, physical_loss, projection_loss
from coopjax.losses.penalties import Total, cross_entropy, masked, smooth_l1
from coopjax.losses.prediction import Prediction, object_cameras


def _binned(estimate: Binned, truth: Array, mask: Array, residual_weight: float, beta: float) -> Total:
    index, residual = estimate.bins.encode(truth)
    error = smooth_l1(pick(estimate.residuals, index) - residual, beta)
    return masked(cross_entropy(estimate.logits, index) + residual_weight * error, mask)


def _estimated_camera(batch: Batch) -> Array:
    return batch.labels.has_camera & jnp.isnan(batch.inputs.hints.pitch)


def only_2d(batch: Batch) -> Array:
    return batch.objects.mask & ~batch.labels.has_3d


# L_GGN


def pitch(prediction: Prediction, batch: Batch, *, residual_weight: float = 10, beta: float = 1) -> Total:
    return _binned(prediction.parameters.pitch, batch.labels.pitch, _estimated_camera(batch), residual_weight, beta)


def roll(prediction: Prediction, batch: Batch, *, residual_weight: float = 10, beta: float = 1) -> Total:
    return _binned(prediction.parameters.roll, batch.labels.roll, _estimated_camera(batch), residual_weight, beta)


def layout_heading(prediction: Prediction, batch: Batch, *, residual_weight: float = 10, beta: float = 1) -> Total:
    truth = prediction.true_layout.heading
    return _binned(prediction.parameters.room_heading, truth, batch.labels.has_layout, residual_weight, beta)


def layout_center(prediction: Prediction, batch: Batch, *, beta: float = 1) -> Total:
    error = prediction.layout.center - prediction.true_layout.center
    return masked(smooth_l1(error, beta), batch.labels.has_layout)


def layout_size(prediction: Prediction, batch: Batch, *, beta: float = 1) -> Total:
    error = size_residual(prediction.true_layout.size, prediction.layout.size)
    return masked(smooth_l1(error, beta), batch.labels.has_layout)


def layout_faces(prediction: Prediction, batch: Batch, *, beta: float = 0.02) -> Total:
    """The relative error of the distance to each face, so that a face out of view does not blur the rest."""

    def distances(room: Array) -> Array:
        camera = to_box_frame(jnp.zeros(3), room)
        return jnp.concatenate([room.size / 2 - camera, room.size / 2 + camera], axis=-1)

    truth = distances(prediction.true_layout)
    error = (distances(prediction.layout) - truth) / (jnp.abs(truth) + 1)
    return masked(smooth_l1(error, beta), batch.labels.has_layout)


# L_LON


def distance(prediction: Prediction, batch: Batch, *, residual_weight: float = 10, beta: float = 1) -> Total:
    truth = norm(batch.labels.boxes.center)
    return _binned(prediction.parameters.distance, truth, batch.labels.has_3d, residual_weight, beta)


def heading(prediction: Prediction, batch: Batch, *, residual_weight: float = 10, beta: float = 1) -> Total:
    truth = prediction.true_boxes.heading
    return _binned(prediction.parameters.heading, truth, batch.labels.has_3d, residual_weight, beta)


def size(prediction: Prediction, batch: Batch, *, beta: float = 1) -> Total:
    error = size_residual(prediction.true_boxes.size, prediction.boxes.size)
    return masked(smooth_l1(error, beta), batch.labels.has_3d)


def size_class(prediction: Prediction, batch: Batch) -> Total:
    """The paper's network, which is not told the class, also names the size template."""
    logits = prediction.parameters.extras["size_logits"]
    return masked(cross_entropy(logits, batch.objects.label), batch.objects.mask)


def offset(prediction: Prediction, batch: Batch, *, beta: float = 1) -> Total:
    labels, objects = batch.labels, batch.objects
    camera = object_cameras(batch.inputs, objects.scene, labels.pitch, labels.roll)
    pixels, _ = image_from_center(labels.boxes.center, box2d_center(objects.box2d), **camera)
    in_front = to_camera(labels.boxes.center, pitch=camera["pitch"], roll=camera["roll"])[:, 1] > 0.1
    error = prediction.parameters.offset - pixels / box2d_size(objects.box2d)
    return masked(smooth_l1(error, beta), labels.has_3d & labels.has_camera[objects.scene] & in_front)


def center(prediction: Prediction, batch: Batch, *, beta: float = 1) -> Total:
    """World centres: what individual training has in place of the distance and the offset."""
    return masked(smooth_l1(prediction.boxes.center - batch.labels.boxes.center, beta), batch.labels.has_3d)


def size_prior(prediction: Prediction, batch: Batch, *, beta: float = 1) -> Total:
    """Holds objects without a 3D label near their class's size, either way round."""

    def sort(sizes: Array) -> Array:
        width, depth, height = unstack(sizes, 3)
        return stack(jnp.maximum(width, depth), jnp.minimum(width, depth), height)

    error = size_residual(sort(batch.labels.size_prior), sort(prediction.boxes.size))
    return masked(smooth_l1(error, beta), only_2d(batch))


# The cooperative terms


def corner(prediction: Prediction, batch: Batch, *, beta: float = 1) -> Total:
    loss = corner_loss(prediction.boxes, prediction.true_boxes, penalty=partial(smooth_l1, beta=beta))
    return masked(loss / 24, batch.labels.has_3d)


def overlap(prediction: Prediction, batch: Batch) -> Total:
    """1 - IoU: a 3D box loss that, unlike the corners', weighs small objects like large ones."""
    return masked(1 - box_iou(prediction.boxes, prediction.true_boxes), batch.labels.has_3d)


def projection(prediction: Prediction, batch: Batch, *, beta: float = 1, slack: float = 0.2) -> Total:
    """Aims at the true box's projection, in half image sizes.

    Without one it aims at the 2D box. That shows only what is visible, so reaching past it costs `slack`
    times as much as leaving it uncovered.
    """
    inputs, labels, scene = batch.inputs, batch.labels, batch.objects.scene
    image_size = inputs.image_size[scene]
    exact = (labels.has_3d & labels.has_camera[scene])[:, None]
    truth = project_box(labels.boxes, image_size=image_size, **object_cameras(inputs, scene, labels.pitch, labels.roll))

    def penalty(overshoot: Array) -> Array:
        weight = jnp.where(exact | (overshoot < 0), 1, slack)
        return weight * smooth_l1(2 * overshoot / both_corners(image_size), beta)

    camera = object_cameras(inputs, scene, prediction.pitch, prediction.roll)
    target = jnp.where(exact, truth, labels.box2d)
    loss = projection_loss(prediction.boxes, target, image_size=image_size, penalty=penalty, **camera)
    return masked(loss / 8, batch.objects.mask)


def physical(prediction: Prediction, batch: Batch) -> Total:
    """Squared, as in the authors' code. Scenes without a photo have no predicted room."""
    scene = batch.objects.scene
    loss = physical_loss(prediction.boxes, prediction.layout[scene], penalty=jnp.square)
    return masked(loss / 3, batch.objects.mask & (scene < batch.inputs.photos))
