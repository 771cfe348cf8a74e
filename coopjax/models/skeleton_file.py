"""Model files of the keypoint network and the interpreter. A file holds either or both."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Any

from coopjax.models import model_file
from coopjax.models.architectures import Params

SHIPPED = model_file.SHIPPED / "skeleton.safetensors"


@dataclasses.dataclass(frozen=True)
class SkeletonRecord:
    config: dict[str, Any]
    backbone_fingerprint: str
    step: int = 0


def load_networks(paths: str | Path) -> tuple[Params, dict[str, Any], str]:
    """(weights, `model` settings, backbone's fingerprint) from files or workdirs with commas between them.

    Each network comes from the last that has it.
    """
    params: Params = {}
    settings: dict[str, Any] = {}
    fingerprint = ""
    for path in [paths] if Path(paths).exists() else str(paths).split(","):
        found, record = model_file.load_model(path, SkeletonRecord)
        theirs = record.config["model"]
        params |= found
        settings |= theirs if "keypoints" in found else {"interpreter": theirs["interpreter"]}
        fingerprint = record.backbone_fingerprint or fingerprint
    return params, settings, fingerprint
