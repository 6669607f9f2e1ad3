"""Joint intervals, and the verdicts that follow from them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ablate.analysis.arms import BASELINE, parts_of
from ablate.analysis.criteria import Criteria
from ablate.analysis.estimator import Estimator
from ablate.analysis.scores import ScoresByArm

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
        floor: The part of its reach that no number of seeds would take away. It is infinite where that is unknown.
    """

    arm: str
    gain: float
    low: float
    high: float
    margin: float
    seeds: int
    why: str = ""
    floor: float = field(default=0, repr=False)

    @property
    def verdict(self) -> str:
        if self.low > 0:
            return "helps"
        if self.high < 0:
            return "hurts"
        return "no effect" if -self.margin <= self.low and self.high <= self.margin else "unclear"

    @property
    def more_seeds(self) -> int | None:
        """About how many more seeds would settle an unclear verdict. None if only more held-out data could."""
        room = max(abs(self.gain), self.margin - abs(self.gain))
        if self.verdict != "unclear" or self.why or not room > self.floor:
            return None
        shrinkage = ((self.high - self.gain) ** 2 - self.floor**2) / (room**2 - self.floor**2)
        return max(1, math.ceil(self.seeds * shrinkage) - self.seeds)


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
        together: The gain of both over neither.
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
    together: float = math.inf

    @property
    def verdict(self) -> str:
        if self.high < 0:
            return "cancels" if self.added_high < 0 else "overlaps"
        if self.low > 0:
            return "synergy" if min(self.added, self.together) > 0 else "offsets"
        return "stacks" if min(self.added_low, self.together) > 0 else "unclear"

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
        return _frame(self.pairs, [*(entry.name for entry in fields(Pair)[:-2]), "verdict", "why"])

    def withheld(self, why: str) -> "Analysis":
        """The same estimates with no bounds, and so with no verdicts."""
        unbounded: dict[str, Any] = {"low": -math.inf, "high": math.inf, "why": why}
        pairs = [replace(pair, added_low=-math.inf, added_high=math.inf, **unbounded) for pair in self.pairs]
        return replace(self, gains=[replace(effect, **unbounded) for effect in self.gains], pairs=pairs)


def _frame(records: Sequence[Any], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame([[getattr(record, column) for column in columns] for record in records], columns=columns)


def gains_between(scores: ScoresByArm, sides: Mapping[str, tuple[str, str]], criteria: Criteria) -> list[Effect]:
    """For each name the gain of the first arm over the second, with intervals that hold jointly."""
    estimator = Estimator(scores, criteria, arms=[arm for both in sides.values() for arm in both])
    return estimate_gains(estimator, sides)


def estimate_gains(
    estimator: Estimator, sides: Mapping[str, tuple[str, str]], among: Sequence[str] | None = None, share: int = 0
) -> list[Effect]:
    """The error rate is split between the gains, or else into `share` parts.

    A factorial averages over all candidates but those of the gaining arm, or but those `among`.
    """
    if not sides:
        return []
    contrasts = [
        estimator.cell(arm, among or parts_of(arm)) - estimator.cell(over, among or parts_of(arm))
        for arm, over in sides.values()
    ]
    found = estimator.intervals(np.array(contrasts), estimator.criteria.alpha / (2 * (share or len(sides))))
    rows = zip(sides, found.value.tolist(), found.reach.tolist(), found.why, found.floor.tolist(), strict=True)
    return [
        Effect(name, gain, gain - reach, gain + reach, estimator.margin, estimator.repeats(sides[name]), why, floor)
        for name, gain, reach, why, floor in rows
    ]


def estimate_pairs(estimator: Estimator, arms: Sequence[str]) -> list[Pair]:
    """The interaction of each arm of two parts, with intervals that hold jointly."""
    if not arms:
        return []
    contrasts = []
    for arm in arms:
        both, first, second, neither = (estimator.cell(name, parts_of(arm)) for name in (arm, *parts_of(arm), BASELINE))
        contrasts += [both - first, both - second, both - first - second + neither]
    shares = np.tile([1 - EXCESS_SHARE, 1 - EXCESS_SHARE, EXCESS_SHARE], len(arms))
    found = estimator.intervals(np.array(contrasts), estimator.criteria.alpha * shares / (2 * len(arms)))
    value, reach = found.value.reshape(-1, 3), found.reach.reshape(-1, 3)

    # Which part is better is itself uncertain, so `added` and its bounds are each the smaller of the two.
    bounds = np.stack([value, value - reach, value + reach], axis=1)
    added_and_excess = np.hstack([bounds[..., :2].min(axis=2), bounds[..., 2]]).tolist()
    rows = zip(arms, added_and_excess, found.why[2::3], (value @ [1, 1, -1]).tolist(), strict=True)
    return [
        replace(Pair(parts_of(arm)[0], parts_of(arm)[1], *numbers), why=why, together=together)
        for arm, numbers, why, together in rows
    ]
