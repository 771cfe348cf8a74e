"""What one device gets in one step.

There are S scenes, of which the first P have a photo, and N objects. Objects are packed: flat arrays with
a scene index and a mask. Whatever is unlabelled holds harmless values and a false flag.
"""

from __future__ import annotations

from typing import NamedTuple

from jaxtyping import Bool, Float, Int, UInt8, UInt32

from coopjax.geometry import Box
from coopjax.geometry.arrays import Array


class Hints(NamedTuple):
    """What is known beforehand and need not be estimated; NaN where it is not."""

    pitch: Float[Array, " S"]
    roll: Float[Array, " S"]
    axis: Float[Array, " S"]
    """The walls' heading, up to a quarter turn."""
    floor: Float[Array, " S"]


class ObjectInputs(NamedTuple):
    scene: Int[Array, " N"]
    mask: Bool[Array, " N"]
    label: Int[Array, " N"]
    box2d: Float[Array, "N 4"]
    score: Float[Array, " N"]
    seed: UInt32[Array, " N"]
    surface: Float[Array, " N"]
    """In scenes without a photo: the distance to what would be seen of the object."""
    crops: UInt8[Array, "N height width 3"] | None = None


class Inputs(NamedTuple):
    """All that a network sees."""

    K: Float[Array, "S 3 3"]
    image_size: Float[Array, "S 2"]
    bounds: Float[Array, "S 4"]
    """The part of the image that holds picture; less than all of it only in widened views."""
    hints: Hints
    instances: Bool[Array, " S"]
    """Whether 2D boxes are tied to 3D boxes here. Those that are not may lump neighbours together."""
    seed: UInt32[Array, " S"]
    objects: ObjectInputs | None
    """None asks the network's detector for them."""
    images: UInt8[Array, "P height width 3"] | None = None
    features: Float[Array, "P rows columns features"] | None = None

    @property
    def photos(self) -> int:
        """P."""
        pictures: Array = self.features if self.images is None else self.images
        return len(pictures)


class CellLabels(NamedTuple):
    """Labels for each cell of the backbone's grid."""

    label: Int[Array, "P rows columns"]
    """The class of the object that the cell shows; -1 for none, and -2 where that is unknown."""
    box2d: Float[Array, "P rows columns 4"]
    weight: Float[Array, "P rows columns"]
    """Evens out large and small objects; 0 off them."""
    distance: Float[Array, "P rows columns"]
    """From a depth map; 0 where there is none."""
    segments: Int[Array, "P rows columns samples"]
    """NYU-40 classes from a mask; 0 where there is none."""


class Labels(NamedTuple):
    pitch: Float[Array, " S"]
    roll: Float[Array, " S"]
    has_camera: Bool[Array, " S"]
    layout: Box
    has_layout: Bool[Array, " S"]
    boxes: Box
    has_3d: Bool[Array, " N"]
    has_front: Bool[Array, " N"]
    box2d: Float[Array, "N 4"]
    """As labelled; the network's input is shifted."""
    size_prior: Float[Array, "N 3"]
    points: Float[Array, "N samples 3"]
    """Measured points on each object, in camera axes; zeros where there are none."""
    cells: CellLabels | None = None


class Batch(NamedTuple):
    inputs: Inputs
    labels: Labels

    @property
    def objects(self) -> ObjectInputs:
        assert self.inputs.objects is not None
        return self.inputs.objects
