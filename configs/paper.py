"""The published model, with its authors' losses, weights and schedule. docs/results.md has a measured run.

coopjax train --config paper --workdir runs/paper --config.data.train=TRAIN --config.data.val=VAL

`paper:ggn` and `paper:lon` train one network alone, as the paper's pre-training does.
"""

from coopjax.configs.base import scene_config, term
from ml_collections import ConfigDict

from coopjax.errors import InputError
from coopjax.losses import terms

FIRST_SIX_BLOCKS = r"/encoder/(stem|layer1|layer2)"
GGN_TERMS = ("pitch", "roll", "layout_heading", "layout_center", "layout_size")


def get_config(alone: str = "") -> ConfigDict:
    config = scene_config()
    config.model = {
        "name": "paper",
        "backbone": "timm/resnet34.tv_in1k",
        "stages": (3, 4, 6, 3),
        "width": 64,
        "side": 256,
        "hidden": 1024,
        "dropout": 0.5,
        "parametrized": True,
        "dtype": "float32",
    }
    config.frozen = FIRST_SIX_BLOCKS
    config.optimizer.update(schedule="epochs", backbone_factor=0.2)
    config.data.capacities = 3
    config.checkpoint_every = 100
    config.losses = {
        "pitch": term(terms.pitch, 1),
        "roll": term(terms.roll, 1),
        "layout_heading": term(terms.layout_heading, 1),
        "layout_center": term(terms.layout_center, 10),
        "layout_size": term(terms.layout_size, 10),
        "distance": term(terms.distance, 1),
        "heading": term(terms.heading, 1),
        "size_class": term(terms.size_class, 1),
        "size": term(terms.size, 10),
        "offset": term(terms.offset, 1),
        "center": term(terms.center, 0),
        "size_prior": term(terms.size_prior, 10),
        "corner": term(terms.corner, 50, cooperative=True),
        "projection": term(terms.projection, 200, cooperative=True),
        "physical": term(terms.physical, 20, cooperative=True),
    }
    if alone not in ("", "ggn", "lon"):
        raise InputError(f"config paper:{alone}: the networks are ggn and lon")
    if alone:
        config.lambda_coop, config.optimizer.decay_epochs = 0.0, 10
        config.frozen += "|^lon/" if alone == "ggn" else "|^ggn/"
        config.data.objects, config.data.keep_2d_only = alone == "lon", 0.0
        for name, loss in config.losses.items():
            loss.weight *= (name in GGN_TERMS) == (alone == "ggn")
    return config
