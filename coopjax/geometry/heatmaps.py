"""Between keypoints and heatmaps. Places are (x, y) in cells, with the first cell's centre at (0.5, 0.5)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from coopjax.geometry.arrays import Array, expand, namespace, stack, unstack
from coopjax.geometry.skeletons import mirror_order, reorder, spread_of

_NARROWING = 0.19
"""The share of a Gaussian's variance that is left in the weights of `read_peaks`."""


class Peaks(NamedTuple):
    """What heatmaps say: where each keypoint is, and how sharply."""

    points: Float[Array, "*batch points 2"]
    blur: Float[Array, "*batch points"]
    """Roughly the standard deviation, in the points' unit; 0 for a given keypoint."""
    present: Bool[Array, "*batch points"]

    def reordered(self, order: Array) -> Peaks:
        return Peaks(reorder(self.points, order), *(reorder(expand(x), order)[..., 0] for x in self[1:]))

    def mirrored(self, category: int, width: float) -> Peaks:
        """One object's, in the mirror image of a picture this wide."""
        return self._replace(points=self.points * (-1, 1) + (width, 0)).reordered(mirror_order(category))

    def normalized(self) -> tuple[Peaks, Array, Array]:
        """Centred and of unit radius, then the centre and the radius."""
        center, radius = spread_of(self.points, self.present)
        points = (self.points - expand(center, 1)) / radius[..., None, None] * expand(self.present)
        return Peaks(points, self.blur / expand(radius), self.present), center, radius


def log_gaussians(
    places: Float[Array, "*batch 2"], sigma: Array, shape: tuple[int, int]
) -> Float[Array, "*batch rows columns"]:
    """0 at each place. `sigma` broadcasts against the places, so each axis may have its own."""
    across, down = unstack(places, 2)
    wide, high = unstack(sigma + 0 * places, 2)
    rows, columns = (np.arange(side, dtype=np.float32) + 0.5 for side in shape)
    return (
        -(expand((rows - expand(down)) / expand(high)) ** 2 + expand((columns - expand(across)) / expand(wide), 1) ** 2)
        / 2
    )


def read_peaks(
    heatmaps: Float[Array, "*batch rows columns"],
) -> tuple[Float[Array, "*batch 2"], Float[Array, "*batch 2"]]:
    """Each heatmap's place, and its standard deviation along x and y. Differentiable.

    Only the upper part of the smoothed map counts. So specks and a flat background are ignored, while a
    rival peak shows as a large deviation.
    """
    xp = namespace(heatmaps)
    rows, columns = (np.arange(side, dtype=np.float32) + 0.5 for side in heatmaps.shape[-2:])
    down, across = (np.exp(-((cells - cells[:, None]) ** 2) / 2) for cells in (rows, columns))
    smooth = ((heatmaps @ across).swapaxes(-1, -2) @ down).swapaxes(-1, -2)
    weights = xp.maximum(smooth / (smooth.max((-1, -2), keepdims=True) + 1e-20) - 0.25, 1e-6) ** 3
    means, variances = [], []
    for axis, cells in ((-2, columns), (-1, rows)):
        shares = weights.sum(axis) / expand(weights.sum((-1, -2)))
        means.append((shares * cells).sum(-1))
        variances.append((shares * (cells - expand(means[-1])) ** 2).sum(-1))
    return stack(*means), xp.sqrt(xp.maximum(stack(*variances) / _NARROWING - 1, 0.1))
