"""Loss terms for what only the `onepass` network predicts: its maps, its detector and its confidence."""

from __future__ import annotations

import jax
import jax.numpy as jnp

from coopjax.geometry import box2d_iou, box_iou, world_from_camera
from coopjax.geometry.arrays import Array, norm, stack, transform
from coopjax.geometry.boxes import to_box_frame
from coopjax.geometry.rectangles import both_corners, box2d_size
from coopjax.losses.batch import Batch, CellLabels
from coopjax.losses.penalties import Total, binary_cross_entropy, masked, smooth_l1
from coopjax.losses.prediction import Prediction
from coopjax.losses.terms import only_2d


def _cells(batch: Batch) -> CellLabels:
    assert batch.labels.cells is not None
    return batch.labels.cells


def detector_class(prediction: Prediction, batch: Batch) -> Total:
    """Quality focal loss (Li et al. 2020): a cell's score for its class aims at the IoU of its box."""
    cells, extras = _cells(batch), prediction.parameters.extras
    logits = extras["class_logits"]
    quality = jax.lax.stop_gradient(0.3 + 0.7 * box2d_iou(extras["boxes2d"], cells.box2d))
    target = jax.nn.one_hot(cells.label, logits.shape[-1]) * quality[..., None]
    loss = (binary_cross_entropy(logits, target) * (jax.nn.sigmoid(logits) - target) ** 2).sum(-1)
    return masked(loss * jnp.where(cells.label >= 0, 0.5 + 4 * cells.weight, 1), cells.label > -2)


def detector_box(prediction: Prediction, batch: Batch) -> Total:
    cells, boxes = _cells(batch), prediction.parameters.extras["boxes2d"]
    sides = (boxes - cells.box2d) / both_corners(box2d_size(cells.box2d))
    return masked(1 - box2d_iou(boxes, cells.box2d) + jnp.log1p(jnp.abs(sides)).mean(-1), cells.weight)


def depth(prediction: Prediction, batch: Batch) -> Total:
    """Log distances, and their steps between neighbouring cells."""
    truth = _cells(batch).distance
    known = truth > 0
    error = prediction.parameters.extras["log_distance"] - jnp.log(jnp.where(known, truth, 1))
    total, count = masked(smooth_l1(error, 0.02), known)
    down, _ = masked(smooth_l1(jnp.diff(error, axis=1), 0.02), known[:, 1:] & known[:, :-1])
    across, _ = masked(smooth_l1(jnp.diff(error, axis=2), 0.02), known[:, :, 1:] & known[:, :, :-1])
    return total + (down + across) / 2, count


def segments(prediction: Prediction, batch: Batch) -> Total:
    """The NYU-40 classes in each cell. Nothing reads them; they teach the trunk."""
    logits = prediction.parameters.extras["segment_logits"]
    samples = jnp.moveaxis(_cells(batch).segments, -1, 0)
    shares = sum(jax.nn.one_hot(sample - 1, logits.shape[-1]) for sample in samples) / len(samples)
    return -(shares * jax.nn.log_softmax(logits)).sum(), (samples > 0).sum() / len(samples)


def _votes(votes: Array, truth: Array, known: Array) -> Total:
    photos = len(votes)
    return masked(norm(votes - truth[:photos, None, None]), known[:photos])


def up_votes(prediction: Prediction, batch: Batch) -> Total:
    """Every cell's own opinion of which way is up."""
    up = world_from_camera(batch.labels.pitch, batch.labels.roll)[:, 2]
    return _votes(prediction.parameters.extras["up_votes"], up, batch.labels.has_camera)


def axis_votes(prediction: Prediction, batch: Batch) -> Total:
    """Every cell's own opinion of the walls' heading, on a circle that a quarter turn goes once round."""
    angle = 4 * batch.labels.layout.heading
    truth = stack(jnp.cos(angle), jnp.sin(angle))
    return _votes(prediction.parameters.extras["axis_votes"], truth, batch.labels.has_layout)


def confidence(prediction: Prediction, batch: Batch) -> Total:
    """The chance that a box is right, where right is a soft threshold on its IoU."""
    iou = jax.lax.stop_gradient(box_iou(prediction.boxes, prediction.true_boxes))
    target = jax.nn.sigmoid((iou - 0.2) / 0.05)
    return masked(binary_cross_entropy(prediction.parameters.extras["confidence"], target), batch.labels.has_3d)


def containment(prediction: Prediction, batch: Batch) -> Total:
    """An object without a 3D label must hold the points that the depth map has on it."""
    labels, scene, boxes = batch.labels, batch.objects.scene, prediction.boxes[:, None]
    points = transform(world_from_camera(labels.pitch, labels.roll)[scene, None], labels.points)
    outside = jax.nn.relu(jnp.abs(to_box_frame(points, boxes)) - boxes.size / 2).sum(-1)
    known = (labels.points[..., 1] > 0) & (only_2d(batch) & labels.has_camera[scene])[:, None]
    return masked(jnp.log1p(2 * outside) / 2, known)


def heading_prior(prediction: Prediction, batch: Batch) -> Total:
    """An object without a 3D label is taken to stand square to the walls."""
    return masked(smooth_l1(prediction.parameters.heading.residuals, 0.05), only_2d(batch))
