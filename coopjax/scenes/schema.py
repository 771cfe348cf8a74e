"""A scene as JSON: what a line of a scene file may hold, and the way to and from `Scene`."""

import math
import os
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from coopjax.geometry import Box, box_to_opencv
from coopjax.scenes.scene import Camera, Objects, Outline, Scene

VERSION = 1
MAX_OBJECTS = 1000
MAX_CORNERS = 1000

Number = Annotated[float, msgspec.Meta(ge=-1e9, le=1e9)]
Positive = Annotated[float, msgspec.Meta(gt=0, le=1e9)]
Name = Annotated[str, msgspec.Meta(min_length=1)]
Vector = tuple[Number, Number, Number]
Rectangle = tuple[Number, Number, Number, Number]


def check_intrinsics(K: Any) -> np.ndarray:
    """K as an array, if it is a pinhole camera's."""
    K = np.asarray(K, float)
    form = "K must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]]"
    if K.shape != (3, 3) or not np.isfinite(K).all():
        raise ValueError(f"{form}: three rows of three finite numbers")
    if abs(K[2, 0]) + abs(K[2, 1]) + abs(K[2, 2] - 1) + abs(K[1, 0]) > 1e-5:
        raise ValueError(f"{form}; is this one transposed?")
    if min(K[0, 0], K[1, 1]) < 2 or abs(K[0, 1]) > 0.01 * K[0, 0]:
        raise ValueError(f"{form}, with focal lengths in pixels")
    return K


def check_angles(pitch: float | None, roll: float | None) -> None:
    if not (abs(pitch or 0) <= math.pi / 2 and abs(roll or 0) <= math.pi + 1e-3):
        raise ValueError("pitch must be within ±π/2 and roll within ±π; angles are in radians")


def check_box2d(box2d: Rectangle | None) -> None:
    if box2d and (box2d[2] < box2d[0] or box2d[3] < box2d[1]):
        raise ValueError(f"a 2D box is [x0, y0, x1, y1] with x0 ≤ x1 and y0 ≤ y1, not {list(box2d)}")


def _all_or_none(record: msgspec.Struct, *names: str) -> bool:
    missing = [name for name in names if getattr(record, name) is None]
    if 0 < len(missing) < len(names):
        raise ValueError(f"`{missing[0]}` is missing: {', '.join(names)} go together")
    return not missing


class CameraRecord(msgspec.Struct, omit_defaults=True):
    K: tuple[Vector, Vector, Vector] | None = None
    pitch: Number | None = None
    roll: Number | None = None
    yaw: Number = 0.0
    height: Positive | None = None
    K_source: str | None = None

    def __post_init__(self) -> None:
        check_angles(self.pitch, self.roll)


class LayoutRecord(msgspec.Struct, omit_defaults=True):
    center: Vector | None = None
    size: Vector | None = None
    heading: Number | None = None
    polygon: Annotated[list[tuple[Number, Number]], msgspec.Meta(min_length=3, max_length=MAX_CORNERS)] | None = None
    z_min: Number | None = None
    z_max: Number | None = None

    def __post_init__(self) -> None:
        if not _all_or_none(self, "center", "size", "heading") | _all_or_none(self, "polygon", "z_min", "z_max"):
            raise ValueError("a layout needs center, size and heading, or polygon, z_min and z_max")
        if (self.z_min or 0) > (self.z_max or 0):
            raise ValueError("z_min is above z_max")


class ObjectRecord(msgspec.Struct, omit_defaults=True):
    label: Name
    score: Number | None = None
    box2d: Rectangle | None = None
    center: Vector | None = None
    size: Vector | None = None
    heading: Number | None = None
    has_front: bool = True
    size_from_prior: bool = False

    def __post_init__(self) -> None:
        check_box2d(self.box2d)
        if not _all_or_none(self, "center", "size", "heading") and self.box2d is None:
            raise ValueError("an object needs a box2d, or a center, size and heading")


class SceneRecord(msgspec.Struct, omit_defaults=True):
    id: Name | int
    version: Annotated[int, msgspec.Meta(ge=1)] = VERSION
    image: Name | None = None
    width: Positive | None = None
    height: Positive | None = None
    scene_type: str | None = None
    origin: str | None = None
    boxes_from: str | None = None
    trained_on: bool = False
    camera: CameraRecord | None = None
    layout: LayoutRecord | None = None
    objects: Annotated[list[ObjectRecord], msgspec.Meta(max_length=MAX_OBJECTS)] | None = None
    classes_3d: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if self.version > VERSION:
            raise ValueError(f"format version {self.version} needs a newer coopjax")
        if _all_or_none(self, "width", "height") and ((self.width or 0) % 1 or (self.height or 0) % 1):
            raise ValueError("width and height are whole numbers of pixels")


_SHARED = ("scene_type", "origin", "boxes_from", "trained_on", "classes_3d")
_DECODER = msgspec.json.Decoder(SceneRecord)


def _objects(records: list[ObjectRecord]) -> Objects:
    def column(name: str, *shape: int) -> list[Any]:
        absent = [np.nan] * shape[0] if shape else np.nan
        return [absent if (value := getattr(record, name)) is None else value for record in records]

    return Objects.of(
        column("label"),
        scores=column("score"),
        box2d=column("box2d", 4),
        boxes=Box(column("center", 3), np.abs(column("size", 3)), column("heading")),
        has_front=column("has_front"),
        size_from_prior=column("size_from_prior"),
    )


def scene_from_json(text: str, folder: Path) -> Scene:
    """Raises `ValueError`, with the place in the JSON, on anything that the format does not allow."""
    record = _DECODER.decode(text)
    camera = msgspec.structs.asdict(record.camera) if record.camera else {}
    if camera.get("K") is not None:
        camera["K"] = check_intrinsics(camera["K"])
    layout = outline = None
    if (room := record.layout) and room.size:
        layout = Box(np.array(room.center), np.abs(room.size), np.array(room.heading))
    if room and room.z_min is not None and room.z_max is not None:
        outline = Outline(np.array(room.polygon), room.z_min, room.z_max)
    return Scene(
        id=str(record.id),
        image=folder / record.image.replace("\\", "/") if record.image else None,
        width=int(record.width) if record.width else None,
        height=int(record.height) if record.height else None,
        camera=Camera(**camera),
        layout=layout,
        outline=outline,
        objects=None if record.objects is None else _objects(record.objects),
        **{name: getattr(record, name) for name in _SHARED},
    )


def _plain(value: Any) -> Any:
    """Python numbers and lists, to a micrometre."""
    return np.round(np.asarray(value, float), 6).tolist()


def _box_fields(box: Box) -> dict[str, Any]:
    return {"center": _plain(box.center), "size": _plain(box.size), "heading": _plain(box.heading)}


def _object_fields(scene: Scene, corners: bool) -> list[dict[str, Any]]:
    objects, camera = scene.things, scene.camera
    has_2d, has_3d = objects.has_2d, objects.has_3d
    solid = _box_fields(objects.boxes)
    if corners:
        solid["corners_opencv"] = _plain(
            box_to_opencv(objects.boxes, pitch=camera.pitch, roll=camera.roll, yaw=camera.yaw)
        )
    return [
        {
            "label": label,
            **({} if np.isnan(objects.scores[i]) else {"score": float(objects.scores[i])}),
            **({"box2d": objects.box2d[i].tolist()} if has_2d[i] else {}),
            **({name: column[i] for name, column in solid.items()} if has_3d[i] else {}),
            **({"has_front": False} if has_3d[i] and not objects.has_front[i] else {}),
            **({"size_from_prior": True} if objects.size_from_prior[i] else {}),
        }
        for i, label in enumerate(objects.labels)
    ]


def scene_to_json(scene: Scene, folder: Path, *, corners: bool = False) -> str:
    """`corners` adds each box's corners in OpenCV's camera frame."""
    layout = _box_fields(scene.layout) if scene.layout else {}
    if scene.outline:
        layout |= {name: _plain(value) for name, value in vars(scene.outline).items()}
    camera = {
        name: value if isinstance(value, str) else _plain(value)
        for name, value in vars(scene.camera).items()
        if value is not None and (name != "yaw" or value)
    }
    image = None
    if isinstance(scene.image, Path):
        path, folder = scene.image.resolve(), folder.resolve()
        image = os.path.relpath(path, folder) if path.is_relative_to(folder) else str(path)
    fields = {
        "id": scene.id,
        "version": VERSION,
        "image": image,
        "width": scene.width,
        "height": scene.height,
        **{name: getattr(scene, name) for name in _SHARED},
        "camera": camera or None,
        "layout": layout or None,
        "objects": None if scene.objects is None else _object_fields(scene, corners),
    }
    return msgspec.json.encode({k: v for k, v in fields.items() if v is not None and v is not False}).decode()
