"""A run's record while it waits, with all its settings frozen, and what a worker does with it."""

import platform
import subprocess
import time
from collections.abc import Iterable
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import torch

from ablate import training
from ablate.config.components import Config, flatten
from ablate.config.spec import SetupSpec, StudySpec, check_seed
from ablate.config.transforms import config_of
from ablate.digests import fingerprint
from ablate.errors import InputError
from ablate.records import RunRecord
from ablate.studies import identity
from ablate.studies.arms import Arm
from ablate.studies.setup import Setup, load_setup, transform_of
from ablate.usercode import objects


def waiting_runs(
    spec: StudySpec, setup: Setup, arm: Arm, environment: dict[str, str], seeds: Iterable[int], split: str
) -> list[RunRecord]:
    """A record for each seed of an arm. With folds, the seed also says which speakers a validation run is scored on."""
    parts, folds = list(arm.parts), spec.folds if split == "valid" else 1
    about = setup.about.copy()
    of_folds = [
        f"In validation fold {number}: {warning}"
        for number in range(folds)
        for warning in setup.fold(number, folds).about["warnings"]
        if warning not in about["warnings"]
    ]
    about["warnings"] = [*about["warnings"], *of_folds, *setup.warnings_of(parts)]
    recipe = config_of(setup.transforms(parts, seed=None))
    runs = []
    for seed in seeds:
        check_seed(seed)
        config = {**setup.spec.to_config(), **{part["group"]: part["config"] for part in parts}, "seed": seed}
        config |= {"fold": seed % folds, "folds": folds} if folds > 1 else {}
        shared = setup.fold(seed % folds, folds).fingerprint
        runs.append(
            RunRecord(
                key=fingerprint(shared, sorted(part["fingerprint"] for part in parts), str(seed), split),
                setup=shared,
                data=setup.corpus.fingerprint,
                arm=arm.name,
                seed=seed,
                split=split,
                status="waiting",
                parts=parts,
                config=config,
                params={"arm": arm.name, **_params(config), **{part["group"]: part["option"] for part in parts}},
                environment=environment,
                about=about,
                recipe=recipe,
                words=spec.commands.setup_words,
                command=spec.commands.train_command(parts),
            )
        )
    return runs


def train_run(name: str, run: RunRecord) -> tuple[RunRecord, dict[str, bytes]]:
    setup = setup_of(run)
    transforms, conditions = setup.transforms(run.parts, run.seed), setup.conditions[run.split]
    start = time.perf_counter()
    result = setup.trainer.train(setup.corpus, conditions, transforms, seed=run.seed, split=run.split)
    measured = {key: value for key, value in vars(result).items() if key != "files"}
    gpu = torch.cuda.get_device_name() if torch.cuda.is_initialized() else "none"
    environment = {**run.environment, "threads": str(setup.trainer.threads or torch.get_num_threads()), "gpu": gpu}
    run = replace(run, **measured, status="finished", seconds=time.perf_counter() - start, environment=environment)
    return run, {**result.files, "recipe.yaml": transforms.to_yaml(Path("results", name)).encode()}


def setup_of(run: RunRecord) -> Setup:
    """The run's setup, as long as it and the run's parts are still what its identity says."""
    setup = load_setup(SetupSpec.from_config(run.config))
    same = setup.corpus.fingerprint == run.data
    setup = setup.fold(run.config.get("fold", 0), run.config.get("folds", 1))
    if run.environment.get("keys") == identity.SCHEME:  # of an older run, only the data can be checked
        parts_same = all(identity.of_transform(transform_of(part)) == part["fingerprint"] for part in run.parts)
        same = parts_same and setup.fingerprint == run.setup
    if not same:
        raise InputError("the data, noises, rooms or code have changed since this run was set up")
    return setup


def describe_environment() -> dict[str, str]:
    versions = {package: version(package) for package in ("ablate-audio", "torch", "torchaudio", "numpy")}
    commits = {"commit": _commit(Path.cwd()), "ablate-commit": _commit(Path(__file__).parents[2], root_only=True)}
    ours = {"training": str(training.VERSION), "keys": identity.SCHEME}
    return {"python": platform.python_version(), **ours, **versions, **{key: at for key, at in commits.items() if at}}


def _params(config: Config) -> Config:
    flat = flatten({**config, "base": {f"{number}": step for number, step in enumerate(config["base"])}})
    return {key.removesuffix("._target_"): at for key, at in objects.by_name_only(flat).items() if at is not None}


def _commit(folder: Path, *, root_only: bool = False) -> str:
    if root_only and not (folder / ".git").exists():
        return ""
    describe = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(describe, cwd=folder, capture_output=True, text=True, check=False).stdout.strip()
    except OSError:  # no git
        return ""
