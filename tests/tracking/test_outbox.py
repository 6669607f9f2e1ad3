import io
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ablate.errors import InputError
from ablate.tracking import layout
from ablate.tracking.outbox import Outbox, _unpack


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
    owner = type(store._client._backend if step == "log_batch" else mlflow)
    real = getattr(owner, step)

    def interrupted(*args, **kwargs):
        real(*args, **kwargs)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, step, interrupted)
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


def test_a_parcel_cut_at_any_length_or_changed_in_any_byte_is_dropped_or_read_whole(store, record, caplog):
    np.savez(inner := io.BytesIO(), scores=[1])  # a zip inside the zip
    outbox, files = Outbox("digits"), {"examples.npz": inner.getvalue()}
    outbox.put(record(), files)
    (parcel,) = outbox.folder.glob("*.zip")
    whole = parcel.read_bytes()
    assert _unpack(whole) == (record(), files)
    for at in range(len(whole)):
        assert _unpack(whole[:at]) is None
        for bits in (1, 8, 255):
            assert _unpack(whole[:at] + bytes([whole[at] ^ bits]) + whole[at + 1 :]) in (None, (record(), files))

    parcel.write_bytes(whole[: len(whole) // 2])
    outbox.put(record("later"), {})
    assert [run.key for run in outbox.deliver(store)] == ["later"]
    assert not parcel.exists()
    assert f"Dropped the damaged file {parcel}" in caplog.text


def test_a_parcel_of_a_newer_format_is_refused_and_kept(store, record, monkeypatch):
    outbox = Outbox("digits")
    with monkeypatch.context() as later:
        later.setattr(layout, "FORMAT", 99)
        outbox.put(record(), {})
    with pytest.raises(InputError, match="upgrade ablate"):
        outbox.deliver(store)
    assert len(list(outbox.folder.glob("*.zip"))) == 1
