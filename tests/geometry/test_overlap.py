import json

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import shapely
from hypothesis import given, settings

from coopjax import geometry as g
from coopjax.geometry.overlap import iou_formula
from tests.strategies import angles, box, boxes, from_json, numbers, vectors

gradient = jax.jit(jax.grad(g.box_iou, argnums=(0, 1)))


def single(a):
    return jax.tree.map(lambda x: jnp.asarray(x, jnp.float32), a)


def reference(a, b):
    area = shapely.intersection(shapely.Polygon(g.footprint(a)), shapely.Polygon(g.footprint(b)), grid_size=1e-10).area
    top, bottom = (f(x.center[2] + s * x.size[2] / 2 for x in (a, b)) for f, s in [(min, 1), (max, -1)])
    shared = area * max(top - bottom, 0)
    return shared / (a.size.prod() + b.size.prod() - shared)


@settings(max_examples=400)
@given(boxes, boxes)
def test_agrees_with_shapely_is_symmetric_and_in_range(a, b):
    forth, back = g.box_iou(single(a), single(b)), g.box_iou(single(b), single(a))
    assert 0 <= forth <= 1
    assert [forth, back] == pytest.approx([reference(a, b)] * 2, abs=1e-4)


@given(boxes, boxes, angles, vectors(numbers(-30000, 30000)))
def test_rigid_motion_changes_nothing(a, b, angle, shift):
    moved = (g.Box(x.center + shift, x.size, x.heading) for x in (g.turn_box(a, angle), g.turn_box(b, angle)))
    assert g.box_iou(*moved) == pytest.approx(float(g.box_iou(a, b)), abs=1e-4)


@given(boxes, boxes)
def test_gradients_are_finite(a, b):
    empty = g.Box(a.center, 0 * a.size, a.heading)
    for pair in [(a, b), (a, a), (a, empty), (empty, empty)]:
        assert all(np.isfinite(x).all() for x in jax.tree.leaves(gradient(*map(single, pair))))


@pytest.mark.parametrize("heading", [0.0, 0.4])
def test_gradients_match_finite_differences(heading):
    a, b = box(), box((0.3, 3.2, 0.1), (1.7, 1.2, 0.9), heading)

    def iou(values):
        return iou_formula(a, g.Box(values[:3], values[3:6], values[6]))

    values = np.r_[b.center, b.size, b.heading]
    numeric = [(iou(values + step) - iou(values - step)) / 2e-6 for step in 1e-6 * np.eye(7)]
    np.testing.assert_allclose(np.hstack(jax.tree.leaves(gradient(a, b)[1])), numeric, atol=1e-4)


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (box(), 1),
        (box(heading=np.pi), 1),
        (box((2, 3, 0)), 0),
        (box((1, 3, 0)), 1 / 3),
        (box(size=(0, 0, 0)), 0),
        (box(size=(-2, 1, 1)), 1),
        (box(heading=np.pi / 2), 1 / 3),
    ],
)
def test_worked_cases(other, expected):
    assert g.box_iou(box(), other) == pytest.approx(expected, abs=1e-6)


def test_pairwise_and_suppression():
    three = box([[0, 3, 0], [0.2, 3, 0], [5, 3, 0]], [[2, 1, 1]] * 3, [0, 0, 0])
    np.testing.assert_allclose(g.pairwise_box_iou(three, three[:2]), [[1, 9 / 11], [9 / 11, 1], [0, 0]], atol=1e-6)
    scores = np.array([0.5, 0.9, 0.1])
    assert g.box_nms(three, scores).tolist() == [False, True, True]
    assert g.box_nms(three, scores, labels=np.arange(3)).all()
    assert g.box_nms(three[:0], scores[:0]).shape == (0,)


@pytest.mark.parametrize("name", ["iou_pairs", "iou_reported_bugs"])
def test_the_oracle_and_other_libraries_bugs(data, name):
    pairs = json.loads((data / "metric_oracle" / f"{name}.json").read_text())
    pairs = pairs["pairs"] if name == "iou_pairs" else pairs
    a, b, expected = (from_json([p["a"] for p in pairs]), from_json([p["b"] for p in pairs]), [p["iou"] for p in pairs])
    for first, second in [(a, b), (b, a)]:
        np.testing.assert_allclose(g.box_iou(single(first), single(second)), expected, atol=1e-4)
        np.testing.assert_allclose(iou_formula(first, second), expected, atol=1e-8)
