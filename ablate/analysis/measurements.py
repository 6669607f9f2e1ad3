"""The table of an experiment's runs, and the scores that it holds for each phase and condition."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

import numpy as np
import pandas as pd

from ablate.analysis.criteria import Criteria
from ablate.analysis.scores import Influence, Scores

# The phases of an experiment, as its table of runs spells them.
PILOT, SEARCH, CONFIRM, LONGER = "pilot", "search", "confirm", "budget"
PROBED, TAUGHT, SHARED = "probe", "taught", "shared"
TIMING_RUNS = 2  # the baseline and the default open a tune's search phase, and set its pace; they are no search yet
MEAN = "mean"  # the objective, where it is listed like one more condition
RUN = ["arm", "seed", "phase", "split", "fold"]  # the columns that tell runs apart

Examples = Mapping[str, np.ndarray]  # a run's examples.npz


@dataclass(frozen=True)
class Objective:
    """What decides: a metric's mean over conditions with these `weights`, and the largest loss allowed in others."""

    metric: str
    criteria: Criteria
    weights: Mapping[str, float]
    guards: Mapping[str, float] = field(default_factory=dict)

    @property
    def name(self) -> str:
        """Its one condition, or else `mean`."""
        return MEAN if len(self.weights) > 1 else next(iter(self.weights))

    def score_of(self, scores: Mapping[str, Mapping[str, float]]) -> float:
        """A run's score on it, from those by condition and metric. It is NaN if a condition is missing."""
        return sum(weight * scores.get(name, {}).get(self.metric, math.nan) for name, weight in self.weights.items())


def held_out_name(split: str, fold: int | None) -> str:
    return split if pd.isna(fold) else f"fold {fold}"


class Measurements:
    """`runs` has a row per run and condition: the columns of `RUN`, `condition`, `status` and the metric.

    `examples` gives the per-example scores of the run with a `run_id`, where it has any.
    """

    def __init__(
        self, runs: pd.DataFrame, objective: Objective, examples: Callable[[str], Examples | None] = lambda run: None
    ) -> None:
        self.runs, self.objective, self.examples = runs, objective, examples
        self.conditions = list(dict.fromkeys([*objective.weights, *runs["condition"], *objective.guards]))
        self._scores: dict[tuple[str, str], Scores] = {}

    @cached_property
    def by_run(self) -> pd.DataFrame:
        """A row per run, with its `held_out` set. Its score in each condition is in `values`."""
        runs = self.runs.drop_duplicates(RUN).reset_index(drop=True)
        return runs.assign(held_out=list(map(held_out_name, runs["split"], runs["fold"])))

    def values(self, condition: str | None = None) -> np.ndarray:
        """Each run's score in a condition, or on the objective. It is NaN for a run that has none."""
        if condition in (None, self.objective.name):
            return np.sum([weight * self._values[name] for name, weight in self.objective.weights.items()], axis=0)
        return self._values[str(condition)]

    @cached_property
    def _values(self) -> dict[str, np.ndarray]:
        finished, metric = self.runs[self.runs["status"] == "finished"], self.objective.metric
        values: dict[str, np.ndarray] = defaultdict(lambda: np.full(len(self.by_run), np.nan))
        for condition, runs in finished.groupby("condition"):
            scored = runs[[*RUN, metric]].drop_duplicates(RUN)
            values[str(condition)] = self.by_run[RUN].merge(scored, how="left", on=RUN)[metric].to_numpy(float)
        return values

    def scores(self, phase: str = SEARCH, condition: str | None = None) -> Scores:
        """Those of a phase in a condition, or on the objective."""
        key = phase, condition or self.objective.name
        if key not in self._scores:
            runs = self.by_run.assign(score=self.values(condition)).query("phase == @phase")
            rows = list(zip(*(runs[name].tolist() for name in ("arm", "seed", "held_out", "score")), strict=True))
            self._scores[key] = Scores.of_runs(rows, lambda row: self.influence(runs.index[row], condition))
        return self._scores[key]

    def mean(self, arm: str, phase: str = SEARCH, condition: str | None = None) -> float:
        """An arm's mean score, in which every held-out set weighs the same."""
        scores, by_set = self.scores(phase, condition), dict[str, list[float]]()
        for repeat, score in scores.get(arm, {}).items():
            if math.isfinite(score):
                by_set.setdefault(scores.held_out[repeat], []).append(score)
        return fmean(map(fmean, by_set.values())) if by_set else math.nan

    def influence(self, run: int, condition: str | None = None) -> Influence | None:
        """That of each held-out example on the score of a row of `by_run`."""
        arrays = self.examples(self.by_run.at[run, "run_id"]) if "run_id" in self.by_run else None
        if arrays is None:
            return None

        def on(name: str) -> Influence:
            tally = (arrays[f"{name}/{self.objective.metric}/{side}"] for side in ("numerator", "denominator"))
            return Influence.of_tally(next(tally), next(tally), arrays[f"{name}/groups"])

        weights = self.objective.weights if condition in (None, self.objective.name) else {str(condition): 1.0}
        return Influence.weighted([(weight, on(name)) for name, weight in weights.items()])
