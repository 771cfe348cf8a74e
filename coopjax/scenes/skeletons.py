"""What the 3D interpreter says of one piece of furniture, and the file that holds it."""

from __future__ import annotations

import dataclasses
import json

import numpy as np
from jaxtyping import Float

from coopjax.geometry import wrap_angle
from coopjax.geometry.skeletons import RELABELLINGS, TABLE

VERSION = 1


@dataclasses.dataclass(frozen=True)
class FoundSkeleton:
    id: str
    category: str
    keypoints2d: Float[np.ndarray, "points 2"]
    """The 3D skeleton projected, in pixels."""
    keypoints3d: Float[np.ndarray, "points 3"]
    """In the skeleton's frame, scaled so that the diagonal of their box is 1."""
    azimuth: float
    """Radians, from the viewing ray: 0 faces the camera, and more turns the front to the right."""
    elevation: float
    """Radians; positive is seen from above."""
    score: float | None = None
    """The detector's."""

    def canonical(self) -> FoundSkeleton:
        """A table, which has no front, described with its longer side as the front and facing the camera."""
        found = self
        while found.category == "table":
            width, _, depth = np.ptp(found.keypoints3d, axis=0)
            if width >= depth and -np.pi / 2 <= wrap_angle(found.azimuth) <= np.pi / 2:
                break
            order, (x, y, z) = RELABELLINGS[TABLE, 1, :8], found.keypoints3d.T
            found = dataclasses.replace(
                found,
                keypoints2d=found.keypoints2d[order],
                keypoints3d=np.stack([-z, y, x], axis=-1)[order],
                azimuth=wrap_angle(found.azimuth + np.pi / 2),
            )
        return found

    def to_json(self) -> str:
        fields = {name: value for name, value in vars(self).items() if value is not None}
        numbers = {name: np.round(value, 5).tolist() for name, value in fields.items() if not isinstance(value, str)}
        return json.dumps({"version": VERSION} | fields | numbers, allow_nan=False)
