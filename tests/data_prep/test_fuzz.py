"""Whatever one file of a download holds, its scene is either left out or can be stored, exported and read."""

import contextlib
import json
from pathlib import Path

import pytest
from coopjax.data_prep.builder import BUILDERS
from coopjax.data_prep.features import scene_features, to_example, to_scene
from coopjax.data_prep.left_out import LeftOut
from hypothesis import given
from hypothesis import strategies as st

from coopjax.errors import InputError
from coopjax.scenes.schema import scene_from_json, scene_to_json
from tests.data_prep import fake_structured3d, fake_suncg, fake_sunrgbd
from tests.data_prep.fake_files import write_files

FEATURES = scene_features()
JUNK = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers(-3, 3) | st.just(10**400) | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=1), inner, max_size=1),
    max_leaves=4,
)


def sunrgbd_files():
    folder, scene = next(iter(fake_sunrgbd.invented_frames(3).items()))
    return {"allsplit.mat": fake_sunrgbd.split_file([], [folder]), **dict(fake_sunrgbd.frame_files(folder, scene))}


DOWNLOADS = {
    "sunrgbd": sunrgbd_files,
    "suncg": lambda: fake_suncg.house_files(0, "tabled"),
    "structured3d": lambda: fake_structured3d.house_files(0, 0),
}


def with_junk(value, data):
    """The JSON value with one of its innermost parts, or sometimes a larger one, replaced."""
    if not (value and isinstance(value, dict | list)) or data.draw(st.integers(0, 7)) == 7:
        return data.draw(JUNK)
    key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    value[key] = with_junk(value[key], data)
    return value


def spoilt(name, content, data):
    if name.endswith(".json"):
        return json.dumps(with_junk(json.loads(content), data)).encode()
    start = data.draw(st.integers(0, len(content)))
    patch = data.draw(st.binary(max_size=3) | st.sampled_from([b" nan ", b"e99", b"-", b'"', b"\n"]))
    return content[:start] + patch + content[start + data.draw(st.integers(0, 50)) :]


@pytest.fixture(scope="module", params=DOWNLOADS)
def download(request, tmp_path_factory):
    files, folder = DOWNLOADS[request.param](), tmp_path_factory.mktemp("fuzz")
    return BUILDERS[request.param](data_dir=folder), write_files(folder / "download", files.items()), files


@given(data=st.data())
def test_one_spoilt_file(download, data):
    builder, folder, files = download
    names = [name for name in files if not name.endswith(".mat")]
    name = data.draw(st.sampled_from([name for name in names if name.endswith(".json")]) | st.sampled_from(names))
    left_out, reader = LeftOut(), None
    try:
        (folder / name).write_bytes(spoilt(name, files[name], data))
        with contextlib.suppress(InputError):
            reader = builder.open(folder, left_out)
        if reader is None:
            assert name.endswith(".csv")
            return
        (item,) = {item for items in reader.splits.values() for item in items}
        scene = left_out.attempt("scenes", item, reader.read, item)
    finally:
        (folder / name).write_bytes(files[name])
    if scene is None:
        assert name.endswith((".jpg", "_mlt.png", "light.png", "house.json", "camera.txt", "pose.txt"))
        return
    example = FEATURES.deserialize_example_np(FEATURES.serialize_example(to_example(scene)))
    assert scene_from_json(scene_to_json(to_scene(example, "fuzz"), Path()), Path()).labels == scene.labels
