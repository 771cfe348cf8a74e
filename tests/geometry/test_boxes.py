import numpy as np
import pytest
from hypothesis import given

from coopjax import geometry as g
from coopjax.geometry.boxes import quarter_turn
from tests.strategies import SIZE, K, angles, box, boxes, cameras, numbers

LEVEL = {"pitch": 0.0, "roll": 0.0, "K": K}


def test_corner_order_and_heading():
    corners = g.box_corners(box((0, 0, 0), (4, 2, 6), np.pi / 2))
    np.testing.assert_allclose(corners[[0, 1, 2, 7]], [[1, -2, -3], [1, -2, 3], [-1, -2, -3], [-1, 2, 3]], atol=1e-12)


def test_a_box_that_reaches_behind_the_camera_is_clipped_and_not_mirrored():
    beside = box((1.5, 1, 0), (1, 6, 1))  # From y = -2 to 4, wholly to the right.
    np.testing.assert_allclose(g.project_box(beside, image_size=SIZE, **LEVEL), [330 + 520 / 4, 0, 640, 480])
    np.testing.assert_array_equal(g.project_box(box((0, -3, 0)), **LEVEL), 0)


def test_points_in_a_turned_box():
    points = np.array([[0, 3.9, 0], [0.9, 3, 0], [0, 3, 0.5]])
    assert g.points_in_box(points, box(heading=np.pi / 2)).tolist() == [True, False, False]


@given(boxes)
def test_aligning_undoes_any_quarter_turn(a):
    for turns in range(4):
        aligned = g.align_box(quarter_turn(a, turns), a)
        np.testing.assert_allclose(g.box_corners(aligned), g.box_corners(a), atol=1e-9)
    assert g.align_box(quarter_turn(a, 2), a, has_front=True).heading == pytest.approx(a.heading + np.pi)


@given(boxes)
def test_a_mirror_keeps_the_front_in_front(a):
    def front(b):
        return g.box_corners(b)[[0, 1, 4, 5]].mean(0)

    np.testing.assert_allclose(front(g.mirror_box(a)), front(a) * [-1, 1, 1], atol=1e-9)


@given(boxes, cameras)
def test_conversions_return_the_same_box(a, camera):
    pose = {"pitch": camera["pitch"], "roll": camera["roll"], "yaw": 0.3}
    for back in (
        g.box_from_sunrgbd(*g.box_to_sunrgbd(a)),
        g.box_from_opencv(g.box_to_opencv(a, **pose), **pose),
        g.box_from_mmdet3d(g.box_to_mmdet3d(a)),
    ):
        np.testing.assert_allclose(g.box_corners(back), g.box_corners(a), atol=1e-9)


def test_conversions_on_worked_cases():
    left_handed = g.box_from_sunrgbd([0, 3, 0], [[0, -1, 0], [-1, 0, 0], [0, 0, 1]], [1, -0.5, 0.5])
    assert left_handed.heading == pytest.approx(np.pi / 2)
    np.testing.assert_allclose(left_handed.size, [2, 1, 1])
    np.testing.assert_allclose(g.box_to_mmdet3d(box(heading=0.3)), [0, 3, -0.5, 2, 1, 1, 0.3])
    np.testing.assert_allclose(g.box_to_opencv(box(), pitch=0.0, roll=0.0)[0], [-1, 0.5, 2.5])


@given(boxes, cameras)
def test_opencv_corners_project_with_plain_k(a, camera):
    a = g.Box(a.center + np.array([0, 9, 0]), a.size, a.heading)
    pixels = g.box_to_opencv(a, pitch=camera["pitch"], roll=camera["roll"]) @ K.T
    np.testing.assert_allclose(pixels[:, :2] / pixels[:, 2:], g.project_points(g.box_corners(a), **camera), atol=1e-6)


@given(angles, numbers(0, 12))
def test_bins_return_the_value(angle, distance):
    circle, line = g.Bins(-2.6, np.pi / 3, 6, circular=True), g.Bins(0.5, 1.0, 6)
    index, residual = circle.encode(np.array(angle))
    assert 0 <= index < 6 and abs(residual) <= 0.5
    assert g.wrap_angle(circle.decode(index, residual) - angle) == pytest.approx(0, abs=1e-9)
    assert line.decode(*line.encode(np.array(distance))) == pytest.approx(distance)


def test_size_templates_invert():
    template, size = np.array([1.0, 2, 3]), np.array([0.5, 2, 9])
    np.testing.assert_allclose(g.size_from_template(template, g.size_residual(template, size)), size)
