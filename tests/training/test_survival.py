import resource
import shutil
import signal
import time

import jax.numpy as jnp
import numpy as np
import pytest
from coopjax.configs.base import term

from coopjax.cli import main
from coopjax.errors import RunStopped
from coopjax.evaluation.run_files import read_history
from coopjax.training.checkpoints import Checkpoints
from coopjax.training.loop import train
from coopjax.training.workdir import locked
from tests.tiny import finish, get_config, start, train_arguments

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("unoptimised")]


def results(workdir):
    return [(workdir / name).read_bytes() for name in ("model.safetensors", "metrics.jsonl")]


def checkpoints(workdir):
    return sorted(int(path.name) for path in workdir.glob("checkpoints/*") if path.name.isdecimal())


@pytest.fixture
def workdir(tmp_path, paper_run):
    return shutil.copytree(paper_run, tmp_path / "run")


def test_a_run_that_is_killed_and_stopped_ends_like_one_left_alone(tmp_path):
    settings = {"num_steps": 90, "checkpoint_every": 13, "log_every": 4}
    alone, troubled = tmp_path / "alone", tmp_path / "troubled"

    def interrupt(number, moment):
        process = start("-m", "coopjax", *train_arguments(troubled, **settings))
        while process.poll() is None and not moment():
            time.sleep(0.002)
        process.send_signal(number)
        return finish(process, -number if number == signal.SIGKILL else 1)

    def logged(step):
        return lambda: any(row["step"] >= step for row in read_history(troubled))

    interrupt(signal.SIGKILL, lambda: any(troubled.glob("checkpoints/26.*")))  # In the middle of a save.
    interrupt(signal.SIGKILL, logged(32))
    for number, step in [(signal.SIGTERM, 44), (signal.SIGINT, 68)]:
        assert "the same command resumes" in interrupt(number, logged(step))
        assert checkpoints(troubled)[-1] >= step
    for folder in (troubled, alone):
        assert main(train_arguments(folder, **settings)) == 0
    assert results(troubled) == results(alone)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:999] + bytes(len(content) // 2) + content[999 + len(content) // 2 :],
    ],
)
def test_a_damaged_newest_checkpoint_costs_only_its_own_steps(workdir, paper_run, capsys, damage):
    largest = max(
        (path for path in (workdir / "checkpoints" / "6").rglob("*") if path.is_file()),
        key=lambda path: path.stat().st_size,
    )
    largest.write_bytes(damage(largest.read_bytes()))
    assert main(train_arguments(workdir)) == 0
    assert "damaged" in capsys.readouterr().err
    assert results(workdir) == results(paper_run)


def test_a_full_disk_costs_no_earlier_checkpoint(workdir, monkeypatch, capsys):
    def cramped(*arguments, save=Checkpoints.save):
        """The system refuses the save's writes part way through."""
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, before[1]))
        try:
            save(*arguments)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)

    with monkeypatch.context() as patch:
        patch.setattr(Checkpoints, "save", cramped)
        assert main(train_arguments(workdir, num_steps=9)) == 1
    assert "cannot write checkpoint 9" in capsys.readouterr().err
    assert checkpoints(workdir) == [3, 6]
    assert main(train_arguments(workdir, num_steps=9)) == 0
    assert checkpoints(workdir) == [6, 9]


def test_another_run_in_the_same_workdir_is_refused(workdir, paper_run, refused):
    assert "optimizer.rate was 0.003 and is now 0.1" in refused(*train_arguments(workdir, optimizer__rate=0.1))
    assert "only make it longer" in refused(*train_arguments(workdir, num_steps=2))
    with locked(workdir):
        assert "another run is using" in refused(*train_arguments(workdir))
    shutil.rmtree(workdir / "checkpoints")
    assert "no checkpoint to resume from" in refused(*train_arguments(workdir))
    assert results(workdir) == results(paper_run)


def test_changed_code_is_pointed_out(workdir, capsys):
    record = workdir / "run.json"
    record.write_text(record.read_text().replace('"models/paper.py": "', '"models/paper.py": "0'))
    assert main(train_arguments(workdir)) == 0
    assert "code has changed since this run last started: models/paper.py" in capsys.readouterr().err


def poisoned(prediction, batch, *, pitch):
    """Not finite for a batch that has a scene with at least this pitch."""
    return (prediction.pitch * jnp.where(batch.labels.pitch >= pitch, jnp.nan, 0)).sum(), 1


def test_non_finite_steps_are_skipped_and_named_and_too_many_stop_the_run(tmp_path, rooms, caplog):
    config, culprit = get_config(), max(rooms, key=lambda room: room.camera.pitch)
    config.losses = {"pitch": config.losses.pitch, "poison": term(poisoned, 1, pitch=culprit.camera.pitch - 1e-4)}
    train(config, tmp_path / "some")
    skipped = [message for message in caplog.messages if "non-finite" in message]
    assert len(skipped) == 3 and all(culprit.id in message for message in skipped)
    assert np.isfinite([row["loss"] for row in read_history(tmp_path / "some")]).all()

    config.batch_size = 8
    with pytest.raises(RunStopped, match="5 non-finite steps in a row"):
        train(config, tmp_path / "all")
    assert checkpoints(tmp_path / "all") == [3]
