"""`ablate confirm`: a finished tune's settings with some of them changed, and a name that lies beside the tune's."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ablate.config import script
from ablate.config.call import Call, read_call
from ablate.config.pretrained import OF_THE_MODEL
from ablate.config.reading import tune_spec
from ablate.config.words import command_line, parse
from ablate.digests import fingerprint
from ablate.errors import InputError
from ablate.studies.calls import composing
from ablate.studies.plan import Plan
from ablate.studies.reports import stored_plan
from ablate.studies.result import StudyResult
from ablate.studies.tune import run_confirm
from ablate.studies.tune_plan import TunePlan
from ablate.tracking import Store
from ablate.usercode import objects

LONGEST_LABEL = 60


def confirm(name: str, settings: Sequence[Any], keywords: Mapping[str, Any]) -> StudyResult:
    store = Store(create=False)
    plan = stored_plan(store, name)
    tuned = _finished_tune(name, plan)
    with objects.one_call():
        changes = read_call("confirm", settings, keywords)
        if changes.transforms:
            raise InputError("confirm trains the tune's own recipes: to try other candidates, tune again")
        described = [word for word in changes.words if parse(word).root not in ("name", "hydra")]
        config_dir = changes.config_dir or (Path(tuned.config_dir) if tuned.config_dir else None)
        call = replace(changes, words=[*_kept(tuned.words, changes), *changes.words], config_dir=config_dir)
        with composing(call) as composer:
            spec = tune_spec(composer)
            study = spec.study
            if study.setup.trainer:
                _refuse_unread_by_trainer(described)
            if changes.base is None and not composer.words_for("base"):
                study = replace(study, setup=replace(study.setup, base=tuned.base))
            whole = (
                changes.python.replace("(", f"({name!r}, ", 1)
                or f"ablate confirm {command_line([name, *changes.words])}"
            )
            study = replace(study, commands=replace(study.commands, whole=whole))
            shown = command_line(word.lstrip("+") for word in described if objects.KEY not in word)
            again = replace(
                tuned, confirms=tuned.confirms or name, changes=shown, words=spec.words, base=study.setup.base
            )
            label = _label(described, study.setup.base if changes.base is not None else ())
            seen = {run.key for earlier in {name, tuned.confirms or name} for run in store.runs(earlier)}
            result = run_confirm(replace(spec, study=study), store, study.name or f"{name[:130]}@{label}", again, seen)
    return replace(result, config_dir=config_dir)


def _finished_tune(name: str, plan: Plan) -> TunePlan:
    if plan.tune is None:
        raise InputError(f"{name} is no tune: to try its recipe again, run the study with the new settings")
    if plan.tune.recipe is None:
        raise InputError(f"{name} has no recipe yet: finish it with the command that began it")
    return plan.tune


def _refuse_unread_by_trainer(words: Sequence[str]) -> None:
    """The answer would say that the recipe holds for a model or a schedule that was never trained."""
    for word in map(parse, words):
        if word.root in ("model", "train") and word.key not in ("train.device", "train.threads"):
            raise InputError(
                f"{word.key} has no effect on your own trainer: change its arguments with trainer.NAME=..., "
                "or go back to our training loop with trainer._target_=null or trainer.command=null"
            )


def _kept(words: Sequence[str], changes: Call) -> list[str]:
    """Another model, trainer, task, layout or objective starts afresh, without the arguments of the one before."""
    words = [word.typed for word in script.kept_for_confirm([*map(parse, words)], [*map(parse, changes.words)])]
    keys = {parse(word).key for word in changes.words}
    replaced = {key.removesuffix("._target_") for key in keys} | {"target" for key in keys if key.startswith("target.")}
    if "conditions=null" not in changes.words:
        replaced.discard("conditions")  # `conditions=telephone` adds one
    replaced |= {"guard"} if replaced & {"metric", "task"} else set()  # it is in the units of the metric before
    if "model" in replaced and any(parse(word).key == "model.name" for word in (*words, *changes.words)):
        words = [word for word in words if not OF_THE_MODEL.fullmatch(parse(word).key)]
    return [word for word in words if parse(word).root not in replaced]


def _label(words: Sequence[str], base: Sequence[Any]) -> str:
    """The changes as a folder's name, with a digest if that cannot hold them as they are."""
    exact = ",".join(words)
    short = re.sub(
        r"[^\w.=,-]+", "_", ",".join(word.lstrip("+") for word in words if objects.KEY not in word), flags=re.ASCII
    )
    if short == exact and len(short) <= LONGEST_LABEL and not base:
        return short or "again"
    return f"{short[:LONGEST_LABEL]}-{fingerprint(exact, base)[:6]}"
