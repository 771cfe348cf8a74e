"""Geometric precision and recall, and recognition recall, of one scene."""

import numpy as np
from jaxtyping import Bool, Float


def holistic_scores(
    iou: Float[np.ndarray, "predictions truths"], same_label: Bool[np.ndarray, "predictions truths"], threshold: float
) -> tuple[float, float, float]:
    """(Pg, Rg, Rr). Boxes pair up by falling IoU, whatever their labels and scores."""
    if not iou.size:
        return 0.0, 0.0, 0.0
    truths, predictions = np.nonzero(threshold < iou.T)
    free_predictions, free_truths = np.ones(iou.shape[0], bool), np.ones(iou.shape[1], bool)
    paired = recognised = 0
    for pair in np.argsort(-iou[predictions, truths], kind="stable"):
        i, j = predictions[pair], truths[pair]
        if free_predictions[i] and free_truths[j]:
            free_predictions[i] = free_truths[j] = False
            paired, recognised = paired + 1, recognised + int(same_label[i, j])
    return paired / iou.shape[0], paired / iou.shape[1], recognised / iou.shape[1]
