"""The scene as a glTF 2.0 binary: a named, coloured box an object, the room's edges, and the camera."""

from __future__ import annotations

import json
import struct
from typing import Any

import numpy as np

from coopjax.geometry import Box, world_from_camera
from coopjax.geometry.boxes import CORNER_SIGNS, EDGES
from coopjax.geometry.conversions import z_up_from_y_up
from coopjax.scenes import Scene
from coopjax.viz.style import FAINT, Color, class_color

_Y_UP = z_up_from_y_up(np.eye(3))  # As a matrix, this goes from the world's axes to glTF's.
_QUADS = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])
_TRIANGLES, _LINES = 4, 1
_ARRAYS = [(CORNER_SIGNS / 2).astype("<f4"), _QUADS[:, [0, 1, 2, 0, 2, 3]].astype("<u2"), EDGES.astype("<u2")]


def _matrix(linear: np.ndarray, center: np.ndarray) -> list[float]:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = _Y_UP @ linear @ _Y_UP.T, _Y_UP @ center
    return matrix.T.ravel().tolist()


def _chunk(kind: bytes, content: bytes, filler: bytes) -> bytes:
    content += filler * (-len(content) % 4)
    return struct.pack("<I4s", len(content), kind) + content


def scene_to_glb(scene: Scene) -> bytes:
    """In metres, with y up and the camera at the origin."""
    nodes: list[dict[str, Any]] = []
    meshes: list[dict[str, Any]] = []
    materials: list[dict[str, Any]] = []

    def add(name: str, box: Box, color: Color, mode: int) -> None:
        linear = world_from_camera(0.0, 0.0, box.heading) * np.maximum(box.size, 1e-3)
        nodes.append({"name": name, "mesh": len(meshes), "matrix": _matrix(linear, box.center)})
        indices = 1 if mode == _TRIANGLES else 2
        meshes.append(
            {
                "primitives": [
                    {"attributes": {"POSITION": 0}, "indices": indices, "mode": mode, "material": len(materials)}
                ]
            }
        )
        surface = {"baseColorFactor": [*((channel / 255) ** 2.2 for channel in color), 1], "metallicFactor": 0}
        materials.append({"pbrMetallicRoughness": surface})

    if scene.layout:
        add("room", scene.layout, FAINT, _LINES)
    for i in np.flatnonzero(scene.things.has_3d):
        add(scene.labels[i], scene.boxes[i], class_color(scene.labels[i]), _TRIANGLES)
    camera, (width, height) = scene.camera, scene.size
    assert camera.K is not None
    nodes.append(
        {
            "name": "camera",
            "camera": 0,
            "matrix": _matrix(world_from_camera(camera.pitch, camera.roll, camera.yaw), np.zeros(3)),
        }
    )
    lens = {"yfov": 2 * np.arctan(height / 2 / camera.K[1, 1]), "aspectRatio": width / height, "znear": 0.05}
    offsets = np.cumsum([0, *(array.nbytes for array in _ARRAYS)]).tolist()
    document = {
        "asset": {"version": "2.0", "generator": "coopjax"},
        "scene": 0,
        "scenes": [{"name": scene.id, "nodes": list(range(len(nodes)))}],
        "nodes": nodes,
        "meshes": meshes,
        "materials": materials,
        "cameras": [{"type": "perspective", "perspective": lens}],
        "buffers": [{"byteLength": offsets[-1]}],
        "bufferViews": [
            {"buffer": 0, "byteOffset": offsets[i], "byteLength": array.nbytes} for i, array in enumerate(_ARRAYS)
        ],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 8, "type": "VEC3", "min": [-0.5] * 3, "max": [0.5] * 3},
            *({"bufferView": i, "componentType": 5123, "count": _ARRAYS[i].size, "type": "SCALAR"} for i in (1, 2)),
        ],
    }
    body = _chunk(b"JSON", json.dumps(document).encode(), b" ")
    body += _chunk(b"BIN\0", b"".join(array.tobytes() for array in _ARRAYS), b"\0")
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body
