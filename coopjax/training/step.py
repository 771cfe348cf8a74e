"""One update, on all devices."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import traverse_util

from coopjax.geometry.arrays import Array
from coopjax.losses.penalties import Total
from coopjax.models.architectures import Params

Terms = Callable[[Params, Any], dict[str, Total]]
AXIS = "devices"


class State(NamedTuple):
    trainable: dict[str, Array]
    optimizer: optax.OptState


class Report(NamedTuple):
    terms: dict[str, Array]
    """Each term's mean before its weight, and their weighted sum as `loss`."""
    finite: Array
    stop: Array
    """Whether any host has been asked to stop."""


def split_params(params: Params, frozen: str) -> tuple[dict[str, Array], dict[str, Array]]:
    """(trainable, frozen), flat, by a regular expression on paths. Batch norm's statistics never learn."""
    flat = traverse_util.flatten_dict(params, sep="/")
    fixed = {path: x for path, x in flat.items() if "/running_" in path or (frozen and re.search(frozen, path))}
    return {path: x for path, x in flat.items() if path not in fixed}, fixed


def join_params(trainable: dict[str, Array], frozen: dict[str, Array]) -> Params:
    return traverse_util.unflatten_dict(trainable | frozen, sep="/")


def gradients(
    terms: Terms, weights: dict[str, float], trainable: dict[str, Array], frozen: dict[str, Array], batches: Any
) -> tuple[dict[str, Array], dict[str, Array]]:
    """The gradient and the terms over all devices and over the micro-batches along the first axis of `batches`.

    Sums and counts are added up before one is divided by the other, so the split does not matter.
    """

    def over_batches(fn: Callable[[Any], Any]) -> Any:
        first = jax.tree.map(lambda x: x[0], batches)
        if len(jax.tree.leaves(batches)[0]) == 1:
            return jax.lax.psum(fn(first), AXIS)
        zeros = jax.tree.map(jnp.zeros_like, jax.eval_shape(fn, first))
        total, _ = jax.lax.scan(lambda total, batch: (jax.tree.map(jnp.add, total, fn(batch)), None), zeros, batches)
        return jax.lax.psum(total, AXIS)

    # Counts come from the labels, so the compiler drops the network from this first pass.
    totals = jax.jit(lambda trainable, batch: terms(join_params(trainable, frozen), batch), inline=True)
    counts = over_batches(
        lambda batch: {name: jnp.float32(count) for name, (_, count) in totals(trainable, batch).items()}
    )

    def loss(trainable: dict[str, Array], batch: Any) -> tuple[Array, dict[str, Array]]:
        means = {name: total / jnp.maximum(counts[name], 1e-6) for name, (total, _) in totals(trainable, batch).items()}
        value = sum(weights[name] * mean for name, mean in means.items())
        return value, {"loss": value, **means}

    return over_batches(lambda batch: jax.grad(loss, has_aux=True)(trainable, batch))


def replicate(tree: Any) -> Any:
    """Puts a tree on all devices as a step returns it, so that the first step and the rest are one program."""
    return jax.pmap(lambda tree, _: tree, AXIS, in_axes=(None, 0), out_axes=None)(
        tree, np.zeros(jax.local_device_count())
    )


def make_step(terms: Terms, weights: dict[str, float], optimizer: optax.GradientTransformation) -> Callable[..., Any]:
    """Gives step(state, frozen, batches, stop). Only the last two have a device axis; the state is donated."""

    def step(state: State, frozen: dict[str, Array], batches: Any, stop: Array) -> tuple[State, Report]:
        grads, means = gradients(terms, weights, state.trainable, frozen, batches)
        # One reduction: XLA would copy a chain of scalar additions into the update of every weight.
        finite = jnp.isfinite(jnp.stack([means["loss"], *(grad.sum() for grad in grads.values())])).all()
        updates, optimizer_state = optimizer.update(grads, state.optimizer, state.trainable)
        updated = State(optax.apply_updates(state.trainable, updates), optimizer_state)
        state = jax.tree.map(lambda new, old: jnp.where(finite, new, old), updated, state)
        return state, Report(means, finite, jax.lax.psum(stop, AXIS) > 0)

    return jax.pmap(step, AXIS, in_axes=(None, None, 0, 0), out_axes=None, donate_argnums=0)
