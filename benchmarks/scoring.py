"""`box_iou` beside vectorised shapely, and `coopjax score` on small, large and absurd inputs.

python -m benchmarks.scoring [--scenes 100 5050 100000]
"""

from __future__ import annotations

import argparse
import tempfile
import timeit
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import shapely

from benchmarks.commands import time_command
from coopjax.geometry import Box, box_iou, footprint, intrinsics
from coopjax.scenes import Camera, Objects, Outline, Scene, write_scenes
from coopjax.scenes.classes import CLASS_SETS


def random_boxes(rng: np.random.Generator, count: int, spread: float) -> Box:
    center = rng.normal([0, 3, -0.8], [spread, spread, 0.2], (count, 3))
    return Box(center, rng.uniform(0.3, 1.8, (count, 3)), rng.uniform(-np.pi, np.pi, count))


def shapely_iou(a: Box, b: Box) -> np.ndarray:
    area = shapely.area(shapely.intersection(shapely.polygons(footprint(a)), shapely.polygons(footprint(b))))
    top = np.minimum(*(box.center[:, 2] + box.size[:, 2] / 2 for box in (a, b)))
    bottom = np.maximum(*(box.center[:, 2] - box.size[:, 2] / 2 for box in (a, b)))
    shared = area * np.maximum(top - bottom, 0)
    return shared / (a.size.prod(1) + b.size.prod(1) - shared)


def time_iou(pairs: int) -> None:
    a, b = (random_boxes(np.random.default_rng(seed), pairs, 0.5) for seed in (0, 1))
    difference = np.abs(np.asarray(box_iou(a, b)) - shapely_iou(a, b)).max()
    ours = min(timeit.repeat(lambda: np.asarray(box_iou(a, b)), number=1, repeat=5))
    theirs = min(timeit.repeat(lambda: shapely_iou(a, b), number=1, repeat=2))
    print(
        f"{pairs:,} pairs: box_iou {ours * 1e3:.2f} ms, shapely {theirs * 1e3:.2f} ms, "
        f"{theirs / ours:.0f} ×; they differ by {difference:.0e}"
    )


def random_scenes(count: int, *, predicted: bool, room_scale: float = 1) -> Iterator[Scene]:
    """Truths with polygon rooms and 1 to 12 objects, or noisy copies of them. Every metric applies."""
    for number in range(count):
        rng = np.random.default_rng(number)
        camera = Camera(intrinsics(529.5, 529.5, 365, 265), rng.normal(-0.25, 0.12), rng.normal(0, 0.04))
        room = Box(rng.normal([0, 2, 0], 0.3), rng.uniform([4, 5, 2.4], [7, 9, 3]), rng.uniform(-0.8, 0.8))
        boxes = random_boxes(rng, objects := int(rng.integers(1, 13)), 1.0)
        labels = rng.choice(CLASS_SETS["paper30"], objects).tolist()
        scene = Scene(
            str(number),
            None,
            730,
            530,
            camera=camera,
            objects=Objects.of(labels, boxes=boxes, scores=rng.random(objects)),
        )
        scene = scene.with_objects(box2d=scene.projected_boxes())
        if predicted:
            moved = Box(boxes.center + rng.normal(0, 0.2, (objects, 3)), boxes.size, boxes.heading)
            yield scene.with_objects(boxes=moved).replace(
                layout=Box(room.center + 0.2, room.size * room_scale, room.heading + 0.1)
            )
        else:
            outline = Outline.of(room)
            notched = np.insert(outline.polygon, 1, 0.4 * outline.polygon[:2].sum(0), axis=0)
            yield scene.replace(outline=Outline(notched, outline.z_min, outline.z_max))


def time_scoring(count: int, room_scale: float = 1) -> None:
    with tempfile.TemporaryDirectory() as folder:
        truth, predictions = Path(folder, "truth.jsonl"), Path(folder, "predictions.jsonl")
        write_scenes(truth, random_scenes(count, predicted=False))
        write_scenes(predictions, random_scenes(count, predicted=True, room_scale=room_scale))
        time_command(f"score, {count:,} scenes" + ", rooms 10 km wide" * (room_scale > 1), "score", truth, predictions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, nargs="+", default=[100, 5050, 100_000])
    counts = parser.parse_args().scenes
    for pairs in (1, 200_000):
        time_iou(pairs)
    for count in counts:
        time_scoring(count)
    time_scoring(counts[0], room_scale=2000)


if __name__ == "__main__":
    main()
