import numpy as np
import pytest
from coopjax.data_prep import prepare
from PIL import Image

from coopjax.cli import main
from coopjax.scenes import Scene, SceneFile, write_scenes
from tests.data_prep.fake_files import assert_same_scene, encoded
from tests.data_prep.fake_sunrgbd import write_sunrgbd


def export(source, out, *options):
    return main(["export", str(source), "--out", str(out), *map(str, options)])


def own_scenes(folder, ids):
    """A scene file whose photos all differ."""
    (folder / "images").mkdir(parents=True)
    photos = [folder / f"images/{i}.png" for i in range(len(ids))]
    for i, photo in enumerate(photos):
        photo.write_bytes(encoded(np.full((20, 30, 3), i, np.uint8)))
    write_scenes(folder / "scenes.jsonl", map(Scene, ids, photos))
    return folder / "scenes.jsonl"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_prepared_split_becomes_a_folder_that_can_be_moved(tmp_path):
    written = write_sunrgbd(tmp_path / "download")["train"]
    prepare("sunrgbd", tmp_path / "download", tmp_path)
    assert export("sunrgbd:train", tmp_path / "out", "--data-dir", tmp_path, "--pictures", 2) == 0
    moved = (tmp_path / "out").rename(tmp_path / "moved")
    for found, true in zip(SceneFile(moved / "scenes.jsonl"), written, strict=True):
        assert (found.image, found.origin) == (moved / f"images/{true.id}.jpg", "sunrgbd/v1")
        assert found.image.read_bytes() == true.image
        assert_same_scene(found, true)
    pictures = sorted(path.name for path in (moved / "pictures").iterdir())
    assert pictures == [f"sun0000{i}.{kind}" for i in (3, 5) for kind in ("overlay.jpg", "plan.png")]
    drawn, photo = (
        np.array(Image.open(moved / name), int) for name in (f"pictures/{pictures[0]}", "images/sun00003.jpg")
    )
    assert 0.01 < (np.abs(drawn - photo).max(-1) > 60).mean() < 0.5


def test_any_ids_give_harmless_and_distinct_files(tmp_path):
    ids = ["../../up", "/root", "a/b", "a_b", "A_B", "..", "x" * 400, "客厅"]
    source = own_scenes(tmp_path / "in", ids)
    assert export(source, tmp_path / "out", "--pictures", 99) == 0
    for found, true in zip(SceneFile(tmp_path / "out/scenes.jsonl"), SceneFile(source), strict=True):
        assert (found.id, found.image.parent) == (true.id, tmp_path / "out/images")
        assert found.image.read_bytes() == true.image.read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out"]


def test_a_scene_without_a_photo_is_kept(tmp_path):
    write_scenes(tmp_path / "bare.jsonl", [Scene("a")])
    assert export(tmp_path / "bare.jsonl", tmp_path / "out", "--pictures", 1) == 0
    assert [(scene.id, scene.image) for scene in SceneFile(tmp_path / "out/scenes.jsonl")] == [("a", None)]


def test_earlier_results_go_only_on_request_and_only_for_whole_ones(tmp_path, capsys):
    first, second, out = own_scenes(tmp_path / "1", "b"), own_scenes(tmp_path / "2", "abc"), tmp_path / "out"
    assert export(first, out) == 0
    before = contents(out)
    assert export(second, out) == 2 and "--overwrite" in capsys.readouterr().err
    (tmp_path / "2/images/2.png").unlink()
    assert export(second, out, "--overwrite") == 2
    assert "scenes.jsonl, line 3" in (message := capsys.readouterr().err) and "2.png: No such file" in message
    assert contents(out) == before
    assert export(f"{second}[:2]", out, "--overwrite") == 0
    assert list(SceneFile(out / "scenes.jsonl").ids) == ["a", "b"]


@pytest.mark.parametrize("name", ["scenes.jsonl", "labels.jsonl"])
def test_the_source_is_never_overwritten(tmp_path, capsys, name):
    source = own_scenes(tmp_path, ["1", "0"]).rename(tmp_path / name)
    before = contents(tmp_path)
    assert export(source, tmp_path, "--overwrite") == 2
    assert "holds the source" in capsys.readouterr().err and contents(tmp_path) == before
