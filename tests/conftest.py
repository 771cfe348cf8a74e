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
        patch.setenv(
            "COOPJAX_CACHE", str((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache")
        )
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of real photos and reference outputs, which cannot be redistributed."""
    if not os.environ.get("COOPJAX_TEST_DATA"):
        pytest.skip("needs real data: set COOPJAX_TEST_DATA to its folder")
    return Path(os.environ["COOPJAX_TEST_DATA"]).resolve()
