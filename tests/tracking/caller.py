"""Someone's program that uses stores, run by test_isolation.py: first before it imports MLflow, then after."""

import logging
import os
import pickle
import random
import shutil
import signal
import sys
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ablate.records import RunRecord, StudyRecord
from ablate.tracking import Store
from ablate.tracking.outbox import Outbox

RUN = RunRecord("key", "setup", "data", "noise", 0, "valid", "finished", [], {}, {"p": 1}, {})
HOME = Path.cwd()
logging.basicConfig(filename="caller.log", level=logging.INFO)
LOGGERS = [logging.getLogger(name) for name in ("", "caller", "mlflow", "alembic", "sqlalchemy.engine")]


def state():
    return {
        "loggers": [(each.level, each.disabled, each.propagate) for each in LOGGERS],
        "handlers": [one for each in LOGGERS for one in each.handlers if not isinstance(one, logging.NullHandler)],
        "log file": logging.root.handlers[0].stream,
        "logged": (HOME / "caller.log").read_text(),
        "environment": dict(os.environ),
        "warnings": list(warnings.filters),
        "random": random.getstate(),
        "numpy": pickle.dumps(np.random.get_state()),
        "signals": [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
    }


@contextmanager
def unchanged():
    before = state()
    yield
    changed = {name: (before[name], now) for name, now in state().items() if now != before[name]}
    assert not changed, changed


def use(store, name):
    Outbox(name).put(RUN, {"file": b"whole"})
    (run,) = Outbox(name).deliver(store)
    store.save_study(StudyRecord(name, {}), [HOME / "caller.log"])
    assert (store.names(), store.read(run, "file")) == ([name], b"whole")
    return run


def open_in(folder):
    (HOME / folder).mkdir(exist_ok=True)
    os.chdir(HOME / folder)
    return Store("sqlite:///mlflow.db")


telemetry_off = []  # at MLflow's import, and then at each run that it creates


def watch(event, arguments):
    if event == "import" and arguments[0] == "mlflow":
        telemetry_off.append(os.environ.get("MLFLOW_DISABLE_TELEMETRY"))


sys.addaudithook(watch)
assert "mlflow" not in sys.modules
with unchanged():
    first = open_in("first")
    shutil.copy(first.path, HOME / "empty.db")
    use(first, "before the import")
assert set(telemetry_off) == {"true"}

import mlflow  # noqa: E402

create_run = mlflow.MlflowClient.create_run


def watched_create_run(*args, **kwargs):
    telemetry_off.append(os.environ.get("MLFLOW_DISABLE_TELEMETRY"))
    return create_run(*args, **kwargs)


os.chdir(HOME)
mlflow.set_tracking_uri(theirs := f"sqlite:///{shutil.copy(HOME / 'empty.db', HOME / 'theirs.db')}")
mlflow.set_experiment("theirs")
mlflow.config.enable_async_logging()
mlflow.set_active_model(name="their model")
with mlflow.start_run() as active:
    found = mlflow.get_run(active.info.run_id).to_dictionary()
    mlflow.MlflowClient.create_run = watched_create_run
    telemetry_off.clear()
    with unchanged():
        shutil.rmtree(HOME / "first")
        again, shared = open_in("first"), Store()
        use(again, "made again")
        ours = use(shared, "beside theirs")
        assert again.names() == first.names() == ["made again"]
    assert set(telemetry_off) == {"true"}
    assert (mlflow.get_tracking_uri(), mlflow.active_run()) == (theirs, active)
    assert mlflow.get_run(active.info.run_id).to_dictionary() == found
    assert not mlflow.get_logged_model(mlflow.get_active_model_id()).metrics
    stored = mlflow.get_run(ours.run_id).data
    assert "mlflow.parentRunId" not in stored.tags
    assert (stored.params, stored.metrics) == ({"p": "1"}, {"seconds": 0})
