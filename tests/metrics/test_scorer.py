import numpy as np
import pytest

from coopjax.metrics import PAPER, score_scenes
from coopjax.scenes import Camera, Objects, Scene
from tests.strategies import K, box


def things(*rows):
    """(label, x, score) a cube of a metre, three metres ahead."""
    labels, xs, scores = zip(*rows, strict=True)
    cubes = box([[x, 3, 0] for x in xs], [1, 1, 1], 0.0)
    return Objects.of(labels, boxes=cubes, scores=scores, box2d=[[100 + 20 * x, 0, 110 + 20 * x, 9] for x in xs])


TRUTH = Scene(
    "a",
    None,
    640,
    480,
    camera=Camera(K, -0.1, 0.0),
    layout=box((0, 2, 0), (6, 6, 3)),
    objects=things(("bed", 0, 1), ("desk", 2, 1)),
)


def test_the_truth_scores_perfectly_in_any_frame():
    for truth, prediction in [
        (TRUTH, TRUTH),
        (TRUTH.facing(0.7), TRUTH),
        (TRUTH.facing(0.7), TRUTH.facing(0.7).replace(camera=Camera())),
    ]:
        scores = score_scenes([truth], [prediction])
        figures = [
            scores["detection"]["mean_ap"],
            scores["layout"]["iou"],
            scores["boxes"]["mean_iou3d"],
            *scores["holistic"].values(),
        ]
        assert figures == pytest.approx([1] * 7)


def test_strict_ranks_by_score_and_counts_undetected_classes_and_paper_does_neither():
    prediction = Scene("a", objects=things(("bed", -3, 0.1), ("bed", 0, 0.9)))
    assert score_scenes([TRUTH], [prediction])["detection"]["ap"] == {"bed": 1, "desk": 0}
    assert score_scenes([TRUTH], [prediction], protocol=PAPER)["detection"]["ap"] == {"bed": 0.5}


def test_a_scene_without_a_prediction_is_missed():
    scores = score_scenes([TRUTH, TRUTH.replace(id="b")], [TRUTH])
    assert [scores["detection"]["mean_ap"], scores["layout"]["iou"], scores["holistic"]["rr"]] == [0.5] * 3
    assert scores["boxes"]["mean_iou3d"] == pytest.approx(0.5)
    assert scores["intervals"]["layout.iou"] == [0, 1]
    assert score_scenes([TRUTH, TRUTH.replace(id="b")], [TRUTH], protocol=PAPER)["layout"]["iou"] == 1


def test_what_is_unlabelled_is_not_held_against_a_prediction():
    prediction = Scene("a", objects=things(("lamp", -2, 1), ("bed", 0, 0.5), ("desk", 2, 0.5)))
    assert score_scenes([TRUTH], [prediction])["holistic"]["pg"] == pytest.approx(2 / 3)
    assert score_scenes([TRUTH.replace(classes_3d=("bed", "desk"))], [prediction])["holistic"]["pg"] == 1
    for truth in (TRUTH.replace(classes_3d=()), TRUTH.replace(objects=None)):
        assert "detection" not in score_scenes([truth], [prediction])


def test_box_iou_is_averaged_within_each_class_first():
    truth = TRUTH.replace(objects=things(("bed", 0, 1), ("bed", 2, 1), ("desk", -2, 1)))
    prediction = truth.with_objects(boxes=box([[0, 3, 0], [2, 3, 0], [-2, 9, 0]], np.ones((3, 3)), np.zeros(3)))
    assert score_scenes([truth], [prediction])["boxes"]["mean_iou3d"] == pytest.approx(0.5)


@pytest.mark.parametrize("size", [1e4, 1e9])
def test_an_absurd_room_is_scored_like_one_that_just_fills_the_view(size):
    huge, large = (
        score_scenes([TRUTH], [Scene("a", layout=box(size=[side] * 3))])["layout"]["iou"] for side in (size, 30)
    )
    assert huge == pytest.approx(large, abs=0.01)
    assert 0.2 < huge < 0.8


def test_camera_error_is_in_degrees():
    scores = score_scenes([TRUTH], [Scene("a", camera=Camera(None, -0.1 + np.radians(2), np.radians(-1)))])
    assert scores["camera"] == pytest.approx({"pitch_mae_deg": 2, "roll_mae_deg": 1})
