"""Joint intervals, and the verdicts that follow from them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ablate.analysis.arms import BASELINE, parts_of
from ablate.analysis.criteria import Criteria, ScoresByArm
from ablate.analysis.folds import FoldMeans
from ablate.analysis.models import ArmMeans, Estimator
from ablate.analysis.seeds import SeedBlocks

EXCESS_SHARE = 0.75  # of a pair's error rate; `added` gets the rest, as its interval is the narrower


@dataclass(frozen=True)
class Effect:
    """One gain with its interval, and the `verdict` that follows.

    Args:
        arm: The arm or candidate whose gain this is.
        gain: Above 0 is better, whichever way the metric runs.
        low, high: The bounds of its interval.
        margin: The smallest gain worth having.
        seeds: The count of finished runs, on the side that has fewer.
        why: Why the interval is unbounded, if it is.
        folds: Over how many folds the runs were spread.

    Example:
        >>> from ablate.analysis import Effect
        >>> effect = Effect("noise", gain=2, low=-1, high=5, margin=1, seeds=4)
        >>> effect.verdict, effect.more_seeds
        ('unclear', 5)
    """

    arm: str
    gain: float
    low: float
    high: float
    margin: float
    seeds: int
    why: str = ""
    folds: int = field(default=1, repr=False)

    @property
    def verdict(self) -> str:
        if self.low > 0:
            return "helps"
        if self.high < 0:
            return "hurts"
        return "no effect" if -self.margin <= self.low and self.high <= self.margin else "unclear"

    @property
    def more_seeds(self) -> int | None:
        """About how many more seeds would settle an unclear verdict, if the gain stayed as measured.

        None with folds, since no number of seeds makes folds agree.
        """
        room = max(abs(self.gain), self.margin - abs(self.gain))
        if self.verdict != "unclear" or self.why or self.folds > 1 or not room > 0:
            return None
        return max(1, math.ceil(self.seeds * ((self.high - self.gain) / room) ** 2) - self.seeds)


@dataclass(frozen=True)
class Pair:
    """How two candidates work together, and the `verdict` that follows.

    Args:
        first, second: The two candidates.
        added: The gain of both together over the better of the two.
        added_low, added_high: The bounds of its interval.
        excess: gain(both) - gain(first) - gain(second).
        low, high: The bounds of its interval.
        why: Why the intervals are unbounded, if they are.

    Example:
        >>> from ablate.analysis import Pair
        >>> Pair("noise", "reverb", added=-3, added_low=-4, added_high=-2, excess=-5, low=-7, high=-3).verdict
        'cancels'
    """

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

    Args:
        gains: An effect for each gain that the design measures.
        pairs: The interactions.
        margin: The smallest gain worth having.
        criteria: What they were judged by.

    Example:
        >>> from ablate.analysis import Criteria, compare
        >>> scores = {"baseline": {0: 70, 1: 71, 2: 72}, "noise": {0: 80, 1: 81, 2: 82}}
        >>> compare(scores, Criteria()).effects[["arm", "gain", "verdict"]]
             arm  gain verdict
        0  noise  10.0   helps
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
        return _frame(self.pairs, [*(entry.name for entry in fields(Pair)[:-1]), "verdict", "why"])

    def withheld(self, why: str) -> "Analysis":
        """The same estimates with no bounds, and so with no verdicts."""
        unbounded: dict[str, Any] = {"low": -math.inf, "high": math.inf, "why": why}
        pairs = [replace(pair, added_low=-math.inf, added_high=math.inf, **unbounded) for pair in self.pairs]
        return replace(self, gains=[replace(effect, **unbounded) for effect in self.gains], pairs=pairs)


def _frame(records: Sequence[Any], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame([[getattr(record, column) for column in columns] for record in records], columns=columns)


def gains_between(scores: ScoresByArm, sides: Mapping[str, tuple[str, str]], criteria: Criteria) -> list[Effect]:
    """For each name the gain of one arm over another, with intervals that hold jointly.

    Args:
        scores: Each arm's score by seed, NaN for a run that failed.
        sides: Under each name, the arm that gains and the arm that it gains over.
        criteria: What counts as better.

    Example:
        >>> from ablate.analysis import Criteria, gains_between
        >>> scores = {"baseline": {0: 70, 1: 71, 2: 72}, "noise": {0: 80, 1: 81, 2: 82}}
        >>> [effect] = gains_between(scores, {"no noise": ("baseline", "noise")}, Criteria())
        >>> effect.gain, effect.verdict
        (-10.0, 'hurts')
    """
    merits: dict[str, Mapping[int, float]] = {arm: {} for both in sides.values() for arm in both}
    merits |= criteria.merits(scores)
    if not sides:
        return []
    model = model_of_arms(merits, criteria)
    contrasts = [model.cell(arm) - model.cell(reference) for arm, reference in sides.values()]
    seeds = [min(len(merits[arm]) for arm in both) for both in sides.values()]
    return estimate_gains(model, list(sides), contrasts, seeds, criteria, criteria.least_gain(scores))


def model_of_arms(merits: ScoresByArm, criteria: Criteria) -> Estimator:
    if criteria.folds > 1:
        return FoldMeans(merits, criteria.folds)
    return SeedBlocks(merits) if criteria.paired else ArmMeans(merits)


def estimate_gains(
    model: Estimator, names: list[str], contrasts: list[np.ndarray], seeds: list[int], criteria: Criteria, margin: float
) -> list[Effect]:
    if not names:
        return []
    estimates = model.estimate(np.array(contrasts))
    reach = estimates.reach(criteria.alpha / (2 * len(names)))
    rows = zip(names, estimates.value.tolist(), reach.tolist(), seeds, estimates.why, strict=True)
    return [
        Effect(name, gain, gain - wide, gain + wide, margin, count, why, criteria.folds)
        for name, gain, wide, count, why in rows
    ]


def estimate_pairs(model: Estimator, arms: Sequence[str], criteria: Criteria) -> list[Pair]:
    pairs = [(arm, *parts_of(arm)) for arm in arms]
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
