import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from coopjax.data.cells import DEPTH, MASKS
from coopjax.errors import InputError
from coopjax.geometry import Box, box_corners, box_iou, points_in_box, world_from_camera
from coopjax.geometry.boxes import to_box_frame
from coopjax.geometry.camera import camera_from_pixels, cell_centers
from coopjax.scenes.classes import CLASS_SETS, nyu_id
from coopjax.synthetic import furniture, seating, splits
from coopjax.synthetic.rooms import render_room
from coopjax.synthetic.splits import open_split
from coopjax.synthetic.store import MAX_COUNT


@pytest.fixture(scope="module")
def rooms():
    return [render_room(seed) for seed in range(40)]


def grown(box, margin):
    return Box(box.center, box.size + 2 * margin, box.heading)


def test_every_pixel_lies_in_the_room_and_in_its_objects_box(rooms):
    for scene, depth, instances, _ in rooms[:15]:
        rays = camera_from_pixels(cell_centers(*depth.shape) * scene.size, scene.camera.K)
        points = rays * depth[..., None] @ world_from_camera(scene.camera.pitch, scene.camera.roll).T
        assert points_in_box(points, grown(scene.layout, 0.003)).all()
        shown = instances >= 0
        assert points_in_box(points[shown], grown(scene.boxes[instances[shown]], 0.003)).all()


def test_2d_boxes_and_the_class_map_follow_what_is_visible(rooms):
    for scene, _, instances, nyu40 in rooms:
        for row, (label, box2d) in enumerate(zip(scene.labels, scene.objects.box2d, strict=True)):
            v, u = np.nonzero(instances == row)
            assert box2d.tolist() == [u.min(), v.min(), u.max() + 1, v.max() + 1]
            assert set(nyu40[v, u]) == {nyu_id(label)}


def test_furniture_is_inside_the_room_and_does_not_overlap(rooms):
    for scene, *_ in rooms:
        assert points_in_box(box_corners(scene.boxes), grown(scene.layout, 1e-4)).all()
        overlap = box_iou(scene.boxes[:, None], scene.boxes[None])
        np.testing.assert_allclose(overlap, np.eye(len(overlap)), atol=1e-4)
        assert scene.camera.height == pytest.approx(scene.layout.size[2] / 2 - scene.layout.center[2])


def test_beds_sofas_and_chests_have_their_backs_to_a_wall(rooms):
    gaps = []
    for scene, *_ in rooms:
        boxes = scene.boxes[scene.objects.among(["bed", "sofa", "dresser", "bookshelf", "toilet"])]
        backs = to_box_frame(box_corners(boxes)[:, [2, 6]].mean(1), scene.layout)
        gaps.extend((scene.layout.size / 2 - np.abs(backs))[:, :2].min(-1))
    assert len(gaps) > 20 and max(gaps) < 0.01


def test_rooms_vary(rooms):
    scenes = [room.scene for room in rooms]
    labels = {label for scene in scenes for label in scene.labels}
    assert labels >= {*CLASS_SETS["votenet10"], "cabinet", "lamp", "picture"}
    assert {(scene.width, scene.height) for scene in scenes} == {(320, 240), (240, 320)}
    assert np.mean([2 <= len(scene.labels) <= 8 for scene in scenes]) > 0.8
    assert np.std([scene.layout.heading for scene in scenes]) > 1


def test_a_seed_gives_the_same_room(rooms):
    np.testing.assert_array_equal(render_room(3).scene.image, rooms[3].scene.image)


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.sampled_from([seating.chair, seating.swivel_chair, seating.sofa, furniture.bed]))
def test_keypoints_are_on_the_piece_and_the_highest_are_at_its_back(seed, make):
    piece = make(np.random.default_rng(seed))
    assert points_in_box(piece.keypoints, grown(piece.box, 0.03)).all()
    assert piece.keypoints[-1, 2] == piece.keypoints[:, 2].max() and piece.keypoints[-1, 1] > 0


def test_a_split_renders_only_what_it_lacks(tmp_path, monkeypatch):
    monkeypatch.setenv("COOPJAX_CACHE", str(tmp_path))
    rendered = []
    monkeypatch.setattr(splits, "render_room", lambda seed, name: rendered.append(seed) or render_room(seed, name))
    first = open_split("val", 2)
    first[1].image.unlink()
    longer = open_split("val", 3)
    assert sorted(seed % MAX_COUNT for seed in rendered) == [0, 1, 1, 2]
    assert [scene.id for scene in longer[:2]] == [scene.id for scene in first]
    open_split("train", 1), open_split("test", 1)
    assert len(set(rendered)) == 5

    scene, room = first[0], render_room(MAX_COUNT)
    depth, classes = (Image.open(scene.image.parent.parent / name / f"{scene.id}.png") for name in (DEPTH, MASKS))
    np.testing.assert_allclose(np.asarray(depth) / 100, room.depth, atol=0.006)
    np.testing.assert_array_equal(classes, room.nyu40)
    np.testing.assert_allclose(scene.boxes.center, room.scene.boxes.center, atol=1e-3)


@pytest.mark.parametrize(("split", "count", "cause"), [("dev", None, "no such split"), ("val", 10**9, "limit")])
def test_bad_splits_are_refused(split, count, cause):
    with pytest.raises(InputError, match=cause):
        open_split(split, count)
