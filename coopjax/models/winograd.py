"""3 × 3 convolution as Winograd's F(4 × 4, 3 × 3) (Lavin and Gray 2016), in three matmuls.

It needs a quarter of the multiplications, and XLA's matmuls on the CPU are far better than its backward
convolutions. Accelerators have their own kernels and do not come here.
"""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from coopjax.geometry.arrays import Array

_INPUT = np.array([[4, 0, -5, 0, 1, 0], [0, -4, -4, 1, 1, 0], [0, 4, -4, -1, 1, 0],
                   [0, -2, -1, 2, 1, 0], [0, 2, -1, -2, 1, 0], [0, 4, 0, -5, 0, 1]], np.float32)  # fmt: skip
_KERNEL = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]], np.float32) / 24
_OUTPUT = np.array([[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]], np.float32)


def transform_kernel(kernel: Float[Array, "3 3 inputs outputs"]) -> Float[Array, "36 inputs outputs"]:
    return (jnp.asarray(np.kron(_KERNEL, _KERNEL)) @ kernel.reshape(9, -1)).reshape(36, *kernel.shape[2:])


def convolve(
    x: Float[Array, "batch height width inputs"], kernel: Float[Array, "36 inputs outputs"]
) -> Float[Array, "batch height width outputs"]:
    """Stride 1 and padding 1, for sides that divide by 4."""
    batch, height, width, channels = x.shape
    padded = jnp.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)])
    tiles = jnp.stack([padded[:, i : i + height - 3 : 4, j : j + width - 3 : 4] for i in range(6) for j in range(6)])
    spectra = (np.kron(_INPUT, _INPUT) @ tiles.reshape(36, -1)).reshape(36, -1, channels)
    y = np.kron(_OUTPUT, _OUTPUT) @ (spectra @ kernel).reshape(36, -1)
    y = y.reshape(4, 4, batch, height // 4, width // 4, -1).transpose(2, 3, 0, 4, 1, 5)
    return y.reshape(batch, height, width, -1)
