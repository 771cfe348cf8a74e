"""Named sets of classes."""

from __future__ import annotations

import numpy as np

from coopjax.errors import InputError
from coopjax.scenes.scene import Scene

NYU40 = (
    "wall", "floor", "cabinet", "bed", "chair", "sofa", "table", "door", "window", "bookshelf", "picture",
    "counter", "blinds", "desk", "shelves", "curtain", "dresser", "pillow", "mirror", "floor_mat", "clothes",
    "ceiling", "books", "refridgerator", "television", "paper", "towel", "shower_curtain", "box", "whiteboard",
    "person", "night_stand", "toilet", "sink", "lamp", "bathtub", "bag", "otherstructure", "otherfurniture",
    "otherprop",
)  # fmt: skip
"""In the order of their ids, which count from 1."""
NYU_NAMES = {"shelf": "shelves", "fridge": "refridgerator", "tv": "television"}
"""The SUN RGB-D toolbox maps these raw names to NYU-37, and the classes' own names; all others are void."""

CLASS_SETS = {
    "paper10": ("bed", "chair", "sofa", "table", "desk", "toilet", "garbage_bin", "sink", "shelf", "lamp"),
    "paper30": (
        "recycle_bin", "cpu", "paper", "toilet", "stool", "whiteboard", "coffee_table", "picture", "keyboard",
        "dresser", "painting", "bookshelf", "night_stand", "endtable", "drawer", "sink", "monitor", "computer",
        "cabinet", "shelf", "lamp", "garbage_bin", "box", "bed", "sofa", "sofa_chair", "pillow", "desk", "table",
        "chair",
    ),
    "votenet10": ("bed", "table", "sofa", "chair", "toilet", "desk", "dresser", "night_stand", "bookshelf", "bathtub"),
    "nyu37": NYU40[:37],
}  # fmt: skip


def parse_classes(text: str) -> tuple[str, ...]:
    """A set's name, or class names with commas between them."""
    names = tuple(dict.fromkeys(name.strip() for name in text.split(",") if name.strip()))
    if text and not names:
        raise InputError(f"no class in {text!r}; give names with commas, or one of {', '.join(CLASS_SETS)}")
    return CLASS_SETS.get(text.strip(), names)


def nyu_id(label: str) -> int:
    """0 for a class that NYU-40 lacks."""
    name = NYU_NAMES.get(label, label)
    return NYU40.index(name) + 1 if name in NYU40 else 0


def respell(scene: Scene, classes: tuple[str, ...]) -> Scene:
    """Where SUN RGB-D and NYU name one class differently, uses the name that `classes` has."""
    pairs = [*NYU_NAMES.items(), *((nyu, raw) for raw, nyu in NYU_NAMES.items())]
    names = {old: new for old, new in pairs if new in classes and old not in classes}
    if names.keys().isdisjoint([*scene.labels, *(scene.classes_3d or ())]):
        return scene
    boxed = scene.classes_3d and tuple(names.get(label, label) for label in scene.classes_3d)
    labels = np.array([names.get(label, label) for label in scene.labels], object)
    return scene.with_objects(labels=labels).replace(classes_3d=boxed)
