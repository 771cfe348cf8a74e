"""What the loop needs from a thing to be learnt."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from ml_collections import ConfigDict

from coopjax.errors import InputError
from coopjax.losses.penalties import Total
from coopjax.models.architectures import Params

TASKS = {"scenes": "coopjax.training.scene_task:SceneTask", "keypoints": "coopjax.training.keypoint_task:KeypointTask"}


class Task(Protocol):
    steps_per_epoch: int
    inputs: dict[str, str]
    """Digests of what the run reads, by config key. A run whose inputs have changed cannot be resumed."""

    def initial_params(self) -> Params: ...

    def batches(self, shards: range) -> Callable[[int], Any]:
        """From a step to these shards of its batch, stacked. It may depend on nothing but the step."""

    def describe(self, step: int) -> str:
        """Names what a step trains on."""

    def predict(self, params: Params, batch: Any) -> Any:
        """One shard's prediction, as the config's loss terms take it. Pure."""

    def validate(self, params: Params) -> dict[str, float]: ...

    def save(self, params: Params, step: int, path: Path) -> None: ...

    def finish(self, params: Params, workdir: Path) -> None:
        """Writes the final evaluation."""


def make_task(config: ConfigDict, shards: int) -> Task:
    if config.task not in TASKS:
        raise InputError(f"config key task must be one of {', '.join(TASKS)}")
    return pkgutil.resolve_name(TASKS[config.task])(config, shards)


def loss_weights(config: ConfigDict) -> dict[str, float]:
    """The terms in use. One of weight zero is not computed, nor is any part of the network that only it needs."""
    weights = {
        name: term.weight * (config.lambda_coop if term.cooperative else 1) for name, term in config.losses.items()
    }
    return {name: weight for name, weight in weights.items() if weight}


def loss_terms(config: ConfigDict, task: Task) -> Callable[[Params, Any], dict[str, Total]]:
    def terms(params: Params, batch: Any) -> dict[str, Total]:
        prediction = task.predict(params, batch)
        chosen = {name: config.losses[name] for name in loss_weights(config)}
        return {name: term.fn(prediction, batch, **term.options) for name, term in chosen.items()}

    return terms
