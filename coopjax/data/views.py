"""Other photos that the same spot could have given: mirrored, zoomed, cropped or with the camera turned.

All of these are homographies, so the picture, K, the angles and every label stay exactly consistent.
"""

from __future__ import annotations

import dataclasses

import numpy as np
from jaxtyping import Float
from PIL import Image

from coopjax.geometry import camera_angles, intrinsics, world_from_camera
from coopjax.geometry.arrays import transform
from coopjax.geometry.camera import focal_and_center
from coopjax.geometry.rectangles import box2d_size, clip_to_image, points_across
from coopjax.scenes import Scene

_OPENCV = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])  # From (right, forward, up).
_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
_MIDPOINTS = (_CORNERS + np.roll(_CORNERS, 1, axis=0)) / 2
_GREY = (124, 116, 104)


@dataclasses.dataclass(frozen=True)
class View:
    mirror: bool = False
    zoom: float = 1.0
    aspect: float | None = None
    """Width over height of a central crop."""
    shift: float = 0.0
    """Moves that crop sideways, as a fraction of the room it has."""
    tilt: float = 0.0
    spin: float = 0.0
    """The camera's turns about its right and its forward axis."""

    @classmethod
    def draw(cls, number: int, rng: np.random.Generator, *, turn: bool = True) -> View:
        """View 0 is the photo. Then come a wider lens, an upright crop and a longer lens, in turn.

        Pass `turn=False` if the angles are unlabelled: a turned camera would leave 3D labels in an unknown frame.
        """
        if number == 0:
            return cls()
        mirror, kind = number % 2 == 1, (number - 1) % 3
        spin, tilt = rng.normal(0, np.radians([4.0, 2.5])) * turn
        if kind == 0:
            return cls(mirror, rng.uniform(0.72, 1.05), None, 0.0, tilt, spin)
        if kind == 1:
            return cls(
                mirror, rng.uniform(0.9, 1.1), rng.choice([0.75, 0.75, 0.62]), rng.uniform(-0.6, 0.6), tilt / 2, spin
            )
        return cls(mirror, rng.uniform(1.0, 1.3), rng.choice([4 / 3, 4 / 3, 1.6, 1.1]), 0.0, tilt, spin)

    def _turn(self) -> Float[np.ndarray, "3 3"]:
        return world_from_camera(self.tilt, self.spin)

    def _lenses(self, scene: Scene) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """K after mirroring, the view's K, and the view's size."""
        size = scene.size
        fx, fy, cx, cy = focal_and_center(scene.camera.K)
        cx = size[0] - cx if self.mirror else cx
        crop = np.round(np.minimum(size, size[::-1] * [self.aspect, 1 / self.aspect])) if self.aspect else size
        left, top = (size - crop) / 2 * [1 + self.shift, 1]
        return (intrinsics(fx, fy, cx, cy), intrinsics(fx * self.zoom, fy * self.zoom, cx - left, cy - top), crop)

    def homography(self, scene: Scene) -> Float[np.ndarray, "3 3"]:
        """From the photo's pixels to the view's."""
        before, after, _ = self._lenses(scene)
        flip = np.array([[-1, 0, scene.width], [0, 1, 0], [0, 0, 1]], float) if self.mirror else np.eye(3)
        return after @ _OPENCV @ self._turn().T @ _OPENCV.T @ np.linalg.inv(before) @ flip

    def size(self, scene: Scene) -> Float[np.ndarray, " 2"]:
        return self._lenses(scene)[2]

    def boxes(self, scene: Scene, box2d: Float[np.ndarray, "n 4"]) -> Float[np.ndarray, "n 4"]:
        """Where 2D boxes go. An object fills its box partly, so this is between the box's and its diamond's."""
        outlines = warp_points(self.homography(scene), points_across(box2d, np.vstack([_CORNERS, _MIDPOINTS])))
        outlines = outlines.reshape(-1, 2, 4, 2)
        return np.concatenate([outlines.min(2), outlines.max(2)], axis=-1).mean(1)

    def labels(self, scene: Scene) -> Scene:
        """The scene as this view has it, with yaw 0. A 2D box that has left the picture becomes NaN."""
        if self == View():
            return scene.facing(0.0)
        _, K, size = self._lenses(scene)
        whole = self.boxes(scene, scene.things.box2d)
        box2d = clip_to_image(whole, size)
        visible = box2d_size(box2d).prod(-1) >= 0.15 * box2d_size(whole).prod(-1)
        seen = scene.mirrored_world() if self.mirror else scene
        camera = seen.camera
        if camera.pitch is not None and camera.roll is not None:
            pitch, roll, yaw = camera_angles(world_from_camera(camera.pitch, camera.roll, camera.yaw) @ self._turn())
            seen = seen.with_camera(pitch=float(pitch), roll=float(roll), yaw=float(yaw))
        seen = seen.with_camera(K=K).with_objects(box2d=np.where(visible[:, None], box2d, np.nan))
        return seen.replace(width=int(size[0]), height=int(size[1])).facing(0.0)

    def picture(self, scene: Scene, photo: Image.Image) -> Image.Image:
        """The view's picture, at the resolution of `photo`, which may have been reduced."""
        if dataclasses.replace(self, mirror=False) == View():
            return photo.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if self.mirror else photo
        scale, size = np.divide(photo.size, scene.size), self.size(scene)
        output = np.round(size * scale)
        back = np.diag([*scale, 1]) @ np.linalg.inv(self.homography(scene)) @ np.diag([*size / output, 1])
        return photo.transform(
            (int(output[0]), int(output[1])),
            Image.Transform.PERSPECTIVE,
            (back / back[2, 2]).ravel()[:8].tolist(),
            Image.Resampling.BICUBIC,
            fillcolor=_GREY,
        )


def warp_points(homography: Float[np.ndarray, "3 3"], points: Float[np.ndarray, "*batch 2"]) -> np.ndarray:
    warped = transform(homography[:, :2], points) + homography[:, 2]
    return warped[..., :2] / warped[..., 2:]


def fixed_view(scene: Scene, number: int) -> View:
    """A photo's few views follow from its id alone, so that all runs and seeds share cached features."""
    return View.draw(number, np.random.default_rng([number, *scene.id.encode()]), turn=scene.camera.complete)
