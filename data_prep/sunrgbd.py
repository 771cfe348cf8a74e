"""SUN RGB-D, from `SUNRGBD.zip`, the toolbox and, for version 2, its two metadata files."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import tensorflow_datasets as tfds

from coopjax.errors import reading
from coopjax.geometry.rectangles import box2d_size, clip_to_image
from coopjax.scenes import Objects, Outline, Scene
from coopjax.scenes.intrinsics import check_fit
from coopjax.scenes.schema import check_intrinsics

from . import sunrgbd_folder as raw
from . import sunrgbd_toolbox as toolbox
from .builder import Builder
from .download import Download
from .labels import STRUCTURE, angles_of, class_name, numbers, objects_of, photographed
from .left_out import LeftOut
from .pairing import paired
from .rooms import cuboid_of_view
from .sunrgbd_splits import in_val

T = TypeVar("T")

SPLIT, V1, V2_3D, V2_2D = ("allsplit.mat", "SUNRGBDMeta.mat", "SUNRGBDMeta3DBB_v2.mat", "SUNRGBDMeta2DBB_v2.mat")


class SunRgbd(Builder):
    """SUN RGB-D (Song, Lichtenberg and Xiao, 2015): indoor photos with cameras, rooms and 3D boxes."""

    name = "sunrgbd"
    VERSION = tfds.core.Version("1.0.0")
    BUILDER_CONFIGS = (
        tfds.core.BuilderConfig(name="v1", description="The boxes of the first release."),
        tfds.core.BuilderConfig(name="v2", description="The revised boxes, with the first release's rooms."),
    )
    HOMEPAGE = "https://rgbd.cs.princeton.edu"
    EXPECTED = (
        f"SUNRGBD.zip and SUNRGBDtoolbox.zip, zipped or unpacked, and for sunrgbd/v2 also {V2_3D} and "
        f"{V2_2D}, from {HOMEPAGE}/data/"
    )

    def open(self, path: Path, left_out: LeftOut) -> Frames:
        revised = self.builder_config_name == "v2"
        # Given one part of the download, look for the others beside it.
        beside = [*path.parent.glob("SUNRGBD*"), *path.parent.glob(SPLIT)] if path.stem == "SUNRGBD" else []
        top = "|".join([toolbox.SENSORS, *map(re.escape, (SPLIT, V1, V2_3D, V2_2D))])
        download = Download(dict.fromkeys([path, *sorted(beside)]), top)
        if not any(sensor in download for sensor in toolbox.SENSORS.split("|")):
            raise self.refusal(path, "found none of the photos of SUNRGBD.zip")
        if SPLIT not in download:
            raise self.refusal(path, f"found no {SPLIT}, which is in SUNRGBDtoolbox.zip")
        if missing := [name for name in (V2_3D, V2_2D) if revised and name not in download]:
            raise self.refusal(path, f"found no {' and no '.join(missing)}")
        return Frames(download, left_out, revised=revised, path=path)


class Frames:
    """What the metadata does not cover is read from the frame's own folder, except version 2's boxes."""

    def __init__(self, download: Download, left_out: LeftOut, *, revised: bool, path: Path) -> None:
        self.download, self.left_out, self.revised = download, left_out, revised

        def parsed(name: str, parse: Callable[[bytes], T]) -> T:
            with reading(f"{path}, {name}"):
                return parse(download.read(name))

        def by_folder(name: str) -> dict[str, dict[str, Any]]:
            frames = parsed(name, toolbox.read_frames) if name in download else []
            return dict(left_out.each("metadata", name, lambda each: (toolbox.frame_folder(each), each), frames))

        official = parsed(SPLIT, toolbox.read_split)
        self.numbers = {folder: i for i, folder in enumerate(official["test"] + official["train"], 1)}
        self.splits = {
            "train": official["train"],
            "test": official["test"],
            "fit": [folder for folder in official["train"] if not in_val(folder)],
            "val": [folder for folder in official["train"] if in_val(folder)],
        }
        self.first = by_folder(V1)
        self.solid, self.flat = (by_folder(V2_3D), by_folder(V2_2D)) if revised else (self.first, {})

    def read(self, folder: str) -> Scene:
        def attempt(what: str, read: Callable[..., T], *args: Any) -> T | None:
            return self.left_out.attempt(what, folder, read, folder, *args)

        name = folder.rpartition("/")[2]
        scene = photographed(
            name if re.fullmatch(r"NYU\d{4}", name) else f"sun{self.numbers[folder]:05}",
            self.download.read(self._last(folder, "image", ".jpg")),
        )
        angles = attempt("camera poses", self._angles) or {}
        scene = scene.with_camera(K=attempt("intrinsics", self._intrinsics, scene), **angles).replace(
            scene_type=attempt("scene types", self._scene_type),
            outline=attempt("rooms", self._room),
            objects=attempt("lists of 3D boxes", self._objects_3d),
        )
        if scene.outline:
            scene = scene.replace(layout=cuboid_of_view(scene.outline, scene.boxes))
        if flat := attempt("lists of 2D boxes", self._objects_2d, scene):
            unboxed = scene.objects is None
            scene = scene.replace(objects=paired(scene, flat), classes_3d=() if unboxed else None)
        return scene

    def _last(self, folder: str, part: str, suffix: str) -> str:
        names = [name for name in self.download.names(f"{folder}/{part}") if name.endswith(suffix)]
        if not names:
            raise ValueError(f"no {part}/*{suffix}")
        return f"{folder}/{part}/{names[-1]}"

    def _scene_type(self, folder: str) -> str:
        return class_name(self.download.text(f"{folder}/scene.txt").strip())

    def _intrinsics(self, folder: str, scene: Scene) -> np.ndarray:
        frame = self.solid.get(folder)
        values = frame["K"] if frame else self.download.text(f"{folder}/intrinsics.txt").split()
        K = check_intrinsics(numbers(values, 3, 3))
        check_fit(K, (int(scene.size[0]), int(scene.size[1])), cropped=True)
        return K

    def _angles(self, folder: str) -> dict[str, float]:
        if frame := self.solid.get(folder):
            return angles_of(frame["Rtilt"])
        return angles_of(raw.tilt(self.download.text(self._last(folder, "extrinsics", ".txt"))))

    def _room(self, folder: str) -> Outline | None:
        if frame := self.first.get(folder):
            return toolbox.room(frame)
        name = f"{folder}/annotation3Dlayout/index.json"
        return raw.room(self.download.json(name)) if name in self.download else None

    def _objects_3d(self, folder: str) -> Objects:
        if frame := self.solid.get(folder):
            entries = toolbox.box_entries(frame, "groundtruth3DBB")
            return objects_of(self.left_out.each("3D boxes", folder, toolbox.object_3d, entries))
        if self.revised:
            raise ValueError(f"the frame is not in {V2_3D}")
        entries = self.download.json(f"{folder}/annotation3Dfinal/index.json")["objects"]
        return objects_of(self.left_out.each("3D boxes", folder, raw.object_3d, entries))

    def _objects_2d(self, folder: str, scene: Scene) -> Objects:
        read: Callable[[Any], Any]
        if not self.revised:
            annotation = self.download.json(f"{folder}/annotation2Dfinal/index.json")
            read = functools.partial(raw.object_2d, annotation["objects"])
            entries = annotation["frames"][0].get("polygon", [])
        elif frame := self.flat.get(folder):
            read, entries = toolbox.object_2d, toolbox.box_entries(frame, "groundtruth2DBB")
        else:
            raise ValueError(f"the frame is not in {V2_2D}")
        found = [
            each._replace(box2d=clip_to_image(each.box2d, scene.size))
            for each in self.left_out.each("2D boxes", folder, read, entries)
            if each.label.lower() not in STRUCTURE
        ]
        flat = objects_of(found)
        return flat[(box2d_size(flat.box2d) >= 1).all(-1)]
