"""Runs a model over a source and scores it."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from tqdm import tqdm

from coopjax.data.sources import Source
from coopjax.errors import InputError, reading
from coopjax.evaluation.score_file import refuse_trained
from coopjax.geometry import Box, center_from_image
from coopjax.geometry.rectangles import box2d_center
from coopjax.inference.boxes2d import BoxSource, given_boxes
from coopjax.inference.model import Model
from coopjax.metrics import PAPER, STRICT, Protocol, Scorer
from coopjax.metrics.protocol import PROTOCOLS
from coopjax.models.priors import Priors
from coopjax.scenes import Objects, Scene
from coopjax.scenes.classes import parse_classes, respell
from coopjax.scenes.intrinsics import calibrated
from coopjax.scenes.matching import match_detections

RANKED_FROM = 0.01
"""The lowest score of a model's detections that enters average precision."""


@dataclasses.dataclass(frozen=True)
class Evaluation:
    scores: dict[str, Any]
    scorer: Scorer
    example: Callable[[int], tuple[Scene, Scene]]
    """The truth and the prediction of the scorer's n-th scene."""


def check_source(source: Source, was_trained_on: Callable[[Scene], bool], *, allow_trained: bool) -> int:
    """Checks every photo before anything is compiled. Returns how many scenes the model was trained on."""
    trained, problem = [], None
    for index, scene in enumerate(source):
        try:
            with reading(source.place(index)):
                trained += [scene.id] * was_trained_on(scene)
                calibrated(scene)
        except InputError as error:
            problem = problem or error
    refuse_trained(source.name, trained, allowed=allow_trained)
    if problem:
        raise problem
    return len(trained)


def guess(photo: Scene, objects: Objects, priors: Priors) -> Scene:
    """What the training labels' means give without looking: the baseline that a model has to beat."""
    objects = objects[objects.among(priors.classes)]
    label, camera = priors.indices(objects.labels), {"pitch": priors.pitch, "roll": priors.roll}
    center = center_from_image(
        box2d_center(objects.box2d), np.zeros(2), priors.column("distance")[label], K=photo.camera.K, **camera
    )
    boxes = Box(center, priors.column("size")[label], np.zeros(len(label)))
    room = Box(np.array(priors.room_center), np.array(priors.room_size), np.zeros(()))
    return photo.with_camera(**camera).replace(layout=room, objects=dataclasses.replace(objects, boxes=boxes))


def _predict(model: Model, boxes: BoxSource, truth: Scene, protocol: Protocol) -> dict[str, Any] | None:
    """`Scorer.add`'s keywords; None for a scene that the paper's protocol drops."""
    photo = truth.unlabelled()
    sight, found = model.look(photo), boxes(photo, truth)
    if protocol == PAPER:
        found = model.infer(sight, min_score=RANKED_FROM).things if found is None else found
        matched = match_detections(truth, respell(Scene("", objects=found), model.classes).things)
        if not len(matched):
            return None
        prediction = model.infer(sight, Objects.of(matched.labels, box2d=matched.box2d))
        return {"prediction": prediction, "paired": (truth.replace(objects=matched), prediction), "boxes2d": found}
    prediction = model.infer(sight, found, min_score=RANKED_FROM)
    paired = prediction if boxes.spec == "given" else model.infer(sight, given_boxes(truth))
    return {"prediction": prediction, "paired": (truth, paired)}


def scoring_options(settings: Mapping[str, str]) -> dict[str, Any]:
    """`evaluate`'s keywords from a config's `eval` section."""
    if settings["protocol"] not in PROTOCOLS:
        raise InputError(f"config key eval.protocol must be one of {', '.join(PROTOCOLS)}")
    return {
        "detections": settings["detections"] or None,
        "protocol": PROTOCOLS[settings["protocol"]],
        "classes": parse_classes(settings["classes"]),
    }


def evaluate(
    model: Model,
    source: Source,
    *,
    detections: str | None = None,
    protocol: Protocol = STRICT,
    iou: float = 0.15,
    classes: Sequence[str] = (),
    scene_types: Sequence[str] = (),
    allow_trained: bool = False,
    intervals: bool = True,
    backbone: str | None = None,
) -> Evaluation:
    """AP comes from `detections` (by default the model's detector, if it has one), and box IoU from given boxes."""
    boxes = BoxSource(detections or (None if model.has_detector else "given"), None, backbone)
    sure, boxes.min_score = boxes.min_score, min(boxes.min_score, RANKED_FROM)
    trained = check_source(
        source,
        lambda scene: scene in model.record.trained_on or boxes.was_trained_on(scene),
        allow_trained=allow_trained,
    )
    if detections:
        boxes.check(source)
    classes = tuple(classes) or model.classes
    scorer, baseline = Scorer(protocol, iou, classes, sure), Scorer(protocol, iou, classes)

    def truth_at(index: int) -> Scene:
        truth = respell(calibrated(source.scenes[index]), model.classes)
        return (
            truth
            if truth.things.has_2d.any() or boxes.spec != "given"
            else truth.with_objects(box2d=truth.projected_boxes())
        )

    scored = []
    for index in tqdm(range(len(source)), "evaluating", disable=None, leave=False):
        truth = truth_at(index)
        if (not scene_types or truth.scene_type in scene_types) and (result := _predict(model, boxes, truth, protocol)):
            scorer.add(truth, **result)
            baseline.add(truth, guess(truth.unlabelled(), given_boxes(truth), model.record.priors))
            scored.append(index)
    if not scored:
        raise InputError(f"{source.name}: no scene is left to score with these scene types and this protocol")

    def example(number: int) -> tuple[Scene, Scene]:
        truth = truth_at(scored[number])
        prediction = (_predict(model, boxes, truth, protocol) or {})["prediction"]
        return truth.facing(0.0), prediction.replace(objects=prediction.things[~(prediction.scores < sure)])

    scores, guessed = scorer.summary(intervals=intervals), baseline.summary(intervals=False)
    if boxes.spec == "given":  # The truth's own 2D boxes would score a perfect 2D AP.
        scores.pop("detection2d", None)
        scores["intervals"].pop("detection2d.mean_ap", None)
    scores |= {
        "baseline": {group: guessed[group] for group in ("boxes", "camera", "layout") if group in guessed},
        "data": source.name,
        "scene_types": list(scene_types),
        "boxes_from": boxes.name,
        "holistic_min_score": max(sure, 0.0),
        "scenes_trained_on": trained,
    }
    return Evaluation(scores, scorer, example)
