"""A small `onepass` model, from scratch, on built-in rooms. It downloads nothing.

coopjax train --config demo --workdir runs/demo
"""

from coopjax.configs import onepass
from ml_collections import ConfigDict


def get_config() -> ConfigDict:
    config = onepass.get_config()
    config.model.update(backbone="", backbone_width=64, layers=(1,), canvas=(126, 168), finetune=True)
    config.model.update(width=64, blocks=1, object_width=64, dropout=0.0)
    config.data.update(train="synthetic:train[:600]", val="synthetic:val[:60]", views=1, repeat_3d=1)
    config.optimizer.update(rate=3e-3, backbone_factor=1.0)
    config.num_epochs, config.eval_every = 10.0, 0
    return config
