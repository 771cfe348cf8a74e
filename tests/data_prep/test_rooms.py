import numpy as np
from coopjax.data_prep.rooms import cuboid_of_view, wall_heading
from hypothesis import given
from hypothesis import strategies as st

from coopjax.geometry import Box, box_corners, points_in_box, wrap_angle
from coopjax.scenes import Objects, Outline

# A corner of a room, 2 m of each wall. The two edges to the camera are longer, and also at right angles.
CORNER = Outline(np.array([(0, 0), (4, 1), (4, 3), (2, 3), (-0.75, 3)], float), -1.3, 1.2)


@given(st.floats(-np.pi, np.pi))
def test_axes_come_from_the_walls_and_not_from_the_edges_of_the_view(angle):
    assert abs(wrap_angle(wall_heading(CORNER.turned(angle).polygon) - angle, np.pi / 2)) < 1e-6


def test_a_worked_cuboid():
    cuboid = cuboid_of_view(CORNER, Objects.of([]).boxes)
    np.testing.assert_allclose(box_corners(cuboid)[[0, 7]], [(-0.75, -0.25, -1.3), (4, 3, 1.2)], atol=1e-9)


@given(st.integers(0, 10**6))
def test_the_cuboid_holds_the_polygon_the_objects_and_the_camera(seed):
    rng = np.random.default_rng(seed)
    outline = Outline(rng.normal(0, 3, (rng.integers(3, 9), 2)), -1.0, 1.0)
    boxes = Box(rng.normal(0, 2, (3, 3)), rng.uniform(0.1, 2, (3, 3)), rng.normal(0, 2, 3))
    cuboid = cuboid_of_view(outline, boxes)
    points = np.concatenate([*box_corners(boxes), np.pad(outline.polygon, [(0, 1), (0, 1)])])
    assert points_in_box(points, Box(cuboid.center, cuboid.size + 1e-6, cuboid.heading)).all()
