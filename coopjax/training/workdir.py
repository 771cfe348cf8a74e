"""A run's folder: one writer at a time, and only for the run that began there."""

from __future__ import annotations

import contextlib
import hashlib
import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock
from flax import traverse_util

import coopjax
from coopjax.errors import InputError, reading
from coopjax.evaluation.run_files import HISTORY, RECORD, VERSION, read_record
from coopjax.evaluation.tables import SCORES
from coopjax.files import write_text
from coopjax.models import model_file

_MAY_CHANGE = {"num_steps", "num_epochs", "profile", "data.workers", "data.cache_gb"}
logger = logging.getLogger(__name__)


@contextlib.contextmanager
def locked(workdir: Path) -> Iterator[None]:
    """The operating system holds the lock, so it ends with the process however that ends."""
    with reading(workdir):
        workdir.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(workdir / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"{workdir}: another run is using this workdir") from None
    with lock:
        yield


def _code_digests() -> dict[str, str]:
    root = Path(coopjax.__file__).parent
    files = (
        path for path in sorted(root.rglob("*.py")) if path.parent.name not in ("cli", "viz", "configs", "data_prep")
    )
    return {path.relative_to(root).as_posix(): hashlib.sha256(path.read_bytes()).hexdigest()[:8] for path in files}


def _changed(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return sorted(key for key in old.keys() | new.keys() if old.get(key) != new.get(key))


def check_config(workdir: Path, config: dict[str, Any], *, resuming: bool) -> dict[str, Any] | None:
    """Refuses to continue another run or to overwrite its results. Gives the record of the run to resume."""
    if not resuming:
        ours = [HISTORY] * (not (workdir / RECORD).exists())
        if found := [name for name in (model_file.NAME, SCORES, *ours) if (workdir / name).exists()]:
            raise InputError(f"{workdir}: holds {found[0]} but no checkpoint to resume from; use another workdir")
        return None
    record = read_record(workdir)
    old, new = (traverse_util.flatten_dict(tree, sep=".") for tree in (record["config"], config))
    for key in _changed(old, new):
        if key not in _MAY_CHANGE:
            raise InputError(
                f"{workdir}: config key {key} was {old.get(key)!r} and is now {new.get(key)!r}; "
                "resume with the same config, or use another workdir"
            )
    if changed := _changed(record["code"], _code_digests()):
        logger.warning(f"The code has changed since this run last started: {', '.join(changed)}")
    return record


def check_inputs(workdir: Path, record: dict[str, Any] | None, inputs: dict[str, str]) -> None:
    if record and (changed := _changed(record["inputs"], inputs)):
        raise InputError(f"{workdir}: the content of {changed[0]} has changed since the run began; use another workdir")


def write_record(workdir: Path, config: dict[str, Any], inputs: dict[str, str]) -> None:
    record = {"version": VERSION, "config": config, "inputs": inputs, "code": _code_digests()}
    write_text(workdir / RECORD, json.dumps(record, indent=1))
