"""Against the outputs of the benchmark's own MATLAB functions."""

import json

import numpy as np
import pytest

from coopjax.cli import main
from coopjax.geometry.overlap import iou_formula
from coopjax.metrics import PAPER, STRICT, score_scenes
from coopjax.metrics.detection import true_positives
from coopjax.metrics.holistic import holistic_scores
from coopjax.scenes import Camera, Objects, Outline, Scene
from tests.strategies import from_json


def read(data, name):
    return json.loads((data / "metric_oracle" / f"{name}.json").read_text())


def objects(records):
    return Objects.of(
        [r["label"] for r in records], scores=[r.get("score", 1) for r in records], boxes=from_json(records)
    )


def pair(case):
    truth = Scene(str(case["id"]), objects=objects(case.get("ground_truth", [])))
    prediction = Scene(truth.id, objects=objects(case.get("predictions", [])))
    if camera := case.get("camera"):
        room = case["ground_truth_room"]
        truth = truth.replace(
            width=camera["width"],
            height=camera["height"],
            camera=Camera(np.array(camera["K"]), *np.radians([camera["pitch_deg"], camera["roll_deg"]])),
            outline=Outline(np.array(room["polygon"]), room["z_min"], room["z_max"]),
        )
        prediction = prediction.replace(layout=from_json([case["predicted_room"]["box"]])[0])
    return truth, prediction


def score(cases, **options):
    return score_scenes(*zip(*map(pair, cases), strict=True), **options)


def test_detection(data):
    oracle = read(data, "detection")
    for run in oracle["expected"]:
        ranked = run["scores"] == "given"
        found = score(oracle["scenes"], protocol=STRICT if ranked else PAPER, iou=run["iou_threshold"])["detection"]
        expected = {name: ap for name, ap in run["ap"].items() if ap is not None}
        assert {name: found["ap"][name] for name in expected} == pytest.approx(expected, abs=1e-8)
        assert [ap for name, ap in found["ap"].items() if name not in expected] in ([], [0] * ranked)
        assert sum(found["ap"].values()) / len(expected) == pytest.approx(run["mean_ap"], abs=1e-8)
        for case, hits in zip(oracle["scenes"], run["true_positive"], strict=True):
            truths, boxes = (scene.objects for scene in pair(case))
            iou = iou_formula(boxes.boxes[:, None], truths.boxes[None]) * (boxes.labels[:, None] == truths.labels)
            assert true_positives(iou, boxes.scores * ranked, run["iou_threshold"]).tolist() == hits


def test_layout(data):
    oracle = read(data, "layout")
    assert score(oracle["scenes"], protocol=PAPER)["layout"]["iou"] == pytest.approx(
        oracle["mean_iou_zeros_dropped"], abs=1e-8
    )
    for case in oracle["scenes"]:
        paper, strict = (score([case], protocol=p).get("layout", {}).get("iou") for p in (PAPER, STRICT))
        assert paper == pytest.approx(case["free_space_iou"] or None, abs=1e-8)
        assert (strict == pytest.approx(case["free_space_iou"], abs=1e-8)) != case["depends_on_quirks"]


def test_holistic(data):
    oracle = read(data, "holistic")
    names = {"pg": "Pg", "rg": "Rg", "rr": "Rr", "iou": "free_space_iou"}
    mean = score(oracle["scenes"], protocol=PAPER)["holistic"]
    assert mean == pytest.approx({ours: oracle["mean"][theirs] for ours, theirs in names.items()}, abs=1e-8)
    for case in oracle["scenes"]:
        expected = pytest.approx({ours: case["expected"][theirs] for ours, theirs in names.items()}, abs=1e-8)
        assert score([case], protocol=PAPER)["holistic"] == expected
        assert (score([case], protocol=STRICT)["holistic"] == expected) != case["depends_on_quirks"]
        truths, boxes = (scene.objects for scene in pair(case))
        iou, same = (iou_formula(boxes.boxes[:, None], truths.boxes[None]), boxes.labels[:, None] == truths.labels)
        curves = np.transpose([holistic_scores(iou, same, threshold) for threshold in oracle["thresholds"]])
        np.testing.assert_allclose(curves, [case["expected"]["curves"][name] for name in ("Pg", "Rg", "Rr")])


@pytest.mark.parametrize("protocol", ["strict", "paper"])
def test_the_authors_detections_give_the_papers_table_2(data, tmp_path, protocol):
    files = [str(data / "paper_table2" / name) for name in ("truth.jsonl", "predictions.jsonl")]
    assert main(["score", *files, "--protocol", protocol, "--json", str(tmp_path / "out.json")]) == 0
    expected = {"bed": 0.6275, "chair": 0.1731, "sofa": 0.4170, "table": 0.2610, "desk": 0.0949, "toilet": 0.5895}
    assert json.loads((tmp_path / "out.json").read_text())["detection"]["ap"] == pytest.approx(expected, abs=5e-4)
