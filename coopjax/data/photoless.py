"""Scenes without a photo: what the network would have seen in one, made up from the 3D boxes."""

from __future__ import annotations

import numpy as np

from coopjax.data.inputs import floats
from coopjax.geometry import pixel_rays, project_box
from coopjax.geometry.boxes import ray_span
from coopjax.geometry.camera import cell_centers
from coopjax.geometry.rectangles import both_corners, box2d_size, clip_to_image, points_across
from coopjax.losses.batch import Hints
from coopjax.scenes import Scene

_PROBES = cell_centers(3, 3).reshape(-1, 2)


def with_visible_boxes(scene: Scene, rng: np.random.Generator) -> Scene:
    """Projects the 3D boxes and shrinks them, since an object does not fill its box and is often partly hidden.

    The amounts follow labelled photos: about a tenth of the box a side, with a long tail at the bottom.
    """
    whole = project_box(scene.boxes, **scene.camera.pose)
    count = len(whole)
    shrink = rng.gamma(1.8, 0.055, (count, 4)) - 0.015
    shrink += (rng.random((count, 4)) < [0.1, 0.07, 0.1, 0.22]) * rng.uniform(0, 0.55, (count, 4))
    shrink /= both_corners(np.maximum((shrink[:, :2] + shrink[:, 2:]) / 0.8, 1))
    extent = both_corners(np.minimum(box2d_size(whole), 1.3 * box2d_size(clip_to_image(whole, scene.size))))
    box2d = clip_to_image(whole + shrink * extent * [1, 1, -1, -1], scene.size)
    visible = (box2d_size(box2d) > scene.size / 50).all(-1)
    return scene.with_objects(box2d=np.where(visible[:, None], box2d, np.nan))


def surface_distances(scene: Scene, rng: np.random.Generator) -> np.ndarray:
    """About a third of the way into each box, along rays through its 2D box."""
    rays = pixel_rays(points_across(scene.things.box2d, _PROBES), **scene.camera.pose)
    enter, leave = ray_span(np.zeros(3), rays, scene.boxes[:, None])
    hits = (enter < leave) + 1e-6
    inside = np.maximum(enter + rng.uniform(0.15, 0.5, (len(rays), 1)) * (leave - enter), 0.3)
    distances = np.exp((np.log(inside) * hits).sum(-1) / hits.sum(-1))
    return (distances * np.exp(rng.normal(0, 0.06, len(rays)))).astype(np.float32)


def rough_hints(scene: Scene, rng: np.random.Generator) -> Hints:
    """The camera, the walls' heading and the floor, with errors like the network's own."""
    boxes = scene.boxes[scene.things.has_3d]
    axis = np.angle((boxes.size[:, :2].prod(-1) * np.exp(4j * boxes.heading)).sum()) / 4
    floor = np.percentile(boxes.center[:, 2] - boxes.size[:, 2] / 2, 35) if len(boxes) else -1.3
    errors = rng.normal(0, [0.015, 0.01, 0.6 if rng.random() < 0.15 else 0.04, 0.09])
    return Hints(*map(floats, errors + np.array([scene.camera.pitch, scene.camera.roll, axis, min(floor, -0.4)])))
