"""What a tune's search shows, by the search's own model of its validation scores."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from ablate.analysis.evidence import Evidence
from ablate.analysis.measurements import CONFIRM, SEARCH
from ablate.analysis.verdicts import Effect
from ablate.search.estimates import LevelEstimates

FEWEST_RUNS = 4  # that finished, for a model worth showing

Levels = Mapping[str, int]  # by candidate: 0 is off, and 1 the first rung


class LadderFindings:
    """The runs carry their levels in the columns `level.<candidate>`."""

    def __init__(self, evidence: Evidence) -> None:
        self.measured, self.ladders, self.folds = evidence.measured, evidence.ladders, evidence.folds
        self.criteria = self.measured.objective.criteria
        self.runs = self.measured.by_run[self.measured.by_run["phase"] == SEARCH]
        self._models: dict[str | None, LevelEstimates] = {}

    def is_modelled(self, condition: str | None = None) -> bool:
        return bool(self.ladders) and np.isfinite(self.scores(condition)).sum() >= FEWEST_RUNS

    def levels(self, finalist: str) -> Levels | None:
        """Those of an arm of the confirmation, once that has begun."""
        runs = self.measured.by_run
        return next(iter(self._levels_of(runs[(runs["phase"] == CONFIRM) & (runs["arm"] == finalist)])), None)

    def scores(self, condition: str | None = None) -> np.ndarray:
        """The score of each of `runs`, and NaN for one that failed."""
        return self.measured.values(condition)[self.runs.index]

    def levelled_scores(self, condition: str | None = None) -> list[float]:
        """`scores` as if on one fold. Otherwise the best runs would be those of the easiest."""
        scores = self.scores(condition)
        if self.folds == 1 or not np.isfinite(scores).any():
            return scores.tolist()
        ease = pd.Series(scores) - [self.expected(levels, condition) for levels in self._levels_of(self.runs)]
        return (scores - ease.groupby(self.runs["held_out"].to_numpy()).transform("median")).tolist()

    def expected(self, levels: Levels, condition: str | None = None) -> float:
        return self.criteria.sign * self._model(condition).score(levels)

    def gain(self, recipe: Levels, candidate: str, level: int) -> Effect:
        """What a candidate gains at a level, against leaving it off, while the rest of the recipe stays as it is."""
        bounds = self._model().gain({**recipe, candidate: level}, {**recipe, candidate: 0}, self.criteria.level)
        return Effect(candidate, *bounds, margin=0, seeds=self.runs_at[candidate].get(level, 0))

    @cached_property
    def runs_at(self) -> Mapping[str, Mapping[int, int]]:
        """How many of the search's runs had each candidate at each level."""
        return {name: self.runs[f"level.{name}"].value_counts().to_dict() for name in self.ladders}

    def parts(self, recipe: Levels) -> pd.DataFrame:
        """What removing each part of a recipe would cost, the dearest first."""
        effects = [self.gain(recipe, name, level) for name, level in recipe.items() if level and self.is_modelled()]
        rows = [(e.arm, recipe[e.arm], e.gain, e.low, e.high, e.verdict) for e in effects]
        table = pd.DataFrame(rows, columns=["name", "level", "cost", "low", "high", "verdict"])
        return table.sort_values("cost", ascending=False, ignore_index=True)

    def harmful(self, recipe: Levels) -> list[tuple[int, Effect]]:
        """For each candidate, the lowest level that was tried and would clearly hurt the recipe."""
        found = []
        for name, tried in self.runs_at.items() if self.is_modelled() else ():
            effects = ((level, self.gain(recipe, name, level)) for level in sorted(tried) if level > recipe[name])
            found += [each for each in effects if each[1].verdict == "hurts"][:1]
        return found

    def _levels_of(self, runs: pd.DataFrame) -> list[dict[str, int]]:
        levels = runs.reindex(columns=[f"level.{name}" for name in self.ladders]).dropna().astype(int)
        return [dict(zip(self.ladders, row, strict=True)) for row in levels.to_numpy().tolist()]

    def _model(self, condition: str | None = None) -> LevelEstimates:
        if condition not in self._models:
            self._models[condition] = LevelEstimates(
                self._levels_of(self.runs),
                self.runs["seed"].tolist(),
                (self.criteria.sign * self.scores(condition)).tolist(),
                levels={name: rungs.first for name, rungs in self.ladders.items()},
                growing=[name for name, rungs in self.ladders.items() if len(rungs.in_words) > rungs.first],
                folds=self.folds,
            )
        return self._models[condition]
