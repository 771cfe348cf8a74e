"""Values as a choice among bins or templates, plus a residual."""

from __future__ import annotations

import dataclasses

import jax
import numpy as np
from jaxtyping import Float, Int

from coopjax.geometry.arrays import Array, expand, namespace, wrap_angle


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Bins:
    """`count` bins of one width, the first centred on `first`, which may differ over the batch.

    Circular bins cover a whole turn. Otherwise values past either end use the end bin, unclipped.
    """

    first: Float[Array, "*batch"]
    width: float = dataclasses.field(metadata={"static": True})
    count: int = dataclasses.field(metadata={"static": True})
    circular: bool = dataclasses.field(default=False, metadata={"static": True})

    def encode(self, value: Float[Array, "*batch"]) -> tuple[Int[Array, "*batch"], Float[Array, "*batch"]]:
        """The nearest bin, and the way from its centre to the value in bin widths."""
        xp = namespace(value, self.first)
        position = (value - self.first) / self.width
        index = xp.round(position) if self.circular else xp.clip(xp.round(position), 0, self.count - 1)
        return index.astype(np.int32) % self.count, position - index

    def decode(self, index: Int[Array, "*batch"], residual: Float[Array, "*batch"]) -> Array:
        value = self.first + (index + residual) * self.width
        return wrap_angle(value) if self.circular else value


def pick(values: Float[Array, "*batch n"], index: Int[Array, "*batch"]) -> Float[Array, "*batch"]:
    return (values * (np.arange(values.shape[-1]) == expand(index))).sum(-1)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Binned:
    """A network's estimate: a logit and a residual for each bin. With one bin it is a plain regression."""

    bins: Bins
    logits: Float[Array, "*batch n"]
    residuals: Float[Array, "*batch n"]

    @classmethod
    def regressed(cls, value: Float[Array, "*batch"], *, unit: float = 1.0) -> Binned:
        return cls(Bins(0.0, unit, 1), namespace(value).zeros_like(expand(value)), expand(value) / unit)

    def choose(self, truth: Array = 0.0, known: Array = False) -> Int[Array, "*batch"]:
        """The true value's bin where that is known, else the likeliest."""
        xp = namespace(self, truth)
        return xp.where(known, self.bins.encode(xp.asarray(truth))[0], self.logits.argmax(-1))

    def value(self, index: Int[Array, "*batch"] | None = None) -> Float[Array, "*batch"]:
        index = self.choose() if index is None else index
        return self.bins.decode(index, pick(self.residuals, index))


def size_from_template(template: Float[Array, "*batch 3"], residual: Float[Array, "*batch 3"]) -> Array:
    """Residuals are logarithms of ratios, so no output of a network gives a negative size."""
    return template * namespace(template, residual).exp(residual)


def size_residual(template: Float[Array, "*batch 3"], size: Float[Array, "*batch 3"]) -> Array:
    """The inverse of `size_from_template`, for sizes of a millimetre or more."""
    xp = namespace(template, size)
    return xp.log(xp.maximum(size, 1e-3) / xp.maximum(template, 1e-3))
