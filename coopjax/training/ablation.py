"""Trains every setting and seed of a comparison. The same call resumes it."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

import jax

from coopjax.errors import InputError
from coopjax.evaluation.run_files import read_record
from coopjax.evaluation.tables import SCORES
from coopjax.training.config import as_json, load_config
from coopjax.training.loop import train

logger = logging.getLogger(__name__)


def run_ablation(
    base: str,
    overrides: Sequence[tuple[str, str]],
    folder: Path,
    settings: Sequence[str],
    seeds: int,
    pretrain_data: str,
    pretrain_steps: int,
) -> list[Path]:
    """Returns the workdirs. As in the paper, pre-training has no cooperative losses. All seeds share it."""
    settings = settings or list(import_module("coopjax.configs.ablations").SETTINGS)
    if seeds < 1 or not all(load_config(base, [*overrides, ("setting", name)]).data.val for name in settings):
        raise InputError("a comparison needs at least one seed, and data.val to score on")

    def run(workdir: Path, changes: dict[str, object]) -> Path:
        config = load_config(base, [*overrides, *((key, str(value)) for key, value in changes.items())])
        if not (workdir / SCORES).exists() or read_record(workdir)["config"] != as_json(config):
            logger.info(f"\n{workdir}")
            train(config, workdir)
            jax.clear_caches()
        return workdir

    def pretrained(setting: str) -> Path:
        """Individual training has its own, since it predicts other outputs."""
        kind = "individual" if setting == "individual" else "full"
        changes = {"setting": kind, "lambda_coop": 0, "init_from": "", "data.train": pretrain_data, "data.val": ""}
        changes |= {"data.boxes": "given", "data.views": 1} | ({"num_steps": pretrain_steps} if pretrain_steps else {})
        return run(folder / f"pretrain-{kind}", changes)

    starts: dict[bool, Path] = {}
    runs = []
    for seed in range(seeds):
        for setting in settings:
            if setting != "s5" and (setting == "individual") not in starts:
                starts[setting == "individual"] = pretrained(setting)
            start = starts.get(setting == "individual", "")
            runs.append(run(folder / setting / f"seed{seed}", {"setting": setting, "seed": seed, "init_from": start}))
    return runs
