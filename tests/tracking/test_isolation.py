import ctypes
import logging
import os
import subprocess
import sys
from pathlib import Path

import pytest

from ablate.tracking.isolation import mlflow_settings, undoing_imports


def test_stores_leave_the_calling_program_as_it_was_and_send_no_telemetry(tmp_path):
    environment = {name: value for name, value in os.environ.items() if "MLFLOW" not in name}
    # DO_NOT_TRACK keeps MLflow quiet even if this test fails.
    environment |= {"DO_NOT_TRACK": "true", "PYTHONPATH": os.pathsep.join(sys.path), "ABLATE_HOME": ""}
    program = [sys.executable, Path(__file__).with_name("caller.py")]
    ended = subprocess.run(program, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr


def test_settings_last_until_the_last_user_leaves_and_the_users_own_win(monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "7")
    before = dict(os.environ), logging.getLogger("mlflow").level
    with mlflow_settings:
        with mlflow_settings:
            assert os.environ["MLFLOW_HTTP_REQUEST_MAX_RETRIES"] == "7"
        assert os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] == "true"
    assert (dict(os.environ), logging.getLogger("mlflow").level) == before


@pytest.mark.skipif(os.name == "nt", reason="it asks the C library")
def test_native_code_sees_no_change_since_one_would_crash_a_thread_that_is_reading_the_environment():
    getenv = ctypes.CDLL(None).getenv
    with undoing_imports():
        assert "MLFLOW_CONFIGURE_LOGGING" in os.environ and not getenv(b"MLFLOW_CONFIGURE_LOGGING")
    assert not getenv(b"MLFLOW_CONFIGURE_LOGGING")
