import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """One cache for the whole run, shared by its workers and by the commands they start, and not the user's."""
    base = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COOPJAX_CACHE", str((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"))
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of real photos and reference outputs, which cannot be redistributed."""
    if not os.environ.get("COOPJAX_TEST_DATA"):
        pytest.skip("needs real data: set COOPJAX_TEST_DATA to its folder")
    return Path(os.environ["COOPJAX_TEST_DATA"]).resolve()


@pytest.fixture
def unoptimised():
    from tests.tiny import quick_compiling

    with quick_compiling():
        yield


@pytest.fixture
def refused(capsys):
    """Runs a command that must fail as bad input does, and gives its one line."""
    from coopjax.cli import main

    def run(*arguments):
        capsys.readouterr()
        assert main(list(map(str, arguments))) == 2
        (line,) = [line for line in capsys.readouterr().err.splitlines() if line.startswith("coopjax: ")]
        return line

    return run


@pytest.fixture(scope="session")
def rooms():
    from coopjax.data.sources import open_source

    return list(open_source("synthetic:train[:8]"))


@pytest.fixture(scope="session")
def paper_run(tmp_path_factory):
    """A finished run of a tiny `paper` model, which tests must not change."""
    from coopjax.cli import main
    from tests.tiny import quick_compiling, train_arguments

    workdir = tmp_path_factory.mktemp("paper")
    with quick_compiling():
        assert main(train_arguments(workdir)) == 0
    return workdir


@pytest.fixture(scope="session")
def shipped():
    import coopjax
    from coopjax.cli.process import tune_process

    tune_process()
    return coopjax.load_model()
