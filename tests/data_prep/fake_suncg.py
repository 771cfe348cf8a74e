"""Writes built-in rooms as SUNCG houses with PBRS renders."""

import numpy as np

from coopjax.geometry import box_corners, world_from_camera
from tests.data_prep.fake_files import as_json, camera_line, encoded, room

Y_UP = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
EYE = np.array([40.0, 1.5, 38.0])
# Each model is a box from (0, 0, 0) to (1, 2, 4), and faces its own way.
FRONTS = {"10": (0, 0, 1), "s__11": (1, 0, 0), "12": (0, 0, -1), "13": (-1, 0, 0)}
EXTENT = np.array([1.0, 2.0, 4.0])


def house_id(seed):
    return f"{seed:032x}"


def _node(index, label, box):
    """Every other object is mirrored."""
    model, front = list(FRONTS.items())[index % len(FRONTS)]
    side = np.cross((0, 1, 0), front) * (-1) ** index
    ours_from_model = np.array([side, np.negative(front), (0, 1, 0)])
    scales = box.size / np.abs(ours_from_model @ EXTENT)
    transform = np.eye(4)
    transform[:3, :3] = Y_UP @ world_from_camera(0, 0, box.heading) @ (scales[:, None] * ours_from_model)
    transform[:3, 3] = Y_UP @ box.center + EYE - transform[:3, :3] @ EXTENT / 2
    return {"type": "Object", "modelId": f"{model}{label}", "transform": transform.T.ravel()}


def tables(labels):
    models = [(f"{model}{label}", label, front) for model, front in FRONTS.items() for label in set(labels)]
    categories = "".join(f"{model},{label}\n" for model, label, _ in models)
    shapes = "".join(f'{model},"{x},{y},{z}",1,"0,0,0","1,2,4"\n' for model, _, (x, y, z) in models)
    return {
        "metadata/ModelCategoryMapping.csv": f"model_id,coarse_grained_class\n{categories}".encode(),
        "metadata/models.csv": f"id,front,nmaterials,minPoint,maxPoint\n{shapes}".encode(),
    }


def house_files(seed, encoding):
    """`encoding` is that of the instance image: "tabled", "numbered", or None for no image."""
    rendered, house = room(seed), house_id(seed)
    scene = rendered.scene.facing(-float(rendered.scene.layout.heading))
    corners = box_corners(scene.layout) @ Y_UP.T + EYE
    objects = [_node(i, label, scene.boxes[i]) for i, label in enumerate(scene.labels)]
    hall = {
        "type": "Room",
        "roomTypes": [scene.scene_type.title()],
        "bbox": {"min": corners.min(0), "max": corners.max(0)},
        "nodeIndices": [str(i + 2) for i in range(len(objects))],
    }
    levels = [{"id": "0"}, {"id": "1", "nodes": [hall, {"type": "Object", "valid": 0}, *objects]}]
    files = {
        f"suncg/house/{house}/house.json": as_json({"levels": levels}),
        f"camera_v2/{house}/room_camera.txt": b"a view with no render\n" + camera_line(scene, EYE, Y_UP),
        f"mlt_v2/{house}/000001_mlt.png": encoded(scene.image),
    }
    if encoding == "numbered":
        values = np.where(rendered.instances < 0, 20001, 20003 + rendered.instances)
    else:
        values = np.where(rendered.instances < 0, 3, 500 + rendered.instances)
        lines = [f"{10 + i} Object#1_{i + 2}" for i in range(len(objects))]
        lines += [f"{500 + i} Model#{node['modelId']}" for i, node in enumerate(objects)]
        files[f"camera_v2/{house}/room_camera_node.txt"] = "\n".join(["3 Wall#1_0", *lines]).encode()
        files[f"camera_v2/{house}/room_camera_name.txt"] = b"Room#0_9_0\nRoom#1_0_0\n"
    if encoding:
        files[f"node_v2/{house}/000001_node.png"] = encoded(values.astype(np.uint16))
    return files | tables(scene.labels)
