"""The paper's p(C_I, δ_I, D, φ, ψ, K): a 3D centre from a place in the image and a distance."""

from __future__ import annotations

from jaxtyping import Float

from coopjax.geometry.arrays import Array, expand, namespace, norm
from coopjax.geometry.camera import pixel_rays, project_points


def center_from_image(
    center2d: Float[Array, "*batch 2"],
    offset: Float[Array, "*batch 2"],
    distance: Float[Array, "*batch"],
    *,
    pitch: Array,
    roll: Array,
    K: Array,
) -> Float[Array, "*batch 3"]:
    """The world point seen at the pixel `center2d + offset`, `distance` metres from the camera."""
    xp = namespace(center2d, offset)
    pixel = xp.asarray(center2d) + xp.asarray(offset)
    return expand(distance) * pixel_rays(pixel, pitch=pitch, roll=roll, K=K)


def image_from_center(
    center: Float[Array, "*batch 3"], center2d: Array, *, pitch: Array, roll: Array, K: Array
) -> tuple[Float[Array, "*batch 2"], Float[Array, "*batch"]]:
    """(offset, distance): the inverse of `center_from_image`, for centres in front of the camera."""
    pixel = project_points(center, pitch=pitch, roll=roll, K=K)
    return pixel - namespace(center2d).asarray(center2d), norm(center)
