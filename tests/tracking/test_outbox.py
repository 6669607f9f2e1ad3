import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from ablate.tracking import Outbox


def test_runs_wait_in_order_until_they_are_delivered(store, record):
    outbox = Outbox("../it's é?")
    assert outbox.deliver(store) == []
    for key in "ab":
        outbox.put(record(key), {"draws.parquet": key.encode()})
    assert Outbox("another").deliver(store) == []
    delivered = outbox.deliver(store)
    assert delivered == store.runs(outbox.name)
    assert [store.read(run, "draws.parquet") for run in delivered] == [b"a", b"b"]
    assert outbox.deliver(store) == []


@pytest.mark.parametrize("step", ["create_run", "log_batch", "set_terminated"])
def test_a_delivery_cut_off_at_any_step_ends_as_one_whole_run(store, mlflow, record, monkeypatch, step):
    outbox = Outbox("digits")
    outbox.put(record(), {"file": b"whole"})
    real = getattr(type(mlflow), step)

    def interrupted(*args, **kwargs):
        real(*args, **kwargs)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(type(mlflow), step, interrupted)
        outbox.deliver(store)
    was_whole = step == "set_terminated"
    assert len(store.runs("digits")) == len(store.reuse("digits", [record("a")])) == was_whole
    assert len(store.reuse("another", [record("a")])) == was_whole

    (delivered,) = outbox.deliver(store)
    assert [run.info.status for run in mlflow.search_runs([delivered.experiment_id])] == ["FINISHED"]
    assert store.read(delivered, "file") == b"whole"


def test_rival_deliveries_store_each_run_once(store, mlflow, record):
    for key in "abcd":
        Outbox("digits").put(record(key), {})
    with ThreadPoolExecutor() as pool:
        rounds = list(pool.map(lambda _: Outbox("digits").deliver(store), range(3)))
    assert sorted(run.key for delivered in rounds for run in delivered) == list("abcd")
    assert len(mlflow.search_runs(["1"])) == 4


def test_torn_and_abandoned_files_are_cleared_but_one_being_written_is_not(store, record):
    outbox = Outbox("digits")
    outbox.put(record(), {})
    (parcel,) = outbox.folder.glob("*.zip")
    parcel.write_bytes(parcel.read_bytes()[:100])
    for name in (".partial-old.zip", ".partial-new.zip"):
        (outbox.folder / name).touch()
    os.utime(outbox.folder / ".partial-old.zip", (0, 0))
    assert outbox.deliver(store) == []
    assert [path.name for path in outbox.folder.glob("*.zip")] == [".partial-new.zip"]


def test_workers_need_no_mlflow_and_its_telemetry_is_off():
    script = """
import sys, ablate.tracking
assert "mlflow" not in sys.modules
import ablate.tracking.client
from mlflow.environment_variables import MLFLOW_DISABLE_TELEMETRY
assert MLFLOW_DISABLE_TELEMETRY.get()
"""
    # DO_NOT_TRACK keeps MLflow quiet even if this test fails.
    environment = {name: value for name, value in os.environ.items() if "MLFLOW" not in name} | {"DO_NOT_TRACK": "true"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
