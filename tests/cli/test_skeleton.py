import json

import numpy as np
import pytest

from coopjax.cli import main
from coopjax.evaluation.skeletons import evaluate_skeletons
from coopjax.geometry.skeletons import CATEGORIES, RELABELLINGS
from coopjax.inference.skeleton_model import SkeletonModel
from coopjax.metrics.keypoints import azimuth_error, structure_rmse
from coopjax.scenes.keypoints import read_coco_keypoints
from coopjax.synthetic.portraits import render_portrait


def write_coco(path, names, labels):
    coco = {
        "images": [{"id": i, "file_name": name} for i, name in enumerate(names)],
        "categories": [{"id": name, "name": name} for name in CATEGORIES],
        "annotations": [
            {
                "image_id": i,
                "category_id": category,
                "keypoints": np.pad(points, [(0, 0), (0, 1)], constant_values=2).ravel().tolist(),
            }
            for i, (category, points) in enumerate(labels)
        ],
    }
    path.write_text(json.dumps(coco))
    return str(path)


@pytest.mark.slow
def test_given_keypoints_give_their_skeletons_in_their_order(tmp_path, capsys):
    portraits = [render_portrait(seed) for seed in range(6)]
    labels = [
        (each.category, each.keypoints[RELABELLINGS[i % 5, 2, : len(each.keypoints)]])
        for i, each in enumerate(portraits)
    ]
    names = ["../../up.jpg", "a/1.jpg", "b/1.jpg", "<b>.jpg", "é.jpg", "5.jpg", "dot.jpg"]
    file, out = (write_coco(tmp_path / "k.json", names, [*labels, ("chair", np.ones((10, 2)))]), tmp_path / "out")
    command = ["skeleton", "--keypoints", file, "--out", str(out), "--similar", "structure", "--map"]
    assert main(command) == 2
    assert "'dot.jpg' has fewer than 4 distinct keypoints" in capsys.readouterr().err

    lines = [json.loads(line) for line in (out / "skeletons.jsonl").read_text().splitlines()]
    assert [line["id"] for line in lines] == names[:6]
    for line, truth, (category, points) in zip(lines, portraits, labels, strict=True):
        assert np.linalg.norm(line["keypoints2d"] - points, axis=-1).mean() < 0.03 * np.hypot(*np.ptp(points, axis=0))
        assert azimuth_error(line["azimuth"], truth.azimuth, category) < 10
        assert structure_rmse(np.array(line["keypoints3d"]), truth.keypoints3d, category) < 0.06
    assert json.loads((out / "similar.jsonl").read_text().splitlines()[0])["similar"][0]["index"] == 5
    assert len(list(tmp_path.rglob("*.jpg"))) == len(list(out.glob("skeletons/*.jpg"))) == 6 + 5

    written = (out / "skeletons.jsonl").read_text()
    assert main([*command, "--refine", "0"]) == 2
    assert "--overwrite" in capsys.readouterr().err and (out / "skeletons.jsonl").read_text() == written


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "either photos or --keypoints"),
        (["a.jpg", "--keypoints", "k.json"], "either photos or --keypoints"),
        (["a.jpg", "--category", "lamp"], "no such skeleton"),
        (["a.jpg", "--refine", "-1"], "--refine takes"),
        (["absent.jpg"], "no such photo"),
    ],
)
def test_bad_usage_gets_one_line(tmp_path, capsys, words, cause):
    assert main(["skeleton", *words, "--out", str(tmp_path)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.slow
def test_the_shipped_model_on_real_labels_and_on_pictures(data):
    model = SkeletonModel.load()
    labels = read_coco_keypoints(data / "furniture/mp100_furniture/mp100_furniture.json")
    scores = evaluate_skeletons(model, labels, from_photos=False)
    for name in CATEGORIES:
        assert scores[name]["reprojection_error"] < (0.045 if name == "swivelchair" else 0.03)
    scores = evaluate_skeletons(model, [render_portrait(10**7 + i) for i in range(5)], from_photos=True)["all"]
    assert scores["pck"] > 0.7 and scores["azimuth_error_deg"] < 12
