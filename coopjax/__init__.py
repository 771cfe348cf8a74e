"""3D object boxes, room layout and camera pose from one indoor photo."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathlib import Path

    from coopjax.inference.model import Model


def load_model(path: str | Path | None = None, *, backbone: str | Path | None = None) -> Model:
    """Loads the shipped model, or the one in a workdir or a model file.

    `backbone` is a local copy of the pretrained weights, for machines that cannot reach the hub.
    """
    from coopjax.inference.model import Model  # Late, so that importing the package costs nothing.

    return Model.load(path, backbone=backbone)
