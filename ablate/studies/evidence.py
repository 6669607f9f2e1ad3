"""From stored runs to the tables that a report is made of."""

import io
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd

from ablate import designs
from ablate import report as reporting
from ablate.analysis import parts_of
from ablate.config.components import Config, flatten
from ablate.records import PartRecord, RunRecord
from ablate.report.usage import mixes
from ablate.studies.arms import Candidates, labels_of
from ablate.studies.plan import Plan, PlanEntry, check_choice
from ablate.studies.script_scores import alerts, has_test_split
from ablate.studies.tune_plan import Levels, TunePlan
from ablate.tracking import Store
from ablate.usercode import objects

ABOUT_KEYS = ("data", "synthetic", "model", "percent", "units", "group_word")
Finished = Sequence[tuple[PlanEntry, RunRecord]]


def comparisons(plan: Plan, runs: Sequence[RunRecord]) -> Iterator[tuple[str, Plan]]:
    """A sweep's runs and all others under its name, in sets that differ in nothing but augmentation and seed.

    Each comes with what tells it from the other sets.
    """
    setups = defaultdict(list)
    for run in runs:
        if run.split == "valid":
            setups[run.setup].append(run)
    labels = labels_of({setup: _settings(members[-1]) for setup, members in setups.items()})
    stored = {run.key for run in runs}
    for setup, members in setups.items():
        candidates = Candidates(part for run in members for part in run.parts)
        entries = [PlanEntry(candidates.arm_with(run.parts).name, run.seed, "search", run.key) for run in members]
        entries += [entry for entry in plan.runs if entry.setup == setup and entry.key not in stored]
        yield (
            labels[setup],
            replace(
                plan,
                runs=tuple(sorted(entries, key=lambda entry: (entry.arm, entry.seed))),
                candidates=dict(sorted(candidates.by_name.items())),
                question=replace(plan.question, candidates=tuple(sorted(candidates.by_name))),
            ),
        )


def gather(store: Store, name: str, plan: Plan, results: Mapping[str, RunRecord], recipe_path: Path) -> reporting.Study:
    metric, higher_is_better = plan.deciding_metric(results)
    design = plan.design.build() if plan.design else designs.Sweep()
    planned = [(entry, results.get(entry.key)) for entry in plan.runs]
    finished = [(entry, run) for entry, run in planned if run and run.status == "finished"]
    first = finished[0][1]
    study_words = ["ablate study", first.words, plan.follow_up] if first.words is not None else []
    return reporting.Study(
        name=name,
        command=plan.command,
        metric=metric,
        higher_is_better=higher_is_better,
        target=plan.target_in(results),
        conclusion=design.conclude(*plan.question_and_scores(results)),
        runs=pd.DataFrame([row for entry, run in planned for row in _rows(store, entry, run, first)]),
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
                (entry.arm, entry.seed, entry.phase, condition, label, score)
                for entry, run in finished
                for condition, scores in run.per_class.items()
                for label, score in scores.items()
            ],
            columns=["arm", "seed", "phase", "condition", "label", "score"],
        ),
        changed={} if "placeholders" in first.about else _changed(plan.candidates, finished),
        examples={
            (entry.arm, entry.seed): dict(np.load(io.BytesIO(store.read(run, "examples.npz"))))
            for entry, run in finished
            if entry.phase == "confirm" and run.about["metric"]  # a user's trainer gives no per-example scores
        },
        parameters={candidate: objects.by_name_only(part["config"]) for candidate, part in plan.candidates.items()},
        settings={
            key: value for key, value in objects.by_name_only(_settings(first)).items() if value not in (None, [])
        },
        trivial_score=first.about["trivial"].get(metric),
        class_metric=first.about.get("class_metric", "F1"),
        **_about(store, plan, metric, finished, [plan.target]),
        train_commands={entry.arm: run.command for entry, run in finished if entry.phase != "budget"},
        recipe_path=recipe_path.as_posix(),
        study_command=" ".join(filter(None, study_words)),
        recipes_tested=store.tested_recipes(first.data),
        epochs_multiple=plan.epochs_multiple,
        finished=plan.finished,
    )


def gather_tune(
    store: Store, name: str, plan: Plan, tune: TunePlan, results: Mapping[str, RunRecord], recipe_path: Path
) -> reporting.Tuning:
    metric, higher_is_better = plan.deciding_metric(results)
    planned = [(entry, results.get(entry.key)) for entry in plan.runs]
    finished = [(entry, run) for entry, run in planned if run and run.status == "finished"]
    first = finished[0][1]
    scored = {condition: scores for condition, scores in first.scores.items() if metric in scores}
    for condition in (*tune.weights_for(scored), *tune.guards):
        check_choice("condition", condition, list(scored))

    def in_words(levels: Levels) -> dict[str, str]:
        return {group: rung.in_words for group, rung in tune.rungs_at(levels).items()}

    about = _about(store, plan, metric, finished, tune.weights_for(scored))
    if plan.question.folds > 1 and not tune.confirms:
        rotation = f"The search dealt the training and validation clips into {plan.question.folds} folds"
        about["data"] = [*about["data"], f"{rotation}, and validated on each in turn."]
    if tune.pilot:
        about["data"] = [*about["data"], tune.pilot.in_words(percent=about["percent"])]
        about["cut_short"] = tune.pilot.caution()
    return reporting.Tuning(
        name=name,
        command=plan.command,
        metric=metric,
        higher_is_better=higher_is_better,
        weights=tune.weights_for(scored),
        guards=tune.guards,
        runs=pd.DataFrame(
            row | {f"level.{group}": level for group, level in entry.levels.items()}
            for entry, run in planned
            for row in _rows(store, entry, run, first)
            if row["condition"] in scored
        ),
        recipe=None if tune.recipe is None else in_words(tune.recipe),
        default=in_words(tune.default),
        ladders={group: [rung.in_words for rung in ladder.rungs] for group, ladder in tune.ladders.items()},
        first_levels={group: ladder.first_rungs for group, ladder in tune.ladders.items()},
        mixing=[group for group, ladder in tune.ladders.items() if mixes(rung.part["config"] for rung in ladder.rungs)],
        costs=pd.DataFrame(list(tune.costs)),
        searched=tune.recipe is None or tune.search_runs > 0,
        has_base=bool(tune.base),
        preset=tune.preset,
        level=plan.question.level,
        folds=plan.question.folds,
        **about,
        has_test_split=has_test_split(first),
        recipe_path=recipe_path.as_posix(),
        confirms=tune.confirms,
        changes=tune.changes,
        finished=plan.finished,
    )


def gather_others(store: Store, name: str, tune: TunePlan) -> Iterator[reporting.Tuning]:
    """The tune and its finished confirmations, apart from `name`. Those of a recipe since replaced do not count."""

    def recipes(one: TunePlan) -> list[Config]:
        levels = [one.recipe or {}, one.default]
        return [{group: rung.part["config"] for group, rung in one.rungs_at(each).items()} for each in levels]

    first = tune.confirms or name
    for study in store.studies():
        stored = study.plan.get("tune")
        if study.name == name or not stored or (stored["confirms"] or study.name) != first:
            continue
        plan = Plan.from_stored(study.plan)
        if plan.finished and plan.tune and tune.recipe is not None and recipes(plan.tune) == recipes(tune):
            results = {run.key: run for run in store.runs(study.name) if run.status == "finished"}
            if any(entry.key in results for entry in plan.runs):
                yield gather_tune(store, study.name, plan, plan.tune, results, Path())


def _about(store: Store, plan: Plan, metric: str, finished: Finished, deciding: Iterable[str]) -> Config:
    """What every kind of report says of the data and the model."""
    about = finished[0][1].about
    warnings = dict.fromkeys(text for _, run in finished for text in run.about["warnings"])
    # Recordings from deployment have speakers of their own, and a verdict rests on the fewest. 0 means unknown.
    counts = [about["groups"][condition] for condition in deciding] if "groups" in about else []
    known = {split: [count[split] for count in counts if count[split]] for split in ("valid", "test")}
    guards = plan.tune.guards if plan.tune else {}
    limits = {"margin": plan.question.margin if plan.question.scale == "points" else None}
    limits |= {f"guard.{condition}": loss for condition, loss in guards.items()}
    is_script = "placeholders" in about
    return {
        "groups": {split: min(numbers) for split, numbers in known.items() if numbers},
        **{key: value for key, value in about.items() if key in ABOUT_KEYS},
        "warnings": [*warnings, *_notes(finished) * (not is_script)],
        "alerts": list(alerts([run for _, run in finished], metric, limits)) if is_script else [],
        "sample_rate": (finished[0][1].recipe["tested_with"] or {}).get("sample_rate"),
        "test_uses": store.test_uses(about["test_split"]) if "test_split" in about else 0,
    }


def _rows(store: Store, entry: PlanEntry, run: RunRecord | None, example: RunRecord) -> Iterator[Config]:
    """A run's row for each condition. `example` names the conditions, which a failed or missing run cannot."""
    for condition in example.scores:
        yield {
            "arm": entry.arm,
            "seed": entry.seed,
            "phase": entry.phase,
            "split": "test" if entry.phase == "confirm" and has_test_split(example) else "valid",
            "condition": condition,
            "status": run.status if run else "missing",
            "error": run.error if run else "",
            "run_id": run.run_id if run else "",
            "link": store.link(run) if run and _is_shared(store) else "",
            "seconds": run.seconds if run else np.nan,
            **(run.scores.get(condition, {}) if run else {}),
        }


def _is_shared(store: Store) -> bool:
    """Whether a link to it works for whoever reads the report. A local UI may be stopped, or on another port."""
    host = urlsplit(store.location).hostname or ""
    return store.is_server and not re.fullmatch(r"(.*\.)?localhost|127\.[\d.]+|0\.0\.0\.0|::1?", host)


def _changed(candidates: Mapping[str, PartRecord], finished: Finished) -> dict[str, float]:
    shares: dict[str, list[float]] = defaultdict(list)
    for entry, run in finished:
        groups = {part["group"] for part in run.parts}
        for candidate in set(parts_of(entry.arm)) & set(candidates):
            # Where the base holds the same augmentation, the candidate is the repeat: `noise_2`.
            group = candidates[candidate]["group"]
            repeats = (name for name in run.changed if re.fullmatch(rf"{re.escape(group)}(_\d+)?", name))
            shares[candidate] += [run.changed[name] for name in repeats if name not in groups - {group}][-1:]
    return {candidate: float(np.mean(shares[candidate])) for candidate in candidates if shares[candidate]}


def _notes(finished: Finished) -> list[str]:
    """Each arm's notes, from its first run that has any."""
    by_arm: dict[str, list[str]] = {}
    for entry, run in finished:
        if run.notes:
            by_arm.setdefault(entry.arm, [f"{entry.arm}, seed {entry.seed}: {note}" for note in run.notes])
    return [note for notes in by_arm.values() for note in notes]


def _settings(run: RunRecord) -> Config:
    varying = {"seed", "fold", *(part["group"] for part in run.parts)}
    unread = ("data", "task", "model", "train", "features") if "placeholders" in run.about else ()  # by a script
    return flatten({key: value for key, value in run.config.items() if key not in (*varying, *unread)})
