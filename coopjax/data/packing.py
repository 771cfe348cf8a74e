"""Joins single scenes into one device's arrays, with the objects packed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeVar

import jax
import numpy as np

from coopjax.geometry import Box
from coopjax.losses.batch import Batch, Inputs, Labels

Tree = TypeVar("Tree")


def _join(trees: Sequence[Tree]) -> Tree:
    """Scenes without a photo have None for what belongs to photos, and come last."""

    def join(*parts: Any) -> Any:
        present = [part for part in parts if part is not None]
        return jax.tree.map(lambda *leaves: np.concatenate(leaves), *present) if present else None

    return type(trees[0])(*map(join, *trees))  # type: ignore[call-overload]


def _pad(tree: Tree, capacity: int, value: float = 0) -> Tree:
    def pad(x: np.ndarray) -> np.ndarray:
        return np.concatenate([x, np.full((capacity - len(x), *x.shape[1:]), value, x.dtype)])

    return jax.tree.map(pad, tree)


def pack_inputs(scenes: Sequence[Inputs], capacity: int) -> Inputs:
    """Padding is masked, and holds a small box so that nothing divides by zero."""
    inputs = _join(scenes)
    if (objects := inputs.objects) is None:
        return inputs
    counts = [len(scene.objects.mask) for scene in scenes if scene.objects]
    objects = _pad(objects._replace(scene=np.repeat(np.arange(len(scenes), dtype=np.int32), counts)), capacity)
    objects.box2d[sum(counts) :, 2:] = 16
    objects.surface[sum(counts) :] = 1
    return inputs._replace(objects=objects)


def pack(scenes: Sequence[Batch], capacity: int) -> Batch:
    labels: Labels = _join([scene.labels for scene in scenes])
    names = ("has_3d", "has_front", "box2d", "points")
    boxes: Box = _pad(labels.boxes, capacity, 1)
    labels = labels._replace(boxes=boxes, size_prior=_pad(labels.size_prior, capacity, 1))
    labels = labels._replace(**{name: _pad(getattr(labels, name), capacity) for name in names})
    return Batch(pack_inputs([scene.inputs for scene in scenes], capacity), labels)


def stack_shards(shards: Sequence[Tree]) -> Tree:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *shards)
