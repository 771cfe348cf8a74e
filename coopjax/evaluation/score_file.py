"""Scores any method's scene file."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import Any

from tqdm import tqdm

from coopjax.data.sources import Source
from coopjax.errors import InputError
from coopjax.metrics import Scorer
from coopjax.scenes import SceneFile

logger = logging.getLogger(__name__)


def refuse_trained(name: str, ids: Sequence[str], *, allowed: bool) -> None:
    if ids:
        message = f"{name}: the model was trained on {len(ids):,} of these scenes, such as {ids[0]!r}"
        if not allowed:
            raise InputError(f"{message}; use other scenes, or pass --allow-trained")
        logger.warning(message)


def score_file(
    truths: Source,
    predictions: SceneFile,
    scorer: Scorer,
    *,
    scene_types: Sequence[str] = (),
    allow_trained: bool = False,
) -> dict[str, Any]:
    trained, origins, matched = [], set(), 0
    for truth in tqdm(truths, "scoring", disable=None, leave=False):
        prediction = predictions[predictions.ids[truth.id]] if truth.id in predictions.ids else None
        matched += prediction is not None
        if not scene_types or truth.scene_type in scene_types:
            scorer.add(truth, prediction)
            trained += [truth.id] * bool(prediction and prediction.trained_on)
            origins.add(prediction and prediction.boxes_from)
    if not matched:
        raise InputError(f"{predictions.path}: none of its ids is in {truths.name}")
    if not scorer.count:
        raise InputError(f"{truths.name}: no scene has the type {' or '.join(scene_types)}")
    if matched < len(predictions):
        logger.warning(f"{len(predictions) - matched:,} predicted scenes are not in {truths.name} and were not scored")
    refuse_trained(str(predictions.path), trained, allowed=allow_trained)
    scores = scorer.summary()
    if scorer.classes and not scores["classes"] and scorer.protocol.counts_undetected_classes:
        logger.warning(f"Nothing was scored for the classes {', '.join(scorer.classes)}")
    return scores | {
        "data": truths.name,
        "predictions": str(predictions.path),
        "scene_types": list(scene_types),
        "boxes_from": ", ".join(sorted(filter(None, origins))) or "not stated by the predictions",
        "scenes_trained_on": len(trained),
    }
