"""The three steps on the real loop, with a tiny random backbone, and the command on what they leave."""

import json

import numpy as np
import pytest
import safetensors.numpy
from PIL import Image

from coopjax.cli import main
from coopjax.evaluation.run_files import read_history
from coopjax.models.skeleton_file import load_networks

pytestmark = pytest.mark.slow


def write_backbone(path, width=64):
    layer = "encoder.layer.0"
    dense = {f"{layer}.attention.attention.{name}": (width, width) for name in ("query", "key", "value")}
    dense |= {
        f"{layer}.attention.output.dense": (width, width),
        "embeddings.patch_embeddings.projection": (width, 3, 14, 14),
    }
    dense |= {f"{layer}.mlp.fc1": (4 * width, width), f"{layer}.mlp.fc2": (width, 4 * width)}
    dense |= dict.fromkeys([f"{layer}.norm1", f"{layer}.norm2", "layernorm"], (width,))
    shapes = {f"{name}.weight": shape for name, shape in dense.items()} | {
        f"{name}.bias": shape[:1] for name, shape in dense.items()
    }
    shapes |= {f"{layer}.layer_scale{i}.lambda1": (width,) for i in (1, 2)}
    shapes |= {"embeddings.cls_token": (1, 1, width), "embeddings.position_embeddings": (1, 1 + 37**2, width)}
    rng = np.random.default_rng(0)
    safetensors.numpy.save_file(
        {name: rng.standard_normal(shape, np.float32) / 2 for name, shape in shapes.items()}, path
    )


def train(name, workdir, **keys):
    keys |= {"data.val": "synthetic:val[:5]", "num_steps": 30, "log_every": 10, "optimizer.warmup_steps": 2}
    return main(["train", "--config", name, "--workdir", str(workdir), *(f"--config.{k}={v}" for k, v in keys.items())])


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("skeleton")
    write_backbone(backbone := folder / "backbone.safetensors")
    first = {"model.backbone": backbone, "model.backbone_width": 64, "model.layers": 1, "model.canvas": "56,56"}
    first |= {
        "model.keypoints.width": 16,
        "model.keypoints.blocks": 0,
        "data.train": "synthetic:train[:5]",
        "batch_size": 5,
    }
    second = {"model.interpreter.width": 32, "model.interpreter.blocks": 0}
    assert train("skeleton_keypoints", folder / "1", **first) == 0
    assert train("skeleton_interpreter", folder / "2", **second) == 0
    only_reprojection = {
        f"losses.{name}.weight": 0
        for name in ("heatmaps", "category", "structure", "viewpoint", "synthetic_reprojection")
    }
    third = (
        first
        | second
        | only_reprojection
        | {"init_from": f"{folder / '1'},{folder / '2'}", "optimizer.weight_decay": 0}
    )
    assert train("skeleton_end_to_end", folder / "3", **third) == 0
    return folder


def test_each_step_learns_and_reprojection_alone_reaches_both_networks(runs):
    for step, score in zip("123", ("pck", "structure_rmse", "azimuth_error_deg"), strict=True):
        history = read_history(runs / step)
        assert history[-1]["loss"] < history[0]["loss"]
        assert json.loads((runs / step / "eval.json").read_text())["skeletons"]["sofa"][score] >= 0
    before, after = load_networks(f"{runs / '1'},{runs / '2'}")[0], load_networks(runs / "3")[0]
    for network in ("keypoints", "interpreter"):
        assert any(
            (after[network][name]["kernel"] != before[network][name]["kernel"]).any() for name in ("Dense_0", "Dense_1")
        )


def test_step_three_needs_the_other_two(tmp_path, capsys):
    assert train("skeleton_end_to_end", tmp_path) == 2
    assert "init_from=KEYPOINTS,INTERPRETER" in capsys.readouterr().err


def test_a_folder_with_a_broken_photo_and_detections(runs, tmp_path, capsys):
    (photos := tmp_path / "photos").mkdir()
    Image.effect_noise((90, 60), 50).save(photos / "den.png")
    (photos / "torn.jpg").write_bytes(b"torn")
    objects = [{"label": label, "box2d": [5, 5, 70, 50], "score": 0.5} for label in ("sofa", "lamp", "table")]
    (tmp_path / "boxes.jsonl").write_text(json.dumps({"id": "den", "objects": objects}))
    command = ["skeleton", str(photos), "--out", str(photos), "--model", str(runs / "3"), "--refine", "0"]
    for extra, expected in (
        (["--detections", str(tmp_path / "boxes.jsonl")], [("den", "sofa", 0.5), ("den", "table", 0.5)]),
        (["--category", "Swivel chair", "--overwrite"], [("den", "swivelchair", None)]),
    ):
        assert main(command + extra) == 2
        assert "torn.jpg: not a photo" in capsys.readouterr().err
        lines = map(json.loads, (photos / "skeletons.jsonl").read_text().splitlines())
        assert [(line["id"], line["category"], line.get("score")) for line in lines] == expected
    assert main([*command, "--category", "bed", "--overwrite", "--model", str(runs / "2")]) == 2
    assert "no `keypoints` network" in capsys.readouterr().err
