import gc
import os
import shutil
import signal
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from ablate.cli import main
from ablate.config.launchers import Launcher
from ablate.tracking import Store

os.environ.update(OMP_NUM_THREADS="1", MLFLOW_DISABLE_TELEMETRY="true")
os.environ.pop("MLFLOW_TRACKING_URI", None)

SMALL = ["data.train_clips=40", "data.held_out_clips=20", "train.epochs=1"]


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks through torch, MLflow and every test, which is a tenth of the time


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


def _launch_quickly(launcher, keys, first_number, launch=Launcher.launch):
    """Hydra copies its config several times for each job, which takes far longer than a toy trainer's run."""
    if getattr(launcher.plugin, "joblib", {}).get("n_jobs") != 1:
        return launch(launcher, keys, first_number)
    for key in keys:
        launcher.plugin.task_function(SimpleNamespace(job=key))
    return []


@pytest.fixture
def working_folder(tmp_path, new_database, monkeypatch, request):
    """A new one, with a store in it. The modules that are imported from it are forgotten afterwards."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(new_database, tmp_path)
    if not request.node.get_closest_marker("real_launcher"):
        monkeypatch.setattr(Launcher, "launch", _launch_quickly)
    yield tmp_path
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]


@pytest.fixture
def ablate(working_folder, monkeypatch, capsys):
    """Runs a command in this process, and checks its exit status."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(command, *words, status=0, small=True):
        extra = ["hydra.launcher.n_jobs=1"] if command in ("tune", "study", "train") else []
        if small and command in ("tune", "study", "train", "preview", "export"):
            extra += [word for word in SMALL if not (word.startswith("data") and any(w[:5] == "data=" for w in words))]
        try:
            ended = main([command, *extra, *words])
        except SystemExit as stop:
            ended = stop.code
        out, err = capsys.readouterr()
        assert ended == status, out + err
        return SimpleNamespace(out=out, err=err)

    return run
