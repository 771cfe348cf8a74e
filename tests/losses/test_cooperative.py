import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given

from coopjax import geometry as g
from coopjax.geometry.boxes import quarter_turn
from coopjax.losses import corner_loss, masked, physical_loss, projection_loss
from tests.strategies import SIZE, K, angles, box, boxes

CAMERA = {"pitch": 0.0, "roll": 0.0, "K": K, "image_size": SIZE}


def test_corner_loss_is_the_squared_distance_of_eight_corners():
    assert corner_loss(box((0.5, 3, 0)), box()) == pytest.approx(8 * 0.25)
    assert corner_loss(box((0.5, 3, 0)), box(), penalty=jnp.abs) == pytest.approx(8 * 0.5)


def test_only_a_front_makes_a_turn_cost():
    for turns in (1, 2, 3):
        assert corner_loss(box(), quarter_turn(box(), turns)) > 1
        assert corner_loss(box(), quarter_turn(box(), turns), has_front=False) == pytest.approx(0, abs=1e-9)


def test_projection_loss_is_the_squared_distance_of_four_corners():
    envelope = np.array([330 - 208, 230 - 100, 330 + 208, 230 + 100])
    assert projection_loss(box(), envelope, **CAMERA) == pytest.approx(0, abs=1e-6)
    assert projection_loss(box(), envelope + np.array([3, 0, 3, 0]), **CAMERA) == pytest.approx(4 * 9, rel=1e-4)
    assert projection_loss(box(size=(40, 1, 40)), [0, 0, 640, 480], **CAMERA) == 0


@given(angles)
def test_physical_loss_follows_a_turned_room(angle):
    room = g.turn_box(box((0, 0, 0), (4, 4, 3)), angle)
    assert physical_loss(g.turn_box(box((1.3, 0, 0)), angle), room) == pytest.approx(0.3, abs=1e-5)
    assert physical_loss(g.turn_box(box((0.9, 1.4, 0)), angle), room) == 0


@jax.jit
@jax.grad
def all_losses(a, b):
    return corner_loss(a, b, has_front=False) + physical_loss(a, b) + projection_loss(a, jnp.ones(4), **CAMERA)


@given(boxes, boxes)
def test_gradients_are_finite_even_around_the_camera(a, b):
    assert all(np.isfinite(x).all() for x in jax.tree.leaves(all_losses(a, b)))


def test_masked_leaves_out_what_is_masked():
    assert masked(jnp.array([[1.0, 3.0], [jnp.nan, 9.0]]), jnp.array([True, False])) == (2, 1)
