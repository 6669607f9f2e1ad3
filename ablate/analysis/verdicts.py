"""Joint intervals, and the verdicts that follow from them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from ablate.analysis.arms import BASELINE, arm_of, parts_of
from ablate.analysis.criteria import Criteria, ScoresByArm
from ablate.analysis.models import ArmMeans, Estimator, FactorialFit

EXCESS_SHARE = 0.75  # of a pair's error rate; `added` gets the rest, as its interval is the narrower


@dataclass(frozen=True)
class Effect:
    """`seeds` is the smaller count of finished runs on either side; `why` explains an unbounded interval."""

    arm: str
    gain: float
    low: float
    high: float
    margin: float
    seeds: int
    why: str = ""

    @property
    def verdict(self) -> str:
        if self.low > 0:
            return "helps"
        if self.high < 0:
            return "hurts"
        return "no effect" if -self.margin <= self.low and self.high <= self.margin else "unclear"

    @property
    def more_seeds(self) -> int | None:
        """About how many more seeds would settle an unclear verdict, if the gain stayed as measured."""
        room = max(abs(self.gain), self.margin - abs(self.gain))
        if self.verdict != "unclear" or self.why or not room > 0:
            return None
        return max(1, math.ceil(self.seeds * ((self.high - self.gain) / room) ** 2) - self.seeds)


@dataclass(frozen=True)
class Pair:
    """`added` is both against the better of the two; `excess` is gain(both) - gain(first) - gain(second)."""

    first: str
    second: str
    added: float
    added_low: float
    added_high: float
    excess: float
    low: float
    high: float
    why: str = ""

    @property
    def verdict(self) -> str:
        if self.high < 0:
            return "cancels" if self.added_high < 0 else "overlaps"
        if self.low > 0:
            return "synergy"
        return "stacks" if self.added_low > 0 else "unclear"

    @property
    def suggestive(self) -> bool:
        """Whether the excess is more than halfway to a verdict of its own."""
        return self.low <= 0 <= self.high and abs(self.excess) > (self.high - self.excess) / 2


@dataclass(frozen=True)
class Analysis:
    """The verdicts on one condition, as records (`gains`, `pairs`) and as frames (`effects`, `interactions`).

    On the ratio scale gains and the margin are natural logarithms of ratios.
    """

    gains: Sequence[Effect]
    pairs: Sequence[Pair]
    margin: float
    criteria: Criteria

    @cached_property
    def effects(self) -> pd.DataFrame:
        return _frame(self.gains, ["arm", "gain", "low", "high", "verdict", "seeds", "more_seeds", "why"])

    @cached_property
    def interactions(self) -> pd.DataFrame:
        return _frame(self.pairs, [*(field.name for field in fields(Pair)[:-1]), "verdict", "why"])

    def withheld(self, why: str) -> "Analysis":
        """The same estimates with no bounds, and so with no verdicts."""
        unbounded: dict[str, Any] = {"low": -math.inf, "high": math.inf, "why": why}
        pairs = [replace(pair, added_low=-math.inf, added_high=math.inf, **unbounded) for pair in self.pairs]
        return replace(self, gains=[replace(effect, **unbounded) for effect in self.gains], pairs=pairs)


def _frame(records: Sequence[Any], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame([[getattr(record, column) for column in columns] for record in records], columns=columns)


def compare(scores: ScoresByArm, criteria: Criteria, design: str = "sweep") -> Analysis:
    """Analyse scores in the way that suits the design which chose their runs."""
    merits = {BASELINE: {}, **criteria.merits(scores)}
    margin = criteria.least_gain(scores)
    candidates = list(dict.fromkeys(part for arm in merits for part in parts_of(arm)))
    pairs = [(arm, *parts_of(arm)) for arm in merits if len(parts_of(arm)) == 2 and set(parts_of(arm)) <= set(merits)]

    if design == "factorial":
        factorial = FactorialFit(merits)
        contrasts = [factorial.cell(name, [name]) - factorial.cell(BASELINE, [name]) for name in candidates]
        gains = _gains(factorial, candidates, contrasts, [factorial.blocks] * len(candidates), criteria, margin)
        pairs = [(arm_of(pair), *pair) for pair in combinations(sorted(candidates), 2)]
        return Analysis(gains, _pairs(factorial, pairs, criteria), margin, criteria)

    if design == "leave_one_out":
        sides = {name: (arm_of(candidates), arm_of(set(candidates) - {name})) for name in candidates}
        return Analysis(gains_between(scores, sides, criteria), [], margin, criteria)

    # A search picks its stacks by their scores, which flatters their gains over the baseline.
    shown = [arm for arm in merits if arm != BASELINE and (design == "sweep" or len(parts_of(arm)) == 1)]
    gains = gains_between(scores, {arm: (arm, BASELINE) for arm in shown}, criteria)
    return Analysis(gains, _pairs(ArmMeans(merits), pairs, criteria) if pairs else [], margin, criteria)


def gains_between(scores: ScoresByArm, sides: Mapping[str, tuple[str, str]], criteria: Criteria) -> list[Effect]:
    """For each name the gain of one arm over another, with intervals that hold jointly."""
    merits: dict[str, Mapping[int, float]] = {arm: {} for both in sides.values() for arm in both}
    merits |= criteria.merits(scores)
    if not sides:
        return []
    model = ArmMeans(merits)
    contrasts = [model.cell(arm) - model.cell(reference) for arm, reference in sides.values()]
    seeds = [min(len(merits[arm]) for arm in both) for both in sides.values()]
    return _gains(model, list(sides), contrasts, seeds, criteria, criteria.least_gain(scores))


def _gains(
    model: Estimator, names: list[str], contrasts: list[np.ndarray], seeds: list[int], criteria: Criteria, margin: float
) -> list[Effect]:
    if not names:
        return []
    estimates = model.estimate(np.array(contrasts))
    reach = estimates.reach(criteria.alpha / (2 * len(names)))
    rows = zip(names, estimates.value.tolist(), reach.tolist(), seeds, estimates.why, strict=True)
    return [Effect(name, gain, gain - wide, gain + wide, margin, count, why) for name, gain, wide, count, why in rows]


def _pairs(model: Estimator, pairs: Sequence[tuple[str, ...]], criteria: Criteria) -> list[Pair]:
    if not pairs:
        return []
    contrasts = []
    for arm, *parts in pairs:
        both, first, second, neither = (model.cell(name, parts) for name in (arm, *parts, BASELINE))
        contrasts += [both - first, both - second, both - first - second + neither]
    estimates = model.estimate(np.array(contrasts))
    value = estimates.value.reshape(-1, 3)
    shares = np.tile([1 - EXCESS_SHARE, 1 - EXCESS_SHARE, EXCESS_SHARE], len(pairs))
    reach = estimates.reach(criteria.alpha * shares / (2 * len(pairs))).reshape(-1, 3)

    # Which part is better is itself uncertain, so `added` and its bounds are each the smaller of the two.
    bounds = np.stack([value, value - reach, value + reach], axis=1)
    added_and_excess = np.hstack([bounds[..., :2].min(axis=2), bounds[..., 2]]).tolist()
    rows = zip(pairs, added_and_excess, estimates.why[2::3], strict=True)
    return [replace(Pair(first, second, *numbers), why=why) for (_, first, second), numbers, why in rows]
