"""A trained model, ready for photos."""

from __future__ import annotations

import copy
import dataclasses
import functools
import logging
import warnings
from pathlib import Path
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float
from PIL import Image

from coopjax.data.canvas import CachedBackbone, to_canvas
from coopjax.data.inputs import floats, scene_inputs, with_crops
from coopjax.data.packing import pack_inputs
from coopjax.data.views import View
from coopjax.errors import InputError, reading
from coopjax.geometry import Box
from coopjax.geometry.arrays import Array
from coopjax.inference.outputs import MIN_SCORE, Outputs, forward
from coopjax.models import model_file
from coopjax.models.architectures import Params, build_network, has_frozen_backbone, pretrained_params
from coopjax.models.detector import DETECTIONS
from coopjax.models.grid import is_upright
from coopjax.models.model_file import ModelRecord
from coopjax.models.onepass import OnePass
from coopjax.models.pretrained import check_fingerprint
from coopjax.scenes import Camera, Objects, Scene
from coopjax.scenes.classes import respell
from coopjax.scenes.intrinsics import DEFAULT_FOV, calibrated
from coopjax.scenes.photos import as_photo, load_photo
from coopjax.scenes.schema import check_angles

NO_INTRINSICS = f"no intrinsics given or in EXIF; assuming a {DEFAULT_FOV:.0f}° field of view"
logger = logging.getLogger(__name__)


class Sight(NamedTuple):
    """A photo made ready for the heads, which can then run on it more than once."""

    scene: Scene
    picture: Image.Image
    canvas: np.ndarray | None
    features: np.ndarray | None


def _scaled(box: Box, factor: float) -> Box:
    return Box(box.center * factor, box.size * factor, box.heading)


class Model:
    """Call it on a photo. `params` and `apply` are for use inside other JAX code."""

    def __init__(self, record: ModelRecord, params: Params, *, cache_gb: float = 0.0) -> None:
        self.record, self.params = record, jax.device_put(params)
        self.settings, self.classes = record.config["model"], record.priors.classes
        self.network = build_network(self.settings, record.priors)
        self.has_detector = isinstance(self.network, OnePass)
        self._forward = jax.jit(functools.partial(forward, self.network, record.priors))
        self._backbone, self._caches, self._unknown = None, cache_gb > 0, set[str]()
        if isinstance(self.network, OnePass) and has_frozen_backbone(self.settings):
            weights, key = self.params["backbone"], record.backbone_fingerprint
            self._backbone = CachedBackbone(self.settings, self.network.encoder(), weights, key, cache_gb)

    @classmethod
    def load(cls, path: str | Path | None = None, *, backbone: str | Path | None = None) -> Model:
        params, record = model_file.load_model(path or "shipped", ModelRecord)
        if has_frozen_backbone(settings := record.config["model"]):
            name = str(backbone or settings["backbone"])
            pretrained, fingerprint = pretrained_params(settings | {"backbone": name})
            check_fingerprint(name, fingerprint, record.backbone_fingerprint)
            params |= pretrained
        return cls(record, params)

    def require_detector(self) -> None:
        if not self.has_detector:
            raise InputError(
                "a `paper` model has no detector; give it 2D boxes, as with --detections shipped or model(objects=...)"
            )

    def with_params(self, params: Params) -> Model:
        """Shares this model's compiled programs."""
        model = copy.copy(self)
        model.params = self.params | jax.device_put(params)
        vars(model).pop("_params_in_use", None)
        return model

    @functools.cached_property
    def _params_in_use(self) -> Params:
        network = self.network
        return self.params if isinstance(network, OnePass) else network.in_use(self.params, self.settings["side"])

    def __call__(
        self,
        photo: str | Path | Image.Image | Array,
        K: Array | None = None,
        *,
        fov: float | None = None,
        pitch: float | None = None,
        roll: float | None = None,
        height: float | None = None,
        objects: Objects | None = None,
        min_score: float = MIN_SCORE,
    ) -> Scene:
        """The scene in a photo's file or its pixels.

        `fov` is in degrees across the longer side. Without it or K, EXIF decides. A known `pitch` or `roll`
        (radians) is used as it is, and the camera's `height` above the floor (metres) sets the scale.
        `objects` gives 2D boxes in place of the detector's.
        """
        if K is not None and fov is not None:
            raise InputError("give K or fov, not both")
        image = as_photo(photo)
        name = image.stem if isinstance(image, Path) else "photo"
        scene = calibrated(Scene(name, image, camera=Camera(K, pitch, roll, height=height)), fov=fov)
        if scene.camera.K_source == "default":
            warnings.warn(NO_INTRINSICS, stacklevel=2)
        return self.infer(self.look(scene), objects, min_score=min_score)

    def look(self, scene: Scene) -> Sight:
        """Runs the backbone on a calibrated scene's photo. Any pitch, roll or height that it has is taken as known."""
        with reading(scene.id):
            check_angles(scene.camera.pitch, scene.camera.roll)
            if scene.camera.height is not None and not 0 < scene.camera.height < 100:
                raise ValueError(f"the camera's height must be between 0 and 100 metres, not {scene.camera.height}")
        picture, canvas, features = load_photo(scene.image), None, None
        if self.has_detector:
            upright = bool(is_upright(scene.size))
            canvas = to_canvas(picture, tuple(self.settings["canvas"]), upright=upright)
            if self._backbone:
                features = (self._backbone(scene, View()) if self._caches else self._backbone.encode(canvas, upright))[
                    None
                ]
        trained_on = scene.replace(image=np.asarray(picture)) in self.record.trained_on
        return Sight(scene.replace(trained_on=trained_on), picture, canvas, features)

    def _run(self, sight: Sight, objects: Objects | None) -> Outputs:
        camera = sight.scene.camera
        inputs = scene_inputs(sight.scene, objects, self.record.priors)
        inputs = inputs._replace(hints=inputs.hints._replace(pitch=floats(camera.pitch), roll=floats(camera.roll)))
        if sight.canvas is None:
            inputs = with_crops(inputs, sight.picture, self.settings["side"])
        else:
            inputs = inputs._replace(images=sight.canvas[None], features=sight.features)
        least = DETECTIONS if self.has_detector else 32  # Each capacity is compiled once, so there are few.
        capacity = least << (max(len(objects or ()) - 1, 0) // least).bit_length()
        outputs = jax.device_get(self._forward(self._params_in_use, pack_inputs([inputs], capacity)))
        return jax.tree.map(lambda x: x.astype(float) if x.dtype == np.float32 else x, outputs)

    def _objects(self, outputs: Outputs, scale: float) -> Objects:
        priors, labels = self.record.priors, outputs.labels
        return Objects.of(
            np.array(self.classes, object)[labels],
            scores=outputs.scores.round(6),
            box2d=outputs.box2d.round(2),
            boxes=_scaled(outputs.boxes, scale),
            has_front=priors.column("has_front")[labels],
            size_from_prior=~priors.column("has_3d")[labels],
        )

    def infer(self, sight: Sight, objects: Objects | None = None, *, min_score: float = MIN_SCORE) -> Scene:
        """Detections come back best first. Given `objects` all come back, in order, with their 3D boxes added.

        One of a class that the model does not know keeps only its 2D box.
        """
        if objects is None:
            self.require_detector()
        spelt = None if objects is None else respell(Scene("", objects=objects), self.classes).things
        known = None if spelt is None else spelt.among(self.classes)
        outputs = self._run(sight, None if spelt is None else spelt[known])
        height = outputs.layout.size[2] / 2 - outputs.layout.center[2]
        scale = sight.scene.camera.height / max(height, 0.1) if sight.scene.camera.height else 1.0
        found = self._objects(outputs, scale)
        if objects is None or known is None:
            found = found[np.argsort(-found.scores, kind="stable")]
            found = found[(found.scores >= min_score) & (found.scores > 0)]
        else:
            for label in set(objects.labels[~known]) - self._unknown:
                logger.warning(f"The model has no class {label!r}, so those objects get no 3D box")
                self._unknown.add(label)
            both = Objects.join([found, Objects.of(objects.labels, scores=objects.scores)])
            found = both[np.where(known, known.cumsum() - 1, len(found) + np.arange(len(known)))]
            found = dataclasses.replace(found, labels=objects.labels, box2d=objects.box2d)
        camera = {
            "pitch": float(outputs.pitch),
            "roll": float(outputs.roll),
            "height": max(float(height * scale), 1e-3),
        }
        return sight.scene.with_camera(**camera).replace(layout=_scaled(outputs.layout, scale), objects=found)

    def apply(
        self, params: Params, images: Float[Array, "*batch height width 3"], K: Float[Array, "*batch 3 3"]
    ) -> Outputs:
        """The whole model as a pure function, for the caller's jit, vmap and grad.

        Images are upright RGB of any size: integers up to 255, or floats up to 1 or up to 255.
        """
        self.require_detector()
        images, K = jnp.asarray(images), jnp.asarray(K, jnp.float32)
        if images.ndim < 3 or images.shape[-1] != 3 or K.shape[-2:] != (3, 3):
            raise InputError(
                f"expected images (..., height, width, 3) and K (..., 3, 3), got {images.shape} and {K.shape}"
            )
        if images.ndim > 3:
            return jax.vmap(functools.partial(self.apply, params))(
                images, jnp.broadcast_to(K, (*images.shape[:-3], 3, 3))
            )
        height, width, _ = images.shape
        pixels = images.astype(jnp.float32)
        if jnp.issubdtype(images.dtype, jnp.floating):
            pixels *= jnp.where(pixels.max() <= 1.001, 255, 1)
        canvas = jax.image.resize(
            pixels.swapaxes(0, 1) if height > width else pixels, (*self.settings["canvas"], 3), "cubic"
        )
        inputs = scene_inputs(Scene("", width=width, height=height), None, self.record.priors)
        return self._forward(params, inputs._replace(K=K[None], images=canvas.clip(0, 255)[None]))
