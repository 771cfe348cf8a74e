import contextlib
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopjax.errors import InputError
from coopjax.scenes import Camera, Objects, Scene
from coopjax.scenes.detections import DetectionFile
from coopjax.scenes.matching import match_detections
from tests.strategies import K, box

PHOTO = Scene("000042", Path("photos/000042.JPG"))
COCO = {"image_id": 42, "category_id": 63, "bbox": [10, 20, 30, 40], "score": 0.5}
FILES = {
    "total3d.json": [{"bbox": [10, 20, 40, 60], "class": "sofa"}],
    "results.json": [COCO, COCO | {"image_id": 7}],
    "coco.json": {
        "images": [{"id": 1, "file_name": "000042.JPG"}],
        "categories": [{"id": 2, "name": "couch"}],
        "annotations": [COCO | {"image_id": 1, "category_id": 2}],
    },
    "scenes.jsonl": {"id": "000042", "objects": [{"label": "sofa", "box2d": [10, 20, 40, 60]}]},
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_box(tmp_path, name):
    (tmp_path / name).write_bytes(f"\ufeff\r\n{json.dumps(FILES[name])}\r\n".encode())
    found = DetectionFile(tmp_path / name)(PHOTO)
    assert (found.labels.tolist(), found.box2d.tolist()) == (["sofa"], [[10, 20, 40, 60]])


@pytest.mark.parametrize(("name", "cause"), [("total3d.json", "names no photo"), ("results.json", "none of its ids")])
def test_a_file_that_cannot_be_about_these_photos_is_refused(tmp_path, name, cause):
    (tmp_path / name).write_text(json.dumps(FILES[name]))
    with pytest.raises(InputError, match=cause):
        DetectionFile(tmp_path / name).check_covers([Scene("a"), Scene("b")])


@given(st.sampled_from(list(FILES)), st.integers(0, 200), st.integers(0, 9), st.binary(max_size=3))
def test_a_damaged_file_gives_sound_boxes_or_an_input_error(tmp_path_factory, name, place, length, junk):
    text, path = json.dumps(FILES[name]).encode(), tmp_path_factory.getbasetemp() / name
    path.write_bytes(text[:place] + junk + text[place + length :])
    with contextlib.suppress(InputError):
        assert (np.diff(DetectionFile(path)(PHOTO).box2d.reshape(-1, 2, 2), axis=1) >= 0).all()


def test_the_papers_matching_on_a_case_worked_from_its_definition():
    # Each of the first three boxes projects to [122, 130, 538, 330]; the last lies behind the camera.
    boxes = box([[0, 3, 0]] * 3 + [[0, -3, 0]], [2, 1, 1])
    truth = Scene(
        "a", None, 640, 480, camera=Camera(K, 0.0, 0.0), objects=Objects.of(["bed", "bed", "desk", "bed"], boxes=boxes)
    )
    detections = Objects.of(
        ["bed", "bed", "desk", "sofa"],
        box2d=[
            [122, 130, 200, 330],
            [122, 130, 330, 330],
            [122, 130, 163, 330],
            [122, 130, 538, 330],
        ],  # IoU 0.19, 0.5, 0.099, 1.
        scores=[0.9, 0.2, 0.9, 0.9],
    )
    matched = match_detections(truth, detections)
    assert matched.labels.tolist() == ["bed", "bed"]
    assert matched.box2d.tolist() == [[122, 130, 330, 330]] * 2
    assert not len(match_detections(truth, detections[:0]))
