"""Skeletons, step one: the keypoint network learns from 2D labels. docs/skeletons.md has a measured run.

coopjax train --config skeleton_keypoints --workdir runs/keypoints
"""

from coopjax.configs.base import loop_config, term
from ml_collections import ConfigDict

from coopjax.losses import keypoint_terms


def get_config() -> ConfigDict:
    config = loop_config()
    config.task = "keypoints"
    config.model = {
        "name": "skeleton",
        "backbone": "facebook/dinov2-small",
        "backbone_width": 384,
        "layers": (8, 12),
        "canvas": (168, 168),
        "keypoints": {"width": 96, "blocks": 3, "bottleneck": 64, "dropout": 0.1},
    }
    config.data.update(views=1, skeletons=0, cache_gb=20.0)
    config.update(batch_size=16, num_epochs=14.0, log_every=50, checkpoint_every=500, eval_every=1000)
    config.optimizer.update(rate=3e-3, weight_decay=0.1, clip=5.0, beta2=0.98)
    config.losses = {
        "heatmaps": term(keypoint_terms.heatmaps, 1),
        "peaks": term(keypoint_terms.peaks, 2),
        "category": term(keypoint_terms.category, 0.2),
    }
    return config
