"""`onepass` on all of SUN RGB-D, for one accelerator, or eight with `sunrgbd_onepass:8`. Not yet run at this scale.

coopjax train --config sunrgbd_onepass --workdir runs/detector

It has the paper's 30 classes, so it is also the detector for `sunrgbd_paper`. The backbone is fine-tuned on
fresh views. It validates on rooms held out of the training split; the test split is for the final `eval`.
"""

from coopjax.configs import onepass
from ml_collections import ConfigDict


def get_config(devices: str = "1") -> ConfigDict:
    config = onepass.get_config()
    config.model.update(finetune=True, canvas=(420, 560), width=256, blocks=4, object_width=256, dtype="bfloat16")
    config.data.update(train="sunrgbd:fit", val="sunrgbd:val", classes="paper30", workers=4 * int(devices), repeat_3d=1)
    config.optimizer.update(rate=5e-4 * int(devices) ** 0.5, warmup_steps=500, backbone_factor=0.02)
    config.batch_size, config.num_epochs = 16 * int(devices), 60.0
    config.checkpoint_every = config.eval_every = 2000 // int(devices)
    return config
