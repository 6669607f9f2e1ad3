"""`ablate confirm`: a finished tune's finalists again, with some of its settings changed."""

import io
import logging
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ablate.analysis.arms import BASELINE, parts_of
from ablate.analysis.measurements import CONFIRM
from ablate.commands.calls import composing
from ablate.commands.tune import needs_of
from ablate.config import script
from ablate.config.call import Call
from ablate.config.components import flatten
from ablate.config.overrides import command_line, parse
from ablate.config.pretrained import OF_THE_MODEL
from ablate.config.python_call import read_call
from ablate.config.reading import tune_spec
from ablate.config.spec import PartSpec, Spec
from ablate.config.tuning import Budget
from ablate.digests import fingerprint
from ablate.errors import InputError, MissingFileError
from ablate.experiment import preflight
from ablate.experiment.loop import Experiment
from ablate.experiment.plan import Plan
from ablate.experiment.records import metric_of, stored_plan
from ablate.experiment.result import StudyResult
from ablate.experiment.rotation import with_folds
from ablate.experiment.setup import identify, load_setup
from ablate.experiment.work import SERVED_FILE
from ablate.records import RunRecord
from ablate.strategies.budget import USUAL_SEEDS
from ablate.strategies.confirmation import confirmation
from ablate.strategies.pilot import pilot
from ablate.tracking import Store
from ablate.usercode import objects

log = logging.getLogger(__name__)

LONGEST_LABEL = 60
PLACES = ("path", "train", "valid", "test", "audio_root")  # the keys of `data` that say where its clips are


def confirm(name: str, settings: Sequence[Any], keywords: Mapping[str, Any]) -> StudyResult:
    store = Store(create=False)
    tuned = stored_plan(store, name)
    if (origin := tuned.origin) is None:
        raise InputError(f"{name} is no tune: to try its recipe again, run the study with the new settings")
    if not tuned.finalists:
        raise InputError(f"{name} has no recipe yet: finish it with the command that began it")
    with objects.one_call():
        changes = read_call("confirm", settings, keywords)
        if changes.transforms:
            raise InputError("confirm trains the tune's own recipes: to try other candidates, tune again")
        described = [each for each in changes.overrides if parse(each).root not in ("name", "hydra")]
        config_dir = changes.config_dir or (Path(origin.config_dir) if origin.config_dir else None)
        overrides = [*_inherited(tuned, [*origin.overrides, *_rules(store, name, tuned)], changes), *changes.overrides]
        with composing(replace(changes, overrides=overrides, config_dir=config_dir)) as composer:
            spec = tune_spec(composer)
            tuning = spec.tuning
            assert tuning
            if spec.setup.trainer:
                _refuse_unread_by_trainer(described)
            if changes.base is None and not composer.overrides_for("base"):
                spec = replace(spec, setup=replace(spec.setup, base=tuple(origin.base)))
            whole = changes.python.replace("(", f"({name!r}, ", 1)
            whole = whole or f"ablate confirm {command_line([name, *changes.overrides])}"
            label = _label(described, spec.setup.base if changes.base is not None else ())
            shown = command_line(each.lstrip("+") for each in described if objects.KEY not in each)
            origin = replace(origin, confirms=origin.confirms or name, changes=shown, overrides=tuning.overrides)
            spec = replace(
                spec, name=spec.name or f"{name[:130]}@{label}", commands=replace(spec.commands, whole=whole)
            )
            changed = {parse(each).root for each in described}
            result = _conduct(spec, store, name, replace(tuned, origin=replace(origin, base=spec.setup.base)), changed)
    return replace(result, config_dir=config_dir)


def _conduct(spec: Spec, store: Store, name: str, tuned: Plan, changed: set[str]) -> StudyResult:
    """`changed` are the roots of the keys that the user gave."""
    assert tuned.origin
    searched = stored_plan(store, tuned.origin.confirms)
    spec, doubts = _on_fresh_test_clips(preflight.fitted_to_data(spec), store, tuned.origin.confirms, searched, changed)
    spec = with_folds(
        replace(spec, auto_folds=False), load_setup(spec.setup), [searched.folds] if searched.folds > 1 else []
    )
    # The fingerprints are taken again, as the files and the code are today.
    used = {part for arm in tuned.finalists.values() for part in parts_of(arm)}
    candidates = {
        name: identify(PartSpec(part["group"], part["option"], part["config"], ())) if name in used else part
        for name, part in tuned.candidates.items()
    }
    plan = replace(tuned, kind="confirmation", goal=spec.goal, candidates=candidates, doubts=doubts)
    experiment = Experiment(spec, replace(plan, pilot=None, runs=(), finished=False))
    preflight.check_and_describe(spec, experiment.setup, [candidates[part] for part in sorted(used)])
    needs = needs_of(experiment, Budget())
    seeds, seen = needs.seeds or USUAL_SEEDS, {entry.key for entry in (*tuned.runs, *searched.runs)}
    return experiment.conduct([pilot, partial(confirmation, seeds, seen=seen)], needs.confirming_runs(seeds))


def _on_fresh_test_clips(
    spec: Spec, store: Store, tune: str, searched: Plan, changed: set[str]
) -> tuple[Spec, dict[str, str]]:
    """If the data has changed, the spec without the test clips that served the search, and a doubt that says so."""
    keys = {entry.key for entry in searched.runs if entry.phase == CONFIRM and entry.arm == BASELINE}
    runs, setup = [run for run in store.runs(tune, keys) if run.status == "finished"], load_setup(spec.setup)
    if (
        not runs
        or spec.setup.runs_script
        or "data" in runs[0].about["unread"]
        or runs[0].data == setup.corpus.fingerprint
    ):
        return spec, {}
    # A clip that was resampled or normalised has other samples. In the same place, its name still tells.
    is_same_place = all(runs[0].config["data"].get(key) == spec.setup.data.arguments.get(key) for key in PLACES)
    if (
        served := _served(store, runs, ["digests", "names"] if is_same_place else ["digests"])
    ) is None and "data" not in changed:
        raise InputError(
            f"the data, or how ablate reads it, has changed since {tune} ran. It did not store which clips served its "
            "search, so they cannot be kept out of the test split: tune again"
        )
    test = setup.corpus.splits["test"]
    known_as = (
        {digest, clip.name, Path(clip.name).name} for clip, digest in zip(test.clips, test.digests, strict=True)
    )
    stale = [digest for digest, names in zip(test.digests, known_as, strict=True) if names & (served or set())]
    if len(stale) == len(test):
        raise InputError(f"every test clip served the search of {tune}: give other test data, or tune again")
    detail = f"{len(stale):,} of its {len(test):,} test clips had served the search, and are left out." if stale else ""
    log.info("The data is not that of %s. %s", tune, detail)
    goal = spec.goal
    if not changed & {"metric", "task", "trainer"}:  # other labels might give the task another usual metric
        goal = replace(goal, metric=metric_of(searched.goal, runs[0]))
    spec = replace(spec, setup=replace(spec.setup, untested=tuple(sorted(set(stale)))), goal=goal)
    return spec, {"other data": detail if served else "Its test clips may have served the search."}


def _served(store: Store, runs: Sequence[RunRecord], known_by: Sequence[str]) -> set[str] | None:
    for run in runs:
        with suppress(MissingFileError):
            arrays = np.load(io.BytesIO(store.read(run, SERVED_FILE)))
            return {each for key in known_by if key in arrays for each in arrays[key].astype(str).tolist()}
    return None


def _refuse_unread_by_trainer(overrides: Sequence[str]) -> None:
    """The answer would say that the recipe holds for a model or a schedule that was never trained."""
    for override in map(parse, overrides):
        if override.root in ("model", "train") and override.key not in ("train.device", "train.threads"):
            raise InputError(
                f"{override.key} has no effect on your own trainer: change its arguments with trainer.NAME=..., "
                "or go back to our training loop with trainer._target_=null or trainer.command=null"
            )


def _rules(store: Store, name: str, tuned: Plan) -> list[str]:
    """Overrides that split the data as the tune had it split, whatever the usual rules are today."""
    assert tuned.origin
    runs = store.runs(name, {entry.key for entry in tuned.runs[:1]})
    typed = {parse(override).key for override in tuned.origin.overrides}
    settings = flatten({key: run.config[key] for run in runs for key in ("data", "conditions")})
    return [f"++{key}={value}" for key, value in settings.items() if key.endswith(".rules") and key not in typed]


def _inherited(tuned: Plan, overrides: list[str], changes: Call) -> list[str]:
    """Another model, trainer, task, layout or objective starts afresh, without the arguments of the one before."""
    if tuned.pilot:
        overrides = [each for each in overrides if parse(each).key != "train.epochs"]
        overrides.append(f"train.epochs={tuned.pilot.chosen}")
    overrides = [
        override.typed
        for override in script.kept_for_confirm([*map(parse, overrides)], [*map(parse, changes.overrides)])
    ]
    keys = {parse(override).key for override in changes.overrides}
    replaced = {key.removesuffix("._target_") for key in keys} | {"target" for key in keys if key.startswith("target.")}
    if "conditions=null" not in changes.overrides:
        replaced.discard("conditions")  # `conditions=telephone` adds one
    replaced |= {"guard"} if replaced & {"metric", "task"} else set()  # it is in the units of the metric before
    if "model" in replaced and any(
        parse(override).key == "model.name" for override in (*overrides, *changes.overrides)
    ):
        overrides = [override for override in overrides if not OF_THE_MODEL.fullmatch(parse(override).key)]
    return [override for override in overrides if parse(override).root not in replaced]


def _label(overrides: Sequence[str], base: Sequence[Any]) -> str:
    """The changes as a folder's name, with a digest if that cannot hold them as they are."""
    exact = ",".join(overrides)
    short = re.sub(
        r"[^\w.=,-]+",
        "_",
        ",".join(override.lstrip("+") for override in overrides if objects.KEY not in override),
        flags=re.ASCII,
    )
    if short == exact and len(short) <= LONGEST_LABEL and not base:
        return short or "again"
    return f"{short[:LONGEST_LABEL]}-{fingerprint(exact, base)[:6]}"
