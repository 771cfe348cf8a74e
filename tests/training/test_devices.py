import socket

import jax
import numpy as np
import pytest

from coopjax.cli import main
from coopjax.evaluation.run_files import read_history
from coopjax.models.model_file import ModelRecord, load_model
from tests.tiny import finish, start, train_arguments

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unoptimised")]


def assert_same_run(workdir, reference):
    for ours, theirs in zip(
        *(jax.tree.leaves(load_model(path, ModelRecord)[0]) for path in (workdir, reference)), strict=True
    ):
        np.testing.assert_allclose(ours, theirs, atol=2e-4)
    assert read_history(workdir)[-1] == pytest.approx(read_history(reference)[-1], rel=1e-4)


@pytest.mark.parametrize("kind", ["paper", "onepass", "light"])
def test_one_device_and_four_give_the_same_gradients(kind):
    assert "same gradients" in finish(start("-m", "tests.training.device_gradients", kind, devices=4))


@pytest.mark.newest
def test_a_checkpoint_from_four_devices_resumes_on_one(tmp_path, paper_run):
    assert "4 × cpu" in finish(start("run_train.py", *train_arguments(tmp_path, num_steps=4)[1:], devices=4))
    assert main(train_arguments(tmp_path)) == 0
    assert_same_run(tmp_path, paper_run)


def test_two_hosts_give_the_result_of_one(tmp_path, paper_run):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        cluster = ["--coordinator", f"127.0.0.1:{probe.getsockname()[1]}", "--hosts", "2", "--host-index"]
    for steps in (4, 6):  # The second start resumes.
        hosts = [start("-m", "coopjax", *train_arguments(tmp_path, num_steps=steps), *cluster, index) for index in "01"]
        assert all("on 2 hosts" in output for output in list(map(finish, hosts)))
    assert_same_run(tmp_path, paper_run)
    assert [row["step"] for row in read_history(tmp_path)] == [2, 4, 6]


def test_a_batch_that_does_not_divide_is_refused(tmp_path, refused):
    assert "batch_size (4) does not divide" in refused(*train_arguments(tmp_path, accumulate=3))
