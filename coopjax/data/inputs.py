"""One scene as a network's input, in training and in use alike."""

from __future__ import annotations

import cv2
import numpy as np
from jaxtyping import UInt8
from PIL import Image

from coopjax.geometry.rectangles import box2d_around, box2d_center, box2d_size, clip_to_image
from coopjax.losses.batch import Hints, Inputs, ObjectInputs
from coopjax.models.priors import Priors
from coopjax.scenes import Objects, Scene


def floats(*values: object) -> np.ndarray:
    """None becomes NaN."""
    return np.array(values, np.float32)


def usable_boxes(box2d: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Cut to the image, and at least a pixel or so each way."""
    box2d, least = clip_to_image(box2d, size), size / 400
    center = np.clip(box2d_center(box2d), least / 2, size - least / 2)
    return box2d_around(center, np.maximum(box2d_size(box2d), least)).astype(np.float32)


def scene_inputs(scene: Scene, objects: Objects | None, priors: Priors) -> Inputs:
    """Everything but the pictures. Of the scene it reads only K and the size; of the objects, the 2D part."""
    given = None
    if objects is not None:
        given = ObjectInputs(
            scene=np.zeros(len(objects), np.int32),
            mask=np.ones(len(objects), bool),
            label=priors.indices(objects.labels),
            box2d=usable_boxes(objects.box2d, scene.size),
            score=np.nan_to_num(objects.scores, nan=1.0).clip(0, 1).astype(np.float32),
            seed=np.zeros(len(objects), np.uint32),
            surface=np.ones(len(objects), np.float32),
        )
    return Inputs(
        K=floats(scene.camera.K),
        image_size=floats(scene.size),
        bounds=floats([0, 0, *scene.size]),
        hints=Hints(*[floats(None)] * 4),
        instances=np.ones(1, bool),
        seed=np.zeros(1, np.uint32),
        objects=given,
    )


def cut_out(picture: Image.Image, box2d: np.ndarray, side: int) -> UInt8[np.ndarray, "n side side 3"]:
    """Boxes, in fractions of the picture's width and height, each stretched to a square.

    This is most of what a `paper` batch costs to make, and OpenCV does it in under a third of Pillow's time.
    """
    pixels, crops = np.asarray(picture), np.empty((len(box2d), side, side, 3), np.uint8)
    for crop, box in zip(crops, box2d.clip(0, 1).astype(float) * (2 * picture.size), strict=True):
        left, top, right, bottom = np.maximum(box + np.array([-1, -1, 2, 2]), 0).astype(int)
        region, step = pixels[top:bottom, left:right], box2d_size(box) / side
        if step.max() > 1.2:  # Against aliasing: with the interpolation, as wide as a triangle filter of that step.
            across, down = np.sqrt(np.maximum(step**2 - 1, 1e-3) / 6)
            region = cv2.GaussianBlur(region, (0, 0), across, sigmaY=down)
        back = np.column_stack([np.diag(step), box[:2] - (left, top) + step / 2 - 0.5])
        cv2.warpAffine(region, back, (side, side), crop, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE)
    return crops


def with_crops(inputs: Inputs, picture: Image.Image, side: int) -> Inputs:
    """Adds what the `paper` networks look at: the whole picture and each object's box."""
    assert inputs.objects is not None
    crops = cut_out(picture, np.vstack([[0, 0, 1, 1], inputs.objects.box2d / np.tile(inputs.image_size, 2)]), side)
    return inputs._replace(images=crops[:1], objects=inputs.objects._replace(crops=crops[1:]))
