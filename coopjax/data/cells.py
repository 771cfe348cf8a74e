"""Labels for each cell of the backbone's grid, from the 2D boxes and, if there are any, depth maps and masks."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from jaxtyping import Bool, Float
from PIL import Image

from coopjax.data.views import View, warp_points
from coopjax.errors import reading
from coopjax.geometry.arrays import norm
from coopjax.geometry.camera import camera_from_pixels
from coopjax.geometry.rectangles import box2d_center, box2d_size
from coopjax.losses.batch import CellLabels
from coopjax.models.grid import cell_pixels
from coopjax.models.priors import Priors
from coopjax.scenes import Scene
from coopjax.scenes.classes import NYU40, nyu_id

DEPTH, MASKS = "depth_cm", "nyu40"
"""Folders beside the photos' own. Each has a PNG, of any size, with the photo's name."""
POINTS = 12
_SAMPLES = 3


def _look_up(scene: Scene, folder: str, where: Float[np.ndarray, "*batch 2"]) -> np.ndarray:
    """A map's values at fractions of the photo; 0 outside it, or if there is no map."""
    path = scene.image.parent.parent / folder / f"{scene.image.stem}.png" if isinstance(scene.image, Path) else None
    if path is None or not path.exists():
        return np.zeros(where.shape[:-1], int)
    with reading(path), Image.open(path) as image:
        values = np.pad(np.asarray(image.getchannel(0) if len(image.getbands()) > 1 else image), 1)
        x, y = np.clip(where * image.size + 1, 0, np.add(image.size, 1)).astype(int).T
    return values[y, x].T.astype(int)


def _claims(
    seen: Scene, pixels: np.ndarray, segments: np.ndarray
) -> tuple[Bool[np.ndarray, "n cells samples"], np.ndarray]:
    """The samples on each object (by the mask, else its box's middle), and whether it was the mask."""
    box2d = seen.things.box2d[:, None, None].astype(np.float32)
    center, half = box2d_center(box2d), box2d_size(box2d) / 2 + 1e-6
    reach = np.maximum(*(np.abs(pixels[..., i] - center[..., i]) / half[..., i] for i in (0, 1)))
    ids = np.array([nyu_id(label) or -1 for label in seen.labels]).reshape(-1, 1, 1)
    masked = (reach <= 1) & (segments == ids)
    by_mask = masked.any((1, 2), keepdims=True)
    nearest = reach.min((1, 2), keepdims=True)
    return np.where(by_mask, masked, reach <= np.maximum(0.65, nearest)), by_mask


def cell_labels(
    scene: Scene, view: View, seen: Scene, priors: Priors, grid: tuple[int, int], *, maps: bool
) -> tuple[CellLabels, Float[np.ndarray, "n points 3"]]:
    """For `seen`, which is `scene` in this view. Also gives measured points on each object, in camera axes."""
    (rows, columns), n = grid, _SAMPLES
    pixels = cell_pixels(rows * n, columns * n, seen.size[None]).reshape(rows, n, columns, n, 2)
    pixels = pixels.swapaxes(1, 2).reshape(rows * columns, n * n, 2).astype(np.float32)
    original = warp_points(np.linalg.inv(view.homography(scene)), pixels)
    segments, distance = np.zeros((2, *pixels.shape[:2]), int)
    if maps:
        segments = _look_up(scene, MASKS, original / scene.size)
        segments *= segments <= len(NYU40)
        distance = (
            _look_up(scene, DEPTH, original / scene.size) / 100 * norm(camera_from_pixels(original, scene.camera.K))
        )
    measured = (distance > 0).sum(-1)
    mean_distance = np.exp(np.log(np.where(distance > 0, distance, 1)).sum(-1) / np.maximum(measured, 1))

    # A cell goes to the smallest object that covers enough of it; a tiny object gets its best cell.
    objects = seen.things
    claims, by_mask = _claims(seen, pixels, segments)
    cover = claims.sum(-1)
    covered = (cover >= np.minimum(4, cover.max(-1, keepdims=True))) & (cover > 0)
    cost = np.where(covered, box2d_size(objects.box2d).prod(-1)[:, None], np.inf)
    owner = np.vstack([np.full(rows * columns, 1e30), cost]).argmin(0)  # 0 is the background.
    background = -2 if scene.objects is None else -1
    cells = CellLabels(
        label=np.append(background, priors.indices(objects.labels))[owner].astype(np.int32),
        box2d=np.vstack([[0, 0, 1, 1], objects.box2d])[owner].astype(np.float32),
        weight=((owner > 0) / np.sqrt(np.bincount(owner)[owner])).astype(np.float32),
        distance=np.where(measured > n * n // 2, mean_distance, 0).astype(np.float32),
        segments=segments.astype(np.int32),
    )

    points = np.zeros((len(objects), POINTS, 3), np.float32)
    for i, on_object in enumerate(
        claims & by_mask & (distance > 0) & (owner == np.arange(1, len(objects) + 1)[:, None])[..., None]
    ):
        if len(found := np.flatnonzero(on_object)):
            chosen = found[(np.arange(POINTS) * 0.618034 % 1 * len(found)).astype(int)]
            rays = camera_from_pixels(pixels.reshape(-1, 2)[chosen], seen.camera.K)
            points[i] = rays * (distance.ravel()[chosen] / norm(rays))[:, None]
    return CellLabels(*(x.reshape(1, rows, columns, *x.shape[1:]) for x in cells)), points
