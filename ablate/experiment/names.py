"""The name of an experiment, which is also its folder under results/, and what may be replaced under it."""

import itertools
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ablate import outputs
from ablate.config.spec import Spec, check_name
from ablate.errors import InputError, OccupiedError
from ablate.experiment.plan import Plan
from ablate.experiment.publishing import RESULT_FILES
from ablate.experiment.setup import Setup
from ablate.tracking import Store

log = logging.getLogger(__name__)

SUFFIXES = {"tune": "-tune", "probe": "-probe", "sweep": "-train", "run": "-train"}  # by the plan's kind
RUNS_LOOKED_AT = 50  # the newest under a name, to tell whose data it is


def usual_name(spec: Spec, setup: Setup, kind: str) -> str:
    task = "" if spec.task_name == "classify" else f"-{spec.task_name}"
    check_name(name := spec.name or setup.corpus.name + task + SUFFIXES.get(kind, ""))
    return name


def choose_name(spec: Spec, setups: Sequence[Setup], store: Store, kind: str) -> str:
    """The user's name, or else the data's, with a number if other data goes by it already."""
    usual = usual_name(spec, setups[0], kind)
    names = itertools.chain([usual], (f"{usual}-{number}" for number in itertools.count(2)))
    name = spec.name or next(name for name in names if not _holds_other_data(store, name, setups))
    if name != usual:
        log.info("The name %s is taken by other data, so this is %s. Choose your own with name=...", usual, name)
    return name


def claim(spec: Spec, setups: Sequence[Setup], store: Store, name: str, plan: Plan) -> Plan | None:
    """Check that the name can take the result, and return the plan that is stored under the name."""
    if spec.name is None and _holds_other_data(store, name, setups):  # while this command waited for another
        raise OccupiedError(f"other data took the name {name} meanwhile: run this again, or choose one with name=...")
    stored = store.study(name)
    earlier = Plan.from_stored(stored.plan) if stored else None
    if earlier and earlier.kind != plan.kind and (earlier.kind, plan.kind) != ("sweep", "study"):
        raise InputError(f"{name} is a {earlier.kind}, whose report this {plan.kind} would replace: give another name")
    return earlier


def check_folder(spec: Spec, name: str) -> None:
    folder = Path("results", name)
    for key, given in {"base": spec.base_file, "preset": spec.tuning and spec.tuning.preset}.items():
        read = Path(given or "").expanduser().resolve()
        if read in [folder.resolve() / file for file in RESULT_FILES] or str(read).startswith(f"{folder.resolve()}@"):
            raise InputError(f"the new recipe would replace the {key}, {given}: add another name, as in name=second")
    outputs.check(folder, RESULT_FILES)


def _holds_other_data(store: Store, name: str, setups: Sequence[Setup]) -> bool:
    """Data is the same if its content is, as after a move, or if its place is, as after clips were added."""
    contents = {setup.corpus.fingerprint for setup in setups}
    places = {_place(setup.spec.data.arguments) for setup in setups}
    runs = store.newest_runs(name, RUNS_LOOKED_AT)
    return bool(runs) and not any(run.data in contents or _place(run.config["data"]) in places for run in runs)


def _place(data: Mapping[str, Any]) -> Path | None:
    path = data.get("path") or data.get("train")
    return Path(str(path)).expanduser().resolve() if path else None
