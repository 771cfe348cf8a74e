"""Writes scenes in SUN RGB-D's formats. `write_sunrgbd` makes a whole small download of built-in rooms."""

import io
import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from coopjax.data_prep.sunrgbd_splits import in_val  # type: ignore[import-not-found, unused-ignore]

from coopjax.geometry import Box, box_corners, box_to_sunrgbd, world_from_camera
from coopjax.scenes import Outline, Scene
from tests.data_prep.fake_files import as_json, encoded, room, write_files

ROOT = "/n/fs/sun3d/data/SUNRGBD/"
Frames = Mapping[str, Scene]
"""By folder, from the sensor on."""


def matlab(**variables: Any) -> bytes:
    scipy.io.savemat(file := io.BytesIO(), variables, do_compression=True)
    return file.getvalue()


def structs(rows: Sequence[dict[str, Any]]) -> np.ndarray:
    if not rows:
        return np.zeros((0, 0))
    array = np.empty((1, len(rows)), [(name, object) for name in rows[0]])
    array[0] = [tuple(row.values()) for row in rows]
    return array


def _tilt(scene: Scene) -> np.ndarray:
    return world_from_camera(scene.camera.pitch, scene.camera.roll, scene.camera.yaw)


def _box_struct(label: str, box: Box) -> dict[str, Any]:
    centroid, basis, coeffs = box_to_sunrgbd(box)
    left_handed = basis * [[-1], [1], [1]]
    return {"basis": left_handed, "coeffs": coeffs, "centroid": centroid, "classname": label, "orientation": -basis[1]}


def metadata(frames: Frames, *, rooms: bool = True) -> bytes:
    """`SUNRGBDMeta.mat`, or without rooms `SUNRGBDMeta3DBB_v2.mat`."""

    def frame(folder: str, scene: Scene) -> dict[str, Any]:
        outline = scene.room
        assert outline
        corners = [(x, y, z) for z in (outline.z_max, outline.z_min) for x, y in outline.polygon]
        return {
            "sequenceName": f"SUNRGBD/{folder}",
            "Rtilt": _tilt(scene),
            "K": scene.camera.K,
            "rgbpath": f"{ROOT}{folder}/image/0000001.jpg",
            **({"gtCorner3D": np.transpose(corners)} if rooms else {}),
            "groundtruth3DBB": structs([_box_struct(name, scene.boxes[i]) for i, name in enumerate(scene.labels)]),
        }

    return matlab(SUNRGBDMeta=structs([frame(*each) for each in frames.items()]))


def metadata_2d(frames: Frames) -> bytes:
    """`SUNRGBDMeta2DBB_v2.mat`, whose boxes are in another order than the 3D ones."""

    def frame(folder: str, scene: Scene) -> dict[str, Any]:
        boxes = [
            {"classname": label, "gtBb2D": np.array([x0 + 1, y0 + 1, x1 - x0 - 1, y1 - y0 - 1], np.uint16)}
            for label, (x0, y0, x1, y1) in zip(scene.labels, scene.things.box2d, strict=True)
        ]
        return {"sequenceName": f"SUNRGBD/{folder}", "groundtruth2DBB": structs(boxes[::-1])}

    return matlab(SUNRGBDMeta2DBB=structs([frame(*each) for each in frames.items()]))


def split_file(test: Sequence[str], train: Sequence[str]) -> bytes:
    def paths(folders: Sequence[str]) -> np.ndarray:
        return np.array([ROOT + folder + "/" * (i % 2) for i, folder in enumerate(folders)], object)

    return matlab(alltest=paths(test), alltrain=paths(train))


def _prism(name: str, outline: Outline) -> dict[str, Any]:
    x, y = outline.polygon.T
    return {"name": name, "polygon": [{"X": x, "Z": y, "Ymin": -outline.z_min, "Ymax": -outline.z_max}]}


def frame_files(folder: str, scene: Scene) -> Iterator[tuple[str, bytes]]:
    """One frame's part of `SUNRGBD.zip`."""
    assert scene.room and isinstance(scene.image, bytes)
    swap = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
    extrinsics = np.column_stack([swap.T @ _tilt(scene) @ swap, np.zeros(3)])
    solids = [
        _prism(f"{label}:occluded", Outline(corners[[0, 4, 6, 2], :2], corners[0, 2], corners[1, 2]))
        for label, corners in zip(scene.labels, box_corners(scene.boxes), strict=True)
    ]
    polygons = [
        {"x": [x0 + 1, x1, x1], "y": [y0 + 1, y0 + 1, y1], "object": i}
        for i, (x0, y0, x1, y1) in enumerate(scene.things.box2d)
    ]
    files = {
        "image/0000001.jpg": scene.image,
        "scene.txt": str(scene.scene_type).encode(),
        "intrinsics.txt": " ".join(map(str, np.ravel(scene.camera.pose["K"]))).encode(),
        "extrinsics/20130101.txt": b"1 0 0 0\n0 1 0 0\n0 0 1 0\n",  # Superseded by the next.
        "extrinsics/20150101.txt": "\n".join(" ".join(map(str, row)) for row in extrinsics).encode(),
        "annotation3Dfinal/index.json": as_json({"objects": [*solids, None, {"name": "deleted"}]}),
        "annotation3Dlayout/index.json": as_json({"objects": [None, _prism("room", scene.room)]}),
        "annotation2Dfinal/index.json": as_json(
            {"frames": [{"polygon": polygons}], "objects": [{"name": label} for label in scene.labels]}
        ),
    }
    return ((f"SUNRGBD/{folder}/{name}", content) for name, content in files.items())


def invented_frames(count: int) -> dict[str, Scene]:
    """Built-in rooms, turned a little. The last is the only one that can be in `val`."""
    places = (f"xtion/sun3ddata/place_{i}/scan/0000001" for i in itertools.count())
    folders = [*itertools.islice(itertools.filterfalse(in_val, places), count - 1), next(filter(in_val, places))]
    return {
        folder: scene.replace(id=f"sun{i + 1:05}", image=encoded(scene.image, "JPEG")).facing(0.1 * (i % 3 - 1))
        for i, (folder, scene) in enumerate(zip(folders, (room(seed).scene for seed in range(count)), strict=True))
    }


def write_sunrgbd(folder: Path, count: int = 6, *, zipped: bool = False) -> dict[str, list[Scene]]:
    """A download of both label versions, with a third of `count` ≥ 3 rooms in `test`. Returns each split."""
    frames, suffix = invented_frames(count), ".zip" * zipped
    test, train = list(frames)[: count // 3], list(frames)[count // 3 :]
    toolbox = {
        "SUNRGBDtoolbox/Metadata/SUNRGBDMeta.mat": metadata(frames),
        "SUNRGBDtoolbox/traintestSUNRGBD/allsplit.mat": split_file(test, train),
    }
    photos = (file for each in frames.items() for file in frame_files(*each))
    write_files(folder / f"SUNRGBD{suffix}" if zipped else folder, photos)
    write_files(folder / f"SUNRGBDtoolbox{suffix}" if zipped else folder, toolbox.items())
    (folder / "SUNRGBDMeta3DBB_v2.mat").write_bytes(metadata(frames, rooms=False))
    (folder / "SUNRGBDMeta2DBB_v2.mat").write_bytes(metadata_2d(frames))
    splits = {"test": test, "train": train, "fit": train[:-1], "val": train[-1:]}
    return {split: [frames[name] for name in names] for split, names in splits.items()}
