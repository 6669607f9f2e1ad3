import os
from pathlib import Path

import pytest

from ablate.tracking import Store

os.environ.update(OMP_NUM_THREADS="1", MLFLOW_DISABLE_TELEMETRY="true")
os.environ.pop("MLFLOW_TRACKING_URI", None)


@pytest.fixture(scope="session", autouse=True)
def _working_files_stay_out_of_the_tree(tmp_path_factory):
    os.environ["ABLATE_HOME"] = str(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def new_database(tmp_path_factory):
    """Making one takes seconds, and copying it none."""
    return Store(f"sqlite:///{tmp_path_factory.mktemp('new')}/mlflow.db").path


@pytest.fixture(scope="session")
def real_data():
    """The folder of public corpora, laid out as docs/results.md describes."""
    if not os.environ.get("ABLATE_TEST_DATA"):
        pytest.skip("ABLATE_TEST_DATA is not set")
    return Path(os.environ["ABLATE_TEST_DATA"])
