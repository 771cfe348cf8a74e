import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from coopjax.geometry.skeletons import SKELETONS
from coopjax.metrics import keypoints as metrics

CHAIR = SKELETONS["chair"].bases[0]


def test_2d_measures_on_values_worked_by_hand():
    truth = np.array([(0, 0), (40, 0), (0, 30), (np.nan, np.nan)])
    errors, disagreement = np.array([1.0, 5, 30, np.nan]), np.array([0.0, 4, 2, 2])
    assert metrics.mean_error(errors, truth) == pytest.approx(12 / 50)
    assert (metrics.pck(errors, truth), metrics.pck(errors, truth, 0.2)) == pytest.approx((1 / 3, 2 / 3))
    assert metrics.pcp(errors, disagreement) == pytest.approx(2 / 3)
    assert metrics.average_error(errors, disagreement) == pytest.approx((1 + 1.25 + 5) / 3)


@pytest.mark.parametrize("name", ["table", "swivelchair"])
def test_turned_labels_are_no_error_but_mirrored_ones_are(name):
    skeleton = SKELETONS[name]
    points = np.random.default_rng(0).normal(size=(skeleton.size, 3))
    turned, mirrored = points[list(skeleton.turn)], points[list(skeleton.mirror)]
    assert metrics.point_errors(turned[:, :2], points[:, :2], name).max() == 0
    assert metrics.point_errors(mirrored[:, :2], points[:, :2], name).mean() > 0.3
    assert metrics.structure_rmse(turned, points, name) < 1e-6


@given(st.integers(0, 2**32 - 1))
def test_structure_error_ignores_similarities_but_not_reflections(seed):
    rng = np.random.default_rng(seed)
    moved = Rotation.random(rng=rng).apply(CHAIR) * rng.uniform(0.1, 10) + rng.normal(size=3)
    assert metrics.structure_rmse(moved, CHAIR, "chair") < 1e-6
    assert metrics.structure_rmse(-moved, CHAIR, "chair") > 0.1


def test_structure_error_of_a_stretched_cube():
    cube = SKELETONS["table"].bases[0]
    # The best scale is 4 / 6, which leaves (1/3, 1/3, 1/3) at each corner of a cube with a diagonal of 2√3.
    assert metrics.structure_rmse(cube * (1, 2, 1), cube, "table") == pytest.approx(1 / 6)


def test_azimuth_error_wraps_and_recall_counts():
    assert metrics.azimuth_error(np.radians(175), np.radians(-175)) == pytest.approx(10)
    assert metrics.azimuth_error(np.radians(100), 0, "table") == pytest.approx(10)
    thresholds, recall = metrics.recall_curve(np.array([1, 10, 25, 99]), 30, 3)
    assert (thresholds.tolist(), recall.tolist()) == ([10, 20, 30], [0.5, 0.5, 0.75])
