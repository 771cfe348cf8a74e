import numpy as np
import pytest
from coopjax.data_prep import open_prepared, prepare
from coopjax.data_prep.suncg import split_of

from coopjax.errors import InputError
from coopjax.geometry import box_corners, project_points
from tests.data_prep.fake_files import as_json, assert_same_scene, encoded, room, write_files
from tests.data_prep.fake_suncg import house_files, house_id, tables


def prepared(tmp_path, files, house, name="download"):
    folder = prepare("suncg", write_files(tmp_path / name, files.items()), tmp_path / "data")
    return open_prepared("suncg", split_of(house), tmp_path / "data"), (folder / "left_out.tsv").read_text()


@pytest.mark.parametrize(("seed", "encoding"), [(0, "tabled"), (1, "numbered"), (2, "tabled"), (3, None)])
def test_built_in_rooms_come_back(tmp_path, seed, encoding):
    (found,), lost = prepared(tmp_path, house_files(seed, encoding), house_id(seed), "all" + ".zip" * (seed % 2))
    true = room(seed).scene
    assert (found.id, found.origin, lost) == (f"{house_id(seed)}_000001", "suncg", "")
    if encoding is None:
        np.testing.assert_allclose(found.objects.box2d, true.projected_boxes(), atol=0.01)
        true = true.with_objects(box2d=found.objects.box2d)
    assert_same_scene(found, true)


def test_a_case_worked_out_from_the_description(tmp_path):
    """The camera looks along -z from 1.5 m up. The sofa is mirrored, twice as wide, and turned to face +x."""
    house = "ab" * 16
    sofa = {"type": "Object", "modelId": "7_0", "isMirrored": 1}
    sofa["transform"] = [0, 0, 2, 0, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0, -2, 1]
    hall = {"type": "Room", "roomTypes": ["Living_Room"], "bbox": {"min": [-2, 0, -5], "max": [3, 2.7, 1]}}
    instances = np.zeros((480, 640), np.uint16)
    instances[300:400, 500:630] = 10002
    files = {
        f"house/{house}/house.json": as_json({"levels": [{"nodes": [hall, sofa]}]}),
        f"camera/{house}/room_camera.txt": b"0 1.5 0  0 0 -1  0 1 0  0.5534 0.433896  1\r\n",
        f"renderings_ldr/{house}/000000_mlt.png": encoded(np.zeros((480, 640, 3), np.uint8)),
        f"renderings_node/{house}/000000_node.png": encoded(instances),
        "ModelCategoryMapping.csv": b"\xef\xbb\xbfmodel_id,coarse_grained_class\r\n7,sofa\r\n",
        "Models.csv": b'id,front,minPoint,maxPoint\n7,"0,0,1","-0.5,0,-0.4","0.5,0.9,0.4"\n',
    }
    (scene,), _ = prepared(tmp_path, files, house)
    np.testing.assert_allclose(project_points(np.array([1.0, 2, 0]), **scene.camera.pose), [578.99, 240], atol=0.01)
    box = scene.boxes[0]
    np.testing.assert_allclose([*box.center, *box.size, box.heading], [1, 2, -1.05, 2, 0.8, 0.9, np.pi / 2], atol=1e-6)
    assert (scene.labels, scene.objects.box2d.tolist()) == (["sofa"], [[500, 300, 630, 400]])
    assert scene.scene_type == "living_room"
    np.testing.assert_allclose(box_corners(scene.layout)[[0, 7]], [(-2, -1, -1.5), (3, 5, 1.2)], atol=1e-6)


def test_a_table_that_does_not_fit_the_house_is_reported(tmp_path):
    files = house_files(0, "tabled")
    name = f"camera_v2/{house_id(0)}/room_camera_node.txt"
    (scene,), lost = prepared(tmp_path, files | {name: files[name].replace(b"Model#10", b"Model#99")}, house_id(0))
    assert scene.objects is None and scene.layout
    assert "names other models than house.json" in lost


def test_an_unknown_model_loses_only_itself(tmp_path):
    labels = room(0).scene.labels
    others = [label for label in labels if label != labels[0]]
    (scene,), lost = prepared(tmp_path, house_files(0, "numbered") | tables(others), house_id(0))
    assert scene.labels == others and "is not in both tables" in lost


def test_only_the_views_of_the_good_list_are_used(tmp_path):
    files = house_files(0, "tabled") | {"data_goodlist_v2.txt": f"{house_id(0)}/000001\r\n".encode()}
    scenes, lost = prepared(tmp_path, house_files(1, "tabled") | files, house_id(0))
    assert len(scenes) == 1 and lost == f"scenes\t{house_id(1)}/000001\tnot in data_goodlist_v2.txt\n"


def test_houses_fall_into_all_three_splits():
    splits = [split_of(house_id(seed)) for seed in range(2000)]
    assert [round(splits.count(name) / 100) for name in ("train", "val", "test")] == [18, 1, 1]


@pytest.mark.parametrize("part", ["house.json", "room_camera.txt", "models.csv"])
def test_a_missing_part_is_named(tmp_path, part):
    files = {name: content for name, content in house_files(0, None).items() if not name.endswith(part)}
    with pytest.raises(InputError, match=f"found no .*{part}; expected .*withdrawn"):
        prepared(tmp_path, files, house_id(0))
