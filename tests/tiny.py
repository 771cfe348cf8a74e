"""Configs small enough to compile in seconds, and a way to run commands on them."""

import contextlib
import os
import subprocess
import sys
from pathlib import Path

import jax
import pytest
from coopjax.configs import demo, paper

ROOT = Path(__file__).parent.parent
SMALL_PAPER = {"backbone": "", "stages": (1, 1, 1, 1), "width": 4, "side": 64, "hidden": 16}


@contextlib.contextmanager
def quick_compiling():
    """Tiny networks spend their time in the compiler, and unoptimised code halves that. Child processes follow."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")
        jax.config.update("jax_disable_most_optimizations", True)
        try:
            yield
        finally:
            jax.config.update("jax_disable_most_optimizations", False)


def get_config(kind="light"):
    """`paper` and `onepass` have all their losses; `light` trains three heads on frozen encoders."""
    config = demo.get_config() if kind == "onepass" else paper.get_config()
    if kind == "onepass":
        config.model.update(canvas=(56, 70), width=16, object_width=16, blocks=0, dropout=0.1)
    else:
        config.model.update(SMALL_PAPER)
        config.optimizer.rate = 3e-3
    if kind == "light":
        config.frozen = "/encoder/"
        config.losses = {name: config.losses[name] for name in ("pitch", "distance", "size")}
    config.data.update(train="synthetic:train[:8]", val="", capacities=1)
    config.update(batch_size=4, num_steps=6, log_every=2, checkpoint_every=3, eval_every=0)
    return config


def train_arguments(workdir, kind="light", **overrides):
    """`data__val=x` stands for `--config.data.val=x`."""
    settings = [f"--config.{key.replace('__', '.')}={value}" for key, value in overrides.items()]
    return ["train", "--config", f"{__file__}:{kind}", "--workdir", str(workdir), *settings]


def start(*arguments, devices=1):
    environment = os.environ | {"JAX_NUM_CPU_DEVICES": str(devices), "JAX_PLATFORMS": "cpu"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen([sys.executable, *arguments], env=environment, cwd=ROOT, **pipes)


def finish(process, status=0):
    try:
        output = process.communicate(timeout=600)[0]
    finally:
        process.kill()
    assert process.returncode == status, output
    return output
