"""Get runs finished through a Hydra launcher: reuse what is stored, show progress, outlive failures."""

import json
import logging
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import filelock
import joblib
import torch
from hydra.core.plugins import Plugins
from hydra.core.utils import JobStatus
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf
from tqdm import tqdm

from ablate.cli import worker
from ablate.cli.engines import SlurmJobs, start_local_worker
from ablate.cli.identity import fingerprint
from ablate.files import work_folder, write_atomically
from ablate.records import RunRecord
from ablate.tracking import Outbox, Store

WORKERS_PER_GPU = 4  # each holds its own CUDA context, so one per core would fill the card
LONGEST_ARRAY = 1000  # Slurm refuses more jobs at once, unless its MaxArraySize was raised


def workers(config: DictConfig) -> int:
    """How many runs train at a time."""
    launcher = config.hydra.launcher
    if "n_jobs" not in launcher:
        return launcher.get("array_parallelism", 1)
    if launcher.n_jobs != -1:
        return joblib.effective_n_jobs(launcher.n_jobs)
    count = max(joblib.cpu_count() // (config.train.get("threads") or 1), 1)
    return min(count, WORKERS_PER_GPU * len(usable_gpus(config)) or count)


def usable_gpus(config: DictConfig) -> list[str]:
    """The GPUs that the runs may use, as CUDA_VISIBLE_DEVICES names them."""
    device, count = str(config.train.get("device", "auto")), torch.cuda.device_count()
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = (visible.split(",") if visible else [str(number) for number in range(count)])[:count]
    return [] if device == "cpu" else names[:1] if ":" in device else names


class FrozenConfigs:
    """Stands in for Hydra's config loader, which would read the YAML files again for each job."""

    def load_sweep_config(self, master_config: DictConfig, sweep_overrides: list[str]) -> DictConfig:
        return OmegaConf.create({"hydra": master_config.hydra, "job": sweep_overrides[0].removeprefix("job=")})


class Runner:
    def __init__(self, name: str, store: Store, context: HydraContext, config: DictConfig) -> None:
        self.name, self.store, self.outbox = name, store, Outbox(name)
        self.folder = work_folder(f"jobs/{fingerprint(name)}")
        self.launcher: Any  # its attributes differ by engine
        self.launcher = Plugins.instance().instantiate_launcher(
            hydra_context=replace(context, config_loader=FrozenConfigs()),  # type: ignore[arg-type]
            task_function=partial(worker.work, name, self.folder, sys.path),
            config=config,
        )
        engine = type(self.launcher).__name__
        self.slurm = self._prepare_slurm() if engine == "SlurmLauncher" else None
        if engine == "JoblibLauncher":
            self.launcher.joblib |= {"initializer": start_local_worker, "initargs": (os.getpid(), usable_gpus(config))}
            self.launcher.joblib |= {"n_jobs": workers(config), "batch_size": 1}
        self.results: dict[str, RunRecord] = {}
        self.trained = self.reused = 0

    def _prepare_slurm(self) -> SlurmJobs:
        self.launcher.params["name"] += f"-{fingerprint(str(self.folder))[:8]}"  # this folder's and this name's alone
        jobs = SlurmJobs(self.launcher.params["name"])
        # It warns at each look where Slurm keeps no accounts. A level would be reset when it is imported.
        logging.getLogger("submitit").addFilter(lambda record: record.levelno >= logging.ERROR)
        if self.store.is_sqlite:
            print("Warning: SQLite is not safe on a disk that machines share. Set MLFLOW_TRACKING_URI to a server.")
        return jobs

    @contextmanager
    def session(self, most_runs: int) -> Iterator[None]:
        """Hold the name, so that a second command under it waits and then finds the runs done."""
        lock = filelock.FileLock(self.folder / "lock")
        try:
            lock.acquire(timeout=0)
        except filelock.Timeout:
            print(f"Waiting for another command that is running under the name {self.name}.", flush=True)
            lock.acquire()
        shape = "{bar:20}| {n} of at most {total} runs, {elapsed} so far, at most {remaining} left{postfix}"
        pause = 0.1 if sys.stderr.isatty() else 30  # a log file keeps every redraw
        self.progress = tqdm(total=most_runs, bar_format=shape, smoothing=0, leave=False, mininterval=pause, delay=1)
        try:
            self._clear_jobs()  # of a command that was killed
            self.outbox.deliver(self.store)
            yield
        finally:
            self.progress.close()
            self._clear_jobs()
            lock.release()
        print(f"{self.trained} runs trained, {self.reused} reused.\n")

    def _clear_jobs(self) -> None:
        if self.slurm:
            self.slurm.cancel()
        for file in [*self.folder.glob("*.json"), *self.folder.glob("*.started")]:
            file.unlink(missing_ok=True)

    def finish(self, runs: Sequence[RunRecord]) -> None:
        """Put each run into `results`, finished or failed."""
        wanted = {run.key: run for run in runs if run.key not in self.results}
        stored = self.store.reuse(self.name, list(wanted.values()))
        self.results |= stored
        self.reused += len(stored)
        todo = [run for key, run in wanted.items() if key not in stored]
        self.progress.total = max(self.progress.total - len(stored), self.trained + len(todo))
        if todo:
            with self._delivering():
                for start in range(0, len(todo), LONGEST_ARRAY):
                    self._train(todo[start : start + LONGEST_ARRAY])
            self.trained += len(todo)
            # Another process, such as `ablate report`, may have delivered some.
            if any(run.key not in self.results for run in todo):
                self.results |= {run.key: run for run in self.store.runs(self.name) if run.key in wanted}

    def _train(self, runs: Sequence[RunRecord]) -> None:
        for run in runs:
            write_atomically(self.folder / f"{run.key}.json", json.dumps(asdict(run)))
        error = self._launch(runs)
        left = [run for run in runs if (self.folder / f"{run.key}.json").exists()]
        suspects = [run for run in left if (self.folder / f"{run.key}.started").exists()]
        for run in runs:
            (self.folder / f"{run.key}.started").unlink(missing_ok=True)
        if left and not suspects:
            raise OSError(f"the launcher could not start the runs: {error}")
        for run in suspects:
            if self.slurm or len(runs) == 1:
                self.outbox.put(replace(run, error=f"its worker died: {error}"), {})
            else:  # a local worker that dies takes its neighbours with it; alone, only the guilty run fails again
                self._train([run])
        if waiting := [run for run in left if run not in suspects]:
            self._train(waiting)

    def _launch(self, runs: Sequence[RunRecord]) -> str:
        """Return what the launcher raised, as one line."""
        launch = partial(self.launcher.launch, [[f"job={run.key}"] for run in runs], initial_job_idx=self.trained)
        try:
            jobs = self.slurm.wait_for(launch, lambda: any(self.folder.glob("*.started"))) if self.slurm else launch()
        except Exception as error:
            return " ".join(str(error).split())[:300]
        for job in jobs:
            if job.status == JobStatus.FAILED:  # not the run's fault: its result could not be kept, as on a full disk
                raise job._return_value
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
        delivered = self.outbox.deliver(self.store)
        for run in delivered:
            self.results[run.key] = run
            self.progress.set_postfix_str(f"{run.arm} seed {run.seed} {run.status}", refresh=False)
        self.progress.update(len(delivered))
