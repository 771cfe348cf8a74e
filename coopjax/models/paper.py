"""The published networks: GGN on the whole image, LON on each object's crop."""

from __future__ import annotations

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from coopjax.geometry import Binned, Bins, size_from_template
from coopjax.geometry.arrays import Array
from coopjax.losses.batch import Inputs, ObjectInputs
from coopjax.losses.prediction import Parameters
from coopjax.models import noise, resnet
from coopjax.models.priors import Priors

ROLL = Bins(np.radians(-10), np.radians(20), 2)
PITCH = Bins(np.radians(-40), np.radians(40), 2)
ROOM_HEADING = Bins(np.radians(-60), np.radians(60), 3)
HEADING = Bins(np.radians(-150), np.radians(60), 6, circular=True)
DISTANCE = Bins(0.5, 1.0, 6)
_INITIAL = nn.initializers.normal(0.01)


def _binned(bins: Bins, outputs: Array) -> Binned:
    return Binned(bins, outputs[:, : bins.count], outputs[:, bins.count :])


class _Branch(nn.Module):
    """An encoder, and the layers that both networks stack on theirs."""

    priors: Priors
    stages: tuple[int, ...]
    width: int
    hidden: int
    dropout: float
    dtype: Any

    def encode(self, pixels: Array, count: Array | None = None) -> Array:
        """An average pool of stride 1 that leaves 2 × 2 cells: 2048 features from ResNet-34.

        They are standardised. With batch norm frozen, the quickest way to quiet the dropout would otherwise be to
        shrink them towards zero, and the encoder would take it.
        """
        params = self.param("encoder", resnet.random_params, self.stages, self.width)
        params = self.get_variable("params", "encoder_in_use", params)
        cells = resnet.resnet(params, pixels, self.dtype, count).astype(jnp.float32)
        windows = slice(None, -1), slice(1, None)
        features = jnp.concatenate([cells[:, i, j].mean((1, 2)) for i in windows for j in windows], axis=-1)
        return jax.nn.standardize(features) / 2

    def layer(self, name: str, x: Array, width: int, seeds: Array | None) -> Array:
        x = nn.leaky_relu(nn.Dense(width, kernel_init=_INITIAL, dtype=self.dtype, name=name)(x), 0.2)
        return x if seeds is None else x * noise.dropout_mask(seeds, sum(name.encode()), self.dropout, width)

    def head(self, name: str, x: Array, outputs: int, seeds: Array | None) -> Array:
        x = self.layer(f"{name}_hidden", x, self.hidden, seeds)
        return nn.Dense(outputs, kernel_init=_INITIAL, name=name)(x.astype(jnp.float32))


class GlobalGeometry(_Branch):
    @nn.compact
    def __call__(self, images: Array, seeds: Array | None) -> dict[str, Any]:
        x = self.encode(images, len(images) if seeds is None else None)
        camera = self.head("camera", x, 8, seeds)
        x = self.layer("room_shared", x, x.shape[-1], seeds)
        room = self.head("room", x, 6, seeds)
        return {
            "pitch": _binned(PITCH, camera[:, :4]),
            "roll": _binned(ROLL, camera[:, 4:]),
            "room_heading": _binned(ROOM_HEADING, self.head("room_heading", x, 6, seeds)),
            "room_center": np.array(self.priors.room_center, np.float32) + room[:, :3],
            "room_size": size_from_template(np.array(self.priors.room_size, np.float32), room[:, 3:]),
        }


class LocalObject(_Branch):
    @nn.compact
    def __call__(self, objects: ObjectInputs, train: bool, parametrized: bool) -> dict[str, Any]:
        label, seeds = objects.label, objects.seed if train else None
        x = self.encode(objects.crops, None if train else objects.mask.sum())
        shape = (len(self.priors.classes), 4)  # A logit and three residuals a class.
        hidden = self.layer("size_hidden", x, self.hidden, seeds).astype(jnp.float32)
        sizes = jnp.einsum("nh,ckh->nck", hidden, self.param("class_kernel", _INITIAL, (*shape, self.hidden)))
        sizes += self.param("class_bias", nn.initializers.zeros, shape)
        template = jnp.asarray(self.priors.column("size"))[label]
        return {
            "offset": self.head("offset", x, 2, seeds),
            "distance": _binned(DISTANCE, self.head("distance", x, 12, seeds)),
            "heading": _binned(HEADING, self.head("heading", x, 12, seeds)),
            "size": size_from_template(template, sizes[jnp.arange(len(x)), label, 1:])[..., None],
            "center": None if parametrized else np.array([0, 3, -0.7], np.float32) + self.head("center", x, 3, seeds),
            "extras": {"size_logits": sizes[..., 0]},
        }


class Paper(nn.Module):
    priors: Priors
    stages: tuple[int, ...]
    width: int
    hidden: int
    dropout: float
    parametrized: bool
    dtype: Any = jnp.float32

    @nn.compact
    def __call__(self, inputs: Inputs, *, train: bool = False) -> Parameters:
        objects = inputs.objects
        assert objects is not None, "the paper's networks have no detector"
        shared = (self.priors, self.stages, self.width, self.hidden, self.dropout, self.dtype)
        scene = GlobalGeometry(*shared, name="ggn")(inputs.images, inputs.seed if train else None)
        local = LocalObject(*shared, name="lon")
        each = local(objects, train, self.parametrized)
        return Parameters(objects=objects, **scene, **each)

    @nn.nowrap
    def in_use(self, params: dict[str, Any], side: int) -> dict[str, Any]:
        """Weights that give the same results sooner, once they have stopped learning."""
        return {
            name: branch | {"encoder_in_use": resnet.transform_kernels(branch["encoder"], side, self.dtype)}
            for name, branch in params.items()
        }
