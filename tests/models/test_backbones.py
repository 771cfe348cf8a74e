"""The reference numbers come from timm's and transformers' PyTorch models."""

import huggingface_hub
import jax
import numpy as np
import pytest

from coopjax.errors import InputError
from coopjax.models import dinov2, resnet, winograd
from coopjax.models.pretrained import find_weights, load_weights


@pytest.mark.slow
def test_resnet_matches_timm():
    y, x = np.mgrid[:256, :256]
    pixels = np.stack([(x * 3 + y) % 256, (x * y // 64) % 256, (x // 32 + y // 32) % 2 * 255], -1).astype(np.uint8)
    features = jax.jit(resnet.resnet)(resnet.params_from_timm(load_weights("timm/resnet34.tv_in1k")), pixels[None])
    expected = {27988: 12.34279, 3924: 10.11449, 5364: 7.51152, 32483: 4.40265, 12644: 2.62795, 11741: 1.61192}
    np.testing.assert_allclose(np.ravel(features)[list(expected)], list(expected.values()), atol=1e-4)


@pytest.mark.slow
def test_dinov2_matches_transformers_in_both_orientations():
    pixels = np.random.default_rng(0).integers(0, 256, (294, 392, 3)).astype(np.uint8)
    params = {"params": dinov2.params_from_hub(load_weights("facebook/dinov2-small"), 12)}
    wide, tall = np.asarray(
        jax.jit(dinov2.DinoV2(384, (12,)).apply)(params, np.stack([pixels] * 2), np.array([False, True]))
    )
    where = ([0, 100, 587], [0, 200, 383])
    np.testing.assert_allclose(wide.reshape(588, -1)[where], [1.49600, 2.56502, -3.80102], atol=1e-3)
    np.testing.assert_allclose(tall.swapaxes(0, 1).reshape(588, -1)[where], [1.30172, 0.85100, -3.28319], atol=1e-3)


def test_winograd_is_a_convolution():
    rng = np.random.default_rng(0)
    x, kernel = np.float32(rng.normal(size=(2, 8, 12, 5))), np.float32(rng.normal(size=(3, 3, 5, 7)))
    expected = jax.lax.conv_general_dilated(
        x, kernel, (1, 1), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"), precision="highest"
    )
    with jax.default_matmul_precision("highest"):
        np.testing.assert_allclose(
            jax.jit(winograd.convolve)(x, winograd.transform_kernel(kernel)), expected, atol=2e-4
        )


@pytest.mark.slow
def test_the_resnet_in_use_is_the_one_in_training():
    params = resnet.params_from_timm(load_weights("timm/resnet34.tv_in1k"))
    pixels = np.random.default_rng(0).integers(0, 256, (6, 128, 128, 3), np.uint8)
    expected = jax.jit(resnet.resnet)(params, pixels[:3])
    for weights in (params, resnet.transform_kernels(params, 128, np.float32)):
        np.testing.assert_allclose(jax.jit(resnet.resnet)(weights, pixels, count=3)[:3], expected, atol=1e-3)


@pytest.mark.slow
def test_the_cpu_route_has_the_plain_convolutions_gradient(monkeypatch):
    params = resnet.random_params(jax.random.key(0), (1, 1, 1, 1), 64)
    pixels = np.random.default_rng(0).integers(0, 256, (4, 128, 128, 3), np.uint8)

    def gradient():
        with jax.default_matmul_precision("highest"):
            return jax.jit(jax.grad(lambda params: (resnet.resnet(params, pixels) ** 2).mean()))(params)

    fast = gradient()
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    for ours, plain in zip(jax.tree.leaves(fast), jax.tree.leaves(gradient()), strict=True):
        assert np.linalg.norm(ours - plain) < 0.01 * np.linalg.norm(plain)


def test_without_a_network_the_cache_is_used_and_a_missing_backbone_is_explained(monkeypatch):
    cached = find_weights("facebook/dinov2-small")

    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    assert find_weights("facebook/dinov2-small") == find_weights(str(cached)) == cached
    with pytest.raises(InputError, match=r"someone/other: .*model\.safetensors.*--backbone FILE"):
        find_weights("someone/other")
