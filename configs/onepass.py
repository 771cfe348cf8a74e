"""The default model: heads on a frozen DINOv2, whose features are cached. docs/model-card.md has a measured run.

coopjax train --config onepass --workdir runs/onepass --config.data.train=TRAIN --config.data.val=VAL
"""

from coopjax.configs.base import scene_config, term
from ml_collections import ConfigDict

from coopjax.losses import onepass_terms, terms


def get_config() -> ConfigDict:
    config = scene_config()
    config.model = {
        "name": "onepass",
        "backbone": "facebook/dinov2-small",
        "backbone_width": 384,
        "layers": (6, 9, 12),
        "canvas": (294, 392),
        "finetune": False,
        "width": 128,
        "blocks": 2,
        "object_width": 192,
        "dropout": 0.1,
        "edges": True,
        "parametrized": True,
        "dtype": "float32",
    }
    config.num_epochs = 12.0
    config.data.update(views=6, photoless=3, maps=True, repeat_3d=2)
    config.optimizer.update(rate=2e-3, weight_decay=0.05, clip=5.0, beta2=0.98, backbone_factor=0.01)
    config.losses = {
        "pitch": term(terms.pitch, 1, beta=0.005),
        "roll": term(terms.roll, 1, beta=0.005),
        "up_votes": term(onepass_terms.up_votes, 3),
        "axis_votes": term(onepass_terms.axis_votes, 0.4),
        "layout_heading": term(terms.layout_heading, 0.1, beta=0.02),
        "layout_faces": term(terms.layout_faces, 4),
        "depth": term(onepass_terms.depth, 5),
        "segments": term(onepass_terms.segments, 0.7),
        "detector_class": term(onepass_terms.detector_class, 15),
        "detector_box": term(onepass_terms.detector_box, 2),
        "distance": term(terms.distance, 0.05, beta=0.05),
        "offset": term(terms.offset, 0.3, beta=0.05),
        "heading": term(terms.heading, 0.1, beta=0.05),
        "size": term(terms.size, 1, beta=0.05),
        "center": term(terms.center, 0, beta=0.05),
        "confidence": term(onepass_terms.confidence, 0.5),
        "size_prior": term(terms.size_prior, 0.08, beta=0.5),
        "heading_prior": term(onepass_terms.heading_prior, 0.1),
        "containment": term(onepass_terms.containment, 0.5),
        "corner": term(terms.corner, 1, cooperative=True, beta=0.05),
        "overlap": term(terms.overlap, 2, cooperative=True),
        "projection": term(terms.projection, 3, cooperative=True, beta=0.03),
        "physical": term(terms.physical, 0.1, cooperative=True),
    }
    return config
