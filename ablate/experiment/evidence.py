"""From a plan and its stored runs to the evidence for a decision, and to all that a report says beside that."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ablate.analysis.arms import BASELINE, parts_of
from ablate.analysis.comparisons import EveryArm
from ablate.analysis.evidence import Evidence, Rungs
from ablate.analysis.measurements import CONFIRM, LONGER, PILOT, SEARCH, Measurements, held_out_name
from ablate.analysis.path import best_path, pick_of
from ablate.config.components import Config, flatten
from ablate.experiment.arms import Candidates, labels_of
from ablate.experiment.plan import Plan, PlanEntry
from ablate.experiment.records import StoredRuns
from ablate.experiment.result import site_of
from ablate.records import RunRecord
from ablate.report.study import Study
from ablate.usercode import objects

Finished = Sequence[tuple[PlanEntry, RunRecord]]


def sweep_parts(plan: Plan, runs: Sequence[RunRecord]) -> Iterator[tuple[str, Plan]]:
    """A sweep's runs and all others under its name, in sets that differ in nothing but augmentation and seed.

    Each comes with what tells it from the other sets.
    """
    setups = defaultdict(list)
    for run in runs:
        if run.split == "valid" and run.trains:
            setups[run.setup].append(run)
    labels = labels_of({setup: _settings(members[-1]) for setup, members in setups.items()})
    stored = {run.key for run in runs}
    for setup, members in setups.items():
        candidates = Candidates(part for run in members for part in run.parts)
        entries = [PlanEntry(candidates.arm_with(run.parts).name, run.seed, SEARCH, run.key) for run in members]
        entries += [entry for entry in plan.runs if entry.setup == setup and entry.key not in stored]
        entries.sort(key=lambda entry: (entry.arm, entry.seed))
        yield labels[setup], replace(plan, runs=tuple(entries), candidates=dict(sorted(candidates.by_name.items())))


def run_of(finalist: str, plan: Plan, results: Mapping[str, RunRecord]) -> RunRecord | None:
    """A run that has the finalist's recipe, at the usual length of training."""
    names = finalist, plan.finalists.get(finalist)
    entries = (entry for entry in reversed(plan.runs) if entry.arm in names and entry.phase != LONGER)
    return next((results[entry.key] for entry in entries if entry.key in results), None)


def gather(stored: StoredRuns, plan: Plan, results: Mapping[str, RunRecord], title: str, folder: Path) -> Study:
    """At least one of the plan's runs must have finished."""
    finished = [(entry, run) for entry in plan.runs if (run := results.get(entry.key)) and run.status == "finished"]
    evidence = _evidence(stored, plan, results, finished)
    latest = _typical(finished)
    about, settings = latest.about, objects.by_name_only(_settings(latest))
    finalists = {name: run for name in evidence.finalists if (run := run_of(name, plan, results))}
    origin, pilot = plan.origin, plan.pilot
    return Study(
        name=title,
        evidence=evidence,
        experiment=stored.name,
        command=plan.command,
        study_command=""
        if latest.overrides is None
        else " ".join(filter(None, ["ablate study", latest.overrides, plan.follow_up])),
        train_commands={name: run.command for name, run in finalists.items()},
        recipe_path=(folder / "recipe.yaml").as_posix(),
        recipes={name: objects.by_name_only(run.recipe) for name, run in finalists.items()},
        parameters={name: objects.by_name_only(part["config"]) for name, part in plan.candidates.items()},
        in_words=plan.in_words,
        conditions={} if "conditions" in about["unread"] else latest.config["conditions"],
        settings={key: value for key, value in settings.items() if value not in (None, [])},
        data=about["data"],
        site=site_of(latest),
        model=about["model"],
        percent=about["percent"],
        unit=about["units"].get(evidence.measured.objective.metric, ""),
        class_metric=about["class_metric"],
        group_word=about["group_word"],
        warnings=[*dict.fromkeys(text for _, run in finished for text in run.about["warnings"]), *_notes(finished)],
        epochs=pilot.chosen if pilot else 0,
        pilot_errors=dict(zip(pilot.epochs, pilot.errors, strict=True)) if pilot else {},
        fitted=plan.fitted,
        trial_epochs=plan.trial_epochs,
        search_ended=plan.search_ended,
        epochs_multiple=plan.epochs_multiple,
        has_base=bool(latest.config["base"]),
        preset=origin.preset if origin else "",
        matched=origin.matched if origin else (),
        confirms=origin.confirms if origin else "",
        changes=origin.changes if origin else "",
    )


def gather_relatives(stored: StoredRuns, plan: Plan) -> Iterator[Study]:
    """The tune and its other finished confirmations. Those of a recipe since replaced do not count."""

    def recipes(one: Plan) -> list[list[Config]]:
        return [[part["config"] for part in one.arm_named(arm).parts] for arm in one.finalists.values()]

    if not (plan.origin and plan.finalists):
        return
    tune = plan.origin.confirms or stored.name
    for study in stored.store.studies():
        origin = study.plan.get("origin")
        if study.name == stored.name or not origin or (origin["confirms"] or study.name) != tune:
            continue
        other = Plan.from_stored(study.plan)
        if other.finished and recipes(other) == recipes(plan):
            other = replace(other, runs=tuple(entry for entry in other.runs if entry.phase == CONFIRM))
            runs = stored.store.runs(study.name, {entry.key for entry in other.runs})
            if any(run.status == "finished" for run in runs):
                results = {run.key: run for run in runs}
                yield gather(StoredRuns(stored.store, study.name), other, results, study.name, Path())


def _typical(finished: Finished) -> RunRecord:
    """Return the latest run that was trained from scratch for the usual epochs."""
    usual = (run for entry, run in reversed(finished) if entry.phase not in (LONGER, PILOT) and not run.parent)
    return next(usual, finished[-1][1])


def _evidence(stored: StoredRuns, plan: Plan, results: Mapping[str, RunRecord], finished: Finished) -> Evidence:
    measured, about = stored.measurements(plan, results), finished[-1][1].about
    metric, design = measured.objective.metric, plan.design.build() if plan.design else None
    evidence = Evidence(
        measured=measured,
        finalists=plan.finalists,
        design=design.name if design else plan.kind,
        comparison=design.comparison if design else None if plan.ladders else EveryArm(),
        max_size=design and design.max_size,
        ladders={
            group: Rungs([plan.in_words[rung] for rung in ladder.rungs], ladder.first_rungs)
            for group, ladder in plan.ladders.items()
        },
        folds=plan.folds,
        finished=plan.finished,
        chance={
            held_out_name(run.split, run.fold): run.about["chance"][metric]
            for _, run in finished
            if metric in run.about["chance"]
        },
        groups=_groups(about["groups"], measured),
        test_uses=stored.store.test_uses(about["test_split"]) if about["test_split"] else 0,
        doubts=_doubts(plan, finished, metric),
        doubts_by_arm={entry.arm: run.about["arm_doubts"] for entry, run in finished},
        changed=_changed(plan, finished),
        curves=pd.DataFrame(
            [
                (entry.arm, entry.seed, entry.phase, epoch, score)
                for entry, run in finished
                for epoch, score in enumerate(run.curves.get(metric, []), 1)
                if not math.isnan(score)
            ],
            columns=["arm", "seed", "phase", "epoch", "score"],
        ),
        per_class=pd.DataFrame(
            [
                (entry.arm, entry.seed, entry.phase, held_out_name(run.split, run.fold), label, score)
                for entry, run in finished
                for label, score in run.per_class.get(measured.conditions[0], {}).items()
            ],
            columns=["arm", "seed", "phase", "held_out", "label", "score"],
        ),
    )
    if plan.finalists or not (plan.finished and evidence.comparison):
        return evidence
    # Runs that no strategy concluded, as a sweep's are.
    pick = pick_of(best_path(measured.scores(), measured.objective.criteria, evidence.comparison, evidence.max_size))
    return replace(evidence, finalists={BASELINE: BASELINE, pick: pick} if pick else {})


def _groups(by_condition: Mapping[str, Mapping[str, int]], measured: Measurements) -> dict[str, int]:
    """Recordings from deployment have speakers of their own, and a verdict rests on the fewest."""
    counts = [by_condition[name] for name in measured.objective.weights if name in by_condition]
    known = {split: [count[split] for count in counts if count[split]] for split in ("valid", "test")}
    return {split: min(numbers) for split, numbers in known.items() if numbers}


def _doubts(plan: Plan, finished: Finished, metric: str) -> dict[str, str]:
    doubts = {**plan.doubts, **_typical(finished).about["doubts"]}
    if metric not in doubts.get("guessed direction", metric).split(", "):
        del doubts["guessed direction"]
    if plan.pilot and plan.pilot.stopped_by:
        doubts[f"pilot {plan.pilot.stopped_by}"] = str(plan.pilot.chosen)
    if warned := [note for _, run in finished for note in run.notes if note.startswith("The recipe may")]:
        doubts["wrong input"] = warned[0]
    return doubts


def _changed(plan: Plan, finished: Finished) -> dict[str, float]:
    """By candidate, the share of the model's inputs that it changed. In a tune, by group at its strongest."""
    shares: dict[str, list[float]] = defaultdict(list)
    for entry, run in finished:
        groups = {part["group"] for part in run.parts}
        for candidate in set(parts_of(plan.finalists.get(entry.arm, entry.arm))) & set(plan.candidates):
            # Where the base holds the same augmentation, the candidate is the repeat: `noise_2`.
            group = plan.candidates[candidate]["group"]
            repeats = (name for name in run.changed if re.fullmatch(rf"{re.escape(group)}(_\d+)?", name))
            found = [run.changed[name] for name in repeats if name not in groups - {group}][-1:]
            shares[group if plan.ladders else candidate] += found
    return {name: float((np.max if plan.ladders else np.mean)(each)) for name, each in sorted(shares.items()) if each}


def _notes(finished: Finished) -> list[str]:
    """Each arm's notes, from its first run that has any."""
    by_arm: dict[str, list[str]] = {}
    for entry, run in finished:
        if run.notes:
            by_arm.setdefault(entry.arm, [f"{entry.arm}, seed {entry.seed}: {note}" for note in run.notes])
    return [note for notes in by_arm.values() for note in notes]


def _settings(run: RunRecord) -> Config:
    left_out = {"seed", "untested", *(part["group"] for part in run.parts), *run.about["unread"]}
    return flatten({key: value for key, value in run.config.items() if key not in left_out})
