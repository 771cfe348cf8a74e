"""Finds each skeleton's nearest others of its category, by structure or by viewpoint."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from coopjax.geometry import world_from_camera
from coopjax.geometry.skeletons import CATEGORIES
from coopjax.scenes.skeletons import FoundSkeleton


def _structure(found: FoundSkeleton) -> np.ndarray:
    """The 3D points, which unlike the weights are unique. The turn of a swivel base does not count."""
    points = found.keypoints3d.copy()
    if found.category == "swivelchair":
        points[:5, 0], points[:5, 2] = np.hypot(points[:5, 0], points[:5, 2]), 0
    return (points - points.mean(0)).ravel() / np.sqrt(len(points))


def _viewpoint(found: FoundSkeleton) -> np.ndarray:
    """Two of these are the sine of half the angle between their rotations apart."""
    return world_from_camera(-found.elevation, 0.0, -found.azimuth).ravel() / np.sqrt(8)


def nearest(skeletons: Sequence[FoundSkeleton], by: str, count: int = 5) -> list[list[tuple[int, float]]]:
    """For each, up to `count` (index, distance), nearest first.

    By "structure" the distance is the RMS between 3D points; by "viewpoint" it is an angle in radians.
    """
    describe = {"structure": _structure, "viewpoint": _viewpoint}[by]
    neighbours: list[list[tuple[int, float]]] = [[] for _ in skeletons]
    for category in CATEGORIES:
        if not (members := [i for i, found in enumerate(skeletons) if found.category == category]):
            continue
        vectors = np.array([describe(skeletons[i].canonical()) for i in members])
        distances, rows = KDTree(vectors).query(vectors, list(range(1, min(count + 1, len(members)) + 1)))
        distances = 2 * np.arcsin(np.minimum(distances, 1)) if by == "viewpoint" else distances
        for i, near, far in zip(members, rows, distances.tolist(), strict=True):
            neighbours[i] = [(members[j], d) for j, d in zip(near, far, strict=True) if members[j] != i][:count]
    return neighbours
