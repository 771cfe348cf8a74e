import json

import numpy as np
import pytest

from coopjax.errors import InputError
from coopjax.scenes import keypoints
from coopjax.scenes.keypoints import read_coco_keypoints

BIG_ID = 3900000000000003


def coco(**changes):
    triples = [value for i in range(8) for value in (10 + i, 20 + i * i, 2 * (i != 3))]
    return {
        "images": [{"id": BIG_ID, "file_name": "a/b.jpg"}, {"id": BIG_ID + 1, "file_name": "c.jpg"}],
        "categories": [{"id": 1, "name": "person"}, {"id": 2, "name": "Dining Table"}],
        "annotations": [
            {"image_id": BIG_ID + 1, "category_id": 1, "keypoints": [1, 2, 2]},
            {"image_id": BIG_ID, "category_id": 2, "keypoints": triples, "bbox": [5, 6, 30, 70]} | changes,
        ],
    }


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_furniture_is_read_and_the_rest_is_passed_over(tmp_path, encoding, newline):
    (path := tmp_path / "k.json").write_text(json.dumps(coco(), indent=1), encoding, newline=newline)
    (table,) = read_coco_keypoints(path)
    assert (table.id, table.category, table.image) == ("a/b.jpg", "table", tmp_path / "a/b.jpg")
    assert table.box2d.tolist() == [5, 6, 35, 76] and table.keypoints[2].tolist() == [12, 24]
    assert np.flatnonzero(table.peaks.present).tolist() == [0, 1, 2, 4, 5, 6, 7] and table.usable


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"keypoints": [1, 2, 2]}, "annotation 2: a table has 8 keypoints"),
        ({"keypoints": [1e300] * 24}, "annotation 2: a coordinate is past the limit"),
        ({"keypoints": ["1"] * 24}, r"annotations\[1\].keypoints\[0\]"),
        ({"image_id": 7}, "annotation 2: no image has the id 7"),
        ({"category_id": 7}, "annotation 2: no category"),
        ({"bbox": [1, 2]}, "annotation 2: bbox"),
        ({"category_id": 1}, "holds no annotation of a chair"),
    ],
)
def test_bad_files_name_the_place_and_the_cause(tmp_path, changes, cause):
    (path := tmp_path / "k.json").write_text(json.dumps(coco(**changes)))
    with pytest.raises(InputError, match=f"k.json.*{cause}"):
        read_coco_keypoints(path)


def test_a_huge_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(keypoints, "MAX_BYTES", 10)
    (path := tmp_path / "k.json").write_text(json.dumps(coco()))
    with pytest.raises(InputError, match="limit"):
        read_coco_keypoints(path)
