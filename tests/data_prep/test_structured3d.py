import io

import numpy as np
import pytest
from coopjax.data_prep import open_prepared, prepare
from PIL import Image

from coopjax.errors import InputError
from coopjax.geometry import Box, box_corners
from coopjax.scenes.classes import NYU40, nyu_id
from tests.data_prep.fake_files import as_json, assert_same_scene, assert_same_solid, encoded, room, write_files
from tests.data_prep.fake_structured3d import VIEW, house_files, structure


def test_built_in_rooms_come_back_from_several_archives(tmp_path):
    houses = {"train": 2999, "val": 3000, "test": 3250}
    files = [file for seed, number in enumerate(houses.values()) for file in house_files(seed, number).items()]
    for archive, ends in {"bbox": ("bbox_3d.json", "instance.png"), "annotation": "annotation_3d.json"}.items():
        write_files(tmp_path / f"download/{archive}.zip", [file for file in files if file[0].endswith(ends)])
        files = [file for file in files if not file[0].endswith(ends)]
    prepare("structured3d", write_files(tmp_path / "download", files), tmp_path / "data")
    for seed, (split, number) in enumerate(houses.items()):
        (found,), true = open_prepared("structured3d", split, tmp_path / "data"), room(seed).scene
        assert (found.id, found.origin) == (f"scene_{number:05}_485_2", "structured3d")
        assert not found.objects.has_front.any()
        assert_same_scene(found, true.with_objects(labels=np.array([NYU40[nyu_id(x) - 1] for x in true.labels])))


def test_a_case_worked_out_from_the_description(tmp_path):
    """An L-shaped room, seen along +x from (1, 1, 1.5) m, so the house's +y is to the left."""
    polygon = [(0, 0), (6000, 0), (6000, 2000), (3000, 2000), (3000, 4000), (0, 4000)]
    bed = {
        "ID": 0,
        "basis": [[0, 0, 1], [0, -1, 0], [1, 0, 0]],
        "coeffs": [250, -700, 1000],
        "centroid": [4000, 800, 250],
    }
    leaning = bed | {"ID": 7, "basis": [[0.6, 0, 0.8], [0, 1, 0], [-0.8, 0, 0.6]]}
    instances = np.full((72, 128), 65535, np.uint16)
    instances[50:70, 40:100], instances[:5, :5] = 0, 7
    classes = Image.fromarray(np.where(instances < 65535, 4, 1).astype(np.uint8))
    classes.putpalette(bytes(range(255, 0, -1)) * 3)
    classes.putpixel((41, 51), 18)
    classes.save(semantic := io.BytesIO(), "PNG")
    files = {
        "annotation_3d.json": as_json(structure(polygon, 2800, "living room")),
        "bbox_3d.json": as_json([leaning, bed]),
        f"{VIEW}/rgb_rawlight.png": encoded(np.full((72, 128, 4), 255, np.uint8)),
        f"{VIEW}/camera_pose.txt": b"1000 1000 1500 1 0 0 0 0 1 0.785398 0.512389 1\n",
        f"{VIEW}/instance.png": encoded(instances),
        f"{VIEW}/semantic.png": semantic.getvalue(),
    }
    folder = prepare("structured3d", write_files(tmp_path / "scene_00000", files.items()), tmp_path / "data")
    (scene,) = open_prepared("structured3d", "train", tmp_path / "data")
    np.testing.assert_allclose(scene.camera.K, [[64, 0, 64], [0, 64, 36], [0, 0, 1]], atol=1e-3)
    assert (scene.camera.pitch, scene.camera.roll, scene.camera.yaw) == pytest.approx((0, 0, 0))
    assert (scene.scene_type, scene.labels) == ("living_room", ["bed"])
    assert scene.objects.box2d.tolist() == [[40, 50, 100, 70]]
    assert_same_solid(scene.boxes[0], Box(np.array([0.2, 3, -1.25]), np.array([1.4, 2, 0.5]), 0.0))
    ring = [(1, -1), (1, 5), (-1, 5), (-1, 2), (-3, 2), (-3, -1)]
    orders = [np.roll(way, shift, axis=0) for way in (ring, ring[::-1]) for shift in range(6)]
    assert any(np.allclose(scene.outline.polygon, order, atol=1e-5) for order in orders)
    np.testing.assert_allclose(box_corners(scene.layout)[[0, 7]], [(-3, -1, -1.5), (1, 5, 1.3)], atol=1e-5)
    assert (
        folder / "left_out.tsv"
    ).read_text() == "3D boxes\tscene_00000/bbox_3d.json, entry 0\tthe box is not upright\n"


@pytest.mark.parametrize("part", ["2D_rendering", "annotation_3d.json", "bbox_3d.json"])
def test_a_missing_archive_is_named(tmp_path, part):
    write_files(tmp_path / "download", [file for file in house_files(0, 0).items() if part not in file[0]])
    with pytest.raises(InputError, match=f"found no scene_./{part}; expected .*structured3d-dataset.org"):
        prepare("structured3d", tmp_path / "download", tmp_path / "data")
