"""MLflow's UI for a store, on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from tempfile import TemporaryFile

from ablate.tracking.credentials import redact
from ablate.tracking.layout import VIEW
from ablate.tracking.store import DEFAULT_PORT, TRAINING_PAGES, Store

HOST = "127.0.0.1"
# Without its job runner and three of its workers, the server needs a sixth of the memory.
ENVIRONMENT = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_MODEL_CATALOG_URI": ""}


def serve(store: Store, port: int = DEFAULT_PORT, name: str | None = None) -> None:
    """Print the link to the runs of `name`, or of the newest experiment, and serve it until Ctrl-C."""
    link = store.ui_address(port) + _page(store, name)
    if store.is_server:
        print(f"The tracking server shows the runs at {link}")
        return
    if _listening(port):
        raise ValueError(f"Port {port} is in use: stop what listens there, or choose another with --port.")
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port), "--workers", "1"]
    environment = ENVIRONMENT | dict(os.environ) | {"MLFLOW_BACKEND_STORE_URI": store.secret_uri}  # not shown by `ps`
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(f"Starting MLflow's UI on {store.location} ...", flush=True)
    with (
        TemporaryFile("w+", errors="replace") as output,
        subprocess.Popen(command, env=environment, stdout=output, stderr=output) as server,
        suppress(KeyboardInterrupt),
    ):
        try:
            while server.poll() is None and not _listening(port):
                time.sleep(0.2)
            if server.poll() is None:
                print(f"{link}\nCtrl-C stops it.", flush=True)
            if server.wait():
                output.seek(0)
                last_line = output.read().strip().rpartition("\n")[2]
                raise OSError(f"MLflow's UI stopped: {redact(last_line)}")
        finally:
            server.terminate()


def _page(store: Store, name: str | None) -> str:
    ids = store.experiment_ids()
    if name is not None and name not in ids:
        raise ValueError(f"{store.location} has no study named '{name}'; it has: {', '.join(ids) or 'none'}.")
    if not ids:
        return f"/#/experiments?{TRAINING_PAGES}"
    name = name or list(ids)[-1]
    store.save_view(name)
    return f"/#/experiments/{ids[name]}/runs?{TRAINING_PAGES}&viewStateShareKey={VIEW}"


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
