"""The task of whole scenes, for `paper` and `onepass` alike."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from flax import traverse_util
from ml_collections import ConfigDict

from coopjax.data.canvas import CachedBackbone
from coopjax.data.examples import Examples
from coopjax.data.packing import pack, stack_shards
from coopjax.data.plan import Epochs, Plan
from coopjax.data.sources import open_source
from coopjax.data.training_set import TrainingSet
from coopjax.errors import InputError
from coopjax.evaluation.evaluate import Evaluation, check_source, evaluate, scoring_options
from coopjax.evaluation.results import write_results
from coopjax.evaluation.tables import headline
from coopjax.inference.boxes2d import BoxSource
from coopjax.inference.model import Model
from coopjax.losses import Batch, Prediction
from coopjax.losses.prediction import decode
from coopjax.models import model_file
from coopjax.models.architectures import Params, build_network, has_frozen_backbone, pretrained_params
from coopjax.models.model_file import ModelRecord
from coopjax.models.onepass import OnePass
from coopjax.models.pretrained import fingerprint
from coopjax.scenes.identity import TrainedOn
from coopjax.training.config import as_json
from coopjax.training.transfer import inherit


def _make_batch(examples: Examples, plan: Plan, seed: int, shards: range, step: int) -> Batch:
    scenes, capacity = plan.scenes(step), plan.capacity(step)
    return stack_shards([
        pack([examples(index, np.random.default_rng([seed, step, index])) for index in scenes[shard]], capacity)
        for shard in shards
    ])  # fmt: skip


def _make_plan(config: ConfigDict, scenes: TrainingSet, shards: int) -> Plan:
    photos = np.repeat(
        np.arange(len(scenes.counts)), scenes.has_photo * np.where(scenes.counts_3d, config.data.repeat_3d, 1)
    )
    pools = [Epochs(photos, scenes.counts, config.batch_size, [config.seed, 0])]
    if len(photoless := np.flatnonzero((scenes.has_photo == 0) & (scenes.counts > 0))):
        pools.append(Epochs(photoless, scenes.counts, config.batch_size * config.data.photoless, [config.seed, 1]))
    return Plan(pools, scenes.counts, shards, config.data.capacities)


class SceneTask:
    def __init__(self, config: ConfigDict, shards: int) -> None:
        self.config, settings = config, config.model.to_dict()
        self.scenes = TrainingSet(config.data, photoless=config.data.photoless > 0 and settings["name"] == "onepass")
        self._parent = model_file.load_model(config.init_from, ModelRecord) if config.init_from else None
        parent = self._parent[1] if self._parent else None
        priors = self.scenes.counter.priors(self.scenes.classes, parent.priors if parent else None)
        trained_on = self.scenes.trained_on | (parent.trained_on if parent else TrainedOn())
        self.val = open_source(config.data.val, config.data.dir or None) if config.data.val else None
        if self.val is not None:
            check_source(self.val, trained_on.__contains__, allow_trained=True)
        self._scoring = scoring_options(config.eval.to_dict())
        BoxSource(self._scoring["detections"], None)  # Found wanting now, rather than after the training.

        self.network = build_network(settings, priors)
        self._pretrained, backbone = pretrained_params(settings)
        self.record = ModelRecord(as_json(config), priors, trained_on, backbone)
        self.inputs = {"data.train": self.scenes.digest, "model.backbone": backbone}
        if self._parent:
            self.inputs["init_from"] = fingerprint(traverse_util.flatten_dict(self._parent[0], sep="/"))

        self._features = None
        if isinstance(self.network, OnePass) and has_frozen_backbone(settings):
            if config.data.workers or "backbone" in (self._parent[0] if self._parent else {}):
                raise InputError("data.workers, and init_from a fine-tuned backbone, need model.finetune=true")
            weights = self._pretrained["backbone"]
            self._features = CachedBackbone(settings, self.network.encoder(), weights, backbone, config.data.cache_gb)
        self.examples = Examples(self.scenes, settings, priors, self._features)
        self.plan = _make_plan(config, self.scenes, shards)
        self.steps_per_epoch = self.plan.pools[0].steps

    def initial_params(self) -> Params:
        example = pack(
            [self.examples(self.plan.scenes(0)[0, 0], np.random.default_rng(0))], max(self.scenes.counts.max(), 1)
        )
        key = jax.random.key(self.config.seed, impl="rbg")  # The default generator takes far longer to compile.
        params = jax.device_get(
            jax.jit(functools.partial(self.network.init, train=True))(key, example.inputs)["params"]
        )
        params = inherit(params, {} if self._features else self._pretrained)
        if self._parent:
            params = inherit(params, self._parent[0], self.record.priors.classes, self._parent[1].priors.classes)
        return params

    def batches(self, shards: range) -> Callable[[int], Batch]:
        return functools.partial(_make_batch, self.examples, self.plan, self.config.seed, shards)

    def describe(self, step: int) -> str:
        return "scenes " + ", ".join(self.scenes[index].id for index in self.plan.scenes(step).ravel())

    def predict(self, params: Params, batch: Batch) -> Prediction:
        parameters: Any = self.network.apply({"params": params}, batch.inputs, train=True)
        return decode(parameters, batch.inputs, batch.labels)

    @functools.cached_property
    def _model(self) -> Model:
        """Kept, so that validation compiles once."""
        return Model(self.record, self._pretrained if self._features else {}, cache_gb=self.config.data.cache_gb)

    def _evaluate(self, params: Params, *, intervals: bool = True) -> Evaluation:
        assert self.val is not None
        return evaluate(
            self._model.with_params(params), self.val, allow_trained=True, intervals=intervals, **self._scoring
        )

    def validate(self, params: Params) -> dict[str, float]:
        if self.val is None:
            return {}
        scores = self._evaluate(params, intervals=False).scores
        return {f"val/{name}": value for name, value in headline(scores).items()}

    def save(self, params: Params, step: int, path: Path) -> None:
        model_file.save_model(path, params, dataclasses.replace(self.record, step=step))

    def finish(self, params: Params, workdir: Path) -> None:
        if self.val is not None:
            write_results(self._evaluate(params), workdir, workdir)
