"""The one estimator. Every interval covers the luck of seeds and, as far as the runs can tell, of held-out data."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import Literal

import numpy as np

from ablate.analysis.blocks import BlockFit
from ablate.analysis.criteria import Criteria
from ablate.analysis.factorial import FactorialFit
from ablate.analysis.heldout import HeldOut
from ablate.analysis.means import ArmMeans
from ablate.analysis.scores import Influence, Scores, ScoresByArm
from ablate.analysis.seeds import SeedBlocks

ENOUGH_SETS = 3  # with fewer, the groups within the sets say more than the sets do
ONE_FOLD = "one fold cannot show how much folds vary"

Cover = Literal["folds", "groups", "clips", "seeds"]


@dataclass(frozen=True)
class Intervals:
    """One entry per contrast. Where the reach cannot be known it is infinite, and `why` says why."""

    value: np.ndarray
    reach: np.ndarray
    floor: np.ndarray  # what would be left of the reach with endless seeds; infinite where that is unknown
    why: Sequence[str]


class Estimator:
    """Intervals of contrasts between arms. A contrast is a sum or difference of the vectors that `cell` gives.

    Where runs were scored on several held-out sets, an arm's mean in a set counts as one run, so the spread between
    sets holds both kinds of luck. Otherwise the spread between seeds is joined by that between groups or clips.
    `arms` need have no run. With `factorial`, one model of all runs gives each arm's merit.
    """

    def __init__(
        self, scores: ScoresByArm, criteria: Criteria, *, arms: Iterable[str] = (), factorial: bool = False
    ) -> None:
        self.scores, self.criteria, self.margin = Scores.of(scores), criteria, criteria.least_gain(scores)
        self.merits: ScoresByArm = {**{arm: {} for arm in arms}, **criteria.merits(scores)}
        self.runs = [(arm, repeat) for arm, runs in self.merits.items() for repeat in runs]
        self.sets = [self.scores.held_out.get(repeat, "") for _, repeat in self.runs]
        count = len(set(self.sets))
        self.by_set = count >= ENOUGH_SETS or (count > 1 and self._influences is None)
        self.table = self._set_means() if self.by_set else self.merits
        self.model = FactorialFit(self.table) if factorial else ArmMeans(self.table)

    @property
    def cover(self) -> Cover:
        """The coarsest thing whose choice the intervals cover."""
        if self.by_set:
            return "folds"
        if self._influences is None:
            return "seeds"
        return "groups" if self._held_out.groups > 1 and any(self._influences[0].groups) else "clips"

    def cell(self, arm: str, among: Sequence[str] = ()) -> np.ndarray:
        return self.model.cell(arm, among)

    def repeats(self, arms: Iterable[str]) -> int:
        """How many finished runs the arm with the fewest has. A factorial has as many as it has seeds."""
        if isinstance(self.model, FactorialFit):
            return len({repeat for _, repeat in self.runs})
        return min(len(self.merits[arm]) for arm in arms)

    def means(self) -> Mapping[str, float]:
        """The merit of each arm that has a run. One that lost its hardest fold does not gain by that."""
        means = self._blocks.levelled_means() if self.by_set else self._blocks.arms.mean
        return {arm: mean for arm, mean in zip(self.table, means.tolist(), strict=True) if self.table[arm]}

    def intervals(self, contrasts: np.ndarray, tail: float | np.ndarray) -> Intervals:
        """Each bound is wrong with the probability `tail`."""
        if self.by_set:
            return self._between_sets(contrasts, tail)
        of_seeds = (self.model if isinstance(self.model, FactorialFit) else SeedBlocks(self._blocks)).estimate(
            contrasts
        )
        floor = np.zeros(len(contrasts))
        if self._influences is not None and (known := np.isfinite(of_seeds.error)).any():
            weights = self.model.run_weights(contrasts[known])
            floor[known] = self._held_out.reach(weights, np.broadcast_to(tail, len(contrasts))[known])
        return Intervals(of_seeds.value, np.hypot(of_seeds.reach(tail), floor), floor, of_seeds.why)

    def _between_sets(self, contrasts: np.ndarray, tail: float | np.ndarray) -> Intervals:
        apart, floor = self.model.estimate(contrasts), np.full(len(contrasts), np.inf)
        if isinstance(self.model, FactorialFit):
            # A set that favours a candidate does so in half of the arms at once, which a residual would hide.
            sets = [name for means in self.table.values() for name in means]
            merits = np.array([mean for means in self.table.values() for mean in means.values()])
            spread = HeldOut(merits, sets, sets).reach(self.model.run_weights(contrasts), tail)
            return Intervals(apart.value, np.maximum(apart.reach(tail), spread), floor, apart.why)
        fit, fewest = self._blocks, self.model.fewest(contrasts)
        within = fit.estimate(contrasts, apart) if fit.freedom else apart
        # Levelling a missing set rests on the other arms' runs, and adds their noise.
        reach = within.reach(tail) * np.sqrt(1 + fit.unmatched(contrasts))
        why = [ONE_FOLD if count == 1 else reason for count, reason in zip(fewest, apart.why, strict=True)]
        return Intervals(np.where(fewest > 0, contrasts @ fit.levelled_means(), np.nan), reach, floor, why)

    def _set_means(self) -> ScoresByArm:
        by_set: dict[str, dict[str, list[float]]] = {arm: defaultdict(list) for arm in self.merits}
        for (arm, repeat), name in zip(self.runs, self.sets, strict=True):
            by_set[arm][name].append(self.merits[arm][repeat])
        return {arm: {name: fmean(sets[name]) for name in sorted(sets)} for arm, sets in by_set.items()}

    @cached_property
    def _blocks(self) -> BlockFit:
        return BlockFit(self.table, self.model if isinstance(self.model, ArmMeans) else ArmMeans(self.table))

    @cached_property
    def _held_out(self) -> HeldOut:
        merits = np.array([self.merits[arm][repeat] for arm, repeat in self.runs])
        return HeldOut(merits, [repeat for _, repeat in self.runs], self.sets, self._influences)

    @cached_property
    def _influences(self) -> list[Influence] | None:
        """Those on each run's merit. None unless every run has per-example scores."""
        influences = []
        for arm, repeat in self.runs:
            if (influence := self.scores.influence(arm, repeat)) is None:
                return None
            slope = self.criteria.sign / (self.scores[arm][repeat] if self.criteria.scale == "ratio" else 1)
            influences.append(replace(influence, values=slope * influence.values))
        return influences or None
