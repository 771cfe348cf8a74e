"""The paper's joint training on all of SUN RGB-D, on one device, or eight with `sunrgbd_paper:8`. Not yet run.

coopjax train --config sunrgbd_paper --workdir runs/joint --config.init_from=runs/lon

docs/reproducing.md has the steps before and after.
"""

from coopjax.configs import paper
from ml_collections import ConfigDict


def get_config(devices: str = "1") -> ConfigDict:
    config = paper.get_config()
    config.data.update(train="sunrgbd:train", val="sunrgbd:test", classes="paper30", keep_2d_only=0.0)
    config.data.update(workers=2 * int(devices), capacities=6)
    config.batch_size = int(devices)  # The paper's one scene a step, on each device.
    config.checkpoint_every, config.eval_every = (5000 // int(devices), 0)  # Nothing is chosen by the test split.
    config.eval.update(protocol="paper", classes="paper10")
    return config
