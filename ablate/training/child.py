"""Run a program so that nothing that it starts outlives the run. As a script, this file is the program's watchdog."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO

GRACE_SECONDS = 5  # between asking to end and killing


def run_child(
    words: Sequence[str], environment: Mapping[str, str], stdout: IO, stderr: IO, timeout: float | None
) -> int | None:
    """Its exit status, or None if it ran out of time."""
    child = subprocess.Popen(
        words, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, env=environment, start_new_session=True
    )
    # A worker that is killed runs no `finally`. Its end of this pipe closes all the same, which the watchdog waits for.
    watch = [sys.executable, "-P", __file__, str(child.pid)]
    with subprocess.Popen(watch, stdin=subprocess.PIPE, start_new_session=True) as watchdog:
        try:
            return child.wait(timeout)
        except subprocess.TimeoutExpired:
            return None
        finally:
            end_family(child.pid)
            child.wait()
            watchdog.kill()


def end_family(leader: int) -> None:
    """Its process group, which holds its orphans, and its descendants, which torchrun puts into groups of their own."""
    import psutil  # late, so that a watchdog that is never needed costs nothing

    family = []
    with suppress(psutil.Error):
        family = [process := psutil.Process(leader), *process.children(recursive=True)]
    for process in family:
        with suppress(psutil.Error):
            process.terminate()
    psutil.wait_procs(family, GRACE_SECONDS)
    for process in family:
        with suppress(psutil.Error):
            process.kill()
    if sys.platform != "win32":
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(leader, signal.SIGKILL)


if __name__ == "__main__":
    sys.stdin.buffer.read()
    end_family(int(sys.argv[1]))
