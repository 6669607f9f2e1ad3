"""A run that is yet to be trained, with all its settings frozen."""

import platform
import subprocess
from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path

from ablate import training
from ablate.cli.arms import Part
from ablate.cli.commands import Typed
from ablate.cli.configs import Config, flatten
from ablate.cli.identity import fingerprint
from ablate.cli.setup import Setup
from ablate.records import RunRecord


def new_run(
    setup: Setup, parts: Sequence[Part], typed: Typed, *, arm: str, seed: int, split: str = "valid"
) -> RunRecord:
    """The record of a run before it trains. It counts as failed until a result says otherwise."""
    check_seed(seed)
    config = {**setup.settings, **{part.group: part.config for part in parts}, "seed": seed}
    return RunRecord(
        key=fingerprint(setup.fingerprint, sorted(part.fingerprint for part in parts), str(seed), split),
        setup=setup.fingerprint,
        data=setup.corpus.fingerprint,
        arm=arm,
        seed=seed,
        split=split,
        status="failed",
        parts=[asdict(part) for part in parts],
        config=config,
        params={"arm": arm, **_params(config, parts)},
        environment=_environment(),
        about={**setup.about, "warnings": [*setup.about["warnings"], *setup.task.check(setup.augmentations(parts))]},
        recipe=setup.transforms(parts, seed=None).to_config(),
        words=typed.setup,
        command=typed.train_command(parts),
    )


def check_seed(seed: object) -> None:
    if type(seed) is not int or not 0 <= seed < 2**31:
        raise ValueError(f"seed must be a whole number from 0 to {2**31 - 1}, not {seed!r}")


def _params(config: Config, parts: Sequence[Part]) -> Config:
    base = {f"{number}": step for number, step in enumerate(config["base"])}
    flat = flatten({**config, "base": base})
    params = {key.removesuffix("._target_"): value for key, value in flat.items() if value is not None}
    return params | {part.group: part.option for part in parts}


@cache
def _environment() -> dict[str, str]:
    versions = {package: version(package) for package in ("ablate-audio", "torch", "torchaudio", "numpy")}
    commits = {"commit": _commit(Path.cwd()), "ablate-commit": _commit(Path(__file__).parents[2], root_only=True)}
    known = {name: commit for name, commit in commits.items() if commit}
    return {"python": platform.python_version(), "training": str(training.VERSION), **versions, **known}


def _commit(folder: Path, *, root_only: bool = False) -> str:
    if root_only and not (folder / ".git").exists():
        return ""
    describe = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(describe, cwd=folder, capture_output=True, text=True, check=False).stdout.strip()
    except OSError:  # no git
        return ""
