"""What the losses are made of."""

from collections.abc import Callable
from typing import TypeAlias

import jax
import jax.numpy as jnp

from coopjax.geometry.arrays import Array

Penalty: TypeAlias = Callable[[Array], Array]
Total: TypeAlias = tuple[Array, Array]
"""A loss term as (sum, count). Both are added over all devices before one is divided by the other."""


def smooth_l1(error: Array, beta: float = 1.0) -> Array:
    """error² / 2β within ±β, and |error| - β / 2 beyond."""
    size = jnp.abs(error)
    return jnp.where(size < beta, error**2 / (2 * beta), size - beta / 2)


def cross_entropy(logits: Array, index: Array) -> Array:
    return -(jax.nn.log_softmax(logits) * jax.nn.one_hot(index, logits.shape[-1])).sum(-1)


def binary_cross_entropy(logits: Array, target: Array) -> Array:
    return jax.nn.softplus(logits) - target * logits


def masked(values: Array, weights: Array) -> Total:
    """The total of `values` under a mask or weights. Axes beyond the mask's are averaged."""
    values = values.mean(tuple(range(weights.ndim, values.ndim)))
    return jnp.where(weights > 0, values * weights, 0).sum(), weights.sum(dtype=jnp.float32)
