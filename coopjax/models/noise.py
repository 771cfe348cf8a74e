"""Randomness keyed by scene or object, so that it does not depend on how a batch is split among devices."""

import jax

from coopjax.geometry.arrays import Array


def _keys(seeds: Array, salt: int) -> Array:
    return jax.vmap(lambda seed: jax.random.fold_in(jax.random.key(salt), seed))(seeds)


def normal(seeds: Array, salt: int, *shape: int) -> Array:
    return jax.vmap(lambda key: jax.random.normal(key, shape))(_keys(seeds, salt))


def dropout_mask(seeds: Array, salt: int, rate: float, *shape: int) -> Array:
    """A factor of 0 or 1 / (1 - rate), of this shape for each seed."""
    return jax.vmap(lambda key: jax.random.bernoulli(key, 1 - rate, shape))(_keys(seeds, salt)) / (1 - rate)
