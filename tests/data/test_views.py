import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from coopjax.data.cells import cell_labels
from coopjax.data.views import View, warp_points
from coopjax.geometry import Box, box_corners, points_in_box, project_points, world_from_camera
from coopjax.models.priors import PriorCounter
from coopjax.scenes import Camera, Objects, Scene
from tests.strategies import K, box

SCENE = Scene(
    "a",
    None,
    640,
    480,
    camera=Camera(K, -0.2, 0.05, 0.3),
    objects=Objects.of(["bed"], boxes=box((-1, 4, -0.8), heading=0.5)),
)
views = st.builds(
    lambda number, seed: View.draw(number, np.random.default_rng(seed)), st.integers(0, 6), st.integers(0, 999)
)


def front_and_center(scene):
    corners = box_corners(scene.boxes[0])
    return project_points(np.stack([corners[[0, 1, 4, 5]].mean(0), corners.mean(0)]), **scene.camera.pose)


@given(views)
def test_camera_intrinsics_and_fronts_follow_the_picture(view):
    seen = view.labels(SCENE)
    assert seen.camera.yaw == 0
    np.testing.assert_allclose(
        front_and_center(seen), warp_points(view.homography(SCENE), front_and_center(SCENE)), atol=1e-6
    )


@pytest.mark.parametrize("view", [View(mirror=True), View(True, 1.2, 0.75, 0.4, 0.05, -0.1)])
def test_the_pixels_go_where_the_homography_says(view):
    pixels = np.zeros((480, 640, 3), np.uint8)
    pixels[198:202, 298:302] = 255
    rows, columns = np.nonzero(np.asarray(view.picture(SCENE, Image.fromarray(pixels)))[..., 0] > 160)
    expected = warp_points(view.homography(SCENE), np.array([300.0, 200.0]))
    np.testing.assert_allclose([columns.mean() + 0.5, rows.mean() + 0.5], expected, atol=0.5)


@pytest.mark.parametrize("view", [View(), View(True, 1.1, 0.75, 0.0, 0.03, 0.1)])
def test_measured_points_land_in_their_objects_boxes(rooms, view):
    inside = []
    for room in rooms:
        seen = view.labels(room)
        seen = seen.replace(objects=seen.things[seen.things.has_2d])
        cells, points = cell_labels(
            room, view, seen, PriorCounter().priors(sorted(set(room.labels))), (21, 28), maps=True
        )
        assert ((cells.label >= 0) == (cells.weight > 0)).all()
        world = points @ world_from_camera(seen.camera.pitch, seen.camera.roll).T
        roomy = Box(seen.boxes.center, seen.boxes.size + 0.2, seen.boxes.heading)
        inside += list(points_in_box(world, roomy[:, None])[points[..., 1] > 0])
    assert len(inside) > 100 and np.mean(inside) > 0.9
