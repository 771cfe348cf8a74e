"""Sharpens the network's camera with the photo's straight edges.

Indoors most edges are vertical or run along a wall. Starting from the network's estimate, which also acts
as the prior, robust Gauss-Newton steps turn the camera until those edges point at their vanishing points.
A photo without such edges keeps the network's answer.
"""

from __future__ import annotations

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from coopjax.geometry import world_from_camera
from coopjax.geometry.arrays import Array, normalize, stack, transform, unstack
from coopjax.geometry.camera import camera_from_pixels, cell_centers
from coopjax.models.grid import oriented

CELL = 7
SPREAD = np.radians([1.8, 1.5, 8.0])
"""How far the network's pitch, roll and wall heading tend to be off."""
TOLERANCES = np.radians(np.geomspace(5.0, 1.5, 12))
"""How far off an edge may be and still count, step by step."""
EVIDENCE = 0.1
"""Neighbouring cells see the same edge, so each counts as a fraction of one measurement."""


def _edgelets(canvas: Float[Array, "height width 3"], K: Array, image_size: Array) -> tuple[Array, Array, Array]:
    """For each cell: a viewing ray, the normal of the plane through it and the edge there, and a weight."""
    grey = jnp.sqrt(canvas.astype(jnp.float32).mean(-1) + 8)  # So that edges in the shade count too.
    taps = np.arange(-3, 4)
    blur = np.exp(-(taps**2) / 2) / 2.5

    def convolve(image: Array, kernel: np.ndarray) -> Array:
        """Along the rows; the result is transposed, ready for the other direction."""
        return jnp.transpose(sum(weight * image[:, i : i + image.shape[1] - 6] for i, weight in enumerate(kernel)))

    gx = jnp.pad(convolve(convolve(grey, taps * blur), blur), 3)
    gy = jnp.pad(convolve(convolve(grey, blur), taps * blur), 3)
    height, width = grey.shape
    energy, place = gx**2 + gy**2 + 1e-9, cell_centers(height, width)
    sums = stack(gx**2 - gy**2, 2 * gx * gy, energy, energy * place[..., 0], energy * place[..., 1])
    sums = sums.reshape(height // CELL, CELL, width // CELL, CELL, 5).mean((1, 3)).reshape(-1, 5)
    cos, sin, energy, x, y = unstack(sums, 5)

    coherence = jnp.hypot(cos, sin) / energy
    angle = jnp.arctan2(sin, cos) / 2
    start = stack(x, y) / energy[:, None]
    ends = jnp.stack([start, start + 4 * stack(-jnp.sin(angle) / width, jnp.cos(angle) / height)])
    first, second = camera_from_pixels(oriented(ends[None], image_size[None])[0] * image_size, K)
    return (normalize(first), normalize(jnp.cross(first, second - first)), coherence**8 * energy / (energy + 0.01))


def snap_to_edges(
    canvas: Float[Array, "height width 3"], K: Array, image_size: Array, angles: Float[Array, " 3"], free: Array
) -> Float[Array, " 3"]:
    """Refines (pitch, roll, wall heading) of one photo. Those that are not `free` stay."""
    rays, normals, strength = _edgelets(canvas, K, image_size)
    prior = jnp.where(free, 1 / SPREAD**2, 1e12)

    def misalignment(angles: Array) -> Array:
        """Each edge's angle to each of the three vanishing directions."""
        axes = world_from_camera(angles[0], angles[1], -angles[2])
        return transform(axes, normals) * jax.lax.rsqrt(1.01 - transform(axes, rays) ** 2)

    def step(current: Array, tolerance: Array) -> tuple[Array, None]:
        error, slopes = misalignment(current), jax.jacfwd(misalignment)(current)
        likelihood = jnp.exp(-((error / tolerance) ** 2) / 2)
        weights = likelihood / (likelihood.sum(-1, keepdims=True) + 0.3) * strength[:, None] * EVIDENCE / tolerance**2
        weighted = weights[..., None] * slopes
        (a, b, c) = (weighted[..., None] * slopes[..., None, :]).sum((0, 1)) + jnp.diag(prior)
        gradient = (weighted * error[..., None]).sum((0, 1)) + prior * (current - angles)
        # Cramer's rule: a LAPACK call would keep the program out of the compilation cache.
        adjugate = jnp.stack([jnp.cross(b, c), jnp.cross(c, a), jnp.cross(a, b)])
        return current - transform(adjugate, gradient) / (a * adjugate[0]).sum(), None

    return jax.lax.scan(step, angles, TOLERANCES)[0]
