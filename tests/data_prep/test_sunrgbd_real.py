"""Against real frames, metadata and depth maps."""

import csv
import shutil

import numpy as np
import pytest
from coopjax.data_prep import open_prepared, prepare
from coopjax.data_prep import sunrgbd_toolbox as toolbox
from coopjax.data_prep.labels import angles_of
from coopjax.data_prep.rooms import wall_heading
from coopjax.data_prep.sunrgbd_splits import in_val
from PIL import Image

from coopjax.geometry import Box, points_in_box, world_from_camera, wrap_angle
from coopjax.geometry.boxes import to_box_frame
from coopjax.geometry.camera import camera_from_pixels, cell_centers
from coopjax.scenes import SceneFile
from tests.data_prep.fake_files import assert_same_scene

FOLDERS = {"NYU0969": "kv1/NYUdata/NYU0969", "sun07770": "kv1/b3dodata/img_0063"}


@pytest.fixture(scope="module")
def prepared(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    prepare("sunrgbd", data / "sunrgbd_raw", folder)
    return folder


def depth_points(data, scene):
    """The (height, width, 3) world points of the frame's depth map; NaN where it has none."""
    (path,) = (data / "sunrgbd_raw/SUNRGBD" / FOLDERS[scene.id] / "depth").iterdir()
    raw = np.asarray(Image.open(path), np.uint16)
    depth = np.where(raw, (raw >> 3 | raw << 13) / 1000, np.nan)
    rays = camera_from_pixels(cell_centers(*raw.shape) * scene.size, scene.camera.K)
    camera = scene.camera
    return (rays * depth[..., None]) @ world_from_camera(camera.pitch, camera.roll, camera.yaw).T


def test_folder_and_zip_give_both_annotated_frames(data, prepared, tmp_path):
    archive = shutil.make_archive(tmp_path / "all", "zip", data, "sunrgbd_raw")
    prepare("sunrgbd", archive, tmp_path)
    unpacked, zipped = (open_prepared("sunrgbd", "train", folder) for folder in (prepared, tmp_path))
    assert [scene.id for scene in unpacked] == [scene.id for scene in zipped] == list(FOLDERS)
    for one, other in zip(unpacked, zipped, strict=True):
        assert_same_scene(one, other)
    (unannotated,) = open_prepared("sunrgbd", "test", prepared)
    assert (unannotated.id, unannotated.objects, unannotated.room) == ("sun01712", None, None)


@pytest.mark.parametrize("index", [0, 1])
def test_boxes_hold_the_depth_points_of_their_2d_boxes(data, prepared, index):
    scene = open_prepared("sunrgbd", "train", prepared)[index]
    points, objects = depth_points(data, scene), scene.objects[scene.objects.has_2d & scene.objects.has_3d]
    assert len(objects) >= 2
    for i, (x0, y0, x1, y1) in enumerate(objects.box2d.astype(int)):
        box, seen = objects.boxes[i], points[y0:y1, x0:x1]
        inside = points_in_box(seen[~np.isnan(seen[..., 0])], Box(box.center, box.size + 0.1, box.heading))
        assert inside.mean() > 0.4, objects.labels[i]  # A rectangle also covers background.


@pytest.mark.parametrize("index", [0, 1])
def test_walls_lie_on_the_depth_points(data, prepared, index):
    scene = open_prepared("sunrgbd", "train", prepared)[index]
    points = depth_points(data, scene).reshape(-1, 3)
    beyond = np.abs(to_box_frame(points[~np.isnan(points[:, 0])], scene.layout)) - scene.layout.size / 2
    assert (beyond.max(-1) < 0.15).mean() > 0.97
    assert (np.abs(beyond[:, :2].max(-1)) < 0.15).mean() > 0.25


def test_cameras_and_2d_boxes_agree_with_the_sample(data, prepared):
    sample = SceneFile(data / "sample/train.jsonl")
    found, true = open_prepared("sunrgbd", "train", prepared)[0], sample[sample.ids["NYU0969"]]
    np.testing.assert_allclose(found.camera.K, true.camera.K, atol=1e-3)
    assert (found.camera.pitch, found.camera.roll) == pytest.approx((true.camera.pitch, true.camera.roll), abs=1e-4)
    painting, picture = found.labels.index("painting"), true.labels.index("picture")
    np.testing.assert_allclose(found.objects.box2d[painting], true.objects.box2d[picture], atol=1)


def test_real_structs_parse(data):
    frames = toolbox.read_frames((data / "sunrgbd_raw/meta_two_frames.mat").read_bytes())
    sample, count = SceneFile(data / "sample/other_camera.jsonl"), 0
    for frame, number in zip(frames, (260, 262), strict=True):
        true, angles = sample[sample.ids[f"sun{number:05}"]], angles_of(frame["Rtilt"])
        assert toolbox.frame_folder(frame).startswith("kv2/kinect2data/0005")
        assert (angles["pitch"], angles["roll"]) == pytest.approx((true.camera.pitch, true.camera.roll), abs=1e-4)
        np.testing.assert_array_equal(frame["K"], true.camera.K)
        room = toolbox.room(frame)
        assert len(room.polygon) == 4 and -1.4 < room.z_min < -1.2
        far_wall = room.polygon[1] - room.polygon[0]
        assert abs(wrap_angle(wall_heading(room.polygon) - np.arctan2(*far_wall[::-1]), np.pi / 2)) < 0.1
        chairs = true.facing(angles["yaw"]).objects[true.objects.among(["chair"])].boxes.center
        for entry in toolbox.box_entries(frame, "groundtruth3DBB"):
            label, box, *_ = toolbox.object_3d(entry)
            np.testing.assert_allclose([np.sin(box.heading), -np.cos(box.heading), 0], entry["orientation"], atol=1e-5)
            assert label != "chair" or np.linalg.norm(chairs - box.center, axis=-1).min() < 0.06
            count += 1
    assert count == 5


def test_the_split_file_numbers_the_frames_and_val_shares_no_scan_with_fit(data):
    split = toolbox.read_split((data / "sunrgbd_raw/allsplit.mat").read_bytes())
    with (data / "sunrgbd_raw/frames.csv").open() as file:
        in_metadata_order = [row["sequence"].removeprefix("SUNRGBD/") for row in csv.DictReader(file)]
    assert split["test"] + split["train"] == in_metadata_order
    assert (len(split["train"]), len(split["test"]), sum(map(in_val, split["train"]))) == (5285, 5050, 887)
    scans = {(name.rpartition("/")[0], in_val(name)) for name in split["train"] if "sun3ddata" in name}
    assert len(scans) == len(dict(scans))
