"""The geometry's and the losses' public functions on 1, 60 and 100,000 boxes: called plainly, and under jit.

python -m benchmarks.functions
"""

from __future__ import annotations

import functools
import timeit
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from benchmarks.scoring import random_boxes
from coopjax import geometry as g
from coopjax import losses

K, SIZE = g.intrinsics(520.0, 520.0, 320.0, 240.0), (640, 480)
ANGLES: dict[str, Any] = {"pitch": -0.2, "roll": 0.02}
CAMERA = ANGLES | {"K": K}
BINS = g.Bins(-np.pi, np.pi / 3, 6, circular=True)
CALLS: dict[str, Callable[[g.Box, g.Box, Any], Any]] = {
    "align_box": lambda a, b, _: g.align_box(a, b),
    "Bins": lambda a, *_: BINS.decode(*BINS.encode(a.heading)),
    "box2d_iou": lambda a, b, box2d: g.box2d_iou(box2d, box2d[::-1]),
    "box_corners": lambda a, *_: g.box_corners(a),
    "box_iou": lambda a, b, _: g.box_iou(a, b),
    "box_nms (of at most 1,000)": lambda a, *_: g.box_nms(a[:1000], a.heading[:1000]),
    "box_to_mmdet3d and back": lambda a, *_: g.box_from_mmdet3d(g.box_to_mmdet3d(a)),
    "box_to_opencv and back": lambda a, *_: g.box_from_opencv(g.box_to_opencv(a, **ANGLES), **ANGLES),
    "box_to_sunrgbd and back": lambda a, *_: g.box_from_sunrgbd(*g.box_to_sunrgbd(a)),
    "center_from_image": lambda a, b, box2d: g.center_from_image(box2d[:, :2], box2d[:, 2:], a.heading, **CAMERA),
    "footprint": lambda a, *_: g.footprint(a),
    "image_from_center": lambda a, b, box2d: g.image_from_center(a.center, box2d[:, :2], **CAMERA),
    "intrinsics_from_fov": lambda a, b, box2d: g.intrinsics_from_fov(a.size[:, 0], box2d[:, 2:]),
    "pairwise_box_iou (with at most 60)": lambda a, b, _: g.pairwise_box_iou(a, b[:60]),
    "pixel_rays": lambda a, b, box2d: g.pixel_rays(box2d[:, :2], **CAMERA),
    "points_in_box": lambda a, b, _: g.points_in_box(b.center, a),
    "project_box": lambda a, *_: g.project_box(a, image_size=SIZE, **CAMERA),
    "project_points": lambda a, *_: g.project_points(a.center, **CAMERA),
    "size_residual and back": lambda a, b, _: g.size_from_template(a.size, g.size_residual(a.size, b.size)),
    "turn_box, mirror_box": lambda a, b, _: g.mirror_box(g.turn_box(a, b.heading)),
    "world_from_camera and back": lambda a, b, _: g.camera_angles(g.world_from_camera(a.heading, b.heading)),
    "corner_loss": lambda a, b, _: losses.corner_loss(a, b),
    "physical_loss": lambda a, b, _: losses.physical_loss(a, b),
    "projection_loss": lambda a, b, box2d: losses.projection_loss(a, box2d, image_size=SIZE, **CAMERA),
}
COUNTS = (1, 60, 100_000)


def milliseconds(call: Callable[[], Any]) -> float:
    """The best of a few calls, so not the first, which may compile."""
    return 1e3 * min(timeit.repeat(lambda: jax.block_until_ready(call()), number=1, repeat=4))


def main() -> None:
    pairs = [[random_boxes(np.random.default_rng(seed), count, 0.5) for seed in (0, 1)] for count in COUNTS]
    inputs = [(a, b, g.project_box(b, image_size=SIZE, **CAMERA)) for a, b in pairs]
    print(f"{'ms':36}" + "".join(f"{f'{way} {count:,}':>15}" for way in ("NumPy", "jit") for count in COUNTS))
    for name, call in CALLS.items():
        ways: list[tuple[Any, Any]] = [(call, inputs), (jax.jit(call), jax.device_put(inputs))]
        times = [milliseconds(functools.partial(fn, *arguments)) for fn, sizes in ways for arguments in sizes]
        print(f"{name:36}" + "".join(f"{time:15.2f}" for time in times), flush=True)


if __name__ == "__main__":
    main()
