"""The three cooperative losses of Huang et al. (2018), equations 4 to 6: one value a box, unreduced.

Their geometry is compiled, so they are quick outside jit too. The penalty stays outside, and may be any closure.
"""

from __future__ import annotations

import jax
import jax.numpy as jnp
from jaxtyping import Bool, Float

from coopjax.geometry import Box, align_box, box_corners, project_box
from coopjax.geometry.arrays import Array
from coopjax.geometry.boxes import as_arrays, to_box_frame
from coopjax.losses.penalties import Penalty

_envelope = jax.jit(project_box)


@jax.jit
def _corner_errors(box: Box, true_box: Box, has_front: Array) -> Array:
    return box_corners(box) - box_corners(align_box(true_box, jax.lax.stop_gradient(box), has_front=has_front))


@jax.jit
def _overhang(box: Box, room: Box) -> Array:
    corners, half = to_box_frame(box_corners(box), room[..., None]), jnp.abs(room.size) / 2
    return jax.nn.relu(corners.max(-2) - half) + jax.nn.relu(-half - corners.min(-2))


def corner_loss(
    box: Box, true_box: Box, *, has_front: Bool[Array, "*batch"] = True, penalty: Penalty = jnp.square
) -> Float[Array, "*batch"]:
    """L_3D: the penalty summed over the 8 × 3 corner coordinates, in metres.

    Corners pair up by index, so a reversed front costs. Without a front, the truth is taken in whichever
    of its four descriptions is nearest.
    """
    errors = _corner_errors(as_arrays(box, jnp), as_arrays(true_box, jnp), jnp.asarray(has_front))
    return penalty(errors).sum((-1, -2))


def projection_loss(
    box: Box,
    box2d: Float[Array, "*batch 4"],
    *,
    pitch: Array,
    roll: Array,
    K: Array,
    image_size: Float[Array, "*batch 2"],
    penalty: Penalty = jnp.square,
) -> Float[Array, "*batch"]:
    """L_PROJ: the penalty summed over the 4 × 2 corner coordinates of the projected envelope, in pixels.

    The box is clipped at a near plane and its envelope is cut to `image_size`, (width, height). The
    penalty gets `[x0, y0, x1, y1]` errors, positive where the envelope reaches past `box2d`.
    """
    camera = {"pitch": pitch, "roll": roll, "K": K, "image_size": image_size}
    envelope = _envelope(as_arrays(box, jnp), **{name: jnp.asarray(value) for name, value in camera.items()})
    overshoot = (envelope - jnp.asarray(box2d)) * jnp.array([-1, -1, 1, 1])
    return 2 * penalty(overshoot).sum(-1)  # Each side is a coordinate of two corners.


def physical_loss(box: Box, room: Box, *, penalty: Penalty = jnp.abs) -> Float[Array, "*batch"]:
    """L_PHY: the penalty on how far the box sticks out of the room, summed over the room's own three axes."""
    return penalty(_overhang(as_arrays(box, jnp), as_arrays(room, jnp))).sum(-1)
