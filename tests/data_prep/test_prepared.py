import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import filelock
import pytest
import tensorflow_datasets as tfds
from coopjax.data_prep import open_prepared, prepare, sunrgbd

from coopjax.errors import InputError
from tests.data_prep.fake_sunrgbd import write_sunrgbd

TRAIN = ["sun00003", "sun00004", "sun00005", "sun00006"]


@pytest.fixture(scope="module")
def download(tmp_path_factory):
    write_sunrgbd(folder := tmp_path_factory.mktemp("download"), zipped=True)
    return folder


@pytest.fixture
def data_dir(download, tmp_path):
    prepare("sunrgbd", download, tmp_path)
    return tmp_path


def ids(scenes):
    return [scene.id for scene in scenes]


def test_it_is_a_sequence_that_threads_and_processes_can_share(data_dir):
    scenes = open_prepared("sunrgbd/v1", "train", data_dir)
    assert (ids(scenes), scenes[-1].id, ids(scenes[1:3])) == (TRAIN, TRAIN[-1], TRAIN[1:3])
    with pytest.raises(IndexError):
        scenes[4]
    copy = pickle.loads(pickle.dumps(scenes))
    with ThreadPoolExecutor(4) as pool:
        assert ids(pool.map(copy.__getitem__, [0, 1, 2, 3] * 20)) == TRAIN * 20


def test_other_programs_read_it_through_tfds(data_dir):
    example = tfds.data_source("sunrgbd", split="train", data_dir=data_dir)[1]
    scene = open_prepared("sunrgbd", "train", data_dir)[1]
    assert example["image"].shape == (scene.height, scene.width, 3)
    assert example["objects"]["center"].tolist() == scene.boxes.center.tolist()


def test_the_default_folder_is_that_of_tfds(data_dir, monkeypatch):
    monkeypatch.setenv("TFDS_DATA_DIR", str(data_dir))
    assert ids(open_prepared("sunrgbd", "train", None)) == TRAIN


@pytest.mark.parametrize(
    ("name", "split", "message"),
    [
        ("sunrgbd/v2", "train", "not prepared in .*run `coopjax prepare sunrgbd/v2 PATH`"),
        ("sunrgbd", "validation", "no split 'validation'.*train, test, fit, val"),
        ("sunrgbd/v3", "train", "there are .*sunrgbd/v2"),
        ("mnist", "train", "no data set is named 'mnist'"),
    ],
)
def test_what_is_not_there_says_what_to_do(data_dir, name, split, message):
    with pytest.raises(InputError, match=message):
        open_prepared(name, split, data_dir)


def test_a_prepared_set_is_replaced_only_on_request_and_only_by_a_whole_one(data_dir, tmp_path_factory, monkeypatch):
    write_sunrgbd(smaller := tmp_path_factory.mktemp("smaller"), 3)
    prepare("sunrgbd", smaller, data_dir)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(sunrgbd, "paired", interrupt)
        prepare("sunrgbd", smaller, data_dir, overwrite=True)
    assert ids(open_prepared("sunrgbd", "train", data_dir)) == TRAIN
    prepare("sunrgbd", smaller, data_dir, overwrite=True)
    assert ids(open_prepared("sunrgbd", "train", data_dir)) == ["sun00002", "sun00003"]


def test_two_runs_do_not_share_a_folder(download, tmp_path):
    with filelock.FileLock(tmp_path / ".sunrgbd-v1.lock"), pytest.raises(InputError, match="another process"):
        prepare("sunrgbd", download, tmp_path)


KILLED_AFTER_ONE_SPLIT = """
import os, signal, sys
from coopjax.data_prep import prepare, sunrgbd
read = sunrgbd.Frames.read
def read_or_die(self, folder):
    assert "tensorflow" not in sys.modules
    return os.kill(os.getpid(), signal.SIGKILL) if folder in self.splits["test"] else read(self, folder)
sunrgbd.Frames.read = read_or_die
prepare("sunrgbd", *sys.argv[1:])
"""


@pytest.mark.slow
def test_a_killed_run_leaves_nothing_that_looks_finished(download, tmp_path):
    killed = subprocess.run([sys.executable, "-c", KILLED_AFTER_ONE_SPLIT, download, tmp_path])
    assert killed.returncode == -signal.SIGKILL
    assert list(tmp_path.rglob("*train.array_record*")) and not list(tmp_path.rglob("dataset_info.json"))
    with pytest.raises(InputError, match="not prepared"):
        open_prepared("sunrgbd", "train", tmp_path)
    prepare("sunrgbd", download, tmp_path)
    assert ids(open_prepared("sunrgbd", "train", tmp_path)) == TRAIN
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["sunrgbd"]
