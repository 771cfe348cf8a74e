"""The training loop."""

from __future__ import annotations

import contextlib
import logging
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import grain
import jax
import numpy as np
from ml_collections import ConfigDict
from tqdm import tqdm

from coopjax.errors import InputError, RunStopped
from coopjax.models import model_file
from coopjax.training import devices
from coopjax.training import workdir as workdirs
from coopjax.training.checkpoints import Checkpoints
from coopjax.training.config import as_json
from coopjax.training.logs import Logs
from coopjax.training.optimizer import make_optimizer, make_schedule
from coopjax.training.step import Report, State, join_params, make_step, replicate, split_params
from coopjax.training.task import Task, loss_terms, loss_weights, make_task

MAX_BAD_STEPS = 5
PROFILED_STEPS = range(5, 10)
logger = logging.getLogger(__name__)


def prefetch(batch_at: Callable[[int], Any], steps: range, workers: int) -> Iterator[Any]:
    """Batches made ahead of their use: in a thread, or in this many processes."""
    batches = grain.MapDataset.range(steps.start, steps.stop).map(batch_at)
    ahead = batches.to_iter_dataset(grain.ReadOptions(num_threads=1, prefetch_buffer_size=3))
    return iter(ahead.mp_prefetch(grain.MultiprocessingOptions(workers, 2)) if workers else ahead)


@contextlib.contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """SIGTERM and Ctrl-C set the event, so that the loop can save first."""
    asked = threading.Event()
    signals = [signal.SIGTERM, signal.SIGINT] if threading.current_thread() is threading.main_thread() else []
    previous = {number: signal.signal(number, lambda *_: asked.set()) for number in signals}
    try:
        yield asked
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


class Tally:
    """The terms since the last logged line, and the run of skipped steps. Checkpoints hold `values`."""

    def __init__(self, task: Task, names: list[str], values: np.ndarray | None = None) -> None:
        self.task, self.names = task, names
        self.values = np.zeros(len(names) + 2) if values is None else values.copy()  # Sums, steps, bad steps.

    def add(self, step: int, report: Report) -> None:
        if report.finite:
            self.values += [*(float(report.terms[name]) for name in self.names), 1, -self.values[-1]]
            return
        self.values[-1] += 1
        logger.warning(f"Step {step} has a non-finite loss or gradient and was skipped: {self.task.describe(step - 1)}")
        if self.values[-1] >= MAX_BAD_STEPS:
            raise RunStopped(f"{MAX_BAD_STEPS} non-finite steps in a row; the last good checkpoint is kept")

    def take_means(self) -> dict[str, float]:
        *sums, steps, _ = self.values.tolist()
        self.values[:-1] = 0
        return {name: total / steps for name, total in zip(self.names, sums, strict=True)} if steps else {}


def _run(config: ConfigDict, task: Task, workdir: Path, checkpoints: Checkpoints) -> None:
    leader = jax.process_index() == 0
    last = config.num_steps or max(round(config.num_epochs * task.steps_per_epoch), 1)
    weights = loss_weights(config)
    optimizer = make_optimizer(config.optimizer, make_schedule(config.optimizer, last, task.steps_per_epoch))
    trainable, frozen = split_params(task.initial_params(), config.frozen)
    if not trainable or not weights:
        raise InputError("nothing to train: the config freezes every weight, or gives every loss term weight 0")
    tally = Tally(task, ["loss", *weights])
    blank = jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), jax.eval_shape(optimizer.init, trainable))
    first, (state, values) = checkpoints.restore((State(trainable, blank), tally.values))
    tally = Tally(task, tally.names, values)
    if first > last:
        raise InputError(f"{workdir}: the run is at step {first}; num_steps and num_epochs can only make it longer")
    logger.info(
        f"Training steps {first + 1} to {last}, {task.steps_per_epoch} an epoch" if first < last else "Already trained"
    )

    def params() -> dict[str, Any]:
        return jax.device_get(join_params(state.trainable, frozen))

    def save(step: int) -> None:
        if leader:
            checkpoints.save(step, (jax.device_get(state), tally.values))
            task.save(params(), step, workdir / model_file.NAME)

    with contextlib.ExitStack() as stack:
        if leader:
            workdirs.write_record(workdir, as_json(config), task.inputs)
            logs = stack.enter_context(contextlib.closing(Logs(workdir, first)))
        if leader and first:
            task.save(params(), first, workdir / model_file.NAME)
        update, (state, frozen) = (make_step(loss_terms(config, task), weights, optimizer), replicate((state, frozen)))
        batches = prefetch(
            task.batches(devices.local_shards(config.accumulate)), range(first, last), config.data.workers
        )
        asked = stack.enter_context(_stop_requests())
        bar = stack.enter_context(
            tqdm(
                initial=first, total=last, unit="step", disable=not leader, mininterval=1 if sys.stderr.isatty() else 30
            )
        )
        profiler = stack.enter_context(contextlib.ExitStack())
        shape = (jax.local_device_count(), config.accumulate)
        pending: list[tuple[int, Report]] = []
        for step, batch in enumerate(batches, first + 1):
            if config.profile and step - first == PROFILED_STEPS.start:
                profiler.enter_context(jax.profiler.trace(workdir / "tensorboard"))
            elif step - first == PROFILED_STEPS.stop:
                profiler.close()
            batch = jax.tree.map(lambda x: x.reshape(*shape, *x.shape[1:]), batch)
            state, report = update(state, frozen, batch, np.full(shape[0], asked.is_set(), np.int32))
            bar.update()

            # Reports are read a step late, so that the devices never wait for the host.
            stopping = bool(pending and pending[0][1].stop)
            validating = bool(config.eval_every and step % config.eval_every == 0)
            logging_now = step % config.log_every == 0 or validating or step == last
            saving = step % config.checkpoint_every == 0 or stopping or step == last
            pending.append((step, report))
            while len(pending) > (0 if logging_now or saving else 1):
                number, report = jax.device_get(pending.pop(0))
                tally.add(number, report)
                stopping |= bool(report.stop)
            if logging_now:
                means = tally.take_means()
                bar.set_postfix(loss=means.get("loss"), refresh=False)
                if leader:
                    logs.write(step, means | (task.validate(params()) if validating else {}))
            if saving or stopping:
                save(step)
            if stopping and step < last:
                raise RunStopped(f"stopped after step {step} and saved; the same command resumes")
    if leader:
        task.finish(params(), workdir)


def train(config: ConfigDict, workdir: str | Path) -> None:
    """Trains, or resumes the run in `workdir`, and leaves the model file and its evaluation there."""
    workdir = Path(workdir)
    shards = devices.count_shards(config.batch_size, config.accumulate)
    with workdirs.locked(workdir) if jax.process_index() == 0 else contextlib.nullcontext():
        checkpoints = Checkpoints(workdir / "checkpoints")
        record = workdirs.check_config(workdir, as_json(config), resuming=bool(checkpoints.steps()))
        task = make_task(config, shards)
        workdirs.check_inputs(workdir, record, task.inputs)
        devices.announce_devices()
        _run(config, task, workdir, checkpoints)
