"""Lets each formula be written once for JAX and for NumPy.

Networks and losses pass JAX arrays. The input pipeline and the metrics pass NumPy arrays, and get
NumPy back: double precision, no compiling and no traffic to a device.
"""

from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np

Array: TypeAlias = Any
"""A JAX or NumPy array, or anything that converts to one."""
_PLAIN = (np.ndarray, np.generic, float, int)


def namespace(*trees: Any) -> Any:
    """`jax.numpy` if any leaf is a JAX array, else `numpy`."""
    others = [tree for tree in trees if not isinstance(tree, _PLAIN)]
    return jnp if others and any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(others)) else np


def stack(*components: Array) -> Array:
    """Broadcasts the components and joins them along a new last axis."""
    if namespace(*components) is jnp:
        return jnp.stack(jnp.broadcast_arrays(*components), axis=-1)
    joined = np.empty((*np.broadcast(*components).shape, len(components)), np.result_type(*components))
    for i, component in enumerate(components):  # A third of the time of np.stack, on a scene's few objects.
        joined[..., i] = component
    return joined


def unstack(vectors: Array, length: int) -> list[Array]:
    """The components along the last axis, which must have this length."""
    vectors = namespace(vectors).asarray(vectors)
    if vectors.shape[-1:] != (length,):
        raise ValueError(f"expected a last axis of length {length}, got shape {vectors.shape}")
    return [vectors[..., i] for i in range(length)]


def expand(values: Array, trailing: int = 0) -> Array:
    """Adds an axis of length one before the last `trailing` axes."""
    return namespace(values).asarray(values)[(..., None, *[slice(None)] * trailing)]


def transform(matrix: Array, vectors: Array) -> Array:
    """Matrix times vector, elementwise: a float32 matmul is rounded to 8 or 11 bits on accelerators."""
    products = matrix * expand(vectors, 1)
    return sum(products[..., i] for i in range(products.shape[-1]))  # Far faster than reducing so short an axis.


def norm(vectors: Array) -> Array:
    """Euclidean length. The floor under the root keeps the gradient finite at zero."""
    xp = namespace(vectors)
    return xp.sqrt(xp.maximum((xp.asarray(vectors) ** 2).sum(-1), 1e-24))


def normalize(vectors: Array) -> Array:
    return vectors / expand(norm(vectors))


def arctan2(y: Array, x: Array) -> Array:
    """As NumPy's. At the origin x is replaced, because the gradient there is NaN."""
    xp = namespace(y, x)
    return xp.arctan2(y, xp.where(x * x + y * y < 1e-24, 1.0, x))


def wrap_angle(angle: Array, period: float = 2 * np.pi) -> Array:
    """The equivalent angle in [-period / 2, period / 2)."""
    return (angle + period / 2) % period - period / 2
