"""From a probe's plan and stored runs to what they measured, and to its result."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice, zip_longest
from pathlib import Path

import numpy as np

from ablate.analysis.arms import BASELINE, arm_of
from ablate.analysis.measurements import PROBED, TAUGHT
from ablate.analysis.scores import Influence
from ablate.analysis.stresses import Measured, Stresses, Taught, condition_of
from ablate.errors import MissingFileError
from ablate.experiment.plan import Plan
from ablate.experiment.records import StoredRuns, objective_of
from ablate.experiment.result import RECIPE_FILE, StudyResult, site_of
from ablate.records import ANSWERS_FILE, RunRecord
from ablate.report import probe as reporting
from ablate.report.document import Sample

# From a run, one of its conditions and a clip's number, to that clip's name and its audio before and after.
Player = Callable[[RunRecord, str, int], tuple[str, bytes, bytes]]
Results = Mapping[str, RunRecord]


def stresses_of(stored: StoredRuns, plan: Plan, results: Results) -> Stresses:
    """The baseline's run must have finished."""
    probed = _finished(plan, results, PROBED)
    baseline = probed.pop(BASELINE)
    objective = objective_of(plan.goal, [baseline])

    def measured(run: RunRecord, condition: str) -> Measured:
        if (arrays := stored.examples_of(run)) is None:
            raise MissingFileError(
                f"the run {run.name} has lost its examples.npz: delete it in the UI, and probe again"
            )
        numerator, denominator = (arrays[f"{condition}/{objective.metric}/{at}"] for at in ("numerator", "denominator"))
        influence = Influence.of_tally(numerator, denominator, arrays[f"{condition}/groups"])
        return Measured(run.scores[condition][objective.metric], influence, run.per_class.get(condition, {}))

    def taught(group: str, run: RunRecord) -> Taught:
        [level] = (level for level, condition in _conditions(plan, group) if condition in run.scores)
        return Taught(
            level, measured(run, "clean"), measured(run, condition_of(group, level)), plan.scales[group].degrades
        )

    return Stresses(
        objective.criteria,
        baseline.about["chance"][objective.metric],
        measured(baseline, "clean"),
        {
            group: [measured(run, condition) for _, condition in _conditions(plan, group)]
            for group, run in probed.items()
        },
        {group: taught(group, run) for group, run in _finished(plan, results, TAUGHT).items()},
    )


def result_of(
    stored: StoredRuns, plan: Plan, results: Results, folder: Path, player: Player | None, clips: int
) -> StudyResult:
    """`player` is needed to add so many `clips` that flipped."""
    found, probed = stresses_of(stored, plan, results), _finished(plan, results, PROBED)
    baseline, records = probed[BASELINE], [results[entry.key] for entry in plan.runs if entry.key in results]
    report = reporting.build(
        reporting.Probe(
            stored.name,
            found,
            plan.scales,
            objective_of(plan.goal, [baseline]).metric,
            baseline,
            records,
            plan.command,
            plan.in_words,
            plan.recipe,
            (folder / RECIPE_FILE).as_posix(),
            plan.finished,
            site_of(baseline),
            list(islice(_flips(stored, found, plan, probed, player), clips)) if player else None,
        )
    )
    advised = replace(
        baseline, arm=arm_of(plan.candidates), parts=[*plan.candidates.values()], recipe=plan.recipe or {}
    )
    recipes = {"": {RECIPE_FILE: advised} if plan.recipe else {}}
    return StudyResult(stored.name, report.text, {"": report}, tuple(records), recipes, site=site_of(baseline))


def has_baseline(plan: Plan, results: Results) -> bool:
    return BASELINE in _finished(plan, results, PROBED)


def _finished(plan: Plan, results: Results, phase: str) -> dict[str, RunRecord]:
    runs = {entry.arm: results.get(entry.key) for entry in plan.runs if entry.phase == phase}
    return {arm: run for arm, run in runs.items() if run and run.status == "finished"}


def _conditions(plan: Plan, group: str) -> list[tuple[int, str]]:
    return [(level, condition_of(group, level)) for level in range(1, len(plan.scales[group].settings) + 1)]


def _flips(stored: StoredRuns, found: Stresses, plan: Plan, runs: Results, player: Player) -> Iterator[Sample]:
    """The clips that lose most just past each weak point, taken from the weak points in turn."""
    said = json.loads(stored.store.read(runs[BASELINE], ANSWERS_FILE))["clean"]

    def of(group: str, level: int) -> Iterator[Sample]:
        run, condition = runs[group], condition_of(group, level)
        now = json.loads(stored.store.read(run, ANSWERS_FILE))[condition]
        gains = found.criteria.sign * (found.curves[group][level - 1].influence.values - found.clean.influence.values)
        for row in np.argsort(gains, kind="stable")[: np.count_nonzero(gains < 0)].tolist():
            if said[row] != now[row] or not said[row]:
                name, before, after = player(run, condition, row)
                change = f" changed the answer from “{said[row]}” to “{now[row]}”" if said[row] else ""
                yield Sample(name, f"{group} at {plan.scales[group].settings[level - 1]}{change}", before, after)

    lists = (of(each.group, each.next_level) for each in found.breaks if each.is_clear)
    yield from filter(None, chain.from_iterable(zip_longest(*lists)))
