"""Get runs finished through a Hydra launcher: reuse what is stored, show progress, outlive failures."""

import json
import logging
import os
import shutil
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict
from functools import partial

import filelock
from joblib.externals.loky import get_reusable_executor
from tqdm import tqdm

from ablate.config.spec import Spec
from ablate.digests import fingerprint
from ablate.errors import ServiceError
from ablate.execution import worker
from ablate.execution.engines import SlurmJobs, start_local_worker
from ablate.execution.machine import local_workers, usable_gpus
from ablate.files import work_folder, write_atomically
from ablate.records import RunRecord
from ablate.tracking import Store
from ablate.tracking.outbox import Outbox
from ablate.training.state import watching_cores
from ablate.usercode import constants, objects

log = logging.getLogger(__name__)

LONGEST_ARRAY = 1000  # Slurm refuses more jobs at once, unless its MaxArraySize was raised


def runs_at_once(spec: Spec) -> int:
    if spec.launcher.n_jobs is None:
        return spec.launcher.array_parallelism
    if spec.launcher.n_jobs == -1 and spec.setup.runs_script:  # a script is written to have the machine to itself
        return max(len(usable_gpus(spec.setup.train.device)), 1)
    if spec.launcher.n_jobs == -1 and spec.setup.predictor:  # so is a trained model, and each copy would take memory
        return 1
    return local_workers(spec.launcher.n_jobs, spec.setup.train.threads, spec.setup.train.device)


def trains_in_this_process(spec: Spec) -> bool:
    return spec.launcher.engine == "basic" or (spec.launcher.engine == "joblib" and runs_at_once(spec) == 1)


def _workers_here(spec: Spec) -> int:
    return runs_at_once(spec) if spec.launcher.engine == "joblib" else 1


def end_local_workers() -> None:
    """joblib would keep them for its next call, with the data and the user's code as they are now."""
    executor = get_reusable_executor(reuse=True)
    getattr(executor, "terminate", executor.shutdown)()  # the first also removes joblib's temporary folders


class Runner:
    """Trains the runs of one name, round after round, within `session`."""

    def __init__(self, name: str, store: Store, train: worker.Train, spec: Spec) -> None:
        self.name, self.store, self.train, self.spec = name, store, train, spec
        self.outbox, self.folder = Outbox(name), work_folder(f"jobs/{fingerprint(name)}")
        self.slurm: SlurmJobs | None = None
        self.results: dict[str, RunRecord] = {}
        self.trained = self.reused = 0

    @contextmanager
    def session(self, most_runs: int) -> Iterator[None]:
        with ExitStack() as cleanup:
            cleanup.enter_context(warnings.catch_warnings())
            # joblib replaces a worker that has grown by 300 MB, as our caches may. It does so between runs.
            warnings.filterwarnings("ignore", "A worker stopped while some jobs were given", UserWarning)
            self._start_launcher(cleanup)
            cleanup.enter_context(self._hold_name())
            cleanup.callback(self._clear_jobs)
            self.progress = cleanup.enter_context(_progress_bar(most_runs))
            self._clear_jobs()  # of a command that was killed
            self.outbox.deliver(self.store)
            yield
        log.info(
            "%d runs %s, %d reused.\n", self.trained, "scored" if self.spec.setup.predictor else "trained", self.reused
        )

    def expect(self, most_runs: int) -> None:
        """Correct the progress bar's total, of which reused runs are no part."""
        self.progress.total = max(most_runs - self.reused, self.trained)

    def finish(self, runs: Sequence[RunRecord]) -> None:
        """Put each run into `results`, finished or failed."""
        wanted = {run.key: run for run in runs if run.key not in self.results}
        stored = self.store.reuse(self.name, list(wanted.values())) if wanted else {}
        self.results |= stored
        self.reused += len(stored)
        todo = [run for key, run in wanted.items() if key not in stored]
        self.progress.total = max(self.progress.total - len(stored), self.trained + len(todo))
        if not todo:
            return
        with self._delivering():
            for start in range(0, len(todo), LONGEST_ARRAY):
                self._train(todo[start : start + LONGEST_ARRAY])
        self.trained += len(todo)
        if any(run.key not in self.results for run in todo):  # another process, such as `ablate report`, delivered it
            self.results |= {run.key: run for run in self.store.runs(self.name, wanted)}
        if lost := [run for run in todo if run.key not in self.results]:
            raise ServiceError(
                f"{len(lost)} of {len(todo)} runs ended without leaving a result in {self.outbox.folder}: "
                "workers must see that folder, and nothing else may empty it"
            )

    def _start_launcher(self, cleanup: ExitStack) -> None:
        engine, at_once = self.spec.launcher.engine, runs_at_once(self.spec)
        in_this_process = trains_in_this_process(self.spec)
        predictor = self.spec.setup.predictor  # no later command calls it, and it may be large or hold a secret
        objects.save(needed=not in_this_process, but=predictor.object_key if predictor and in_this_process else None)
        workers = _workers_here(self.spec)
        work = partial(worker.work, self.train, self.outbox, self.folder, list(sys.path), constants.noticed, workers)
        self.launcher = cleanup.enter_context(self.spec.launcher.start(work))
        plugin = self.launcher.plugin
        if engine == "joblib":
            gpus = usable_gpus(self.spec.setup.train.device)
            plugin.joblib |= {"initializer": start_local_worker, "initargs": (os.getpid(), gpus)}
            plugin.joblib |= {"n_jobs": at_once, "batch_size": 1}
            if not in_this_process:
                cleanup.callback(lambda: end_local_workers() if self.launcher.was_used else None)
        elif engine == "slurm":
            plugin.params["name"] += f"-{fingerprint(str(self.folder))[:8]}"  # this folder's and this name's alone
            self.slurm = SlurmJobs(plugin.params["name"])
            # It warns at each look where Slurm keeps no accounts. A level would be reset when it is imported.
            logging.getLogger("submitit").addFilter(_is_error)
            cleanup.callback(logging.getLogger("submitit").removeFilter, _is_error)
            if self.store.is_sqlite:
                log.warning("SQLite is not safe on a disk that machines share. Set MLFLOW_TRACKING_URI to a server.")

    def _hold_name(self) -> filelock.AcquireReturnProxy:
        """A second command under the name waits, and then finds the runs done."""
        lock = filelock.FileLock(self.folder / "lock")
        try:
            return lock.acquire(timeout=0)
        except filelock.Timeout:
            log.info("Waiting for another command that is running under the name %s.", self.name)
            return lock.acquire()

    def _clear_jobs(self) -> None:
        if self.slurm:
            self.slurm.cancel()
        for file in [*self.folder.glob("*.json"), *self.folder.glob("*.started")]:
            file.unlink(missing_ok=True)
        for left_by_script in self.folder.glob("run-*"):
            shutil.rmtree(left_by_script, ignore_errors=True)

    def _train(self, runs: Sequence[RunRecord]) -> None:
        for run in runs:
            write_atomically(self.folder / f"{run.key}.json", json.dumps(asdict(run)))
        error = self._launch(runs)
        left = [run for run in runs if (self.folder / f"{run.key}.json").exists()]
        suspects = [run for run in left if (self.folder / f"{run.key}.started").exists()]
        for run in runs:
            (self.folder / f"{run.key}.started").unlink(missing_ok=True)
        if left and not suspects:
            raise ServiceError(f"the launcher could not start the runs: {error}")
        for run in suspects:
            if self.slurm or len(runs) == 1:
                self.outbox.put(run.failed(f"its worker died: {error}"), {})
            else:  # a local worker that dies takes its neighbours with it; alone, only the guilty run fails again
                self._train([run])
        if waiting := [run for run in left if run not in suspects]:
            self._train(waiting)

    def _launch(self, runs: Sequence[RunRecord]) -> str:
        """Return what the launcher raised, as one line."""
        launch = partial(self.launcher.launch, [run.key for run in runs], self.trained)
        try:
            raised = self.slurm.wait_for(launch, lambda: any(self.folder.glob("*.started"))) if self.slurm else launch()
        except Exception as error:
            return " ".join(str(error).split())[:300]
        if raised:  # not the run's fault: its result could not be kept, as on a full disk
            raise raised[0]
        return ""

    @contextmanager
    def _delivering(self) -> Iterator[None]:
        """Launchers are silent until the last job ends, so watch the outbox meanwhile."""
        stop = threading.Event()

        def watch() -> None:
            while not stop.wait(0.5):
                with suppress(OSError):  # the runs wait in the outbox, and the last delivery reports the cause
                    self._deliver()

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            stop.set()
        watcher.join()
        self._deliver()

    def _deliver(self) -> None:
        self.store.catch_up()
        delivered = self.outbox.deliver(self.store)
        for run in delivered:
            self.results[run.key] = run
            self.progress.set_postfix_str(f"{run.arm} seed {run.seed} {run.status}", refresh=False)
        self.progress.update(len(delivered))


class LoneRunner(Runner):
    """Trains in this process, and holds no name: the trials of another sweeper share theirs, and run at once."""

    @contextmanager
    def session(self, most_runs: int) -> Iterator[None]:
        self.outbox.deliver(self.store)
        yield

    def finish(self, runs: Sequence[RunRecord]) -> None:
        stored = self.store.reuse(self.name, runs)
        self.reused += len(stored)
        for run in (run for run in runs if run.key not in stored):
            log.info("Training %s with seed %d.", run.arm, run.seed)
            objects.save(needed=False)
            with watching_cores(lambda: _workers_here(self.spec) > 1):
                worker.attempt(self.train, self.outbox, run)
            self.outbox.deliver(self.store)
        self.results |= {run.key: run for run in self.store.runs(self.name, {run.key for run in runs})}


def _progress_bar(most_runs: int) -> tqdm:
    """Text in a notebook too, where tqdm's own bar would need widgets, and the error stream is shown in red."""
    in_notebook = type(sys.stdout).__module__.startswith(("ipykernel", "google.colab"))
    return tqdm(
        total=most_runs,
        bar_format="{bar:20}| {n} of at most {total} runs, {elapsed} so far, at most {remaining} left{postfix}",
        file=sys.stdout if in_notebook else sys.stderr,
        mininterval=0.1 if in_notebook or sys.stderr.isatty() else 30,  # a log file keeps every redraw
        smoothing=0,
        leave=False,
        delay=1,
    )


def _is_error(record: logging.LogRecord) -> bool:
    return record.levelno >= logging.ERROR
