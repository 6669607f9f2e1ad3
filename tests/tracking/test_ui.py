import json
import os
import shutil
import socket
import subprocess
import sys

import pytest
import requests

from ablate.tracking import Store, serve


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_the_ui_serves_a_moved_store_until_it_is_stopped(store, project, record, capsys, caplog, monkeypatch):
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
            serve(remote, name="digits")
        finally:
            ui.terminate()
    assert ui.returncode == 0
    assert not listening(port)

    remote.patience = 3.5
    with pytest.raises(ConnectionError, match=f"^The store at {address} does not answer.*$") as outage:
        remote.runs("digits")
    shown = "".join(capsys.readouterr()) + caplog.text + str(outage.value)
    assert link in shown
    assert "trying for 3.5 s" in shown
    assert "hunter2" not in shown


def test_a_taken_port_and_an_unknown_name_are_refused(store, record):
    store.add("digits", record(), {})
    with pytest.raises(ValueError, match="no study named 'digts'; it has: digits"):
        serve(store, name="digts")
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ValueError, match="is in use"):
        serve(store, taken.getsockname()[1])
