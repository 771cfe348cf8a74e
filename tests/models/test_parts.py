import jax
import numpy as np
import pytest

from coopjax.data.canvas import to_canvas
from coopjax.errors import InputError
from coopjax.models import model_file
from coopjax.models.detector import soft_nms
from coopjax.models.edges import snap_to_edges
from coopjax.models.model_file import ModelRecord
from coopjax.models.priors import TYPICAL_SIZES, PriorCounter
from coopjax.scenes import Objects, Scene
from coopjax.scenes.photos import load_photo
from coopjax.training.transfer import inherit
from tests.strategies import box


def test_soft_nms_lowers_overlapping_boxes_and_keeps_the_rest():
    boxes = np.float32([[0, 0, 10, 10], [0, 0, 10, 5], [20, 0, 30, 10]])
    order, scores = soft_nms(*jax.device_put((boxes, np.float32([0.9, 0.8, 0.5]), np.zeros(3, int))), 3)
    assert order.tolist() == [0, 2, 1]
    np.testing.assert_allclose(scores, [0.9, 0.5, 0.8 * np.exp(-0.25 / 0.24)], rtol=1e-5)


def test_edges_correct_a_camera_that_is_off_and_a_blank_photo_leaves_it(rooms):
    snap, error, errors = jax.jit(snap_to_edges), np.radians([1.5, -1.5, 4]), []
    for room in rooms:
        canvas = to_canvas(load_photo(room.image), (294, 392), upright=room.height > room.width)
        truth = np.array([room.camera.pitch, room.camera.roll, room.layout.heading])
        errors.append(snap(canvas, room.camera.K, room.size, truth + error, np.ones(3, bool)) - truth)
    assert (np.median(np.abs(errors), axis=0) < 0.7 * np.abs(error)).all()
    np.testing.assert_allclose(snap(0 * canvas, room.camera.K, room.size, truth, np.ones(3, bool)), truth, atol=1e-5)


def test_priors_sort_the_sides_of_frontless_boxes_and_fall_back_on_the_table():
    counter = PriorCounter()
    counter.add(Scene("a", objects=Objects.of(["bed"] * 2, boxes=box(size=[[2, 1, 1], [1, 2, 1]]), has_front=False)))
    counter.add(Scene("b", objects=Objects.of(["lamp"], box2d=[0, 0, 1, 1])))
    bed, lamp = counter.priors().by_class
    assert (bed.size, bed.has_3d, bed.has_front) == ((2, 1, 1), True, False)
    assert (lamp.size, lamp.has_3d) == (TYPICAL_SIZES["lamp"], False)


def test_inherited_weights_follow_their_class_by_name():
    source = {"head": {"class_bias": np.array([1.0, 2.0]), "kernel": np.ones(2)}}
    fresh = {"head": {"class_bias": np.zeros(3), "kernel": np.zeros(2)}}
    params = inherit(fresh, source, ["sofa", "lamp", "bed"], ["bed", "sofa"])["head"]
    assert (params["class_bias"].tolist(), params["kernel"].tolist()) == ([2, 0, 1], [1, 1])


def test_a_newer_or_damaged_model_file_is_refused(tmp_path, monkeypatch):
    params, record = model_file.load_model("shipped", ModelRecord)
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "VERSION", 2)
        model_file.save_model(path := tmp_path / "model.safetensors", params, record)
    with pytest.raises(InputError, match="newer coopjax"):
        model_file.load_model(path, ModelRecord)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match="damaged"):
        model_file.load_model(tmp_path, ModelRecord)
