"""What all configs start from. docs/training.md explains each key."""

from collections.abc import Callable
from typing import Any

from ml_collections import ConfigDict


def term(fn: Callable[..., Any], weight: float, *, cooperative: bool = False, **options: Any) -> ConfigDict:
    """A loss term: `fn(prediction, batch, **options)` gives (sum, count). `lambda_coop` scales cooperative ones."""
    return ConfigDict({"fn": fn, "weight": float(weight), "cooperative": cooperative, "options": options})


def loop_config() -> ConfigDict:
    """The keys that the training loop reads, whatever the task."""
    return ConfigDict(
        {
            "task": "scenes",
            "seed": 0,
            "num_epochs": 10.0,
            "num_steps": 0,
            "batch_size": 8,
            "accumulate": 1,
            "log_every": 20,
            "checkpoint_every": 200,
            "eval_every": 1000,
            "profile": False,
            "init_from": "",
            "frozen": "",
            "lambda_coop": 1.0,
            "losses": {},
            "data": {"train": "synthetic:train", "val": "synthetic:val", "dir": "", "workers": 0},
            "optimizer": {
                "rate": 1e-4,
                "schedule": "cosine",
                "warmup_steps": 50,
                "decay": 0.7,
                "decay_epochs": 2,
                "min_rate": 1e-5,
                "beta2": 0.999,
                "weight_decay": 0.0,
                "clip": 0.0,
                "backbone_factor": 1.0,
            },
        }
    )


def scene_config() -> ConfigDict:
    config = loop_config()
    config.data.update(
        classes="",
        boxes="given",
        labels_3d=True,
        objects=True,
        keep_2d_only=1.0,
        repeat_3d=1,
        photoless=0,
        maps=False,
        views=1,
        flip=True,
        box_shift=0.04,
        capacities=1,
        cache_gb=20.0,
    )
    config.setting = "full"
    config.eval = {"detections": "", "protocol": "strict", "classes": ""}
    return config
