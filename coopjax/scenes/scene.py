"""One photo's labels or predictions, in NumPy. What is absent is unlabelled."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jaxtyping import Bool, Float

from coopjax.geometry import Box, footprint, mirror_box, project_box, turn_box
from coopjax.geometry.camera import turn


@dataclasses.dataclass(frozen=True)
class Camera:
    K: Float[np.ndarray, "3 3"] | None = None
    pitch: float | None = None
    roll: float | None = None
    yaw: float = 0.0
    height: float | None = None
    """Metres above the floor."""
    K_source: str | None = None
    """In predictions: where K came from."""

    @property
    def complete(self) -> bool:
        return self.K is not None and self.pitch is not None and self.roll is not None

    @property
    def pose(self) -> dict[str, Any]:
        """The keywords that the geometry's projections take."""
        return {"pitch": self.pitch, "roll": self.roll, "yaw": self.yaw, "K": self.K}


@dataclasses.dataclass(frozen=True)
class Outline:
    """A room as a plan polygon, which may be concave, between two heights."""

    polygon: Float[np.ndarray, "n 2"]
    z_min: float
    z_max: float

    @classmethod
    def of(cls, room: Box) -> Outline:
        half = abs(room.size[2]) / 2
        return cls(footprint(room), room.center[2] - half, room.center[2] + half)

    def turned(self, angle: float) -> Outline:
        return dataclasses.replace(self, polygon=turn(np.pad(self.polygon, [(0, 0), (0, 1)]), angle)[:, :2])


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Objects:
    """A scene's objects, a row each. A missing score, 2D box or 3D box is NaN."""

    labels: np.ndarray
    scores: Float[np.ndarray, " n"]
    box2d: Float[np.ndarray, "n 4"]
    boxes: Box
    has_front: Bool[np.ndarray, " n"]
    size_from_prior: Bool[np.ndarray, " n"]

    @classmethod
    def of(
        cls,
        labels: Sequence[str] | np.ndarray,
        *,
        scores: Any = np.nan,
        box2d: Any = np.nan,
        boxes: Box | None = None,
        has_front: Any = True,
        size_from_prior: Any = False,
    ) -> Objects:
        """Fills in what is not given."""

        def rows(values: Any, *shape: int, dtype: type = float) -> np.ndarray:
            filled: np.ndarray = np.empty((len(labels), *shape), dtype)
            if len(labels):
                filled[...] = values
            return filled

        boxes = boxes or Box(np.nan, np.nan, np.nan)
        return cls(
            rows(labels, dtype=object),
            rows(scores),
            rows(box2d, 4),
            Box(rows(boxes.center, 3), rows(boxes.size, 3), rows(boxes.heading)),
            rows(has_front, dtype=bool),
            rows(size_from_prior, dtype=bool),
        )

    @classmethod
    def join(cls, parts: Sequence[Objects]) -> Objects:
        return jax.tree.map(lambda *columns: np.concatenate(columns), cls.of([]), *parts)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Any) -> Objects:
        return jax.tree.map(lambda column: column[rows], self)

    @property
    def has_2d(self) -> Bool[np.ndarray, " n"]:
        return ~np.isnan(self.box2d[:, 0])

    @property
    def has_3d(self) -> Bool[np.ndarray, " n"]:
        return ~np.isnan(self.boxes.heading)

    def among(self, classes: Collection[str]) -> Bool[np.ndarray, " n"]:
        return np.array([label in classes for label in self.labels], bool)


@dataclasses.dataclass(frozen=True)
class Scene:
    id: str
    image: Path | bytes | np.ndarray | None = None
    """A photo's file, that file's content, or its pixels."""
    width: int | None = None
    height: int | None = None
    scene_type: str | None = None
    camera: Camera = Camera()
    layout: Box | None = None
    outline: Outline | None = None
    objects: Objects | None = None
    classes_3d: tuple[str, ...] | None = None
    """If given, only these classes were boxed in 3D."""
    origin: str | None = None
    """The data set and label version that the scene came from."""
    boxes_from: str | None = None
    """In predictions: the source of the 2D boxes."""
    trained_on: bool = False
    """In predictions: the model had this scene in its training data."""

    @property
    def things(self) -> Objects:
        """The objects; none if they are unlabelled."""
        return Objects.of([]) if self.objects is None else self.objects

    @property
    def boxes(self) -> Box:
        return self.things.boxes

    @property
    def labels(self) -> list[str]:
        return self.things.labels.tolist()

    @property
    def scores(self) -> Float[np.ndarray, " n"]:
        return self.things.scores

    @property
    def size(self) -> Float[np.ndarray, " 2"]:
        """(width, height)."""
        return np.array([self.width, self.height], float)

    @property
    def room(self) -> Outline | None:
        """The polygon if there is one, else the cuboid's."""
        return self.outline or (Outline.of(self.layout) if self.layout else None)

    def replace(self, **changes: Any) -> Scene:
        return dataclasses.replace(self, **changes)

    def with_camera(self, **changes: Any) -> Scene:
        return self.replace(camera=dataclasses.replace(self.camera, **changes))

    def with_objects(self, **changes: Any) -> Scene:
        if self.objects is None:
            return self
        return self.replace(objects=dataclasses.replace(self.objects, **changes))

    def unlabelled(self, known: Collection[str] = ()) -> Scene:
        """What a model may see: the photo, K, and those of the camera's pitch, roll and height that are `known`."""
        camera = Camera(self.camera.K, **{name: getattr(self.camera, name) for name in known})
        camera = dataclasses.replace(camera, K_source=self.camera.K_source)
        return Scene(self.id, self.image, self.width, self.height, camera=camera)

    def projected_boxes(self) -> Float[np.ndarray, "n 4"]:
        """The 3D boxes' envelopes in the photo, cut to it; NaN where there is no box or no camera."""
        if not self.camera.complete or self.width is None:
            return np.full_like(self.things.box2d, np.nan)
        envelopes = project_box(self.boxes, image_size=self.size, **self.camera.pose)
        return np.where(self.things.has_3d[:, None], envelopes, np.nan)

    def facing(self, yaw: float) -> Scene:
        """The same scene in the frame where the camera has this yaw."""
        angle = yaw - self.camera.yaw
        if not angle:
            return self
        turned = self.with_camera(yaw=yaw).with_objects(boxes=turn_box(self.boxes, angle))
        return turned.replace(
            layout=self.layout and turn_box(self.layout, angle), outline=self.outline and self.outline.turned(angle)
        )

    def mirrored_world(self) -> Scene:
        """The 3D labels and the camera's angles with x negated. Pixels are the caller's to mirror."""
        roll, outline = self.camera.roll, self.outline
        mirrored = self.with_camera(roll=roll and -roll, yaw=-self.camera.yaw)
        return mirrored.with_objects(boxes=mirror_box(self.boxes)).replace(
            layout=self.layout and mirror_box(self.layout),
            outline=outline and dataclasses.replace(outline, polygon=outline.polygon * [-1, 1]),
        )
