import csv
import io
import json
import shutil

import pytest

from coopjax.cli import main
from coopjax.data.sources import open_source
from coopjax.evaluation.comparison import compare
from coopjax.scenes import Objects, write_scenes
from tests.tiny import finish, start

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def evaluated(tmp_path_factory, paper_run):
    """A workdir, evaluated on one scene whose id is markup."""
    folder = tmp_path_factory.mktemp("evaluated")
    room = next(room for room in open_source("synthetic:val[:4]") if 2 <= len(room.things) <= 8)
    write_scenes(folder / "val.jsonl", [room.replace(id="<script>x</script>")])
    workdir = shutil.copytree(paper_run, folder / "run")
    finish(start("run_eval.py", "--workdir", workdir, "--data", folder / "val.jsonl"))
    return workdir, room


def test_eval_writes_every_metric_and_a_self_contained_report(evaluated):
    scores, page = (
        json.loads((evaluated[0] / "eval.json").read_text()),
        (evaluated[0] / "report.html").read_text("utf-8"),
    )
    assert scores["intervals"].keys() >= {
        "detection.mean_ap",
        "layout.iou",
        "holistic.iou",
        "camera.roll_mae_deg",
        "boxes.mean_iou2d",
    }
    assert (scores["protocol"], scores["boxes_from"], scores["scenes"]) == ("strict", "given", 1)
    assert page.count("<img ") == page.count('src="data:') == 5
    assert "<script" not in page and "&lt;script&gt;x" in page


def test_the_papers_protocol_drops_false_detections_before_the_network_and_earlier_results_stay(evaluated, tmp_path):
    workdir, room = shutil.copytree(evaluated[0], tmp_path / "run"), evaluated[1].replace(id="detected")
    earlier = (workdir / "eval.json").read_text()
    write_scenes(tmp_path / "val.jsonl", [room, room.replace(id="undetected")])
    found = Objects.of([room.labels[0], "harp"], box2d=room.projected_boxes()[0], scores=0.5)
    write_scenes(tmp_path / "found.jsonl", [room.replace(objects=found)])
    options = [
        "--data",
        str(tmp_path / "val.jsonl"),
        "--detections",
        str(tmp_path / "found.jsonl"),
        "--protocol",
        "paper",
    ]
    assert main(["eval", "--workdir", str(workdir), *options, "--classes", ",".join(room.labels)]) == 0
    scores = json.loads((workdir / "eval.json").read_text())
    assert (scores["scenes"], scores["classes"]) == (1, room.labels[:1])
    assert (workdir / "earlier" / "1" / "eval.json").read_text() == earlier


def test_scenes_that_the_model_was_trained_on_are_refused_under_any_name(tmp_path, rooms, paper_run, refused):
    write_scenes(
        tmp_path / "copy.jsonl", [rooms[0].replace(id="mine", image=shutil.copy(rooms[0].image, tmp_path / "mine.jpg"))]
    )
    assert "trained on 1 of these scenes, such as 'mine'" in refused(
        "eval", "--workdir", paper_run, "--data", tmp_path / "copy.jsonl"
    )


def test_scene_types_pick_a_subset(tmp_path, rooms):
    write_scenes(tmp_path / "p.jsonl", rooms)
    options = ["--scene-types", rooms[0].scene_type, "--json", str(tmp_path / "out.json")]
    assert main(["score", "synthetic:train[:8]", str(tmp_path / "p.jsonl"), *options]) == 0
    assert (
        0
        < json.loads((tmp_path / "out.json").read_text())["scenes"]
        == sum(r.scene_type == rooms[0].scene_type for r in rooms)
        < 8
    )


def test_compare_groups_seeds_and_keeps_names_as_text(evaluated, tmp_path, refused):
    scores = json.loads((evaluated[0] / "eval.json").read_text()) | {"data": "sunrgbd:test"}
    for name, rate, seed, iou in [("=a_b|c", 1, 0, 0.5), ("again", 1, 1, 0.7), ("other", 2, 0, 0.1)]:
        (tmp_path / name).mkdir()
        (tmp_path / name / "eval.json").write_text(json.dumps(scores | {"layout": {"iou": iou}}))
        (tmp_path / name / "run.json").write_text(json.dumps({"version": 1, "config": {"rate": rate, "seed": seed}}))
    assert r"| =a_b\|c | 2 | 60.0 ± 14.1 |" in compare([tmp_path], "markdown")
    assert r"=a\_b$|$c & 2 & 60.0 $\pm$ 14.1" in compare([tmp_path], "latex")
    assert list(csv.reader(io.StringIO(compare([tmp_path], "csv"))))[1][1:] == [
        "'=a_b|c",
        "2",
        "Layout IoU",
        "60.0",
        "14.1",
    ]
    assert "full (as published)" in compare([tmp_path], "text")
    assert "as published" not in compare([evaluated[0]], "text")
    assert "scored differently (data" in refused("compare", tmp_path, evaluated[0])
