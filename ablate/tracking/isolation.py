"""Use MLflow in someone else's process, and leave that process as it was."""

import logging
import os
import random
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

# MLflow takes these only from the environment. A value that the user has set there wins.
DEFAULTS = {
    "MLFLOW_DISABLE_TELEMETRY": "true",  # read at import, and again at each call
    "MLFLOW_CONFIGURE_LOGGING": "false",  # its import would replace the handlers of four libraries
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # it would print the credentials too
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",  # the store repeats whole operations instead
}
# MLflow logs a traceback, URI included, for errors that it also raises, and alembic a line for each migration.
SILENCED = ("mlflow", "alembic")


class _MlflowSettings:
    """In force while any thread is inside: the first to enter applies them, and the last to leave takes them back."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entered = 0
        self._undo = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._entered:
                self._undo.enter_context(default_environment(DEFAULTS))
                for logger in map(logging.getLogger, SILENCED):
                    self._undo.callback(logger.setLevel, logger.level)
                    logger.setLevel(logging.CRITICAL)
            self._entered += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._entered -= 1
            if not self._entered:
                self._undo.close()


mlflow_settings = _MlflowSettings()


@contextmanager
def default_environment(defaults: dict[str, str]) -> Iterator[None]:
    """Add variables to what Python reads, and not to the process's own environment.

    Changing that one crashes another thread that is reading it, as torch's native code does while it trains.
    """
    seen_by_python = os.environ._data  # type: ignore[attr-defined]
    added = {os.environ.encodekey(name): value for name, value in defaults.items() if name not in os.environ}
    seen_by_python.update({key: os.environ.encodevalue(value) for key, value in added.items()})
    try:
        yield
    finally:
        for key in added:
            seen_by_python.pop(key, None)


@contextmanager
def undoing_imports() -> Iterator[None]:
    """Take back what the libraries imported in this block do to the environment, warnings and random numbers."""
    with mlflow_settings, warnings.catch_warnings():
        environment, state = dict(os.environ), random.getstate()
        try:
            yield
        finally:
            random.setstate(state)
            for name in os.environ.keys() - environment.keys():
                del os.environ[name]
            os.environ.update(environment.items() - os.environ.items())
