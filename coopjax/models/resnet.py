"""ResNet with basic blocks (He et al. 2016), as pure functions of weights under timm's names.

Batch norm always uses its stored statistics, so a result does not depend on the rest of the batch.
"""

from __future__ import annotations

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from coopjax.geometry.arrays import Array
from coopjax.models import winograd
from coopjax.models.pretrained import normalize_pixels

RESNET34 = (3, 4, 6, 3)


def _layers(stages: tuple[int, ...], width: int) -> dict[str, tuple[int, int, int]]:
    """Each convolution's (side, inputs, outputs), by its path."""
    layers, inputs = {"stem": (7, 3, width)}, width
    for stage, blocks in enumerate(stages):
        outputs = width << stage
        for block in range(blocks):
            name = f"layer{stage + 1}.{block}"
            layers |= {f"{name}.conv1": (3, inputs, outputs), f"{name}.conv2": (3, outputs, outputs)}
            if inputs != outputs:
                layers[f"{name}.downsample"] = (1, inputs, outputs)
            inputs = outputs
    return layers


def random_params(key: Array, stages: tuple[int, ...], width: int) -> dict[str, Any]:
    return {
        name: {
            "kernel": jax.nn.initializers.he_uniform()(jax.random.fold_in(key, i), (side, side, inputs, outputs)),
            "scale": jnp.full(outputs, 0.1 if name.endswith("conv2") else 1.0, jnp.float32),
            "bias": jnp.zeros(outputs),
            "running_mean": jnp.zeros(outputs),
            "running_var": jnp.ones(outputs),
        }
        for i, (name, (side, inputs, outputs)) in enumerate(_layers(stages, width).items())
    }


def params_from_timm(weights: dict[str, np.ndarray], stages: tuple[int, ...] = RESNET34) -> dict[str, Any]:
    def layer(name: str) -> dict[str, np.ndarray]:
        conv = "conv1" if name == "stem" else name.replace("downsample", "downsample.0")
        norm = conv.replace("conv", "bn").replace("downsample.0", "downsample.1")
        return {
            "kernel": weights[f"{conv}.weight"].transpose(2, 3, 1, 0),
            "scale": weights[f"{norm}.weight"],
            **{key: weights[f"{norm}.{key}"] for key in ("bias", "running_mean", "running_var")},
        }

    return {name: layer(name) for name in _layers(stages, 64)}


def _linear(x: Array, kernel: Array, stride: int) -> Array:
    """A convolution with PyTorch's padding, by whichever route is fastest."""
    if kernel.ndim == 3:
        return winograd.convolve(x, kernel)
    (batch, height, width, channels), side = x.shape, len(kernel)
    padding = [(side // 2,) * 2] * 2
    if jax.default_backend() == "cpu" and x.dtype == jnp.float32 and channels >= 128:
        # Winograd pays when there are channels enough to repay transforming the input, and tiles the kernel.
        if stride == 1 and not height % 4 and not width % 4 and channels <= batch * height * width:
            return winograd.convolve(x, winograd.transform_kernel(kernel))
        if stride == 2:  # As one matmul, the gradient takes a third of the time.
            x = jnp.pad(x, [(0, 0), *padding, (0, 0)])
            taps = [x[:, i : i + height : 2, j : j + width : 2] for i in range(side) for j in range(side)]
            return jnp.concatenate(taps, axis=-1) @ kernel.reshape(-1, kernel.shape[-1])
    return jax.lax.conv_general_dilated(x, kernel, (stride,) * 2, padding, dimension_numbers=("NHWC", "HWIO", "NHWC"))


def _convolve(layer: dict[str, Array], x: Array, stride: int = 1) -> Array:
    """Convolution and batch norm."""
    scale = layer["scale"] * jax.lax.rsqrt(layer["running_var"] + 1e-5)
    shift = layer["bias"] - layer["running_mean"] * scale
    return _linear(x, layer["kernel"].astype(x.dtype), stride) * scale.astype(x.dtype) + shift.astype(x.dtype)


def resnet(
    params: dict[str, Any], pixels: Float[Array, "batch height width 3"], dtype: Any = jnp.float32
) -> Float[Array, "batch rows columns channels"]:
    """The last stage's feature map, from RGB between 0 and 255."""
    x = _convolve(params["stem"], jnp.asarray(normalize_pixels(pixels), dtype), 2)
    x = jnp.pad(jax.nn.relu(x), [(0, 0), (1, 1), (1, 1), (0, 0)])
    x = jnp.maximum(jnp.maximum(x[:, :-2:2], x[:, 1:-1:2]), x[:, 2::2])  # A 3 × 3 max pool of stride 2.
    x = jnp.maximum(jnp.maximum(x[:, :, :-2:2], x[:, :, 1:-1:2]), x[:, :, 2::2])
    for block in sorted(name.removesuffix(".conv1") for name in params if name.endswith(".conv1")):
        shortcut = params.get(f"{block}.downsample")
        y = jax.nn.relu(_convolve(params[f"{block}.conv1"], x, 2 if shortcut else 1))
        x = jax.nn.relu(_convolve(params[f"{block}.conv2"], y) + (_convolve(shortcut, x, 2) if shortcut else x))
    return x


def resnet_of_first(count: Array, params: dict[str, Any], pixels: Array, dtype: Any = jnp.float32) -> Array:
    """`resnet` for use, not training, where only the first `count` images matter.

    The CPU takes them two at a time, so that padding costs nothing and one program serves every count.
    """
    if jax.default_backend() != "cpu" or dtype != jnp.float32 or pixels.shape[1] % 128:
        return resnet(params, pixels, dtype)
    chunk, shape = 2 - len(pixels) % 2, jax.eval_shape(resnet, params, pixels)

    def transformed(layer: dict[str, Array]) -> dict[str, Array]:
        side, _, inputs, outputs = layer["kernel"].shape
        pays = side == 3 and inputs == outputs and 64 <= inputs <= 256 * chunk
        return layer | {"kernel": winograd.transform_kernel(layer["kernel"])} if pays else layer

    params = {name: transformed(layer) for name, layer in params.items()}

    def encode(i: Array, maps: Array) -> Array:
        images = jax.lax.dynamic_slice_in_dim(pixels, chunk * i, chunk)
        return jax.lax.dynamic_update_slice_in_dim(maps, resnet(params, images), chunk * i, 0)

    return jax.lax.fori_loop(0, -(-count // chunk), encode, jnp.zeros_like(shape))
