import json
import shutil
import struct

import numpy as np
import pytest

from coopjax.cli import main
from coopjax.geometry import box_corners, box_from_opencv
from coopjax.scenes import SceneFile, write_scenes

pytestmark = pytest.mark.slow


def predict(*arguments, out, status=0):
    assert main(["predict", *map(str, arguments), "--out", str(out)]) == status
    return list(SceneFile(out / "scenes.jsonl"))


def test_a_folder_as_people_have_it(tmp_path, rooms, capsys, refused):
    for name, room in zip(["a/den.JPG", "b/den.JPG", "<b>&.jpeg", ".hidden/x.jpg"], rooms, strict=False):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(room.image, tmp_path / name)
    (tmp_path / "broken.png").write_text("not a photo")
    (tmp_path / "notes.txt").write_text("not a photo either")
    scenes = predict(tmp_path, out=(out := tmp_path / "out"), status=2)
    assert [scene.id for scene in scenes] == ["<b>&", "a/den.JPG", "b/den.JPG"]
    assert {scene.camera.K_source for scene in scenes} == {"default"}
    messages = capsys.readouterr().err
    assert "broken.png: not a photo" in messages and "assuming a 67°" in messages
    assert len(list((out / "pictures").iterdir())) == 9
    assert "--overwrite" in refused("predict", tmp_path, "--out", out)
    assert len(predict(tmp_path, "--overwrite", "--no-pictures", out=out, status=2)) == 3


def test_the_files_agree_on_where_a_box_is(tmp_path, rooms):
    (scene,) = predict(rooms[0].image, "--fov", 60, "--min-score", 0.1, "--pitch", -10, out=tmp_path)
    assert scene.camera.pitch == pytest.approx(np.radians(-10), abs=1e-6)
    expected = box_corners(scene.boxes[0])
    corners = json.loads((tmp_path / "scenes.jsonl").read_text())["objects"][0]["corners_opencv"]
    np.testing.assert_allclose(
        box_corners(box_from_opencv(corners, pitch=scene.camera.pitch, roll=scene.camera.roll)), expected, atol=1e-4
    )

    content = next(tmp_path.glob("pictures/*.glb")).read_bytes()
    magic, version, length, json_length = struct.unpack_from("<4sIII", content)
    assert (magic, version, length) == (b"glTF", 2, len(content))
    node = json.loads(content[20 : 20 + json_length])["nodes"][1]
    cube = np.frombuffer(content, "<f4", 24, 28 + json_length).reshape(8, 3)
    x, up, back, _ = np.reshape(node["matrix"], (4, 4)).T @ np.c_[cube, np.ones(8)].T
    assert node["name"] == scene.labels[0]
    assert np.abs(np.c_[x, -back, up][:, None] - expected).sum(-1).min(0).max() < 1e-4


def test_labels_in_a_source_are_not_read_unless_asked_for(tmp_path, rooms):
    write_scenes(labelled := tmp_path / "labelled.jsonl", [rooms[0].with_camera(height=0.9)])
    write_scenes(bare := tmp_path / "bare.jsonl", [rooms[0].unlabelled()])
    for source in (labelled, bare):
        predict(source, "--no-pictures", out=source.with_suffix(""))
    assert (tmp_path / "labelled" / "scenes.jsonl").read_text() == (tmp_path / "bare" / "scenes.jsonl").read_text()
    (scene,) = predict(labelled, "--known", "pitch,height", "--no-pictures", out=tmp_path / "known")
    assert (scene.camera.pitch, scene.room.z_min) == pytest.approx((rooms[0].camera.pitch, -0.9), abs=1e-5)


def test_total3d_inputs(tmp_path, data, refused):
    folder = data / "total3d_inputs" / "2"
    options = ["--intrinsics", folder / "cam_K.txt", "--detections", folder / "detections.json"]
    (scene,) = predict(folder / "img.jpg", *options, out=tmp_path)
    assert scene.labels == ["table", "chair", "chair", "chair", "table"]
    assert (np.abs(scene.boxes.center[:, 2] - scene.boxes.size[:, 2] / 2 - scene.room.z_min) < 0.3).all()
    assert "does not fit" in refused(
        "predict", data / "sample/images/NYU0016.jpg", *options[:2], "--out", tmp_path / "x"
    )


def test_a_paper_model_needs_boxes_and_takes_a_detectors(tmp_path, rooms, paper_run, refused):
    assert "no detector" in refused("predict", rooms[0].image, "--model", paper_run, "--out", tmp_path)
    scenes = predict(
        "synthetic:train[:2]", "--model", paper_run, "--detections", "shipped", "--min-score", 0.2, out=tmp_path
    )
    assert any(scene.things.has_3d.any() for scene in scenes)
    assert all(scene.trained_on for scene in scenes)
    assert "trained on 2 of these scenes" in refused("score", "synthetic:train[:2]", tmp_path / "scenes.jsonl")
    assert main(["score", "synthetic:train[:2]", str(tmp_path / "scenes.jsonl"), "--allow-trained"]) == 0
