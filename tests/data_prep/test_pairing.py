import numpy as np
import pytest
from coopjax.data_prep.pairing import paired

from coopjax.geometry import Box, intrinsics
from coopjax.scenes import Camera, Objects, Scene


def panels(*xs):
    """Flat squares 100 pixels wide. The one at x = 0 covers [150, 150, 250, 250]."""
    boxes = Box([(x, 1, 0) for x in xs], (1, 1e-9, 1), 0.0)
    objects = Objects.of(["night_stand"] * len(xs), boxes=boxes)
    return Scene("a", width=400, height=400, camera=Camera(intrinsics(100, 100, 200, 200), 0, 0), objects=objects)


@pytest.mark.parametrize(
    ("label", "box2d", "joined"),
    [
        ("night_stand", (150, 150, 250, 170), True),
        ("Nightstand1", (150, 150, 250, 170), True),
        ("night_stand", (150, 150, 250, 155), False),
        ("night_stand", (210, 150, 310, 250), False),  # Enough overlap, but mostly outside.
        ("table", (150, 150, 250, 220), True),
        ("table", (150, 150, 250, 190), False),
    ],
)
def test_what_counts_as_the_same_object(label, box2d, joined):
    objects = paired(panels(0), Objects.of([label], box2d=[box2d]))
    assert objects.labels.tolist() == (["night_stand"] if joined else ["night_stand", label])
    assert objects.has_3d[0] and objects.has_2d[0] == joined
    assert objects.box2d[-1].tolist() == list(box2d)


def test_a_2d_box_serves_one_3d_box_and_prefers_its_own_name():
    flat = Objects.of(["table", "night_stand"], box2d=[(150, 150, 250, 250), (150, 150, 250, 220)])
    objects = paired(panels(0.45, 0), flat)
    np.testing.assert_array_equal(objects.box2d, [[np.nan] * 4, flat.box2d[1], flat.box2d[0]])
