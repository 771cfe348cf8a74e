import pytest
from coopjax.data_prep import download as module
from coopjax.data_prep.download import Download

from coopjax.errors import InputError
from tests.data_prep.fake_files import write_files


def test_folders_and_archives_merge_under_their_top_names(tmp_path):
    write_files(tmp_path / "a.zip", [("set/top1/x/a.txt", b"a"), ("__MACOSX/set/top1/x/._a.txt", b"")])
    write_files(tmp_path / "b.zip", [("top1/x/b.txt", b"b"), ("readme", b"")])
    write_files(tmp_path, [("c/c/top1/x/c.txt", b"c"), ("top2/.DS_Store", b"")])
    download = Download([tmp_path], r"top\d")
    assert (download.names(), download.names("top2"), download.names("top3/x")) == (["top1", "top2"], [], [])
    assert [download.text(f"top1/x/{name}") for name in download.names("top1/x")] == ["a", "b", "c"]
    assert "top1/x" in download and "top1/x/a.txt/y" not in download


def test_a_name_cannot_leave_its_top_folder(tmp_path):
    write_files(tmp_path, [("top/a", b""), ("other", b"x")])
    with pytest.raises(ValueError, match="other is missing"):
        Download([tmp_path], "top").read("top/../other")


def test_a_cut_archive_is_refused_by_name(tmp_path):
    archive = write_files(tmp_path / "part.zip", [("top/a", b"a" * 100)])
    archive.write_bytes(archive.read_bytes()[:-30])
    with pytest.raises(InputError, match=r"part\.zip: not a whole zip archive"):
        Download([tmp_path], "top")


def test_a_damaged_or_huge_member_loses_only_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "MAX_FILE_BYTES", 50)
    archive = write_files(tmp_path / "a.zip", [("top/a", b"right"), ("top/b", b"b"), ("top/c", bytes(51))])
    archive.write_bytes(archive.read_bytes().replace(b"right", b"wrong"))
    download = Download([archive], "top")
    assert download.read("top/b") == b"b"
    with pytest.raises(ValueError, match=r"damaged in .*a\.zip"):
        download.read("top/a")
    with pytest.raises(ValueError, match="larger than the limit"):
        download.read("top/c")
