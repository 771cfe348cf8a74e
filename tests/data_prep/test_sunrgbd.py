import codecs
import json
import shutil

import numpy as np
import pytest
from coopjax.data_prep import open_prepared, prepare
from coopjax.data_prep.left_out import LeftOut
from coopjax.data_prep.sunrgbd import SunRgbd

from coopjax.cli import main
from coopjax.errors import InputError
from coopjax.scenes import Objects
from tests.data_prep.fake_files import assert_same_scene, write_files
from tests.data_prep.fake_sunrgbd import invented_frames, metadata, metadata_2d, write_sunrgbd

V1 = "SUNRGBDtoolbox/Metadata/SUNRGBDMeta.mat"


@pytest.fixture
def download(tmp_path):
    write_sunrgbd(tmp_path / "download", 3)
    return tmp_path / "download"


def read(download, config="v1"):
    """The scenes in the order of their numbers, and what was left out."""
    left_out = LeftOut()
    frames = SunRgbd(data_dir=download.parent, config=config).open(download, left_out)
    return [left_out.attempt("scenes", name, frames.read, name) for name in frames.numbers], left_out


def first_frame(download):
    return download / "SUNRGBD" / next(iter(invented_frames(3)))


@pytest.mark.parametrize(("name", "zipped"), [("sunrgbd", True), ("sunrgbd", False), ("sunrgbd/v2", True)])
def test_built_in_rooms_come_back_in_their_splits(tmp_path, name, zipped):
    written = write_sunrgbd(tmp_path / "download", zipped=zipped)
    prepare(name, tmp_path / "download", tmp_path / "data")
    for split, scenes in written.items():
        for found, true in zip(open_prepared(name, split, tmp_path / "data"), scenes, strict=True):
            assert (found.id, found.image) == (true.id, true.image)
            assert found.origin == {"sunrgbd": "sunrgbd/v1"}.get(name, name)
            assert_same_scene(found, true)
            np.testing.assert_allclose(found.outline.polygon, true.room.polygon, atol=1e-5)


def test_without_metadata_the_folders_give_the_same_even_with_a_bom_and_crlf(download):
    (download / V1).unlink()
    for path in [*download.rglob("*.txt"), *download.rglob("*.json")]:
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    scenes, left_out = read(download)
    for found, true in zip(scenes, invented_frames(3).values(), strict=True):
        assert found.id == true.id
        assert_same_scene(found, true)
    assert not left_out.causes


def test_the_other_parts_are_found_beside_the_one_that_is_named(tmp_path):
    write_sunrgbd(tmp_path, 3, zipped=True)
    assert [scene.id for scene in read(tmp_path / "SUNRGBD.zip", "v2")[0]] == ["sun00001", "sun00002", "sun00003"]


def test_version_2_never_falls_back_and_keeps_the_rooms_of_version_1(download):
    frames = invented_frames(3)
    first, second, _ = frames
    revised = {first: frames[first].replace(objects=frames[first].objects[:1])}
    revised[second] = frames[second].replace(objects=Objects.of([]))
    (download / "SUNRGBDMeta3DBB_v2.mat").write_bytes(metadata(revised, rooms=False))
    (download / "SUNRGBDMeta2DBB_v2.mat").write_bytes(metadata_2d(revised))
    (one, empty, absent), left_out = read(download, "v2")
    assert (one.labels, len(empty.objects), absent.objects) == (frames[first].labels[:1], 0, None)
    assert all(scene.outline for scene in (one, empty, absent))
    assert "not in SUNRGBDMeta3DBB_v2.mat" in left_out.table()


def test_a_malformed_box_loses_only_itself(download):
    (download / V1).unlink()
    path = first_frame(download) / "annotation3Dfinal/index.json"
    annotation = json.loads(path.read_text())
    del annotation["objects"][0]["polygon"][0]["X"]
    path.write_text(json.dumps(annotation))
    (scene, *_), left_out = read(download)
    assert scene.objects[scene.objects.has_3d].labels.tolist() == next(iter(invented_frames(3).values())).labels[1:]
    assert [(what, cause) for (what, _), cause in left_out.causes.items()] == [("3D boxes", "lacks 'X'")]


@pytest.mark.parametrize(
    ("file", "content", "lost"),
    [
        ("annotation2Dfinal/index.json", '{"name": "C:\\d"}', {"2d"}),
        ("annotation3Dfinal/index.json", "[]", {"3d"}),
        ("annotation3Dlayout/index.json", '{"objects": [{"polygon": [{"X": [1], "Z": []}]}]}', {"room"}),
        ("extrinsics/20150101.txt", "-1 0 0 0  0 -1 0 0  0 0 1 0", {"pose"}),
        ("extrinsics/20150101.txt", "2 0 0 0  0 1 0 0  0 0 1 0", {"pose"}),
        ("intrinsics.txt", "0 0 0 0 0 0 0 0 1", {"K"}),
        ("scene.txt", "", {"type"}),
    ],
)
def test_a_malformed_file_loses_only_itself(download, tmp_path, file, content, lost):
    (download / V1).unlink()
    (first_frame(download) / file).write_text(content)
    folder = prepare("sunrgbd", download, tmp_path / "data")
    (scene,) = open_prepared("sunrgbd", "test", tmp_path / "data")
    kept = {
        "2d": scene.objects.has_2d.any(),
        "3d": scene.objects.has_3d.any(),
        "room": scene.room,
        "pose": scene.camera.pitch is not None,
        "K": scene.camera.K is not None,
        "type": scene.scene_type,
    }
    assert {name for name, present in kept.items() if not present} == lost
    assert scene.classes_3d == (() if lost == {"3d"} else None)
    assert len((folder / "left_out.tsv").read_text().splitlines()) == 1


def test_the_run_ends_with_what_was_left_out(download, tmp_path, capsys):
    for photo in download.rglob("*.jpg"):
        if not photo.is_relative_to(first_frame(download)):
            photo.write_bytes(photo.read_bytes()[:-1000])
    assert main(["prepare", "sunrgbd", str(download), "--data-dir", str(tmp_path / "data")]) == 0
    report = capsys.readouterr().err
    assert "sunrgbd/v1: test 1\n" in report
    assert " 2 scenes: photo: image file is truncated" in report  # Once each, though in two splits.


@pytest.mark.parametrize(
    ("name", "removed", "message"),
    [
        ("sunrgbd", "", "no such file or folder"),
        ("sunrgbd", "SUNRGBD", "none of the photos of SUNRGBD.zip"),
        ("sunrgbd", "SUNRGBDtoolbox", "no allsplit.mat, which is in SUNRGBDtoolbox.zip"),
        ("sunrgbd/v2", "SUNRGBDMeta2DBB_v2.mat", "no SUNRGBDMeta2DBB_v2.mat"),
        ("sunrgbd", "SUNRGBD/xtion/sun3ddata", "no usable scenes; left out 3 scenes: no image"),
    ],
)
def test_a_missing_part_is_named_with_where_to_get_it(download, tmp_path, name, removed, message):
    (shutil.rmtree if (download / removed).is_dir() else lambda path: path.unlink())(download / removed)
    with pytest.raises(InputError, match=f"{message}.*expected SUNRGBD.zip.*rgbd.cs.princeton.edu"):
        prepare(name, download, tmp_path / "data")


@pytest.mark.parametrize("name", [V1, "SUNRGBDtoolbox/traintestSUNRGBD/allsplit.mat"])
def test_a_cut_matlab_file_is_refused(download, name):
    write_files(download, [(name, (download / name).read_bytes()[:-40])])
    with pytest.raises(InputError, match=rf"{name.rpartition('/')[2]}: not a whole MATLAB file"):
        read(download)
