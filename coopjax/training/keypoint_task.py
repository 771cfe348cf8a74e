"""The task of keypoints and skeletons. The config's data and loss terms make it one of the three steps."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
from flax import traverse_util
from ml_collections import ConfigDict

from coopjax.data.keypoint_batches import KeypointBatches
from coopjax.data.keypoint_sources import open_annotations
from coopjax.errors import InputError
from coopjax.evaluation.results import SCORES
from coopjax.evaluation.skeletons import as_table, evaluate_skeletons
from coopjax.evaluation.tables import as_json as scores_as_json
from coopjax.files import write_text
from coopjax.inference.skeleton_model import SkeletonModel
from coopjax.losses.keypoint_terms import KeypointBatch, KeypointPrediction
from coopjax.models import model_file
from coopjax.models.architectures import Params
from coopjax.models.interpreter import Interpreter
from coopjax.models.keypoint_network import KeypointNetwork
from coopjax.models.pretrained import fingerprint
from coopjax.models.skeleton_file import SkeletonRecord, load_networks
from coopjax.scenes.photos import read_header
from coopjax.training.config import as_json
from coopjax.training.transfer import inherit

_SYNTHETIC_EPOCH = 1000
"""Steps, where there are no photos to count."""


class KeypointTask:
    """`data.train` brings in the keypoint network, and `data.skeletons` the interpreter."""

    def __init__(self, config: ConfigDict, shards: int) -> None:
        self.config, settings, data = config, config.model.to_dict(), config.data
        if data.workers:
            raise InputError("config key data.workers must be 0 for this task, whose backbone runs with the data")
        if bool(data.train) != ("keypoints" in settings) or bool(data.skeletons) != ("interpreter" in settings):
            raise InputError("model.keypoints goes with data.train, and model.interpreter with data.skeletons > 0")
        self._parent, _, backbone = load_networks(config.init_from) if config.init_from else ({}, {}, "")
        if data.train and data.skeletons and len(self._parent) < 2:
            raise InputError("this step needs both trained networks: --config.init_from=KEYPOINTS,INTERPRETER")
        self._model = SkeletonModel(settings, {}, backbone, cache_gb=data.cache_gb)
        self.val = open_annotations(data.val, data.dir or None) if data.val else None
        for annotation in self.val if self.val and data.train else ():
            read_header(annotation.image or b"")
        encoder = self._model.encoder if data.train else None
        self._batches = KeypointBatches(config, shards, encoder)
        self.steps_per_epoch = self._batches.epochs.steps if data.train else _SYNTHETIC_EPOCH
        self.record = SkeletonRecord(as_json(config), encoder.fingerprint if encoder else "")
        self.inputs = {
            "data.train": self._batches.digest,
            "model.backbone": self.record.backbone_fingerprint,
            "init_from": fingerprint(traverse_util.flatten_dict(self._parent, sep="/")),
        }
        self._keypoints: Any = data.train and KeypointNetwork(**settings["keypoints"])
        self._interpreter: Any = data.skeletons and Interpreter(**settings["interpreter"])

    def initial_params(self) -> Params:
        crops, skeletons = jax.tree.map(lambda x: x[0], self._batches(range(1), 0))
        key, params = jax.random.key(self.config.seed, impl="rbg"), {}
        if crops:
            params["keypoints"] = jax.jit(self._keypoints.init)(key, *crops[:3])["params"]
        if skeletons:
            params["interpreter"] = jax.jit(self._interpreter.init)(key, skeletons.peaks, skeletons.category)["params"]
        return inherit(jax.device_get(params), self._parent)

    def batches(self, shards: range) -> Callable[[int], KeypointBatch]:
        return functools.partial(self._batches, shards)

    def describe(self, step: int) -> str:
        photos = self._batches.photos
        return ", ".join(photos[i].id for i in self._batches.epochs[step]) if photos else "synthetic skeletons"

    def predict(self, params: Params, batch: KeypointBatch) -> KeypointPrediction:
        (crops, skeletons), found = batch, KeypointPrediction()
        if crops:
            heatmaps = self._keypoints.apply({"params": params["keypoints"]}, *crops[:4])
            found = found._replace(heatmaps=heatmaps, peaks=heatmaps.peaks(crops.category, crops.size))
        if skeletons:
            interpret = functools.partial(self._interpreter.apply, {"params": params["interpreter"]})
            found = found._replace(
                of_skeletons=interpret(skeletons.peaks, skeletons.category),
                of_crops=crops and interpret(found.peaks, crops.category),
            )
        return found

    def _scores(self, params: Params) -> dict[str, dict[str, Any]]:
        """Of the networks alone, without refinement."""
        assert self.val is not None
        return evaluate_skeletons(self._model.with_params(params), self.val, from_photos="keypoints" in params, steps=0)

    def validate(self, params: Params) -> dict[str, float]:
        scores = self._scores(params)["all"] if self.val else {}
        return {f"val/{name}": value for name, value in scores.items() if isinstance(value, float)}

    def save(self, params: Params, step: int, path: Path) -> None:
        model_file.save_model(path, params, dataclasses.replace(self.record, step=step))

    def finish(self, params: Params, workdir: Path) -> None:
        if self.val:
            print(as_table(scores := self._scores(params)))
            write_text(workdir / SCORES, scores_as_json({"data": self.config.data.val, "skeletons": scores}))
