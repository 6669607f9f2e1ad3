"""What joblib and Slurm each need so that no job outlives its command. Workers import this first: keep it light."""

import itertools
import os
import shutil
import signal
import subprocess
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import TypeVar

import psutil
from filelock import FileLock, Timeout

from ablate.errors import MissingFileError
from ablate.execution.allocator import keep_freed_memory
from ablate.files import work_folder

T = TypeVar("T")

CANCEL_PATIENCE = 10  # seconds
_seats: list[object] = []  # a lock that nothing refers to is released


def start_local_worker(parent: int, gpus: Sequence[str]) -> None:
    """Leave Ctrl-C to the parent, and end with it: one that is killed cannot stop its workers."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    keep_freed_memory()

    def watch() -> None:
        with suppress(psutil.Error):
            process = psutil.Process(parent)
            while os.getppid() == parent and process.is_running():  # on Windows, an orphan keeps its parent's number
                time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    if len(gpus) > 1:
        os.environ["CUDA_VISIBLE_DEVICES"] = gpus[_take_seat() % len(gpus)]


def _take_seat() -> int:
    """The lowest number that no living worker holds, of this study or of another in this folder."""
    for seat in itertools.count():
        with suppress(Timeout):
            _seats.append(FileLock(work_folder("locks") / f"gpu-seat-{seat}").acquire(blocking=False))
            break
    return seat


def start_slurm_job() -> None:
    """submitit ignores the signal that cancels a job, which would then hold its node until Slurm loses patience."""
    if os.environ.get("SUBMITIT_EXECUTOR") == "slurm":
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        keep_freed_memory()


def is_requeue(error: BaseException) -> bool:
    """Whether this is how submitit ends a preempted job, which Slurm will start again."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
    return isinstance(error, SystemExit) and any(module.startswith("submitit.") for module in modules)


class SlurmJobs:
    """This user's jobs of one name. Hydra's launcher gives no handle on them."""

    def __init__(self, name: str) -> None:
        if not shutil.which("sbatch"):
            raise MissingFileError("Slurm's sbatch is not installed here: start on a login node of the cluster")
        self.selection = [f"--name={name}", f"--user={os.getuid()}"]

    def cancel(self) -> None:
        subprocess.run(["scancel", *self.selection], capture_output=True, check=False)
        deadline = time.monotonic() + CANCEL_PATIENCE
        while not self.are_gone() and time.monotonic() < deadline:
            time.sleep(0.5)

    def are_gone(self) -> bool:
        queue = subprocess.run(["squeue", "--noheader", *self.selection], capture_output=True, check=False)
        return queue.returncode == 0 and not queue.stdout

    def wait_for(self, launch: Callable[[], T], begun: Callable[[], bool]) -> T:
        """Call `launch` until its last job has ended.

        submitit gives up at the first lost job while the others still run. Where Slurm keeps no accounts, it waits
        for that job for ever.
        """
        outcome: Future[T] = Future()

        def call() -> None:
            try:
                outcome.set_result(launch())
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=call, daemon=True).start()
        pause, submitted = 2, False
        while not wait([outcome], timeout=pause).done:
            gone = self.are_gone()
            submitted = submitted or not gone or begun()
            if submitted and gone and self.are_gone() and not wait([outcome], timeout=pause).done:
                raise ChildProcessError("its Slurm job ended without a result, as when it runs out of memory or time")
            pause = min(pause + 1, 30)  # a controller serves many users
        while outcome.exception() and (submitted or begun()) and not self.are_gone():
            time.sleep(pause)
        return outcome.result()
