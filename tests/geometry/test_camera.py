import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given

from coopjax import geometry as g
from coopjax import losses
from tests.strategies import SIZE, K, box, cameras, numbers

LEVEL = {"pitch": 0.0, "roll": 0.0, "K": K}


def test_a_known_point():
    np.testing.assert_allclose(g.project_points([1.0, 2.0, 0.5], **LEVEL), [330 + 260, 230 - 125])


def test_looking_up_moves_the_horizon_down_and_rolling_right_raises_its_right_end():
    assert g.project_points([0, 5, 0], pitch=0.2, roll=0.0, K=K)[1] == pytest.approx(230 + 500 * np.tan(0.2))
    assert g.project_points([1, 5, 0], pitch=0.0, roll=0.2, K=K)[1] < 230


@given(numbers(-1.5, 1.5, 0.0), numbers(-3, 3, 0.0), numbers(-3, 3, 0.0))
def test_angles_come_back_from_the_matrix(pitch, roll, yaw):
    rotation = g.world_from_camera(pitch, roll, yaw)
    np.testing.assert_allclose(rotation @ rotation.T, np.eye(3), atol=1e-12)
    np.testing.assert_allclose(g.camera_angles(rotation), [pitch, roll, yaw], atol=1e-9)


@given(cameras, numbers(-200, 200), numbers(0.25, 20))
def test_the_parametrization_inverts(camera, shift, distance):
    center = g.center_from_image(jnp.array([300.0, 200.0]), [shift, -shift / 2], distance, **camera)
    offset, back = g.image_from_center(center, [300.0, 200.0], **camera)
    np.testing.assert_allclose(offset, [shift, -shift / 2], atol=2e-3)
    assert back == pytest.approx(distance, rel=1e-5)


def test_leading_axes_agree_with_vmap():
    rng = np.random.default_rng(0)
    pixels, distance, pitch = (rng.uniform(0, 400, (2, 3, 2)), rng.uniform(1, 4, (2, 3)), rng.normal(0, 0.2, (2, 3)))

    def lift(pixels, distance, pitch):
        return g.center_from_image(pixels, jnp.zeros(2), distance, pitch=pitch, roll=0.1, K=K)

    np.testing.assert_allclose(
        lift(pixels, distance, pitch), jax.jit(jax.vmap(jax.vmap(lift)))(pixels, distance, pitch), atol=1e-5
    )


def test_a_wrong_last_axis_is_refused():
    with pytest.raises(ValueError, match="length 2"):
        g.pixel_rays(np.zeros(3), **LEVEL)


def test_geometry_has_no_matmul_for_an_accelerator_to_round():
    def everything(a, pitch):
        camera = {"pitch": pitch, "roll": pitch}
        return (
            g.box_iou(a, g.box_from_opencv(g.box_to_opencv(a, **camera), **camera)),
            g.center_from_image(a.center[:2], a.size[:2], pitch, K=K, **camera),
            losses.projection_loss(a, jnp.ones(4), K=K, image_size=SIZE, **camera),
            losses.corner_loss(a, a, has_front=False) + losses.physical_loss(a, a),
        )

    assert "dot_general" not in str(jax.make_jaxpr(everything)(box(), 0.1))


def test_importing_the_geometry_loads_nothing_heavy():
    code = "import sys, coopjax.geometry, coopjax.losses; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "jax" in loaded
    assert not {"flax", "tensorflow_datasets", "matplotlib", "PIL"} & set(loaded)
