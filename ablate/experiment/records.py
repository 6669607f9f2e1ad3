"""From a plan's stored runs to the table of what they measured."""

import io
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from urllib.parse import urlsplit

import numpy as np
import pandas as pd

from ablate.analysis.measurements import Examples, Measurements, Objective
from ablate.config.components import Config
from ablate.config.goal import Goal, check_choice
from ablate.directions import usual_direction
from ablate.errors import InputError, MissingFileError, nearest
from ablate.experiment.plan import Plan, PlanEntry
from ablate.records import RunRecord
from ablate.tracking import Store


def stored_plan(store: Store, name: str) -> Plan:
    """Single runs have no plan, and are reported as a sweep."""
    if name not in (names := store.names()):
        raise InputError(f"{store.location} has no study named {name}; {nearest(name, names)}")
    stored = store.study(name)
    return Plan.from_stored(stored.plan) if stored else Plan("sweep", finished=True)


def objective_of(goal: Goal, runs: Iterable[RunRecord]) -> Objective:
    """The goal as the finished runs settle it. A script may leave a condition out of some of them."""
    finished = [run for run in runs if run.status == "finished"]
    metric = metric_of(goal, finished[0])
    conditions = list({name: None for run in finished for name, scores in run.scores.items() if metric in scores})
    criteria = goal.criteria(direction_of(finished[0], metric))
    return Objective(metric, criteria, goal.weights_among(conditions), goal.guards)


def metric_of(goal: Goal, run: RunRecord) -> str:
    given = list({name: None for scores in run.scores.values() for name in scores})
    check_choice("metric", metric := goal.metric or run.about["metric"] or given[0], given)
    return metric


def direction_of(run: RunRecord, metric: str) -> bool:
    """Whether higher is better. It is settled when the scores are read, so that a correction trains nothing again."""
    said, given = run.about["directions"], sorted({name for scores in run.scores.values() for name in scores})
    if metric in said:
        return said[metric]
    if unknown := [name for name in said if name not in given]:  # it may be this metric, misspelt
        key = f"trainer.{'higher' if said[unknown[0]] else 'lower'}_is_better"
        raise InputError(f"{key} names {unknown[0]}, which the script does not print; {nearest(unknown[0], given)}")
    if "task" not in run.about["unread"]:  # a task or a function tells with its scores, and a script cannot
        return run.higher_is_better[metric]
    if (usual := usual_direction(metric)) is None:
        raise InputError(
            f"is a higher {metric} better? Add trainer.higher_is_better=[{metric}] or "
            f"trainer.lower_is_better=[{metric}]. The run that has ended is kept"
        )
    return usual


class StoredRuns:
    """The runs under one name in a store. Their per-example scores are read once, when they are first needed."""

    def __init__(self, store: Store, name: str) -> None:
        self.store, self.name = store, name
        self._examples: dict[str, Examples | None] = {}

    def measurements(self, plan: Plan, results: Mapping[str, RunRecord]) -> Measurements:
        runs = [results[entry.key] for entry in plan.runs if entry.key in results]
        objective = objective_of(plan.goal, runs)
        conditions = list({name: None for run in runs for name, at in run.scores.items() if objective.metric in at})
        table = pd.DataFrame(
            row for entry in plan.runs for row in self._rows(entry, results.get(entry.key), conditions)
        )
        by_id = {run.run_id: run for run in runs}
        return Measurements(table.astype({"fold": "Int64"}), objective, lambda run_id: self.examples_of(by_id[run_id]))

    def examples_of(self, run: RunRecord) -> Examples | None:
        if run.run_id not in self._examples:
            self._examples[run.run_id] = None
            if run.about["metric"]:  # a user's trainer gives none
                with suppress(MissingFileError):  # the report says what its intervals then leave out
                    self._examples[run.run_id] = _arrays(self.store.read(run, "examples.npz"), run.about["synthetic"])
        return self._examples[run.run_id]

    def _rows(self, entry: PlanEntry, run: RunRecord | None, conditions: list[str]) -> Iterator[Config]:
        for condition in conditions:
            yield {
                "arm": entry.arm,
                "seed": entry.seed,
                "phase": entry.phase,
                "split": run.split if run else entry.split,
                "fold": entry.fold,
                "condition": condition,
                "status": run.status if run else "missing",
                "error": run.error if run else "",
                "run_id": run.run_id if run else "",
                "link": self.store.link(run) if run and self._is_shared() else "",
                "seconds": run.seconds if run else np.nan,
                **(run.scores.get(condition, {}) if run else {}),
                **{f"level.{group}": level for group, level in entry.levels.items()},
            }

    def _is_shared(self) -> bool:
        """Whether a link works for whoever reads the report. A local UI may be stopped, or on another port."""
        host = urlsplit(self.store.location).hostname or ""
        return self.store.is_server and not re.fullmatch(r"(.*\.)?localhost|127\.[\d.]+|0\.0\.0\.0|::1?", host)


def _arrays(content: bytes, synthetic: bool) -> Examples:
    """Made-up voices stand for no others, so there each clip counts by itself."""
    arrays = dict(np.load(io.BytesIO(content)))
    return arrays | {
        key: np.full(len(each), "") for key, each in arrays.items() if synthetic and key.endswith("/groups")
    }
