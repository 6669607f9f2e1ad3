"""Before any run starts: check what can be checked, say what the data is, and settle the name."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ablate import outputs
from ablate.config.spec import StudySpec, check_name
from ablate.data import outline
from ablate.errors import InputError, OccupiedError
from ablate.records import PartRecord
from ablate.studies.plan import Plan, check_choice, check_margin
from ablate.studies.reports import RESULT_FILES
from ablate.studies.setup import Setup
from ablate.tracking import Store


def check_and_describe(spec: StudySpec, setup: Setup, parts: Sequence[PartRecord]) -> None:
    if spec.metric is not None and setup.trainer.metrics is not None:
        check_choice("metric", spec.metric, list(setup.trainer.metrics))
    if not spec.setup.runs_script:  # whose conditions only its results tell
        check_choice("target", spec.target, ["clean", *spec.setup.conditions])
    if spec.target != "clean" and not setup.trainer.scores_conditions:
        raise InputError(f"target={spec.target} needs a trainer that takes `conditions` and scores them")
    check_rotates(spec, [spec.target])
    check_margin(spec.margin, percent=setup.about["percent"])
    if spec.launcher.engine not in ("slurm", "local"):  # a cluster's nodes may have GPUs that this machine lacks
        spec.setup.train.torch_device()
    for fold in range(spec.folds):
        setup.fold(fold, spec.folds).transforms([], seed=None)
    setup.trainer.check(spec.setup.features.bins)
    warnings = dict.fromkeys(warning for arm in ([], *([part] for part in parts)) for warning in setup.check(arm))
    print(*outline(setup.corpus), sep="\n  ")
    for note in spec.notes:
        print(note)
    for warning in [*setup.about["warnings"], *warnings]:
        print(f"Warning: {warning}")


def check_rotates(spec: StudySpec, deciding: Iterable[str]) -> None:
    """Folds deal out the corpus's speakers. Intervals on other recordings would claim a variation that they lack."""
    for condition in deciding if spec.folds > 1 else ():
        if spec.setup.conditions.get(condition, {}).get("path"):
            raise InputError(f"folds cannot rotate the speakers of conditions.{condition}: leave it out of target")


def usual_name(spec: StudySpec, setup: Setup, suffix: str = "") -> str:
    name = spec.name or setup.corpus.name + ("" if spec.task_name == "classify" else f"-{spec.task_name}") + suffix
    check_name(name)
    return name


def choose_name(spec: StudySpec, setups: Sequence[Setup], store: Store, suffix: str = "") -> str:
    """The user's name, or else the data's, with a number if other data goes by it already."""
    usual = usual_name(spec, setups[0], suffix)
    names = itertools.chain([usual], (f"{usual}-{number}" for number in itertools.count(2)))
    name = spec.name or next(name for name in names if not _holds_other_data(store, name, setups))
    if name != usual:
        print(f"The name {usual} is taken by other data, so this is {name}. Choose your own with name=...")
    return name


def check_name_is_still_free(spec: StudySpec, setups: Sequence[Setup], store: Store, name: str) -> None:
    """Two commands that start at once both find a name free, and one of them waits for the other."""
    if spec.name is None and _holds_other_data(store, name, setups):
        raise OccupiedError(f"other data took the name {name} meanwhile: run this again, or choose one with name=...")


def check_replaceable(store: Store, name: str, plan: Plan) -> Plan | None:
    """Return the plan stored under the name. It may give way to one of its kind, and a sweep's to a study's."""
    stored = store.study(name)
    earlier = Plan.from_stored(stored.plan) if stored else None
    if earlier and earlier.kind != plan.kind and (earlier.kind, plan.kind) != ("sweep", "study"):
        raise InputError(f"{name} is a {earlier.kind}, whose report this {plan.kind} would replace: give another name")
    return earlier


def check_results_folder(spec: StudySpec, name: str, files: Sequence[str] = RESULT_FILES) -> None:
    base, folder = Path(spec.base_file or "").expanduser().resolve(), Path("results", name)
    if base in [folder.resolve() / file for file in files] or str(base).startswith(f"{folder.resolve()}@"):
        raise InputError(
            f"the new recipe would replace the base, {spec.base_file}: add another name, as in name=second"
        )
    outputs.check(folder, files)


def _holds_other_data(store: Store, name: str, setups: Sequence[Setup]) -> bool:
    """Data is the same if its content is, as after a move, or if its place is, as after clips were added."""
    contents = {setup.corpus.fingerprint for setup in setups}
    places = {_place(setup.spec.data.arguments) for setup in setups}
    runs = store.runs(name)
    return bool(runs) and not any(run.data in contents or _place(run.config["data"]) in places for run in runs)


def _place(data: Mapping[str, Any]) -> Path | None:
    path = data.get("path") or data.get("train")
    return Path(str(path)).expanduser().resolve() if path else None
