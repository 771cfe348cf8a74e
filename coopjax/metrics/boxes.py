"""How good a 3D box is, given its 2D box."""

from __future__ import annotations

import numpy as np

from coopjax.geometry import box2d_iou
from coopjax.geometry.overlap import iou_formula
from coopjax.scenes import Objects, Scene


def _pairs(truths: Objects, found: Objects) -> tuple[list[int], list[int]]:
    """Objects of equal label and 2D box, to a hundredth of a pixel; repeats pair up in order."""
    same = (np.abs(truths.box2d[:, None] - found.box2d) < 0.011).all(-1) & (truths.labels[:, None] == found.labels)
    paired: dict[int, int] = {}
    for i, j in zip(*np.nonzero(same & found.has_3d), strict=True):
        if i not in paired and j not in paired.values():
            paired[i] = j
    return list(paired), list(paired.values())


def paired_ious(truth: Scene, prediction: Scene) -> list[tuple[str, float, float]]:
    """(label, 3D IoU, 2D IoU) a pair. The 2D IoU is between the predicted box's projection and the 2D box."""
    rows, columns = _pairs(truth.things, prediction.things)
    if not rows:
        return []
    truths, found = truth.things[rows], prediction.things[columns]
    viewer = truth.replace(objects=found)
    if prediction.camera.pitch is not None and prediction.camera.roll is not None:
        K = truth.camera.K if prediction.camera.K is None else prediction.camera.K
        viewer = viewer.with_camera(pitch=prediction.camera.pitch, roll=prediction.camera.roll, K=K)
    envelopes = viewer.projected_boxes()
    iou2d = np.where(np.isnan(envelopes[:, 0]), np.nan, box2d_iou(envelopes, truths.box2d))
    ious = zip(truths.labels, iou_formula(found.boxes, truths.boxes).tolist(), iou2d.tolist(), strict=True)
    return [row for row, solid in zip(ious, truths.has_3d, strict=True) if solid]
