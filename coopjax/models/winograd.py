"""3 × 3 convolution as Winograd's F(4 × 4, 3 × 3) (Lavin and Gray 2016).

It needs a quarter of the multiplications, and XLA's matmuls on the CPU are far better than its backward
convolutions. Accelerators have their own kernels and do not come here.
"""

from collections.abc import Sequence

import jax.numpy as jnp
import numpy as np
from jax.lax import optimization_barrier
from jaxtyping import Float

from coopjax.geometry.arrays import Array

_INPUT = np.array([[4, 0, -5, 0, 1, 0], [0, -4, -4, 1, 1, 0], [0, 4, -4, -1, 1, 0],
                   [0, -2, -1, 2, 1, 0], [0, 2, -1, -2, 1, 0], [0, 4, 0, -5, 0, 1]], np.float32)  # fmt: skip
_KERNEL = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]], np.float32) / 24
_OUTPUT = np.array([[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]], np.float32)


def _mix(matrix: np.ndarray, parts: Sequence[Array]) -> Array:
    """A small sparse matrix times a list. The barrier keeps XLA from recomputing it in each use."""
    rows = [sum(weight * part for weight, part in zip(row, parts, strict=True) if weight) for row in matrix]
    return optimization_barrier(jnp.stack(rows))


def transform_kernel(kernel: Float[Array, "3 3 inputs outputs"]) -> Float[Array, "36 inputs outputs"]:
    return (jnp.asarray(np.kron(_KERNEL, _KERNEL)) @ kernel.reshape(9, -1)).reshape(36, *kernel.shape[2:])


def convolve(
    x: Float[Array, "batch height width inputs"], kernel: Float[Array, "36 inputs outputs"]
) -> Float[Array, "batch height width outputs"]:
    """Stride 1 and padding 1, for sides that divide by 4."""
    batch, height, width, channels = x.shape
    x = optimization_barrier(jnp.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)]))
    x = _mix(_INPUT, [x[:, :, j : j + width - 3 : 4] for j in range(6)])
    x = _mix(_INPUT, [x[:, :, i : i + height - 3 : 4] for i in range(6)]).reshape(36, -1, channels)
    y = _mix(_OUTPUT, jnp.unstack((x @ kernel).reshape(6, 6, batch, height // 4, width // 4, -1)))
    y = _mix(_OUTPUT, jnp.unstack(y, axis=1))
    return y.transpose(2, 3, 1, 4, 0, 5).reshape(batch, height, width, -1)
