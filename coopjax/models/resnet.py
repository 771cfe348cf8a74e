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


def _stem(layer: dict[str, Array], pixels: Array, dtype: Any) -> Array:
    x = _convolve(layer, jnp.asarray(normalize_pixels(pixels), dtype), 2)
    x = jnp.pad(jax.nn.relu(x), [(0, 0), (1, 1), (1, 1), (0, 0)])
    x = jnp.maximum(jnp.maximum(x[:, :-2:2], x[:, 1:-1:2]), x[:, 2::2])  # A 3 × 3 max pool of stride 2.
    return jnp.maximum(jnp.maximum(x[:, :, :-2:2], x[:, :, 1:-1:2]), x[:, :, 2::2])


def _run(params: dict[str, Any], x: Array, dtype: Any = jnp.float32) -> Array:
    """Whichever layers `params` has."""
    x = _stem(params["stem"], x, dtype) if "stem" in params else x
    for block in sorted(name.removesuffix(".conv1") for name in params if name.endswith(".conv1")):
        shortcut = params.get(f"{block}.downsample")
        y = jax.nn.relu(_convolve(params[f"{block}.conv1"], x, 2 if shortcut else 1))
        x = jax.nn.relu(_convolve(params[f"{block}.conv2"], y) + (_convolve(shortcut, x, 2) if shortcut else x))
    return x


def _suits_cpu(side: int, dtype: Any) -> bool:
    return jax.default_backend() == "cpu" and dtype == jnp.float32 and not side % 128


def transform_kernels(params: dict[str, Any], side: int, dtype: Any) -> dict[str, Any]:
    """Weights for `resnet`, with Winograd's kernels where those pay. A fixed model needs them made only once."""

    def transformed(layer: dict[str, Array]) -> dict[str, Array]:
        *window, inputs, outputs = layer["kernel"].shape
        pays = window == [3, 3] and 64 <= inputs == outputs and _suits_cpu(side, dtype)
        return layer | {"kernel": winograd.transform_kernel(layer["kernel"])} if pays else layer

    return {name: transformed(layer) for name, layer in params.items()}


def _run_first(count: Array | int, params: dict[str, Any], pixels: Array) -> Array:
    """Two at a time, so that padding costs nothing and one program serves every count."""
    params = transform_kernels(params, pixels.shape[1], jnp.float32)
    chunk, shape = 2 - len(pixels) % 2, jax.eval_shape(_run, params, pixels)

    def encode(i: Array, maps: Array) -> Array:
        images = jax.lax.dynamic_slice_in_dim(pixels, chunk * i, chunk)
        return jax.lax.dynamic_update_slice_in_dim(maps, _run(params, images), chunk * i, 0)

    return jax.lax.fori_loop(0, -(-count // chunk), encode, jnp.zeros_like(shape))


def _run_all(params: dict[str, Any], pixels: Array) -> Array:
    """The narrow layers take one image at a time, whose maps stay in the cache; four side by side keep cores busy.

    The wide ones take the whole batch, or each image would add up gradients far larger than its maps.
    """
    wide = {name: layer for name, layer in params.items() if name.startswith(("layer3", "layer4"))}
    narrow = transform_kernels(
        {name: params[name] for name in params if name not in wide}, pixels.shape[1], jnp.float32
    )
    _, maps = jax.lax.scan(lambda _, image: (None, _run(narrow, image[None])[0]), None, pixels, unroll=4)
    return _run(wide, maps)


def resnet(
    params: dict[str, Any],
    pixels: Float[Array, "batch height width 3"],
    dtype: Any = jnp.float32,
    count: Array | int | None = None,
) -> Float[Array, "batch rows columns channels"]:
    """The last stage's feature map, from RGB between 0 and 255.

    `count` is for use, not training: only that many images matter, and the CPU spends nothing on the rest.
    """
    if not _suits_cpu(pixels.shape[1], dtype):
        return _run(params, pixels, dtype)
    return _run_all(params, pixels) if count is None else _run_first(count, params, pixels)
