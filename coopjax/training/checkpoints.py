"""Orbax checkpoints. A new one is whole and on disk before an old one goes, and a damaged one is passed over."""

from __future__ import annotations

import logging
import shutil
import zlib
from pathlib import Path
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp

from coopjax.errors import InputError

KEEP = 2
logger = logging.getLogger(__name__)


def _checksum(leaves: list[np.ndarray]) -> np.ndarray:
    return np.array([zlib.crc32(np.ascontiguousarray(leaf).data) for leaf in leaves], np.uint32)


class Checkpoints:
    """Holds NumPy trees, so that any number of devices can read what any other wrote."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        me = jax.process_index()
        alone = ocp.options.MultiprocessingOptions(
            primary_host=me, active_processes={me}, barrier_sync_key_prefix=str(me)
        )
        handler = ocp.PyTreeCheckpointHandler(multiprocessing_options=alone, use_compression=False)
        self._orbax = ocp.Checkpointer(handler, multiprocessing_options=alone)

    def steps(self) -> list[int]:
        return sorted(int(path.name) for path in self.folder.glob("*") if path.name.isdecimal())

    def save(self, step: int, tree: Any) -> None:
        leaves = [np.asarray(leaf) for leaf in jax.tree.leaves(tree)]
        self.folder.mkdir(exist_ok=True)
        earlier = {str(old) for old in [old for old in self.steps() if old < step][1 - KEEP :]}
        self._keep_only({str(old) for old in self.steps() if old < step})  # The rest are damaged or half written.
        try:
            self._orbax.save(self.folder / str(step), {"leaves": leaves, "checksum": _checksum(leaves)})
        except Exception as error:  # TensorStore reports a full disk as a ValueError.
            self._keep_only({str(old) for old in self.steps() if old < step})
            cause = str(error).splitlines()[0][:200]
            raise OSError(
                f"cannot write checkpoint {step} in {self.folder}; earlier ones are intact ({cause})"
            ) from error
        self._keep_only(earlier | {str(step)})

    def _keep_only(self, names: set[str]) -> None:
        for path in self.folder.iterdir():
            if path.name not in names and path.name[0].isdecimal():
                shutil.rmtree(path)

    def restore(self, like: Any) -> tuple[int, Any]:
        """The newest sound checkpoint and its step; `like` itself and 0 if none was ever written."""
        for step in reversed(self.steps()):
            try:
                saved = self._orbax.restore(self.folder / str(step))
                leaves = [np.asarray(leaf) for leaf in saved["leaves"]]
                if not np.array_equal(_checksum(leaves), saved["checksum"]):
                    raise ValueError("wrong checksum")
                return step, jax.tree.unflatten(jax.tree.structure(like), leaves)
            except Exception as error:  # Damage shows as nearly any error of Orbax, JSON or TensorStore.
                logger.warning(
                    f"Checkpoint {self.folder / str(step)} is damaged ({type(error).__name__}); passing over it"
                )
        if self.steps():
            raise InputError(
                f"{self.folder}: no checkpoint can be read; start from the model file with --config.init_from"
            )
        return 0, like
