"""Measures the figures of docs/skeletons.md.

python benchmarks/skeletons.py DATA [keypoint5 chairs noise rendered photos retrieval] [--model MODEL]

DATA holds `furniture/` (Keypoint-5 annotations, KeypointNet's chairs, IKEA crops) and `sample/` (SUN RGB-D).
"""

from __future__ import annotations

import argparse
import csv
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from coopjax.data.keypoint_sources import open_annotations
from coopjax.data.packing import stack_shards
from coopjax.evaluation.skeletons import as_table, evaluate_skeletons
from coopjax.evaluation.tables import aligned
from coopjax.geometry import project_points, wrap_angle
from coopjax.geometry.arrays import Array, norm
from coopjax.geometry.camera import azimuth, turn
from coopjax.geometry.heatmaps import Peaks, log_gaussians, read_peaks
from coopjax.geometry.skeletons import CATEGORIES, POINTS, RANGES, Fit, pad, project_skeleton
from coopjax.inference.skeleton_fitting import LEEWAY, STEPS, refine
from coopjax.inference.skeleton_model import SkeletonModel, interpret
from coopjax.inference.skeleton_retrieval import nearest
from coopjax.metrics.keypoints import azimuth_error, structure_rmse
from coopjax.scenes import SceneFile
from coopjax.scenes.keypoints import Annotation

KEYPOINTNET_IDS = (17, 20, 19, 18, 4, 5, 3, 2, 0, 1)
HEATMAP = (40, 30)
STARTS = 8
LATTICE = np.stack(np.meshgrid(*[np.linspace(-0.45, 0.45, 10)] * 3), axis=-1).reshape(-1, 3)


def _with_and_without_refinement(model: SkeletonModel, labels: Any, *, from_photos: bool = False) -> None:
    for steps in (0, STEPS):
        scores = evaluate_skeletons(model, labels, from_photos=from_photos, steps=steps)
        recall = {name: round(float(curve["average"]), 3) for name, curve in scores["all"]["recall"].items()}
        print(f"{steps} steps of refinement; average recall {recall}\n{as_table(scores)}")


def keypoint5(model: SkeletonModel, args: argparse.Namespace) -> None:
    _with_and_without_refinement(
        model, open_annotations(str(args.data / "furniture/mp100_furniture/mp100_furniture.json"))
    )


def _keypointnet(data: Path) -> list[Annotation]:
    """Each chair from any side, 0 to 40° above, and 1.2 to 5 of its diagonals away, with exact keypoints."""
    rng, found = np.random.default_rng(0), []
    for chair in json.loads((data / "furniture/keypointnet/chair.json").read_text(encoding="utf-8")):
        points = {point["semantic_id"]: point["xyz"] for point in chair["keypoints"]}
        if points.keys() >= set(KEYPOINTNET_IDS):
            solid = np.array([points[i] for i in KEYPOINTNET_IDS]) * (-1, 1, -1)
            solid = (solid - solid.mean(0)) / norm(np.ptp(solid, axis=0))
            angle, elevation, distance = rng.uniform((-np.pi, 0, 1.2), (np.pi, np.radians(40), 5))
            flat = project_skeleton(solid, azimuth=angle, elevation=elevation, inverse_focal=1 / distance)
            found.append(Annotation(chair["model_id"], "chair", 300 * flat, keypoints3d=solid, azimuth=angle))
    return found


def chairs(model: SkeletonModel, args: argparse.Namespace) -> None:
    _with_and_without_refinement(model, _keypointnet(args.data))


def _optimise(peaks: Peaks, category: Array) -> Fit:
    """The same objective as refinement, but from the mean shape at several azimuths, and with no network."""
    count, leeway = len(category), LEEWAY._replace(size=0.3, azimuth=1.0, elevation=0.3, inverse_focal=0.15)

    def from_azimuth(angle: Array) -> tuple[Fit, Array]:
        mean = Fit(0.45, RANGES[0].mean(-1), angle, 0.35, 0.0, np.zeros(2), 0.15)
        start = jax.tree.map(lambda x: jnp.broadcast_to(jnp.float32(x), (count, *np.shape(x))), mean)
        return refine(start, peaks, category, leeway=leeway)

    fits, costs = jax.lax.map(from_azimuth, jnp.arange(STARTS) * 2 * np.pi / STARTS)
    return jax.tree.map(lambda x: x[costs.argmin(0), np.arange(count)], fits)


def noise(model: SkeletonModel, args: argparse.Namespace) -> None:
    """Gaussian heatmaps of one cell's width, in which a share of the cells is set to 0 or 1 at random."""
    labels, rng = _keypointnet(args.data)[:300], np.random.default_rng(1)
    flat = np.array([label.keypoints for label in labels])
    flat -= (flat.min(1, keepdims=True) + flat.max(1, keepdims=True)) / 2
    clean = np.exp(log_gaussians(flat * 13 / np.abs(flat).max((1, 2), keepdims=True) + (15, 20), 1.0, HEATMAP))
    settings, params, category = (
        model.settings["interpreter"],
        model.params["interpreter"],
        np.zeros(len(labels), int),
    )
    methods: dict[str, Callable[..., Fit]] = {
        "interpreter": jax.jit(lambda *given: interpret(settings, 0, params, *given)),
        "interpreter, refined": jax.jit(lambda *given: interpret(settings, STEPS, params, *given)),
        "optimisation": jax.jit(_optimise),
    }
    rows = [["noise", "method", "azimuth, median °", "mean °", "3D RMSE, median %", "CPU ms a chair"]]
    for share in (0, 0.05, 0.1, 0.15, 0.2):
        places, deviations = read_peaks(np.where(rng.random(clean.shape) < share, rng.random(clean.shape) < 0.5, clean))
        each = zip(places, norm(deviations) / 2**0.5, strict=True)
        peaks = stack_shards([Peaks(pad(xy, POINTS), pad(blur, POINTS), np.arange(POINTS) < 10) for xy, blur in each])
        peaks = peaks.normalized()[0]
        for name, method in methods.items():
            if not share:
                jax.block_until_ready(method(peaks, category))
            started = time.process_time()
            fit = jax.device_get(method(peaks, category))
            cost = (time.process_time() - started) * 1e3 / len(labels)
            found: Any = zip(fit.viewpoint()[0], fit.points(category), labels, strict=True)
            turns, errors = np.array(
                [(azimuth_error(a, t.azimuth), structure_rmse(p[:10], t.keypoints3d, "chair")) for a, p, t in found]
            ).T
            figures = (np.median(turns), turns.mean(), 100 * np.median(errors))
            rows.append([f"{share:.0%}", name, *(f"{x:.1f}" for x in figures), f"{cost:.3f}"])
    print(aligned(rows))


def rendered(model: SkeletonModel, args: argparse.Namespace) -> None:
    _with_and_without_refinement(model, open_annotations(args.rendered), from_photos=True)


def photos(model: SkeletonModel, args: argparse.Namespace) -> None:
    """Beds and sofas with three quarters of their 3D box's volume in view, cropped by their labelled 2D box."""
    sightings, truths = [], []
    for scene in SceneFile(args.data / "sample" / args.scenes):
        objects = scene.things
        assert scene.image is not None
        for i in np.flatnonzero(objects.among(["bed", "sofa"]) & objects.has_3d & objects.has_2d):
            box = objects.boxes[i]
            pixels = project_points(box.center + turn(LATTICE * box.size, box.heading), **scene.camera.pose)
            if ((pixels > 0) & (pixels < scene.size)).all(-1).mean() >= 0.75:
                sightings.append(model.locate(scene.image, objects.labels[i], objects.box2d[i], name=scene.id))
                truths.append(box.heading - azimuth(box.center))

    def errors(guesses: Any) -> np.ndarray:
        return np.degrees(np.abs(wrap_angle(np.subtract(guesses, truths), np.pi / 2)))

    constant = np.median(errors(np.radians(np.arange(90))[:, None]), axis=-1).min()
    print(f"{len(truths)} objects. Median azimuth error modulo 90°; the best constant gets {constant:.1f}°")
    for steps in (0, STEPS):
        missed = errors([found.azimuth for found in model.interpret(sightings, steps=steps)])
        low, high = np.percentile(
            np.median(np.random.default_rng(0).choice(missed, (2000, len(missed))), axis=1), [2.5, 97.5]
        )
        print(
            f"{steps} steps of refinement: {np.median(missed):.1f}° "
            f"(95 % interval {low:.1f} to {high:.1f}), mean {missed.mean():.1f}°"
        )


def retrieval(model: SkeletonModel, args: argparse.Namespace) -> None:
    """How often the nearest other crop of a category shows the same product."""
    folder = args.data / "furniture/ikea_crops"
    with (folder / "index.csv").open(encoding="utf-8") as file:
        crops = list(csv.DictReader(file))
    paths = {path.name: path for path in folder.rglob("*.jpg")}
    found = model.interpret([model.locate(paths[crop["image"]], crop["category"]) for crop in crops])
    products, categories = (np.array([crop[name] for crop in crops]) for name in ("product", "category"))
    same = {
        by: products[[near[0][0] for near in nearest(found, by, 1)]] == products for by in ("structure", "viewpoint")
    }
    same["chance"] = ((products == products[:, None]).sum(1) - 1) / ((categories == categories[:, None]).sum(1) - 1)
    groups = {name: categories == name for name in CATEGORIES if name in categories} | {"all": categories != ""}
    rows = [
        [name, str(mask.sum()), *(f"{100 * x[mask].mean():.1f}" for x in same.values())]
        for name, mask in groups.items()
    ]
    print(aligned([["% same product", "crops", *same], *rows]))


def main() -> None:
    parts = {part.__name__: part for part in (keypoint5, chairs, noise, rendered, photos, retrieval)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts), help="default: all")
    parser.add_argument("--model", help="default: the shipped one")
    parser.add_argument("--scenes", default="val.jsonl", help="the sample's file for `photos`")
    parser.add_argument("--rendered", default="synthetic:test", help="the source for `rendered`")
    args = parser.parse_args()
    model = SkeletonModel.load(args.model, cache_gb=20)
    for name in args.parts:
        print(f"\n# {name}")
        parts[name](model, args)


if __name__ == "__main__":
    main()
