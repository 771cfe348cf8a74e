"""Says what a run will compute on, and divides the batch among it."""

from __future__ import annotations

import collections
import logging
import os
import shutil

import jax

from coopjax.errors import InputError

logger = logging.getLogger(__name__)


def announce_devices() -> None:
    kinds = collections.Counter(device.device_kind for device in jax.devices())
    hosts = f" on {jax.process_count()} hosts" * (jax.process_count() > 1)
    logger.info("Devices: " + ", ".join(f"{count} × {kind}" for kind, count in kinds.items()) + hosts)
    if jax.default_backend() == "cpu" and shutil.which("nvidia-smi") and os.environ.get("JAX_PLATFORMS") != "cpu":
        logger.warning(
            'This machine has an NVIDIA driver, but JAX cannot use a GPU. Install with: pip install ".[cuda]"'
        )


def count_shards(batch_size: int, accumulate: int) -> int:
    shards = jax.device_count() * accumulate
    if batch_size % shards:
        steps = f" × {accumulate} accumulated micro-batches" * (accumulate > 1)
        raise InputError(
            f"config key batch_size ({batch_size}) does not divide among {jax.device_count()} devices{steps}"
        )
    return shards


def local_shards(accumulate: int) -> range:
    """The shards that this host reads."""
    count = jax.local_device_count() * accumulate
    return range(jax.process_index() * count, (jax.process_index() + 1) * count)
