"""One training scene to one augmented example."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable

import numpy as np

from coopjax.data import photoless
from coopjax.data.canvas import view_canvas
from coopjax.data.cells import POINTS, cell_labels
from coopjax.data.inputs import floats, scene_inputs, usable_boxes, with_crops
from coopjax.data.training_set import TrainingSet
from coopjax.data.views import View, fixed_view
from coopjax.geometry import Box
from coopjax.geometry.boxes import select_box
from coopjax.geometry.rectangles import both_corners, box2d_size, clip_to_image
from coopjax.losses.batch import Batch, Labels
from coopjax.models.architectures import Settings
from coopjax.models.dinov2 import PATCH
from coopjax.models.priors import Priors
from coopjax.scenes import Scene
from coopjax.scenes.photos import load_photo

_PLACEHOLDER = Box(np.array([0, 2, 0]), np.ones(3), 0.0)


def _labels(scene: Scene, priors: Priors) -> Labels:
    objects, camera, layout = scene.things, scene.camera, scene.layout or _PLACEHOLDER
    boxes = select_box(objects.has_3d, objects.boxes, _PLACEHOLDER)
    return Labels(
        pitch=floats(camera.pitch or 0),
        roll=floats(camera.roll or 0),
        has_camera=np.array([camera.complete]),
        layout=Box(floats(layout.center), floats(layout.size), floats(layout.heading)),
        has_layout=np.array([scene.layout is not None and scene.image is not None]),
        boxes=Box(*(x.astype(np.float32) for x in (boxes.center, boxes.size, boxes.heading))),
        has_3d=objects.has_3d,
        has_front=objects.has_front,
        box2d=objects.box2d.astype(np.float32),
        size_prior=priors.column("size")[priors.indices(objects.labels)],
        points=np.zeros((len(objects), POINTS, 3), np.float32),
    )


def shift_boxes(box2d: np.ndarray, bounds: np.ndarray, amount: float, rng: np.random.Generator) -> np.ndarray:
    """Moves each side by about this share of the box. A side that the picture's border cuts off stays there."""
    cut = np.abs(box2d - bounds) < 0.01 * both_corners(box2d_size(bounds))
    return box2d + ~cut * rng.normal(0, amount, box2d.shape) * both_corners(box2d_size(box2d))


@dataclasses.dataclass(frozen=True)
class Examples:
    scenes: TrainingSet
    model: Settings
    priors: Priors
    features: Callable[[Scene, View], np.ndarray] | None = None
    """A frozen backbone's cached features. Without them the example holds pixels."""

    def _view(self, scene: Scene, rng: np.random.Generator) -> View:
        views = self.scenes.settings["views"]
        if self.features and scene.image is not None:
            return fixed_view(scene, int(rng.integers(views)))
        view = View.draw(int(rng.integers(views)), rng, turn=scene.camera.complete)
        return dataclasses.replace(view, mirror=self.scenes.settings["flip"] and rng.random() < 0.5)

    def __call__(self, index: int, rng: np.random.Generator) -> Batch:
        settings, scene = self.scenes.settings, self.scenes[index]
        if scene.objects is not None:
            scene = scene.replace(objects=self.scenes.trainable(scene, index, rng))
        view = self._view(scene, rng)
        seen = view.labels(scene)
        if scene.image is None:
            seen = photoless.with_visible_boxes(seen, rng)
        objects = seen.things[seen.things.has_2d]
        objects = dataclasses.replace(objects, box2d=usable_boxes(objects.box2d, seen.size))
        seen = seen.replace(objects=objects)

        bounds = clip_to_image(view.boxes(scene, np.array([[0, 0, *scene.size]])), seen.size)
        shifted = dataclasses.replace(objects, box2d=shift_boxes(objects.box2d, bounds, settings["box_shift"], rng))
        inputs, labels = scene_inputs(seen, shifted, self.priors), _labels(seen, self.priors)
        assert inputs.objects is not None
        seeds = rng.integers(2**32, size=len(objects) + 1, dtype=np.uint32)
        given = inputs.objects._replace(seed=seeds[1:])
        inputs = inputs._replace(seed=seeds[:1], objects=given, instances=np.array([scene.classes_3d != ()]))

        if scene.image is None:
            given = given._replace(surface=photoless.surface_distances(seen, rng))
            return Batch(inputs._replace(objects=given, hints=photoless.rough_hints(seen, rng)), labels)
        inputs = inputs._replace(bounds=bounds.astype(np.float32))
        if self.model["name"] == "paper":
            return Batch(with_crops(inputs, view.picture(scene, load_photo(scene.image)), self.model["side"]), labels)
        height, width = self.model["canvas"]
        maps = settings["maps"] and settings["labels_3d"]
        cells, points = cell_labels(scene, view, seen, self.priors, (height // PATCH, width // PATCH), maps=maps)
        if self.features:
            inputs = inputs._replace(features=self.features(scene, view)[None])
        else:
            inputs = inputs._replace(images=view_canvas(scene, view, (height, width))[0][None])
        return Batch(inputs, labels._replace(cells=cells, points=points))
