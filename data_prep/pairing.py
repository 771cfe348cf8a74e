"""Joins a photo's 2D boxes to its 3D boxes, where the two were annotated apart."""

from __future__ import annotations

import dataclasses
import re

import numpy as np
from scipy.optimize import linear_sum_assignment

from coopjax.geometry import box2d_iou
from coopjax.geometry.rectangles import box2d_size
from coopjax.scenes import Objects, Scene
from coopjax.scenes.matching import MIN_IOU

MIN_IOU_RENAMED = 0.5
"""For two boxes of different names: annotators called one thing `picture` in 2D and `painting` in 3D."""
MIN_INSIDE = 0.5
"""The share of a 2D box that must lie within the 3D box's projection."""


def _letters(labels: np.ndarray) -> np.ndarray:
    return np.array([re.sub(r"[\W\d_]", "", label.lower()) for label in labels], object)


def paired(scene: Scene, flat: Objects) -> Objects:
    """The scene's 3D boxes, each with at most one 2D box of `flat`, and then the 2D boxes left over."""
    solids, projected = scene.things, scene.projected_boxes()[:, None]
    iou = np.nan_to_num(box2d_iou(projected, flat.box2d))
    shared = iou / (1 + iou) * (box2d_size(projected).prod(-1) + box2d_size(flat.box2d).prod(-1))
    same = _letters(solids.labels)[:, None] == _letters(flat.labels)
    inside = shared > MIN_INSIDE * box2d_size(flat.box2d).prod(-1)
    # Equal names come first, and overlap decides among them.
    fit = (inside & (iou > np.where(same, MIN_IOU, MIN_IOU_RENAMED))) * iou * np.where(same, 100, 1)
    rows, columns = linear_sum_assignment(fit, maximize=True)
    rows, columns = (side[fit[rows, columns] > 0] for side in (rows, columns))
    box2d = solids.box2d.copy()
    box2d[rows] = flat.box2d[columns]
    left_over = flat[np.delete(np.arange(len(flat)), columns)]
    return Objects.join([dataclasses.replace(solids, box2d=box2d), left_over])
