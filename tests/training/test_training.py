import json

import jax
import numpy as np
import pytest
from coopjax.configs import paper
from coopjax.configs.ablations import SETTINGS
from flax import traverse_util

from coopjax.cli import main
from coopjax.data.training_set import TrainingSet
from coopjax.evaluation.run_files import read_history
from coopjax.models.model_file import ModelRecord, load_model
from coopjax.scenes import Objects, Scene, write_scenes
from coopjax.training.config import as_json, config_names, load_config
from coopjax.training.optimizer import make_schedule
from coopjax.training.task import loss_weights
from tests.tiny import train_arguments

pytestmark = pytest.mark.usefixtures("unoptimised")


@pytest.mark.slow
def test_onepass_learns_from_scenes_with_any_mix_of_labels(tmp_path, rooms):
    flat = rooms[1].things[rooms[1].things.has_2d]
    scenes = [
        rooms[0].facing(0.4),
        rooms[1].replace(objects=Objects.of(flat.labels, box2d=flat.box2d), layout=None),
        rooms[2].unlabelled(),
        Scene("no K", rooms[3].image, objects=Objects.of([])),
        *(room.replace(image=None).with_objects(has_front=~room.things.has_front) for room in rooms[4:]),
    ]
    write_scenes(tmp_path / "mixed.jsonl", scenes)
    settings = {
        "data__train": tmp_path / "mixed.jsonl",
        "data__val": "synthetic:val[:3]",
        "data__views": 4,
        "data__photoless": 1,
    }
    settings |= {
        "num_steps": 40,
        "log_every": 10,
        "checkpoint_every": 40,
        "eval_every": 20,
        "optimizer__warmup_steps": 0,
        "profile": True,
    }
    run = tmp_path / "run"
    assert main(train_arguments(run, "onepass", model__dtype="bfloat16", **settings)) == 0
    history = read_history(run)
    assert history[-1]["loss"] < history[0]["loss"] and history[-1]["pitch"] < history[0]["pitch"] / 2
    assert all(history[0][name] > 0 for name in loss_weights(load_config("demo")))
    assert [row["step"] for row in history if "val/layout.iou" in row] == [20, 40]
    assert json.loads((run / "eval.json").read_text())["scenes"] == 3
    assert any(run.glob("tensorboard/events*")) and any(run.glob("tensorboard/plugins/profile/*"))


@pytest.mark.slow
def test_fine_tuning_one_network_keeps_the_other_and_the_list_of_trained_scenes(tmp_path, paper_run):
    settings = {"init_from": paper_run, "frozen": "/encoder/|^ggn/", "data__train": "synthetic:val[:4]", "num_steps": 2}
    assert main(train_arguments(tmp_path, **settings)) == 0
    (before, parent), (after, child) = (load_model(path, ModelRecord) for path in (paper_run, tmp_path))
    assert jax.tree.all(jax.tree.map(np.array_equal, before["ggn"], after["ggn"]))
    assert 0 < np.abs(before["lon"]["distance"]["kernel"] - after["lon"]["distance"]["kernel"]).max() < 0.007
    assert len(child.trained_on.photos) == 12 and parent.trained_on.photos < child.trained_on.photos


def test_bad_input_is_one_line_before_anything_is_compiled(tmp_path, rooms, refused, monkeypatch):
    monkeypatch.setattr(jax, "jit", None)
    run, scenes = tmp_path / "run", tmp_path / "scenes.jsonl"
    assert "unknown config key 'batchsize'; did you mean 'batch_size'" in refused(*train_arguments(run, batchsize=2))
    assert "num_steps takes a value like 6" in refused(*train_arguments(run, num_steps="many"))
    assert "batch_size must be from 1" in refused(*train_arguments(run, batch_size=0))
    assert "no config 'papr'" in refused("train", "--config", "papr", "--workdir", run)
    write_scenes(scenes, [rooms[0], rooms[1].replace(image=tmp_path / "gone.jpg")])
    for key in ("data__train", "data__val"):
        assert f"scenes.jsonl, line 2: {tmp_path / 'gone.jpg'}: No such file" in refused(
            *train_arguments(run, **{key: scenes})
        )
    scenes.write_text('{"id": "a", "width": "wide"}')
    assert "scenes.jsonl, line 1: " in refused(*train_arguments(run, data__train=scenes))


def test_the_authors_schedule_is_stated_in_epochs():
    rate = make_schedule(paper.get_config().optimizer, 10_000, 100)
    assert [float(rate(step)) for step in (0, 99, 100, 299, 300, 9000)] == pytest.approx(
        [1e-4, 1e-4, 7e-5, 7e-5, 4.9e-5, 1e-5]
    )


@pytest.mark.parametrize("name", [*config_names(), "paper:ggn", "paper:lon", "sunrgbd_paper:8", "sunrgbd_onepass:8"])
def test_every_config_has_something_to_minimise(name):
    assert loss_weights(load_config(name))


@pytest.mark.parametrize("base", ["paper", "onepass"])
def test_every_setting_changes_its_base_in_its_own_way(base):
    configs = [
        as_json(load_config(base, [("setting", name), ("init_from", "pretrained")])) | {"setting": ""}
        for name in SETTINGS
    ]
    assert len({str(traverse_util.flatten_dict(config)) for config in configs}) == 8


def test_s4_reads_no_3d_label_and_s6_projects_its_boxes(rooms):
    def scene(setting):
        config = load_config("onepass", [("setting", setting), ("data.train", "synthetic:train[:2]")])
        return TrainingSet(config.data, photoless=True)[0]

    flat = scene("s4")
    assert flat.things.has_2d.any() and not flat.things.has_3d.any()
    assert (flat.layout, flat.camera.pitch, flat.camera.roll) == (None, None, None)
    np.testing.assert_allclose(scene("s6").things.box2d, rooms[0].projected_boxes())
