"""From a config's `model` section to a network and its pretrained weights."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, TypeAlias

import jax.numpy as jnp

from coopjax.errors import InputError
from coopjax.models import dinov2, resnet
from coopjax.models.onepass import OnePass
from coopjax.models.paper import Paper
from coopjax.models.pretrained import fingerprint, load_weights
from coopjax.models.priors import Priors

Settings: TypeAlias = Mapping[str, Any]
Params: TypeAlias = dict[str, Any]
NETWORKS: dict[str, type[OnePass] | type[Paper]] = {"onepass": OnePass, "paper": Paper}


def build_network(settings: Settings, priors: Priors) -> OnePass | Paper:
    if settings["name"] not in NETWORKS or settings["dtype"] not in ("float32", "bfloat16"):
        raise InputError(f"model.name must be one of {', '.join(NETWORKS)}, and model.dtype float32 or bfloat16")
    network = NETWORKS[settings["name"]]
    fields: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value
        for key, value in settings.items()
        if key in network.__dataclass_fields__ and key not in ("name", "dtype")
    }
    return network(priors=priors, dtype=jnp.dtype(settings["dtype"]), **fields)


def has_frozen_backbone(settings: Settings) -> bool:
    """Such a backbone is not stored in the model file, and its features can be cached."""
    return settings["name"] == "onepass" and bool(settings["backbone"]) and not settings["finetune"]


def pretrained_params(settings: Settings) -> tuple[Params, str]:
    """The part of the network's weights that `model.backbone` provides, and that file's fingerprint."""
    name = settings["backbone"]
    if not name:
        return {}, ""
    weights = load_weights(name)
    try:
        if settings["name"] == "paper":
            encoder = resnet.params_from_timm(weights, tuple(settings["stages"]))
            return {"ggn": {"encoder": encoder}, "lon": {"encoder": encoder}}, fingerprint(weights)
        backbone = dinov2.params_from_hub(weights, max(settings["layers"]))
    except KeyError as error:
        raise InputError(f"{name}: not a backbone for this `{settings['name']}` model; it lacks {error}") from None
    if len(backbone["first"]) != settings["backbone_width"]:
        raise InputError(f"{name} is {len(backbone['first'])} wide; set model.backbone_width to that")
    return {"backbone": backbone}, fingerprint(weights)
