"""Train one run, in whichever process the launcher chose, and leave the result in the outbox."""

import json
import os
import sys
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import filelock
import torch
from omegaconf import DictConfig

from ablate import training
from ablate.cli import identity
from ablate.cli.arms import Part
from ablate.cli.setup import SETUP_KEYS, Setup, load_setup, transform_of
from ablate.files import work_folder
from ablate.records import RunRecord
from ablate.tracking import Outbox, redact


def work(name: str, folder: Path, launcher: int, import_path: list[str], config: DictConfig) -> None:
    """The task function of a sweep's job. `launcher` is the id of the process that started the sweep."""
    if os.getppid() == launcher:
        _end_with(launcher)
    sys.path += [entry for entry in import_path if entry not in sys.path]
    job = folder / f"{config.job}.json"
    job.with_suffix(".started").touch()
    train(name, RunRecord(**json.loads(job.read_bytes())))
    job.unlink()


def train(name: str, run: RunRecord) -> None:
    try:
        run, files = _train(name, run)
    except Exception as error:
        run = replace(run, error=redact(" ".join(f"{type(error).__name__}: {error}".split())))
        files = {"traceback.txt": redact(traceback.format_exc()).encode()}
    Outbox(name).put(run, files)


def rebuild(run: RunRecord) -> tuple[Setup, list[Part]]:
    """The run's setup and parts, as long as they are still what its identity says."""
    setup = load_setup({key: run.config[key] for key in SETUP_KEYS})
    parts = [Part(**part) for part in run.parts]
    if setup.fingerprint != run.setup or any(identity.of_transform(transform_of(p)) != p.fingerprint for p in parts):
        raise ValueError("the data, noises, rooms or code have changed since this run was set up")
    return setup, parts


def _train(name: str, run: RunRecord) -> tuple[RunRecord, dict[str, bytes]]:
    _claim_gpu()
    setup, parts = rebuild(run)
    transforms, conditions = setup.transforms(parts, run.seed), setup.conditions[run.split]
    start = time.perf_counter()
    if setup.trainer:
        result = training.train_with(
            setup.trainer, setup.corpus, conditions, transforms, seed=run.seed, split=run.split
        )
    else:
        result = training.train(
            setup.task,
            setup.corpus,
            conditions,
            transforms,
            encoder=setup.encoder,
            seed=run.seed,
            settings=setup.train_settings,
        )
    measured = {key: value for key, value in vars(result).items() if key != "files"}
    environment = {**run.environment, "threads": str(torch.get_num_threads()), "gpu": _gpu_name()}
    run = replace(run, **measured, status="finished", seconds=time.perf_counter() - start, environment=environment)
    return run, {**result.files, "recipe.yaml": transforms.to_yaml(Path("results", name)).encode()}


def _gpu_name() -> str:
    return torch.cuda.get_device_name() if torch.cuda.is_initialized() else "none"


@cache
def _claim_gpu() -> filelock.BaseFileLock | None:
    """Workers take numbered seats, held until they end, and so spread evenly over the GPUs."""
    seat = 0
    while torch.cuda.device_count() > 1:
        with suppress(filelock.Timeout):
            lock = filelock.FileLock(work_folder("locks") / f"gpu-seat-{seat}", timeout=0)
            lock.acquire()
            torch.cuda.set_device(seat % torch.cuda.device_count())
            return lock
        seat += 1
    return None


@cache
def _end_with(parent: int) -> None:
    """A parent that is killed cannot stop its workers, so each watches for that."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
