import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopjax.geometry.skeletons import SKELETONS, project_skeleton
from coopjax.inference.skeleton_retrieval import nearest
from coopjax.scenes.skeletons import FoundSkeleton


def found(category, azimuth, *deformation):
    skeleton = SKELETONS[category]
    points = np.array(skeleton.shape(*deformation, *[0] * (len(skeleton.ranges) - len(deformation))), float)
    return FoundSkeleton("", category, project_skeleton(points, azimuth=azimuth, elevation=0.3), points, azimuth, 0.3)


def test_structure_and_viewpoint_give_different_neighbours_within_a_category():
    skeletons = [found("chair", 3.0), found("bed", 3.0), found("chair", 1.0, 0.1), found("chair", -3.0, 1.0)]
    by_structure, by_viewpoint = nearest(skeletons, "structure"), nearest(skeletons, "viewpoint")
    assert [i for i, _ in by_structure[0]] == [2, 3] and by_structure[1] == []
    assert by_viewpoint[0] == [(3, pytest.approx(2 * np.pi - 6)), (2, pytest.approx(2))]


@given(st.floats(-np.pi, np.pi), st.floats(-0.4, 1.8), st.floats(-0.4, 1.8))
def test_a_tables_canonical_form_is_the_same_table(azimuth, width, depth):
    table = found("table", azimuth, 0, width, depth).canonical()
    sides = np.ptp(table.keypoints3d, axis=0)
    assert sides[0] >= sides[2] and abs(table.azimuth) <= np.pi / 2 + 1e-9
    np.testing.assert_array_equal(np.sign(table.keypoints3d), SKELETONS["table"].bases[0])
    pixels = project_skeleton(table.keypoints3d, azimuth=table.azimuth, elevation=0.3)
    np.testing.assert_allclose(pixels, table.keypoints2d, atol=1e-6)
