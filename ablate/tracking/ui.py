"""MLflow's UI for a store, on loopback."""

import logging
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from numbers import Integral
from tempfile import TemporaryFile

from ablate.errors import InputError, ServiceError
from ablate.messages import showing_messages
from ablate.tracking.credentials import redact
from ablate.tracking.layout import VIEW
from ablate.tracking.store import DEFAULT_PORT, TRAINING_PAGES, Store

log = logging.getLogger(__name__)

HOST = "127.0.0.1"
LAST_PORT = 65535
ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",  # with this and one worker, it needs a sixth of the memory
}


@showing_messages()
def serve(store: Store, port: int = DEFAULT_PORT, name: str | None = None) -> None:
    """Print the link to the runs of `name`, or of the newest experiment, and serve it until Ctrl-C.

    Args:
        store: where the runs are. A tracking server has its own UI, so then the link is only printed.
        port: where to listen, on loopback.
        name: the study to open.

    Example:
        >>> from ablate.tracking import Store, serve
        >>> store = Store("sqlite:///mlflow.db")
        >>> serve(store, port=5001)  # doctest: +SKIP
        >>> serve(store, name="digits")
        Traceback (most recent call last):
        ablate.errors.InputError: ... has no study named 'digits'; it has: none.
    """
    if isinstance(port, bool) or not isinstance(port, Integral) or not 1 <= port <= LAST_PORT:
        raise InputError(f"The port is {port!r}: give --port a whole number from 1 to {LAST_PORT}.")
    link = store.ui_address(port) + _page(store, name)
    if store.is_server:
        log.info("The tracking server shows the runs at %s", link)
        return
    if _listening(port):
        raise InputError(f"Port {port} is in use: stop what listens there, or choose another with --port.")
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port), "--workers", "1"]
    environment = ENVIRONMENT | dict(os.environ) | {"MLFLOW_BACKEND_STORE_URI": store.secret_uri}  # not shown by `ps`
    log.info("Starting MLflow's UI on %s ...", store.location)
    with (
        _sigterm_as_interrupt(),
        TemporaryFile("w+", errors="replace") as output,
        subprocess.Popen(command, env=environment, stdout=output, stderr=output) as server,
        suppress(KeyboardInterrupt),
    ):
        try:
            while server.poll() is None and not _listening(port):
                time.sleep(0.2)
            if server.poll() is None:
                log.info("%s\nCtrl-C stops it.", link)
            if server.wait():
                output.seek(0)
                last_line = output.read().strip().rpartition("\n")[2]
                raise ServiceError(f"MLflow's UI stopped: {redact(last_line)}")
        finally:
            _stop(server)


@contextmanager
def _sigterm_as_interrupt() -> Iterator[None]:
    """Or else `kill` would leave the server behind. A handler that the caller has set stays in charge."""
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _stop(server: subprocess.Popen) -> None:
    """Its children too: on Windows they would live on, and keep the port and the database."""
    import psutil

    if server.poll() is None:
        children = psutil.Process(server.pid).children(recursive=True)
        server.terminate()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.terminate()


def _page(store: Store, name: str | None) -> str:
    ids = store.experiment_ids()
    if name is None and not ids:
        return f"/#/experiments?{TRAINING_PAGES}"
    name = list(ids)[-1] if name is None else name
    store.save_view(name)
    return f"/#/experiments/{ids[name]}/runs?{TRAINING_PAGES}&viewStateShareKey={VIEW}"


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
