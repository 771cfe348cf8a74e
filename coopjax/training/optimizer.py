"""Adam and its schedules."""

from __future__ import annotations

import re

import jax
import jax.numpy as jnp
import optax
from ml_collections import ConfigDict

from coopjax.errors import InputError

_PRETRAINED = re.compile("^backbone/|/encoder/")


def make_schedule(settings: ConfigDict, steps: int, steps_per_epoch: int) -> optax.Schedule:
    if settings.schedule == "epochs":  # The authors': epochs count from 1.

        def by_epoch(step: optax.ScalarOrSchedule) -> optax.ScalarOrSchedule:
            drops = (jnp.asarray(step) // steps_per_epoch + 1) // settings.decay_epochs
            return jnp.maximum(settings.rate * settings.decay**drops, min(settings.min_rate, settings.rate))

        return by_epoch
    if settings.schedule == "cosine":
        warmup = settings.warmup_steps
        return lambda step: (
            settings.rate * jnp.minimum((step + 1) / (warmup + 1), 1) * (0.505 + 0.495 * jnp.cos(jnp.pi * step / steps))
        )
    raise InputError("config key optimizer.schedule must be epochs or cosine")


def _clip(limit: float) -> optax.GradientTransformation:
    """Optax's own adds the squares up one by one, a chain that XLA copies into the update of every weight."""

    def clip(grads: optax.Updates, _: optax.Params | None) -> optax.Updates:
        length = jnp.linalg.norm(jnp.stack([jnp.linalg.norm(grad.ravel()) for grad in jax.tree.leaves(grads)]))
        return jax.tree.map(lambda grad: grad * (limit / jnp.maximum(length, limit)), grads)

    return optax.stateless(clip)


def make_optimizer(settings: ConfigDict, schedule: optax.Schedule) -> optax.GradientTransformation:
    """For a flat dict of weights by path."""
    return optax.chain(
        _clip(settings.clip) if settings.clip else optax.identity(),
        optax.scale_by_adam(b2=settings.beta2),
        optax.add_decayed_weights(settings.weight_decay, lambda params: {k: k.endswith("kernel") for k in params}),
        optax.masked(
            optax.scale(settings.backbone_factor), lambda params: {k: bool(_PRETRAINED.search(k)) for k in params}
        ),
        optax.scale_by_learning_rate(schedule),
    )
