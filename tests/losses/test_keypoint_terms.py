import jax
import numpy as np
import pytest

from coopjax.geometry.heatmaps import Peaks
from coopjax.geometry.skeletons import HAS_POINT, RELABELLINGS
from coopjax.losses import keypoint_terms
from coopjax.losses.keypoint_terms import Crops, KeypointBatch, KeypointPrediction
from coopjax.models.interpreter import Interpretation
from coopjax.synthetic.skeletons import sample_skeletons


def test_reprojection_allows_for_symmetry_and_skips_missing_labels():
    category, _, truth = sample_skeletons(np.random.default_rng(0), 30)
    present = HAS_POINT[category] & (np.arange(14) != 2)
    points = np.where(present[..., None], truth.project(category), 99)
    labels = Peaks(points, np.zeros(present.shape), present).reordered(RELABELLINGS[category, 2])
    batch = KeypointBatch(Crops(None, category, None, None, labels), None)

    @jax.jit
    def loss(shift):
        prediction = KeypointPrediction(of_crops=Interpretation(truth, np.zeros((30, 2)) + shift, None))
        return keypoint_terms.reprojection(prediction, batch, beta=1e-6)

    (exact, count), (shifted, _) = loss(np.zeros(2)), loss(np.array([0.06, 0.08]))
    assert count == present.sum() and exact / count < 1e-5
    assert shifted / count == pytest.approx(0.1, rel=0.05)
