import contextlib
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopjax.errors import InputError
from coopjax.scenes import SceneFile, write_scenes

BOX = {"center": [-0.8, 2.1, -0.9], "size": [1.9, 0.8, 0.8], "heading": -0.3}
SCENE = {
    "id": "salle à manger",
    "version": 1,
    "image": "images/den.jpg",
    "width": 561,
    "height": 427,
    "classes_3d": ["sofa"],
    "camera": {"K": [[519, 0, 284], [0, 519, 209], [0, 0, 1]], "pitch": -0.21, "roll": 0.0, "yaw": 0.1},
    "layout": BOX | {"polygon": [[0, 0], [1, 0], [0, 1]], "z_min": -1, "z_max": 1},
    "objects": [{"label": "sofa", "score": 0.9, "has_front": False, **BOX}, {"label": "lamp", "box2d": [0, 1, 2.5, 3]}],
}
LINES = [
    json.dumps(scene, ensure_ascii=False)
    for scene in (SCENE, {"id": "b", "version": 1}, {"id": "c", "version": 1, "objects": []})
]


@pytest.mark.parametrize(
    "text", ["\n".join(LINES), "\ufeff" + "\r\n".join(LINES) + "\r\n", "\n \n" + "\n\n".join(LINES) + "\n\n"]
)
def test_what_is_read_is_written_back(tmp_path, text):
    (tmp_path / "in.jsonl").write_bytes(text.encode())
    scenes = SceneFile(tmp_path / "in.jsonl")
    assert scenes[0].image == tmp_path / "images" / "den.jpg"
    assert scenes[1].objects is None and len(scenes[2].objects) == 0
    write_scenes(tmp_path / "out.jsonl", scenes)
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text("utf-8").splitlines())) == list(
        map(json.loads, LINES)
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": "x"', "truncated"),
        ('{"image": "a.jpg"}', "`id`"),
        ('{"id": "b"}', "also on line 1"),
        ('[{"id": "x"}]', "JSON Lines"),
        ('{"id": "x", "version": 2}', "newer coopjax"),
        ('{"id": "x", "camera": {"pitch": -12}}', "radians"),
        ('{"id": "x", "camera": {"pitch": NaN}}', "malformed"),
        ('{"id": "x", "camera": {"K": [[5, 0, 0], [0, 5, 0], [3, 2, 1]]}}', "transposed"),
        ('{"id": "x", "objects": [{"label": "a", "center": [0, 1, 0]}]}', r"`size` is missing.*objects\[0\]"),
        ('{"id": "x", "objects": [{"label": "a", "box2d": [50, 50, 10, 10]}]}', "x0 ≤ x1"),
        (json.dumps({"id": "x", "objects": [SCENE["objects"][1]] * 1001}), "1000"),
        (" " * 4_000_001, "limit"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_line_is_named_with_its_cause(tmp_path, line, cause):
    (path := tmp_path / "scenes.jsonl").write_text(f"{LINES[1]}\n\n{line}\n")
    with pytest.raises(InputError, match=f"scenes.jsonl, line 3: .*{cause}"):
        SceneFile(path)


def test_a_failed_write_leaves_the_old_file(tmp_path, rooms):
    (path := tmp_path / "scenes.jsonl").write_text("old")
    with pytest.raises(IndexError):
        write_scenes(path, (rooms[i] for i in (0, 99)))
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@given(
    st.integers(0, len(LINES[0])),
    st.integers(0, 12),
    st.one_of(st.binary(max_size=4), st.sampled_from([b"null", b"[]", b"-", b"1e999", b'""'])),
)
def test_a_damaged_file_gives_sound_scenes_or_an_input_error(tmp_path_factory, place, length, junk):
    line, path = LINES[0].encode(), tmp_path_factory.getbasetemp() / "fuzz.jsonl"
    path.write_bytes(line[:place] + junk + line[place + length :])
    with contextlib.suppress(InputError):
        for scene in SceneFile(path):
            assert np.isfinite(scene.boxes.center[scene.things.has_3d]).all()
