import shutil

import numpy as np
import pytest
import scipy.io
from coopjax.data_prep import prepare
from PIL import Image

from coopjax.data.keypoint_sources import open_annotations
from coopjax.errors import InputError
from coopjax.scenes.photos import read_header


@pytest.fixture
def download(tmp_path):
    """Twelve beds with spare keypoint and annotator slots. The third photo is damaged."""
    (folder := tmp_path / "keypoint-5" / "bed" / "images").mkdir(parents=True)
    coords = np.zeros((2, 14, 4, 12))
    coords[0, :10, :3] = np.arange(1, 11)[:, None, None] + np.array([0, 1, 5])[:, None]
    coords[1, :10, :3] = np.arange(1, 13)
    coords[:, 9, 1:, 0], coords[:, 8, :, 0] = np.nan, 0
    scipy.io.savemat(folder.parent / "coords.mat", {"coords": coords})
    for number in range(1, 13):
        Image.new("RGB", (20 + number, 20)).save(folder / f"{number:08}.jpg")
    (folder / "00000003.jpg").write_bytes(b"torn")
    for split, numbers in (("train", range(1, 12)), ("test", [12])):
        lines = "".join(f"./bed/images/{number:08}.jpg\r\n" for number in numbers)
        (folder.parent / f"{split}.txt").write_text(lines, "utf-8-sig")
    return tmp_path / "keypoint-5"


@pytest.mark.parametrize("zipped", [False, True])
def test_clicks_become_medians_and_spreads(download, tmp_path, zipped):
    source = shutil.make_archive(tmp_path / "k5", "zip", download) if zipped else download
    folder = prepare("keypoint5", source, tmp_path / "data")
    train, val, test = (open_annotations(f"keypoint5:{split}", tmp_path / "data") for split in ("train", "val", "test"))
    assert (len(train), [each.id for each in val]) == (9, ["bed/00000010.jpg"])
    assert "bed/00000003.jpg" in (folder / "left_out.tsv").read_text()
    assert test[0].category == "bed" and read_header(test[0].image).size == (32, 20)
    np.testing.assert_array_equal(test[0].keypoints, [(x + 1, 12) for x in range(1, 11)])
    np.testing.assert_allclose(test[0].disagreement, np.sqrt(7), rtol=1e-6)
    np.testing.assert_array_equal(train[0].keypoints[8:], [(np.nan, np.nan), (10, 1)])
    assert np.isnan(train[0].disagreement[8:]).all()


def test_a_damaged_or_missing_label_file_is_named(download, tmp_path):
    (download / "bed" / "coords.mat").write_bytes(b"torn")
    with pytest.raises(InputError, match=r"bed/coords\.mat: not a whole MATLAB file"):
        prepare("keypoint5", download, tmp_path / "data")
    (download / "bed" / "coords.mat").unlink()
    with pytest.raises(InputError, match=r"found no CATEGORY/coords\.mat"):
        prepare("keypoint5", download, tmp_path / "data")
