"""Finds a config, applies the command line's overrides and checks the result."""

from __future__ import annotations

import ast
import difflib
import json
import math
import re
import runpy
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any

from flax import traverse_util
from ml_collections import ConfigDict

from coopjax.data.sources import absolute
from coopjax.errors import InputError

_AT_LEAST_ONE = re.compile(r"batch_size|accumulate|(log|checkpoint)_every|data\.(views|capacities|repeat_3d)|.*width")
_SHARES = re.compile(r"data\.(keep_2d_only|box_shift)|model\.dropout")


def _folder() -> Path:
    return Path(import_module("coopjax.configs").__path__[0])


def config_names() -> list[str]:
    return sorted(path.stem for path in _folder().glob("*.py") if "def get_config" in path.read_text())


def flatten(config: ConfigDict) -> dict[str, Any]:
    return traverse_util.flatten_dict(config.to_dict(), sep=".")


def as_json(config: ConfigDict) -> dict[str, Any]:
    """Plain data, with each function replaced by its name."""
    return json.loads(json.dumps(config.to_dict(), default=lambda fn: getattr(fn, "__qualname__", type(fn).__name__)))


def _parse(text: str, like: Any) -> Any:
    if isinstance(like, str):
        return text
    if isinstance(like, bool):
        return {"true": True, "false": False, "1": True, "0": False}[text.lower()]
    if isinstance(like, tuple):
        return tuple(map(int, ast.literal_eval(f"[{text.strip('()[]')}]")))
    return {int: int, float: float}[type(like)](text)


def _override(config: ConfigDict, key: str, text: str) -> None:
    values = flatten(config)
    if key not in values:
        near = difflib.get_close_matches(key, values, 1)
        raise InputError(f"unknown config key {key!r}" + (f"; did you mean {near[0]!r}?" if near else ""))
    try:
        config.update_from_flattened_dict({key: _parse(text, values[key])})
    except (ValueError, KeyError, SyntaxError, TypeError):
        raise InputError(f"config key {key} takes a value like {values[key]!r}, not {text!r}") from None


def _check(config: ConfigDict) -> None:
    for key, value in flatten(config).items():
        if isinstance(value, int | float):
            low, high = ((1 if _AT_LEAST_ONE.fullmatch(key) else 0), (1 if _SHARES.fullmatch(key) else math.inf))
            if not (math.isfinite(value) and low <= value <= high):
                raise InputError(f"config key {key} must be from {low} to {high}, not {value}")
    if not config.num_steps and not config.num_epochs:
        raise InputError("config keys num_steps and num_epochs are both 0")
    if any(side % 14 or side < 28 for side in config.model.get("canvas", ())):
        raise InputError("config key model.canvas takes a height and a width that are multiples of 14")
    try:
        re.compile(config.frozen)
    except re.error as error:
        raise InputError(f"config key frozen is not a regular expression: {error}") from None


def load_config(name: str, overrides: Iterable[tuple[str, str]] = ()) -> ConfigDict:
    """`name` is a built-in config or a Python file; `name:argument` passes a string to its `get_config`."""
    base, *argument = (name,) if Path(name).is_file() else name.rsplit(":", 1)
    path = _folder() / f"{base}.py" if base in config_names() else Path(base)
    if not path.is_file():
        raise InputError(f"no config {base!r}; give a Python file or one of {', '.join(config_names())}")
    try:
        config = runpy.run_path(str(path))["get_config"](*argument)
    except InputError:
        raise
    except Exception as error:  # A config is the user's own program.
        raise InputError(f"{path}: its get_config() cannot be run ({type(error).__name__}: {error})") from error
    for key, text in overrides:
        _override(config, key, text)
    if "setting" in config:
        import_module("coopjax.configs.ablations").apply_setting(config)
    _check(config)
    for key in ("train", "val", "boxes", "dir"):  # So that `eval` and resuming work from any directory.
        if key in config.data:
            config.data[key] = ",".join(absolute(spec.strip()) for spec in config.data[key].split(","))
    if "eval" in config:
        config.eval.detections = absolute(config.eval.detections)
    config.init_from, config.model.backbone = absolute(config.init_from), absolute(config.model.backbone)
    return config
