"""Skeletons, step three: both networks learn from 2D labels, through the projection layer.

Nothing in those labels holds the third dimension, so synthetic skeletons stay in each batch.

coopjax train --config skeleton_end_to_end --workdir runs/both --config.init_from=STEP_ONE,STEP_TWO
"""

from coopjax.configs import skeleton_interpreter, skeleton_keypoints
from coopjax.configs.base import term
from ml_collections import ConfigDict

from coopjax.losses import keypoint_terms


def get_config() -> ConfigDict:
    config, second = skeleton_keypoints.get_config(), skeleton_interpreter.get_config()
    config.model.interpreter = second.model.interpreter
    config.data.skeletons = 8
    config.num_epochs, config.optimizer.rate = 2.0, 3e-4
    config.losses.update(second.losses, reprojection=term(keypoint_terms.reprojection, 2))
    config.losses.heatmaps.weight, config.losses.peaks.weight = 0.3, 0.0
    return config
