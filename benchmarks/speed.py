"""coopjax beside the paper's networks in eager PyTorch, in one run, on the CPU or a GPU.

    pip install ".[bench]"
    python -m benchmarks.speed [train] [infer] [photo] [input] [--dtype bfloat16] [--batch-size 32]

Each contestant has a process of its own, so that peak memory is its own, with the same allocator settings.
"""

from __future__ import annotations

import argparse
import concurrent.futures
import contextlib
import functools
import multiprocessing
import os
import resource
import tempfile
import time
import types
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
from coopjax.data_prep import prepare
from coopjax.data_prep.builder import Builder

import coopjax
from coopjax.cli.process import tune_process
from coopjax.data.sources import open_source
from coopjax.inference.boxes2d import BoxSource
from coopjax.inference.model import Model
from coopjax.inference.predictor import Predictor
from coopjax.scenes import Objects, Scene, write_scenes
from coopjax.scenes.photos import load_photo
from coopjax.training.config import load_config
from coopjax.training.loop import prefetch
from coopjax.training.optimizer import make_optimizer, make_schedule
from coopjax.training.scene_task import SceneTask
from coopjax.training.step import State, make_step, replicate, split_params
from coopjax.training.task import loss_terms, loss_weights

OBJECT_COUNTS = (1, 2, 2, 3, 3, 4, 4, 5, 5, 6, 7, 8, 9, 11, 14, 20)
"""Like labelled photos: mostly under 8."""
Job = tuple[Callable[[Any], Any], Sequence[Any], int]
"""What to time, the inputs of one round, and how many scenes those are."""
Contestant = Callable[[argparse.Namespace], Job]


def write_test_scenes(path: Path, count: int) -> None:
    """Built-in rooms at SUN RGB-D's usual size, with their objects repeated or cut to `OBJECT_COUNTS`."""

    def resized(number: int, room: Scene) -> Scene:
        load_photo(room.image).resize((2 * int(room.size[0]), 2 * int(room.size[1]))).save(
            image := path.with_name(f"{number}.jpg"), quality=90
        )
        objects = room.things[room.things.has_2d]
        room = room.replace(id=str(number), image=image, width=2 * int(room.size[0]), height=2 * int(room.size[1]))
        room = room.replace(objects=objects[np.arange(OBJECT_COUNTS[number % 16]) % len(objects)])
        return room.with_camera(K=np.diag([2, 2, 1]) @ room.camera.K).with_objects(box2d=2 * room.things.box2d)

    rooms = [room for room in open_source("synthetic:test[:32]") if room.things.has_2d.any()]
    write_scenes(path, (resized(i, rooms[i % len(rooms)]) for i in range(count)))


def _task(name: str, args: argparse.Namespace, shards: int = 1) -> SceneTask:
    overrides = {
        "data.train": args.scenes,
        "data.val": "",
        "batch_size": args.batch_size,
        "model.dtype": args.dtype,
        "data.views": 1,
    }
    return SceneTask(load_config(name, [(key, str(value)) for key, value in overrides.items()]), shards)


def _epoch(task: SceneTask) -> list[Any]:
    return [task.batches(range(task.plan.shards))(step) for step in range(task.steps_per_epoch)]


def jax_train(args: argparse.Namespace, name: str = "paper") -> Job:
    task = _task(name, args, devices := jax.device_count())
    optimizer = make_optimizer(task.config.optimizer, make_schedule(task.config.optimizer, 1000, 100))
    trainable, frozen = split_params(task.initial_params(), task.config.frozen)
    state, frozen = replicate((State(trainable, optimizer.init(trainable)), frozen))
    update = make_step(loss_terms(task.config, task), loss_weights(task.config), optimizer)

    def step(batch: Any) -> None:
        nonlocal state
        state, report = update(state, frozen, jax.tree.map(lambda x: x[:, None], batch), np.zeros(devices, np.int32))
        jax.block_until_ready(report)

    if name == "paper":
        return step, _epoch(task), len(task.scenes.counts)
    batches = prefetch(task.batches(range(devices)), range(10**6), 0)  # Reading the cache is part of its price.
    return lambda _: step(next(batches)), range(20), 20 * args.batch_size


def onepass_train(args: argparse.Namespace) -> Job:
    return jax_train(args, "onepass")


def _torch_setup(args: argparse.Namespace, *, train: bool) -> tuple[Any, Any, str, Callable[[], Any]]:
    import torch

    from benchmarks.torch_paper import make_networks

    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.backends.cudnn.benchmark = True
    torch.set_grad_enabled(train)
    networks = make_networks(30, device, train=train)
    return torch, networks, device, lambda: torch.autocast(device, torch.bfloat16, args.dtype == "bfloat16")


def torch_train(args: argparse.Namespace) -> Job:
    from benchmarks.torch_paper import total_loss

    torch, networks, device, precision = _torch_setup(args, train=True)
    optimizer = torch.optim.Adam([p for p in networks.parameters() if p.requires_grad], 1e-4, fused=True)

    def unpadded(batch: Any) -> dict[str, np.ndarray]:
        inputs, labels = jax.tree.map(lambda x: x[0], batch)
        objects, room = inputs.objects, labels.layout
        each = {
            "crops": objects.crops,
            "scene": objects.scene.astype(int),
            "label": objects.label.astype(int),
            "box2d": objects.box2d,
        }
        whole = {"images": inputs.images, "K": inputs.K, "pitch": labels.pitch, "roll": labels.roll}
        whole |= {f"room_{name}": x for name, x in vars(room).items()}
        return whole | {name: x[objects.mask] for name, x in (each | vars(labels.boxes)).items()}

    def step(arrays: dict[str, np.ndarray]) -> None:
        batch = {name: torch.from_numpy(x).to(device) for name, x in arrays.items()}
        with precision():
            outputs = networks(batch["images"], batch["crops"])
        optimizer.zero_grad()
        (loss := total_loss(outputs, batch)).backward()
        optimizer.step()
        loss.item()

    task = _task("paper", args)
    return step, list(map(unpadded, _epoch(task))), len(task.scenes.counts)


def jax_infer(args: argparse.Namespace) -> Job:
    """As `coopjax predict` runs it, with two photos under way at a time."""
    task = _task("paper", args)
    predictor = Predictor(Model(task.record, task.initial_params()), BoxSource("given", None), {})
    scenes = list(open_source(args.scenes))
    return lambda scenes: list(predictor([scenes])), [scenes], len(scenes)


def _torch_paper(args: argparse.Namespace) -> Callable[[Any, Objects, np.ndarray], Any]:
    from coopjax.data.inputs import cut_out

    torch, networks, device, precision = _torch_setup(args, train=False)

    def run(picture: Any, objects: Objects, size: np.ndarray) -> Any:
        crops = torch.from_numpy(cut_out(picture, np.vstack([[0, 0, 1, 1], objects.box2d / np.tile(size, 2)]), 256)).to(
            device
        )
        with precision():
            return [x.cpu() for x in networks(crops[:1], crops[1:]).values()]

    return run


def torch_infer(args: argparse.Namespace) -> Job:
    run, scenes = _torch_paper(args), list(open_source(args.scenes))
    return lambda scene: run(load_photo(scene.image), scene.things, scene.size), scenes, len(scenes)


def onepass_photo(args: argparse.Namespace) -> Job:
    model = coopjax.load_model()
    return lambda scene: model(scene.image, scene.camera.K), list(open_source(args.scenes))[:3], 3


def torch_photo(args: argparse.Namespace) -> Job:
    """DETR-ResNet-50 at 600 pixels stands in for the paper's detector; then the image and four crops."""
    from transformers import DetrConfig, DetrForObjectDetection, ResNetConfig

    torch, _, device, precision = _torch_setup(args, train=False)
    detector = (
        DetrForObjectDetection(DetrConfig(backbone_config=ResNetConfig(out_features=["stage4"]))).eval().to(device)
    )
    paper = _torch_paper(args)

    def run(scene: Scene) -> None:
        picture = load_photo(scene.image)
        pixels = np.array(picture.resize(tuple(np.round(scene.size * 600 / scene.size.min()).astype(int))))
        with precision():
            detector((torch.from_numpy(pixels).to(device)[None].permute(0, 3, 1, 2) - 115.0) / 58).logits.cpu()
        paper(picture, scene.things[np.arange(4) % len(scene.things)], scene.size)

    return run, list(open_source(args.scenes))[:3], 3


def _prepare(path: Path) -> str:
    """Makes a prepared data set of a scene file, in a folder beside it, and returns its SOURCE."""

    class Standin(Builder):
        VERSION, HOMEPAGE, EXPECTED = "1.0.0", "", "a scene file"

        def open(self, path: Path, left_out: Any) -> Any:
            scenes = {scene.id: scene for scene in open_source(str(path))}
            return types.SimpleNamespace(splits={"train": list(scenes)}, read=scenes.get)

    os.environ["TFDS_DATA_DIR"] = str(path.with_name("prepared"))
    prepare(Standin.name, path)
    return f"{Standin.name}:train"


def paper_input(args: argparse.Namespace) -> Job:
    """On one core, from a prepared data set: the one that `--prepared` names, or one of the test scenes."""
    with contextlib.suppress(AttributeError):  # Only Linux can pin a process.
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    task = _task("paper", argparse.Namespace(**vars(args) | {"scenes": args.prepared or _prepare(Path(args.scenes))}))
    return task.batches(range(1)), range(16), 16 * args.batch_size


CONTESTS: dict[str, tuple[Contestant, ...]] = {
    "train": (torch_train, jax_train, onepass_train),
    "infer": (torch_infer, jax_infer),
    "photo": (torch_photo, onepass_photo),
    "input": (paper_input,),
}


@functools.cache
def _job(contestant: Contestant, **args: Any) -> Job:
    tune_process()
    return contestant(argparse.Namespace(**args))


def one_round(contestant: Contestant, args: dict[str, Any]) -> tuple[float, float]:
    """Scenes a second, and this process's peak memory in GB."""
    run, inputs, scenes = _job(contestant, **args)
    start = time.perf_counter()
    for each in inputs:
        run(each)
    return scenes / (time.perf_counter() - start), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def hold(contestants: Sequence[Contestant], rounds: int, args: dict[str, Any]) -> None:
    """They take turns, so that a machine whose speed drifts slows all alike. The first round warms up."""
    with contextlib.ExitStack() as stack:
        spawn = multiprocessing.get_context("spawn")
        pools = {each: stack.enter_context(concurrent.futures.ProcessPoolExecutor(1, spawn)) for each in contestants}
        results = [[pools[each].submit(one_round, each, args).result() for each in pools] for _ in range(rounds + 1)]
    rates, memory = np.transpose(results[1:])
    for each, rate, ratio, peak in zip(contestants, rates, rates / rates[0], memory, strict=True):
        print(
            f"{each.__name__:15}{np.median(rate):9.2f} scenes/s {np.median(ratio):7.2f} × "
            f"({ratio.min():.2f} to {ratio.max():.2f}) {peak.max():6.2f} GB (host)"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("contests", nargs="*", default=list(CONTESTS), help=", ".join(CONTESTS))
    parser.add_argument("--dtype", choices=["float32", "bfloat16"], default="float32")
    parser.add_argument("--batch-size", type=int, default=8)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--prepared", metavar="DATASET:SPLIT")
    args = parser.parse_args()
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # Or JAX would leave PyTorch no GPU memory.
    print(f"{jax.devices()[0].device_kind}, {os.cpu_count()} cores, {args.dtype}, batches of {args.batch_size}")
    with tempfile.TemporaryDirectory() as folder:
        args.scenes = f"{folder}/scenes.jsonl"
        write_test_scenes(Path(args.scenes), max(16, 2 * args.batch_size))
        for contest in vars(args).pop("contests"):
            hold(CONTESTS[contest], args.rounds, vars(args))


if __name__ == "__main__":
    main()
