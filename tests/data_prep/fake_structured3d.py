"""Writes built-in rooms as Structured3D houses."""

import numpy as np

from coopjax.geometry import box_to_sunrgbd, footprint
from tests.data_prep.fake_files import as_json, camera_line, encoded, room

VIEW = "2D_rendering/485/perspective/full/2"


def structure(polygon, height, kind):
    """Room 485 has a floor and a ceiling, whose edges are listed out of order. Lengths are millimetres."""
    n = len(polygon)
    ring = [(i, (i + 1) % n) for i in [*range(0, n, 2), *range(1, n, 2)]]
    edges = ring + [(a + n, b + n) for a, b in ring]
    return {
        "junctions": [{"coordinate": [x, y, z]} for z in (0, height) for x, y in polygon],
        "planes": [{"type": "ceiling"}, {"type": "floor"}],
        "semantics": [{"ID": 3, "type": "door", "planeID": []}, {"ID": 485, "type": kind, "planeID": [0, 1]}],
        "planeLineMatrix": [[0] * n + [1] * n, [1] * n + [0] * n],
        "lineJunctionMatrix": [[int(i in edge) for i in range(2 * n)] for edge in edges],
    }


def house_files(seed, number):
    rendered = room(seed)
    scene = rendered.scene.facing(seed + 1.0)
    eye = np.array([2500, -700, 1000 * scene.camera.height])
    boxes = [
        {"ID": 3 * i, "basis": basis, "coeffs": 1000 * coeffs, "centroid": 1000 * centroid + eye}
        for i, (centroid, basis, coeffs) in enumerate(zip(*box_to_sunrgbd(scene.boxes), strict=True))
    ]
    hidden = {"ID": 1, "basis": np.eye(3), "coeffs": [1, 1, 1], "centroid": [0, 0, 0]}
    polygon = 1000 * footprint(scene.layout) + eye[:2]
    files = {
        "annotation_3d.json": as_json(structure(polygon, 1000 * scene.layout.size[2], scene.scene_type)),
        "bbox_3d.json": as_json([hidden, *boxes]),
        f"{VIEW}/rgb_rawlight.png": encoded(scene.image),
        f"{VIEW}/camera_pose.txt": camera_line(scene, eye, np.eye(3)),
        f"{VIEW}/instance.png": encoded(
            np.where(rendered.instances < 0, 65535, 3 * rendered.instances).astype(np.uint16)
        ),
        f"{VIEW}/semantic.png": encoded(np.where(rendered.nyu40, rendered.nyu40, 40)),
    }
    return {f"Structured3D/scene_{number:05}/{name}": content for name, content in files.items()}
