import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from ablate.errors import InputError, ServiceError, UnreachableError
from ablate.files import write_atomically
from ablate.records import StudyRecord
from ablate.tracking import Store, serve


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_the_ui_serves_a_moved_store_until_it_is_stopped(store, project, record, capsys, caplog, monkeypatch, tmp_path):
    store.add("older", record("a"), {})
    run = store.add("digits", record("b"), {"draws.parquet": b"draws"})
    monkeypatch.chdir(shutil.move(project, project.with_name("m?ved 100%41 ü#")))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    script = f"from ablate.tracking import Store, serve; serve(Store(), {port})"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, stdout=subprocess.PIPE, text=True) as ui:
        try:
            link = next(line for line in ui.stdout if line.startswith("http")).strip()
            assert link.startswith(f"{address}/#/experiments/{run.experiment_id}/runs?workflowType=machine_learning")
            view = json.loads(Store()._client.find_experiment("digits")[0].tags["mlflow.sharedViewState.ablate"])
            assert link.endswith("viewStateShareKey=ablate")
            assert {"metrics.`noisy/accuracy`", "params.`noise`"} <= set(view["selectedColumns"])
            query = {"run_uuid": run.run_id, "path": "draws.parquet"}
            assert requests.get(f"{address}/get-artifact", query, timeout=60).content == b"draws"

            # It is a tracking server like any other.
            remote = Store(f"http://ann:hunter2@127.0.0.1:{port}/")
            added = remote.add("remote", record("c"), {"file": b"sent"})
            assert remote.read(added, "file") == b"sent"
            assert remote.link(added).startswith(f"{address}/#/experiments/{added.experiment_id}/runs/{added.run_id}")
            reports = [tmp_path / folder / "report.md" for folder in ("grid@a=1, b=[2]", "grid@a=?#%41", "stale")]
            for report in reports:
                write_atomically(report, report.parent.name)
            for files in (reports, reports[:2]):
                remote.save_study(StudyRecord("remote", {}), files)
            kept = sorted(path.read_text() for path in tmp_path.rglob("artifacts/*/report.md"))
            assert kept == ["grid@a=1, b=[2]", "grid@a=?#%41"]
            serve(remote, name="digits")
        finally:
            ui.terminate()
    assert ui.returncode == 0
    assert not listening(port)

    remote.patience = 3.5
    with pytest.raises(UnreachableError, match=f"^The store at {address} does not answer.*$") as outage:
        remote.runs("digits")
    shown = "".join(capsys.readouterr()) + caplog.text + str(outage.value)
    assert link in shown
    assert "trying for 3.5 s" in shown
    assert "hunter2" not in shown


def test_a_taken_port_and_an_unknown_name_are_refused(store, record):
    store.add("digits", record(), {})
    with pytest.raises(InputError, match="no study named 'digts'; it has: digits"):
        serve(store, name="digts")
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="is in use"):
        serve(store, taken.getsockname()[1])


@pytest.mark.parametrize("port", [99999, 0, -1, "5000", 80.5, None, True])
def test_a_port_that_cannot_exist_is_refused(store, port):
    with pytest.raises(InputError, match="--port a whole number from 1 to 65535"):
        serve(store, port)


def test_the_ui_has_no_telemetry_and_leaves_signals_alone_in_any_thread(store, tmp_path, monkeypatch):
    failing_server = tmp_path / "python"
    failing_server.write_text('#!/bin/sh\necho "telemetry off: $MLFLOW_DISABLE_TELEMETRY"\nexit 1\n')
    failing_server.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(failing_server))
    monkeypatch.delenv("MLFLOW_DISABLE_TELEMETRY")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    found = signal.signal(signal.SIGTERM, signal.SIG_DFL)
    try:
        with pytest.raises(ServiceError, match="UI stopped: telemetry off: true"):
            serve(store, port)
        assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    finally:
        signal.signal(signal.SIGTERM, found)
    with ThreadPoolExecutor() as threads, pytest.raises(ServiceError, match="UI stopped"):
        threads.submit(serve, store, port).result()
