"""Preparing a data set, and reading a prepared one."""

from __future__ import annotations

import contextlib
import io
import logging
import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import filelock
import tensorflow_datasets as tfds

from coopjax.errors import InputError
from coopjax.scenes import Scene

from .builder import BUILDERS, Builder
from .features import to_scene

logger = logging.getLogger(__name__)


def _builder(name: str, data_dir: str | Path | None) -> Builder:
    known = [
        f"{each.name}/{config}".rstrip("/") for each in BUILDERS.values() for config in ("", *each.builder_configs)
    ]
    if name not in known:
        raise InputError(f"no data set is named {name!r}; there are {', '.join(known)}")
    dataset, _, config = name.partition("/")
    data_dir = data_dir or os.environ.get("TFDS_DATA_DIR")  # TFDS itself reads this only on import.
    # An absolute path is never taken for a URL, and outlives a change of working directory.
    root = Path(data_dir).expanduser().absolute() if data_dir else None
    return BUILDERS[dataset](data_dir=root, config=config or None)


def prepare(name: str, path: str | Path, data_dir: str | Path | None = None, *, overwrite: bool = False) -> Path:
    """Prepares the download at `path`, and returns the folder that holds the result.

    The work is done in a scratch folder, so a run that fails or is killed leaves what was there before.
    """
    builder = _builder(name, data_dir)
    target = Path(builder.data_path)
    if builder.is_prepared() and not overwrite:
        logger.info(f"{builder.origin} is already prepared in {target}; --overwrite prepares it again")
        return target
    scratch = Path(builder.data_dir_root) / f".{builder.origin.replace('/', '-')}.partial"
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(filelock.FileLock(scratch.with_suffix(".lock"), timeout=0))
        except filelock.Timeout:
            raise InputError(f"{target}: another process is preparing this data set") from None
        shutil.rmtree(scratch, ignore_errors=True)
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        fresh = _builder(name, scratch)
        settings = tfds.download.DownloadConfig(manual_dir=Path(path).absolute(), try_download_gcs=False)
        with contextlib.redirect_stdout(io.StringIO()):  # TFDS announces a download that does not happen.
            fresh.download_and_prepare(download_config=settings)
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists():
            target.rename(scratch / "replaced")
        Path(fresh.data_path).rename(target)
    logger.info(f"Prepared in {target}")
    return target


class Records(Sequence[Any]):
    """A prepared split's examples, with `image` left encoded. Safe to pickle and to share among threads."""

    def __init__(self, name: str, split: str, data_dir: str | Path | None = None) -> None:
        builder = _builder(name, data_dir)
        if not builder.is_prepared():
            raise InputError(
                f"{name} is not prepared in {builder.data_dir_root}; run `coopjax prepare {name} PATH`, "
                f"with the same --data-dir, where PATH holds {builder.EXPECTED}"
            )
        if split not in builder.info.splits:
            raise InputError(
                f"{name} has no split {split!r} in {builder.data_dir_root}; use one of "
                f"{', '.join(builder.info.splits)}, or run `coopjax prepare {name} PATH --overwrite` "
                "on a download that has it"
            )
        self.origin, self._features = builder.origin, builder.info.features
        raw = tfds.decode.DeserializeMethod.RAW_BYTES
        self._records = builder.as_data_source(split, deserialize_method=raw).data_source

    def decode(self, example: dict[str, Any]) -> Any:
        """What an example is returned as."""
        return example

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, index: Any) -> Any:
        rows = range(len(self))[index]
        if isinstance(rows, range):
            return [self[row] for row in rows]
        decoders = {"image": tfds.decode.SkipDecoding()}
        return self.decode(self._features.deserialize_example_np(self._records[rows], decoders=decoders))


class _Scenes(Records):
    def decode(self, example: dict[str, Any]) -> Scene:
        return to_scene(example, self.origin)


def open_prepared(name: str, split: str, data_dir: str | Path | None = None) -> Sequence[Scene]:
    """A split's scenes, in the data set's order. `name` is like "suncg" or "sunrgbd/v2"."""
    if (items := BUILDERS.get(name.partition("/")[0], Builder).ITEMS) != Builder.ITEMS:
        raise InputError(f"{name} holds {items}, not scenes")
    return _Scenes(name, split, data_dir)
