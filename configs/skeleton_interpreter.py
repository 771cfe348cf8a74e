"""Skeletons, step two: the interpreter learns from synthetic skeletons. docs/skeletons.md has a measured run.

coopjax train --config skeleton_interpreter --workdir runs/interpreter
"""

from coopjax.configs.base import loop_config, term
from ml_collections import ConfigDict

from coopjax.losses import keypoint_terms


def get_config() -> ConfigDict:
    config = loop_config()
    config.task = "keypoints"
    config.model = {"name": "skeleton", "backbone": "", "interpreter": {"width": 192, "blocks": 3}}
    config.data.update(train="", skeletons=1, cache_gb=0.0)
    config.update(batch_size=256, num_epochs=8.0, log_every=500, checkpoint_every=4000, eval_every=4000)
    config.optimizer.update(rate=2e-3, warmup_steps=200, weight_decay=0.02, clip=5.0, beta2=0.99)
    config.losses = {
        "structure": term(keypoint_terms.structure, 1),
        "viewpoint": term(keypoint_terms.viewpoint, 1),
        "synthetic_reprojection": term(keypoint_terms.synthetic_reprojection, 1),
    }
    return config
