"""Train one run, in whichever process the launcher chose, and leave the result in the outbox."""

import json
import sys
import time
import traceback
from dataclasses import replace
from pathlib import Path

import torch
from omegaconf import DictConfig

from ablate import training
from ablate.cli import identity
from ablate.cli.arms import Part
from ablate.cli.engines import start_slurm_job
from ablate.cli.setup import SETUP_KEYS, Setup, load_setup, transform_of
from ablate.records import RunRecord
from ablate.tracking import Outbox, redact

HALT = "halt.json"


def work(name: str, folder: Path, import_path: list[str], config: DictConfig) -> None:
    """The task function of a sweep's job. Its two files tell the parent whether it began and whether it ended."""
    start_slurm_job()
    sys.path += [entry for entry in import_path if entry not in sys.path]
    job = folder / f"{config.job}.json"
    if (folder / HALT).exists():
        return
    job.with_suffix(".started").touch()
    try:
        train(name, RunRecord(**json.loads(job.read_bytes())))
    except OSError:  # the result could not be kept, and nor could those of the jobs that still wait
        job.replace(folder / HALT)  # renaming needs no room on a full disk
        raise
    job.unlink()


def train(name: str, run: RunRecord) -> None:
    try:
        run, files = _train(name, run)
    except (Exception, SystemExit) as error:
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
    threads = (None if setup.trainer else setup.train_settings.threads) or torch.get_num_threads()
    environment = {**run.environment, "threads": str(threads), "gpu": _gpu_name()}
    run = replace(run, **measured, status="finished", seconds=time.perf_counter() - start, environment=environment)
    return run, {**result.files, "recipe.yaml": transforms.to_yaml(Path("results", name)).encode()}


def _gpu_name() -> str:
    return torch.cuda.get_device_name() if torch.cuda.is_initialized() else "none"
