"""The shipped model, through the Python interface."""

import io

import jax
import numpy as np
import pytest
from PIL import Image

import coopjax
from coopjax.errors import InputError
from coopjax.inference.boxes2d import given_boxes
from coopjax.metrics import score_scenes
from coopjax.models.model_file import model_path
from coopjax.scenes import Objects, SceneFile
from coopjax.scenes.photos import load_photo

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def room(rooms, shipped):
    return next(room for room in rooms if shipped(room.image, room.camera.K).labels)


def test_the_weights_are_small_and_know_19_classes(shipped):
    assert model_path("shipped").stat().st_size < 15e6
    assert len(shipped.classes) == 19


def test_it_is_accurate_on_another_camera(shipped, data):
    truths = list(SceneFile(data / "sample" / "other_camera.jsonl"))
    scores = score_scenes(truths, [shipped(truth.image, truth.camera.K) for truth in truths])
    assert max(scores["camera"].values()) < 2.5
    assert scores["holistic"]["rr"] > 0.6


@pytest.mark.newest
def test_sideways_and_enlarged_copies_give_the_same_scene(shipped, room):
    picture, exif, plain = load_photo(room.image), Image.Exif(), shipped(room.image, fov=60)
    exif[0x0112] = 6
    picture.transpose(Image.Transpose.ROTATE_90).save(sideways := io.BytesIO(), "png", exif=exif)
    np.testing.assert_array_equal(shipped(sideways.getvalue(), fov=60).boxes.center, plain.boxes.center)
    large = shipped(picture.resize((4 * picture.width, 4 * picture.height), Image.Resampling.LANCZOS), fov=60)
    np.testing.assert_allclose(large.boxes.center[0], plain.boxes.center[0], atol=0.05)
    np.testing.assert_allclose(large.things.box2d[0], 4 * plain.things.box2d[0], atol=12)


def test_a_known_camera_is_used_and_its_height_sets_the_scale(shipped, room):
    low, high = (shipped(room.image, room.camera.K, pitch=-0.3, roll=0.02, height=height) for height in (1.0, 2.0))
    assert (low.camera.pitch, low.camera.roll) == pytest.approx((-0.3, 0.02))
    assert high.room.z_min == pytest.approx(-2)
    np.testing.assert_allclose(high.boxes.size, 2 * low.boxes.size)


def test_given_boxes_come_back_unchanged_and_in_order(shipped, room):
    odd = Objects.of(["harp", "shelves", "bed"], box2d=[[1, 2, 3, 4], [-50, 7, 90.123, 9999], [5, 5, 5, 5]])
    given = Objects.join([odd, given_boxes(room)[np.zeros(60, int)]])
    found = shipped(room.image, room.camera.K, objects=given).objects
    assert (found.labels.tolist(), found.box2d.tolist()) == (given.labels.tolist(), given.box2d.tolist())
    assert found.has_3d[:3].tolist() == [False, True, True] and found.size_from_prior[:3].tolist() == [
        False,
        True,
        False,
    ]
    assert np.isfinite(found.boxes.center[1:3]).all() and not found.has_front[1:3].any()


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_photo_of_nothing_has_no_objects(shipped, level):
    with pytest.warns(UserWarning, match="assuming a 67°"):
        scene = shipped(np.full((480, 640, 3), level, np.uint8))
    assert scene.labels == [] and np.isfinite(scene.layout.size).all()


def test_apply_works_under_jit_and_vmap(shipped, room):
    pixels, scene = np.asarray(load_photo(room.image)), shipped(room.image, room.camera.K)
    batched = jax.jit(jax.vmap(shipped.apply, (None, 0, None)))
    outputs = jax.tree.map(lambda x: x[1], batched(shipped.params, np.stack([0 * pixels, pixels]) / 255, room.camera.K))
    best = outputs.scores.argmax()
    assert outputs.mask[best] and shipped.classes[outputs.labels[best]] == scene.labels[0]
    np.testing.assert_allclose(outputs.boxes.center[best], scene.boxes.center[0], atol=0.05)


def test_another_backbone_is_refused():
    with pytest.raises(InputError, match="not a backbone"):
        coopjax.load_model(backbone=model_path("shipped"))
