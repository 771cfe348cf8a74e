"""Structured3D's perspective renders of furnished rooms."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow_datasets as tfds

from coopjax.geometry import Box, box_from_sunrgbd
from coopjax.scenes import Objects, Outline, Scene
from coopjax.scenes.classes import NYU40

from .builder import Builder
from .download import Download
from .labels import MAX_TILT, STRUCTURE, Labelled, class_name, numbers, objects_of, outline_of, photographed, solid
from .left_out import LeftOut
from .renders import Viewpoint, extents, id_image

METRES = 0.001
SPLITS = {"train": range(3000), "val": range(3000, 3250), "test": range(3250, 3500)}
BACKGROUND = 65535


class Structured3d(Builder):
    """Structured3D (Zheng, Zhang, Li, Tang, Gao and Zhou, 2019): renders with cameras, rooms and 3D boxes."""

    name = "structured3d"
    VERSION = tfds.core.Version("1.0.0")
    HOMEPAGE = "https://structured3d-dataset.org"
    EXPECTED = (
        "the archives of full perspective renders, structure annotations and 3D boxes, zipped or unpacked, "
        f"from {HOMEPAGE}"
    )

    def open(self, path: Path, left_out: LeftOut) -> Views:
        download = Download([path], r"scene_\d{5}")
        for part in ("2D_rendering", "annotation_3d.json", "bbox_3d.json"):
            if not any(f"{house}/{part}" in download for house in download.names()):
                raise self.refusal(path, f"found no scene_*/{part}")
        return Views(download, left_out)


class Views:
    def __init__(self, download: Download, left_out: LeftOut) -> None:
        self.download, self.left_out = download, left_out
        self._json = functools.lru_cache(2)(download.json)  # A house's two files serve all its views.
        self.splits = {
            split: [view for number in houses for view in self._views(f"scene_{number:05}/2D_rendering")]
            for split, houses in SPLITS.items()
        }

    def _views(self, renders: str) -> list[str]:
        folders = (f"{renders}/{room}/perspective/full" for room in self.download.names(renders))
        return [f"{folder}/{position}" for folder in folders for position in self.download.names(folder)]

    def read(self, view: str) -> Scene:
        house, _, room, _, _, position = view.split("/")
        scene = photographed(f"{house}_{room}_{position}", self.download.read(f"{view}/rgb_rawlight.png"))
        viewpoint = Viewpoint.parse(self.download.text(f"{view}/camera_pose.txt"), metres=METRES)
        found = self.left_out.attempt("rooms", f"{house}, room {room}", self._room, house, room)
        kind, outline = found or (None, None)
        objects = self.left_out.attempt("lists of boxes", view, self._objects, house, view, scene)
        return viewpoint.labelled(scene.replace(scene_type=kind), objects, outline)

    def _room(self, house: str, room: str) -> tuple[str, Outline]:
        return read_room(self._json(f"{house}/annotation_3d.json"), int(room))

    def _objects(self, house: str, view: str, scene: Scene) -> Objects:
        instances = id_image(self.download.read(f"{view}/instance.png"), scene)
        classes = id_image(self.download.read(f"{view}/semantic.png"), scene)
        visible = extents(instances)
        visible.pop(BACKGROUND, None)

        def read(entry: dict[str, Any]) -> Labelled | None:
            if (box2d := visible.get(entry["ID"])) is None:
                return None
            x0, y0, x1, y1 = box2d.astype(int)
            number = np.bincount(classes[y0:y1, x0:x1][instances[y0:y1, x0:x1] == entry["ID"]]).argmax()
            if not 1 <= number <= len(NYU40):
                raise ValueError("no class in semantic.png")
            label = NYU40[number - 1]
            return None if label in STRUCTURE else Labelled(label, read_box(entry), box2d, has_front=False)

        name = f"{house}/bbox_3d.json"
        return objects_of(self.left_out.each("3D boxes", name, read, self._json(name)))


def read_box(entry: dict[str, Any]) -> Box:
    """The rows of `basis` come in any order, so the upright one is moved to the end."""
    basis, coeffs = numbers(entry["basis"], 3, 3), numbers(entry["coeffs"], 3)
    up = np.abs(basis[:, 2]).argmax()
    if abs(basis[up, 2]) < np.cos(MAX_TILT):
        raise ValueError("the box is not upright")
    order = np.roll(np.arange(3), 2 - up)
    return solid(box_from_sunrgbd(numbers(entry["centroid"], 3) * METRES, basis[order], coeffs[order] * METRES))


def read_room(structure: dict[str, Any], number: int) -> tuple[str, Outline]:
    """The room's type, and its floor's polygon up to its highest corner."""
    room = next((entry for entry in structure["semantics"] if entry["ID"] == number), None)
    if room is None:
        raise ValueError("not in annotation_3d.json")

    def edges(plane: int) -> list[list[int]]:
        lines = np.flatnonzero(structure["planeLineMatrix"][plane])
        return [np.flatnonzero(structure["lineJunctionMatrix"][line]).tolist() for line in lines]

    def corners(junctions: list[int]) -> np.ndarray:
        return numbers([structure["junctions"][i]["coordinate"] for i in junctions], -1, 3) * METRES

    floors = [plane for plane in room["planeID"] if structure["planes"][plane]["type"] == "floor"]
    loops = [corners(loop)[:, :2] for plane in floors for loop in _loops(edges(plane))]
    if not loops:
        raise ValueError("the room has no floor")
    heights = corners([end for plane in room["planeID"] for edge in edges(plane) for end in edge])[:, 2]
    outermost = max(loops, key=lambda loop: np.ptp(loop, axis=0).prod())  # The others go round pillars.
    return class_name(room["type"]).replace(" ", "_"), outline_of(outermost, heights)


def _loops(edges: list[list[int]]) -> list[list[int]]:
    """Joins edges, which are pairs of junctions in no order, into closed paths."""
    loops = []
    while edges:
        path = edges.pop()
        while path[-1] != path[0]:
            edge = next((edge for edge in edges if path[-1] in edge), None)
            if edge is None:
                raise ValueError("the floor's edges do not close")
            edges.remove(edge)
            first, second = edge
            path.append(second if first == path[-1] else first)
        loops.append(path[:-1])
    return loops
