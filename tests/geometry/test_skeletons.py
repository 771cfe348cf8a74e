import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopjax.geometry.heatmaps import Peaks, log_gaussians, read_peaks
from coopjax.geometry.skeletons import (
    BASES,
    CATEGORIES,
    HAS_POINT,
    RELABELLINGS,
    SKELETONS,
    SWIVEL_CHAIR,
    TABLE,
    Fit,
    best_order,
    project_skeleton,
    skeleton_points,
    spread_of,
    wheel_angle,
    with_wheels,
)
from coopjax.synthetic.portraits import render_portrait
from coopjax.synthetic.skeletons import sample_skeletons

MEAN = np.eye(BASES)[0]
seeds = st.integers(0, 2**32)


def test_a_known_chair_projects_to_known_pixels():
    pose = {"azimuth": np.radians(30), "elevation": np.radians(15), "translation": (10, -20), "inverse_focal": 1 / 300}
    pixels = project_skeleton(skeleton_points(0, 40 * MEAN), **pose) + np.array([120, 160])
    np.testing.assert_allclose(pixels[[0, 5, 8]], [(114.80, 239.97), (187.84, 142.99), (74.36, 56.68)], atol=0.01)


@pytest.mark.parametrize("name", CATEGORIES)
def test_bases_add_up_to_the_shape_and_mirror_onto_themselves(name):
    skeleton = SKELETONS[name]
    a = np.random.default_rng(0).uniform(*np.transpose(skeleton.ranges))
    np.testing.assert_allclose(np.tensordot([1, *a], skeleton.bases, 1), skeleton.shape(*a), atol=1e-9)
    mean, mirror = skeleton.bases[0], np.array(skeleton.mirror)
    wheels = 5 * (name == "swivelchair")
    np.testing.assert_allclose((mean[mirror] * (-1, 1, 1))[wheels:], mean[wheels:], atol=1e-9)
    assert {point for edge in skeleton.edges for point in edge} == set(range(skeleton.size))


@pytest.mark.parametrize(("category", "degrees", "moved"), [(TABLE, 90, 8), (SWIVEL_CHAIR, 72, 5)])
def test_a_relabelling_is_a_turn(category, degrees, moved):
    points = skeleton_points(category, MEAN)
    relabelled = project_skeleton(points[RELABELLINGS[category, 1]], azimuth=0.2, elevation=0.3)
    turned = project_skeleton(
        points, azimuth=0.2 + np.radians(degrees) * (1 if category == TABLE else -1), elevation=0.3
    )
    np.testing.assert_allclose(relabelled[:moved], turned[:moved], atol=1e-6)


@given(seeds)
def test_the_best_order_undoes_any_relabelling(seed):
    rng = np.random.default_rng(seed)
    category, points = rng.integers(5, size=6), rng.normal(size=(6, 14, 2))
    shuffled = np.take_along_axis(points, RELABELLINGS[category, rng.integers(5, size=6)][..., None], 1)
    order = best_order(shuffled, points + 0.01, category, HAS_POINT[category])
    np.testing.assert_array_equal(np.take_along_axis(shuffled, order[..., None], 1), points)


@given(seeds)
def test_sampled_skeletons_are_centred_and_scale_with_their_unit(seed):
    category, peaks, truth = sample_skeletons(np.random.default_rng(seed), 20)
    center, radius = spread_of(truth.project(category), HAS_POINT[category])
    np.testing.assert_allclose(center, 0, atol=1e-5)
    np.testing.assert_allclose(radius, 1, atol=1e-5)
    np.testing.assert_allclose(truth.scaled(7.0).project(category), 7 * truth.project(category), atol=1e-4)
    assert peaks.present.sum(-1).min() >= 4


def test_only_swivel_chairs_have_their_wheels_turned():
    turned = with_wheels(np.arange(5), np.full((5, BASES - 1), 0.1), np.full(5, 0.4))
    assert wheel_angle(turned[SWIVEL_CHAIR]) == pytest.approx(0.4)
    assert (np.delete(turned, SWIVEL_CHAIR, 0) == 0.1).all()


def test_the_viewpoint_is_relative_to_the_ray():
    right, low = (Fit(1.0, np.zeros(8), 0.5, 0.0, 0.0, np.array(t), 0.5) for t in ((2.0, 0), (0, 2.0)))
    assert right.viewpoint() == pytest.approx((0.5 + np.pi / 4, 0))
    assert low.viewpoint() == pytest.approx((0.5, np.pi / 4))


def test_the_projection_has_gradients_even_at_the_camera():
    def total(g):
        return project_skeleton(skeleton_points(0, MEAN), azimuth=0.0, elevation=0.0, inverse_focal=g)[5].sum()

    slopes = jax.jit(jax.vmap(jax.grad(total)))(np.array([0.0, 0.5, 1.0, 9.0]))
    np.testing.assert_allclose(slopes, [1, 4, 0, 0], atol=1e-5)  # The point is at x = 1, one unit nearer.


@pytest.mark.parametrize("seed", range(5))
def test_a_portraits_keypoints_follow_its_skeleton(seed):
    portrait = render_portrait(seed)
    mean = SKELETONS[portrait.category].bases[0]
    seen = project_skeleton(portrait.keypoints3d, azimuth=portrait.azimuth, elevation=0.3, inverse_focal=0.2)
    fixed = slice(5 * (portrait.category == "swivelchair"), None)
    for axis in range(3):
        assert np.corrcoef(portrait.keypoints3d[fixed, axis], mean[fixed, axis])[0, 1] > 0.9
    assert np.corrcoef(seen[:, 0], portrait.keypoints[:, 0])[0, 1] > 0.95
    assert (portrait.keypoints > 0).all() and (portrait.keypoints < portrait.image.shape[1::-1]).all()


@given(seeds)
def test_peaks_are_read_back_through_specks(seed):
    rng = np.random.default_rng(seed)
    place = rng.uniform(5, (25, 35))
    clean = np.exp(log_gaussians(place, 1.5, (40, 30)))
    found, deviation = read_peaks(clean)
    np.testing.assert_allclose(found, place, atol=0.03)
    np.testing.assert_allclose(deviation, 1.5, rtol=0.15)
    np.testing.assert_allclose(read_peaks(np.where(rng.random(clean.shape) < 0.01, 1, clean))[0], place, atol=0.5)


def test_a_rival_peak_shows_as_blur():
    assert read_peaks(np.exp(log_gaussians(np.array([[5.0, 9], [25, 9]]), 1.0, (20, 30))).sum(0))[1][0] > 10


def test_mirrored_peaks_are_those_of_the_opposite_azimuth():
    left, right = (project_skeleton(skeleton_points(3, MEAN), azimuth=a, elevation=0.3) for a in (0.6, -0.6))
    np.testing.assert_allclose(Peaks(left, np.zeros(14), HAS_POINT[3]).mirrored(3, 0.0).points, right, atol=1e-6)
