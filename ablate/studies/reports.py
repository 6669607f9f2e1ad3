"""From stored runs to a result and, on request, to its files under results/<name>/."""

import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from ablate import outputs
from ablate import report as reporting
from ablate.analysis.criteria import check_whole
from ablate.errors import InputError, RunFailedError, nearest
from ablate.records import RunRecord, StudyRecord
from ablate.report.document import Clip
from ablate.studies.evidence import comparisons, gather, gather_others, gather_tune
from ablate.studies.plan import Plan, check_margin
from ablate.studies.result import DEFAULT_FILE, RECIPE_FILE, StudyResult, describe_failures
from ablate.tracking import Outbox, Store
from ablate.usercode import objects

MOST_CLIPS = 24
RESULT_FILES = (*reporting.FILE_NAMES, RECIPE_FILE)
TUNE_FILES = (*reporting.TUNE_FILE_NAMES, RECIPE_FILE, DEFAULT_FILE)


def stored_plan(store: Store, name: str) -> Plan:
    if name not in (names := store.names()):
        raise InputError(f"{store.location} has no study named {name}; {nearest(name, names)}")
    stored = store.study(name)
    return Plan.from_stored(stored.plan) if stored else Plan(finished=True)


def nothing_finished(name: str, runs: Sequence[RunRecord]) -> RunFailedError:
    return RunFailedError(f"No run of {name} has finished, so there is no report.\n{describe_failures(runs)}".strip())


def load_stored(name: str, question: Mapping[str, Any], out: Path | None, clips: int = 0) -> StudyResult:
    """`question` holds what is to be asked differently: metric, target, margin, level or scale."""
    check_whole("clips", clips, 0, MOST_CLIPS)
    store = Store(create=False)
    plan = stored_plan(store, name)
    Outbox(name).deliver(store)
    runs = store.runs(name)
    if question and plan.kind != "sweep":
        # Another question would have led to other runs, so this recipe and its confirmation would not answer it.
        raise InputError(
            f"a {plan.kind}'s question steers its runs: run it again with the new setting, which reuses them"
        )
    scoring = {key: value for key, value in question.items() if key in ("metric", "target")}
    criteria = {key: value for key, value in question.items() if key not in scoring}
    plan = replace(plan, **scoring, question=replace(plan.question, **criteria))
    check_margin(criteria.get("margin"), percent=any(run.about["percent"] for run in runs))

    config_dir = _config_dir(plan.command)
    sys.path += [str(config_dir)] if config_dir else []  # it may hold the design's code
    result = (publish if out else summarise)(store, name, plan, runs, out or Path("results", name), clips)
    return replace(result, config_dir=config_dir)


def summarise(
    store: Store, name: str, plan: Plan, runs: Sequence[RunRecord], folder: Path, clips: int = 0
) -> StudyResult:
    """The result, with nothing written. Its reports speak of `folder` as the place of the recipe."""
    results = {run.key: run for run in runs}
    reports: dict[str, reporting.Report] = {}
    recipes: dict[str, dict[str, RunRecord]] = {}
    records: list[RunRecord] = []
    advised = None
    for setup, comparison in comparisons(plan, runs) if plan.kind == "sweep" else [("", plan)]:
        own = {entry.key: results[entry.key] for entry in comparison.runs if entry.key in results}
        records += own.values()
        if not any(run.status == "finished" for run in own.values()):
            continue
        title, recipe_path = _of_setup(name, setup), _folder(folder, setup) / RECIPE_FILE
        by_arm = {entry.arm: own[entry.key] for entry in comparison.runs if entry.key in own}
        clips_of = partial(_clips, by_arm, clips) if clips else None
        if plan.tune:
            tuning = gather_tune(store, title, plan, plan.tune, own, recipe_path)
            others = list(gather_others(store, name, plan.tune))
            report = reporting.build_tune(replace(tuning, others=others, experiment=name), clips_of)
            arms, advised = {RECIPE_FILE: "recipe", DEFAULT_FILE: "default"}, by_arm.get(report.recipe or "")
        else:
            study = gather(store, title, comparison, own, recipe_path)
            report = reporting.build(replace(study, experiment=name), clips_of)
            arms = {RECIPE_FILE: report.recipe or ""}
        reports[setup], recipes[setup] = report, {file: by_arm[arm] for file, arm in arms.items() if arm in by_arm}
    if not reports:
        raise nothing_finished(name, records)
    texts = (f"With {setup}:\n{report.text}" if setup else report.text for setup, report in reports.items())
    return StudyResult(name, "\n\n".join(texts), reports, tuple(records), recipes, advised_run=advised)


def publish(
    store: Store, name: str, plan: Plan, runs: Sequence[RunRecord], out: Path | None = None, clips: int = 0
) -> StudyResult:
    """Write the reports and recipes, and log them to the store."""
    folder = out or Path("results", name)
    result, files = summarise(store, name, plan, runs, folder, clips), []
    for setup, report in result.reports.items():
        where = _folder(folder, setup)
        recipes = {file: _recipe_text(run, where) for file, run in result.recipes[setup].items()}
        # An earlier study's recipe or plot must not pass for this one's.
        files += outputs.write(where, {**report.files, **recipes}, remove={*RESULT_FILES, *TUNE_FILES})
    if "" not in result.reports and (folder / "report.html").exists():
        print(f"{folder} is out of date: it is from before {name} held several setups.")
    recipe = result.advised_run.arm if result.advised_run else report.recipe or ""
    headline = {"data": result.records[-1].about["corpus"], "recipe": recipe, "gain": report.gain}
    store.save_study(StudyRecord(name, plan.to_stored(), headline), files)
    return replace(result, files=tuple(files))


def _clips(by_arm: Mapping[str, RunRecord], most: int, arm: str) -> list[Clip]:
    from ablate.studies import listen  # late, as it brings in torch

    return listen.clips(by_arm[arm], most) if arm in by_arm else []


def _of_setup(name: str, setup: str) -> str:
    return f"{name}@{setup}" if setup else name


def _folder(folder: Path, setup: str) -> Path:
    return Path(_of_setup(str(folder), setup))


def _recipe_text(run: RunRecord, folder: Path) -> str:
    from ablate.augment.pipelines import recipes  # late, as it brings in torch

    return recipes.to_yaml(objects.by_name_only(run.recipe), folder)


def _config_dir(command: str) -> Path | None:
    words = shlex.split(command) if re.match(r"ablate (study|tune|train -m) --config-dir ", command) else []
    return Path(words[words.index("--config-dir") + 1]).absolute() if words else None
