import shutil

import pytest

from ablate.records import RunRecord
from ablate.tracking import Store


@pytest.fixture(scope="session")
def record():
    def build(key="a", **changes):
        fields = {
            "setup": "setup",
            "data": "digits",
            "arm": "noise+speed",
            "seed": 1,
            "split": "valid",
            "status": "finished",
            "parts": [{"group": "noise", "fingerprint": "n"}, {"group": "speed", "fingerprint": "s"}],
            "config": {"train": {"epochs": 2}},
            "params": {"noise.snr_db": [10, 25]},
            "environment": {"torch": "2.9"},
            "seconds": 1.5,
            "scores": {"clean": {"accuracy": 0.75}, "noisy": {"accuracy": 0.5}},
            "higher_is_better": {"accuracy": True},
            "curves": {"loss": [2.0, 1.0]},
            "per_class": {"clean": {"yes": 1.0, "no": 0.5}},
        }
        return RunRecord(key=key, **fields | changes)

    return build


@pytest.fixture
def project(tmp_path, new_database, monkeypatch):
    """A working folder with an empty store, and a name that breaks careless URIs."""
    folder = tmp_path / "wh?t = 100%41 é#"
    folder.mkdir()
    shutil.copytree(new_database.parent, folder, dirs_exist_ok=True)
    monkeypatch.chdir(folder)
    monkeypatch.delenv("ABLATE_HOME")
    return folder


@pytest.fixture
def store(project):
    return Store()


@pytest.fixture
def mlflow(store):
    """MLflow's own client: what the UI and a notebook see."""
    from mlflow import MlflowClient

    return MlflowClient(store.secret_uri)
