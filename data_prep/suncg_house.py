"""A SUNCG house and the two tables that describe its models. Its files have y up."""

from __future__ import annotations

import csv
import dataclasses
import io
import re
from typing import Any

import numpy as np

from coopjax.geometry import Box
from coopjax.geometry.arrays import norm
from coopjax.geometry.camera import azimuth
from coopjax.geometry.conversions import z_up_from_y_up
from coopjax.scenes import Outline

from .labels import MAX_TILT, Labelled, class_name, numbers, outline_of, solid

CATEGORY_COLUMNS = ("model_id", "coarse_grained_class")
SHAPE_COLUMNS = ("id", "front", "minPoint", "maxPoint")


def read_table(text: str, columns: tuple[str, ...]) -> dict[str, dict[str, str]]:
    """The rows by their value in the first of `columns`."""
    try:
        rows = csv.DictReader(io.StringIO(text, newline=""))
        if missing := [name for name in columns if name not in (rows.fieldnames or ())]:
            raise ValueError(f"line 1 lacks the column {missing[0]!r}")
        return {row[columns[0]]: row for row in rows}
    except csv.Error as error:
        raise ValueError(str(error)) from None


@dataclasses.dataclass(frozen=True)
class Models:
    categories: dict[str, dict[str, str]]
    shapes: dict[str, dict[str, str]]

    def placed(self, node: dict[str, Any], metres: float) -> Labelled | None:
        """The node's object, in the house's frame with z up. None for a model that is not drawn."""
        model = _model(node["modelId"])
        if model not in self.categories or model not in self.shapes:
            raise ValueError(f"model {model!r} is not in both tables")
        if self.categories[model].get("active") == "0":
            return None
        front, low, high = (numbers(self.shapes[model][name].split(","), 3) for name in SHAPE_COLUMNS[1:])
        transform = numbers(node.get("transform", np.eye(4)), 4, 4).T * metres
        axes, shift = z_up_from_y_up(transform[:3, :3].T).T, z_up_from_y_up(transform[:3, 3])
        if axes[2, 1] < np.cos(MAX_TILT) * norm(axes[:, 1]):
            raise ValueError("the box is not upright")
        # Only the front's direction sets the heading, so a mirrored model needs no care of its own.
        sides = [2, 0, 1] if abs(front[0]) > abs(front[2]) else [0, 2, 1]
        size = (norm(axes.T) * (high - low))[sides]
        box = Box(axes @ (low + high) / 2 + shift, size, azimuth(-axes @ front))
        return Labelled(class_name(self.categories[model]["coarse_grained_class"]), solid(box))


def _model(name: Any) -> str:
    """Without the suffix of an alternative state, such as an open door's."""
    return re.sub(r"(?<=\d)_0$", "", str(name))


class House:
    def __init__(self, content: dict[str, Any]) -> None:
        self.metres = float(numbers(content.get("scaleToMeters", 1)))
        self.nodes: dict[str, dict[str, Any]] = {
            f"{level}_{index}": node
            for level, storey in enumerate(content["levels"])
            for index, node in enumerate(storey.get("nodes") or [])
            if isinstance(node, dict) and node.get("valid") not in (0, "0") and storey.get("valid") not in (0, "0")
        }

    def of_type(self, kind: str) -> dict[str, dict[str, Any]]:
        return {name: node for name, node in self.nodes.items() if node.get("type") == kind}

    def bounds(self, room: str) -> Outline:
        box = self.nodes[room]["bbox"]
        (x0, y0, z0), (x1, y1, z1) = z_up_from_y_up(numbers([box["min"], box["max"]], 2, 3) * self.metres)
        return outline_of([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], [z0, z1])

    def room_around(self, eye: np.ndarray) -> str:
        """The smallest room whose bounds hold the point: an L-shaped room's also cover its neighbour."""
        areas = {}
        for name in (name for name, node in self.of_type("Room").items() if "bbox" in node):
            room = self.bounds(name)
            low, high = np.append(room.polygon.min(0), room.z_min), np.append(room.polygon.max(0), room.z_max)
            if ((low <= eye) & (eye <= high)).all():
                areas[name] = (high - low)[:2].prod()
        if not areas:
            raise ValueError("the camera is in no room")
        return min(areas, key=areas.__getitem__)

    def tabled_instances(self, table: str) -> dict[int, str]:
        """The node that each value of PBRS's instance images stands for, given `room_camera_node.txt`.

        Pixels carry an object's value or its model's. The k-th model line belongs to the k-th object line.
        """
        objects, models = (re.findall(rf"(\d+)\s+{kind}#(\S+)", table) for kind in ("Object", "Model"))
        nodes = {int(value): name for value, name in objects}
        for (value, model), (_, name) in zip(models, objects, strict=False):
            if _model(model) != _model(self.nodes.get(name, {}).get("modelId")):
                raise ValueError("room_camera_node.txt names other models than house.json")
            nodes[int(value)] = name
        return nodes

    def numbered_instances(self) -> dict[int, str]:
        """The same for factored3d's instance images, whose values spell out the level and the index."""
        places = {name: name.split("_") for name in self.nodes}
        return {10000 * (int(level) + 1) + int(index) + 1: name for name, (level, index) in places.items()}
