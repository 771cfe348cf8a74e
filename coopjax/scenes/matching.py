"""Ties 2D boxes to 3D boxes."""

from __future__ import annotations

import dataclasses

import numpy as np

from coopjax.geometry import box2d_iou
from coopjax.scenes.scene import Objects, Scene

MIN_IOU = 0.1


def overlaps(scene: Scene, boxes2d: Objects) -> np.ndarray:
    """The IoU of each object's projected 3D box with each 2D box of its class; 0 for other pairs."""
    iou = np.nan_to_num(box2d_iou(scene.projected_boxes()[:, None], boxes2d.box2d))
    return iou * (scene.things.labels[:, None] == boxes2d.labels)


def match_detections(scene: Scene, detections: Objects) -> Objects:
    """The paper's matching: each true 3D box takes the best detection of its class above an IoU of 0.1.

    A detection may serve several boxes. Boxes and detections left over are dropped.
    """
    iou = np.pad(overlaps(scene, detections), [(0, 0), (0, 1)])  # A column to choose from even if there are none.
    found = iou.max(-1) > MIN_IOU
    chosen = detections[iou.argmax(-1)[found]]
    return dataclasses.replace(scene.things[found], box2d=chosen.box2d, scores=chosen.scores)
