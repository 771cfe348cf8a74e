"""A narrow `onepass` and a short run: the budget of the ablations in docs/results.md, a few minutes on one core.

coopjax ablate --config onepass_small --workdir runs/ablations --config.data.train=TRAIN --config.data.val=VAL
"""

from coopjax.configs import onepass
from ml_collections import ConfigDict


def get_config() -> ConfigDict:
    config = onepass.get_config()
    config.model.update(width=64, blocks=1, object_width=64, dropout=0.0)
    config.data.update(photoless=1, repeat_3d=3)
    config.optimizer.update(rate=4e-3, warmup_steps=10)
    config.batch_size, config.num_steps, config.eval_every = 4, 200, 0
    return config
