"""SUNCG's houses with the renders of PBRS."""

from __future__ import annotations

import functools
import re
import zlib
from pathlib import Path

import numpy as np
import tensorflow_datasets as tfds

from coopjax.errors import reading
from coopjax.geometry.conversions import z_up_from_y_up
from coopjax.geometry.rectangles import box2d_size
from coopjax.scenes import Objects, Outline, Scene

from .builder import Builder
from .download import Download
from .labels import Labelled, class_name, objects_of, photographed
from .left_out import LeftOut
from .renders import Viewpoint, extents, id_image
from .suncg_house import CATEGORY_COLUMNS, SHAPE_COLUMNS, House, Models, read_table

HOUSE = "[0-9a-f]{32}"
CATEGORIES, SHAPES, GOOD_VIEWS = "ModelCategoryMapping.csv", "models.csv", "data_goodlist_v2.txt"


class Suncg(Builder):
    """SUNCG (Song et al., 2017) as rendered by PBRS (Zhang et al., 2017), with rooms and 3D boxes."""

    name = "suncg"
    VERSION = tfds.core.Version("1.0.0")
    HOMEPAGE = "https://github.com/yindaz/pbrs"
    EXPECTED = (
        f"SUNCG's house folder, its toolbox's {CATEGORIES} and {SHAPES}, and PBRS's cameras and renders, "
        "zipped or unpacked (both were withdrawn in 2019; structured3d can still be had)"
    )

    def open(self, path: Path, left_out: LeftOut) -> Views:
        download = Download([path], rf"{HOUSE}|{CATEGORIES}|[mM]odels\.csv|{GOOD_VIEWS}")
        houses = [name for name in download.names() if re.fullmatch(HOUSE, name)]
        for part in ("house.json", "room_camera.txt"):
            if not any(f"{house}/{part}" in download for house in houses):
                raise self.refusal(path, f"found no house with a {part}")

        def table(name: str, columns: tuple[str, ...]) -> dict[str, dict[str, str]]:
            found = [each for each in download.names() if each.lower() == name.lower()]
            if not found:
                raise self.refusal(path, f"found no {name}")
            with reading(f"{path}, {name}"):
                return read_table(download.text(found[0]), columns)

        models = Models(table(CATEGORIES, CATEGORY_COLUMNS), table(SHAPES, SHAPE_COLUMNS))
        views = [
            f"{house}/{name[:6]}"
            for house in houses
            for name in download.names(house)
            if re.fullmatch(r"\d{6}_mlt\.png", name)
        ]
        if GOOD_VIEWS in download:
            with reading(f"{path}, {GOOD_VIEWS}"):
                good = set(download.text(GOOD_VIEWS).split())
            for view in (view for view in views if view not in good):
                left_out.causes[self.ITEMS, view] = f"not in {GOOD_VIEWS}"
            views = [view for view in views if view in good]
        return Views(download, left_out, models, views)


def split_of(house: str) -> str:
    """One house in twenty goes to `val` and one to `test`, whichever others the download has."""
    return {0: "val", 1: "test"}.get(zlib.crc32(house.encode()) % 20, "train")


class Views:
    def __init__(self, download: Download, left_out: LeftOut, models: Models, views: list[str]) -> None:
        self.download, self.left_out, self.models = download, left_out, models
        self._house = functools.lru_cache(1)(lambda name: House(download.json(f"{name}/house.json")))
        self.splits: dict[str, list[str]] = {"train": [], "val": [], "test": []}
        for view in views:
            self.splits[split_of(view.partition("/")[0])].append(view)

    def read(self, view: str) -> Scene:
        scene = photographed(view.replace("/", "_"), self.download.read(f"{view}_mlt.png"))
        house = self._house(view.partition("/")[0])
        viewpoint = Viewpoint.parse(self._line(view, "room_camera.txt"), metres=1.0, z_up=z_up_from_y_up)
        kind, outline = self.left_out.attempt("rooms", view, self._room, view, house, viewpoint) or (None, None)
        scene = scene.replace(scene_type=kind)
        if f"{view}_node.png" in self.download:
            objects = self.left_out.attempt("lists of boxes", view, self._visible, view, house, scene)
            return viewpoint.labelled(scene, objects, outline)
        objects = self.left_out.attempt("lists of boxes", view, self._in_room, view, house, viewpoint)
        scene = viewpoint.labelled(scene, objects, outline)
        in_view = (box2d_size(projected := scene.projected_boxes()) > 0).all(-1)
        scene = scene.with_objects(box2d=projected)
        return scene.replace(objects=scene.objects and scene.objects[in_view])

    def _line(self, view: str, file: str) -> str:
        house, number = view.split("/")
        lines = self.download.text(f"{house}/{file}").splitlines()
        if int(number) >= len(lines):
            raise ValueError(f"{file} has no line for this view")
        return lines[int(number)]

    def _room_name(self, view: str, house: House, viewpoint: Viewpoint) -> str:
        if f"{view.partition('/')[0]}/room_camera_name.txt" not in self.download:
            return house.room_around(viewpoint.eye)
        return self._line(view, "room_camera_name.txt").strip().removeprefix("Room#").rpartition("_")[0]

    def _room(self, view: str, house: House, viewpoint: Viewpoint) -> tuple[str | None, Outline]:
        name = self._room_name(view, house, viewpoint)
        kinds = house.nodes[name].get("roomTypes")
        return class_name(kinds[0]).lower() if kinds else None, house.bounds(name)

    def _placed(self, view: str, house: House, name: str) -> Labelled | None:
        if (node := house.nodes.get(name, {})).get("type") != "Object":
            return None
        place = f"{view.partition('/')[0]}, node {name}"
        return self.left_out.attempt("3D boxes", place, self.models.placed, node, house.metres)

    def _visible(self, view: str, house: House, scene: Scene) -> Objects:
        """The objects that the instance image shows, with the extents of their pixels."""
        boxes = extents(id_image(self.download.read(f"{view}_node.png"), scene))
        boxes.pop(0, None)
        nodes = house.numbered_instances()
        if not boxes.keys() & nodes.keys() and boxes:
            nodes = house.tabled_instances(self.download.text(f"{view.partition('/')[0]}/room_camera_node.txt"))
        parts: dict[str, list[np.ndarray]] = {}
        for value in boxes.keys() & nodes.keys():
            parts.setdefault(nodes[value], []).append(boxes[value])
        return objects_of(
            [
                found._replace(box2d=np.append(np.min(parts[name], 0)[:2], np.max(parts[name], 0)[2:]))
                for name in house.nodes
                if name in parts and (found := self._placed(view, house, name))
            ]
        )

    def _in_room(self, view: str, house: House, viewpoint: Viewpoint) -> Objects:
        """Without an instance image, the objects of the camera's room are those that may show."""
        room = self._room_name(view, house, viewpoint)
        names = [f"{room.partition('_')[0]}_{index}" for index in house.nodes[room].get("nodeIndices", [])]
        return objects_of([found for name in names if (found := self._placed(view, house, name))])
