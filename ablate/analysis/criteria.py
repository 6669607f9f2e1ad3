"""What counts as better, by how much, and how surely."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from statistics import fmean

import numpy as np

from ablate.analysis.arms import BASELINE
from ablate.analysis.scores import ScoresByArm
from ablate.errors import InputError

SCORE_MARGIN = 0.01
ERROR_MARGIN = 0.05
LARGEST_MARGIN = 1e300
MOST_LOOKS = 10**8
MOST_FOLDS = 100


def fold_of(seed: int, folds: int) -> int | None:
    """Return the fold that goes with a seed, where they take turns."""
    return seed % folds if folds > 1 else None


@dataclass(frozen=True)
class Criteria:
    """What counts as better, by how much, and how surely.

    Args:
        higher_is_better: False for an error or a loss.
        margin: The smallest gain worth having, in the metric's units, or as a fraction on the ratio scale.
            By default 1% of the baseline's score, or 5% of its error.
        level: The chance that all the intervals of a table hold.
        scale: "points" for differences of scores, "ratio" for their ratios.
        looks: How often the scores were examined on the way. The error rate is split between the looks.

    Example:
        >>> from ablate.analysis import Criteria
        >>> Criteria(higher_is_better=False).least_gain({"baseline": {0: 20.0}})
        1.0
    """

    higher_is_better: bool = True
    margin: float | None = None
    level: float = 0.95
    scale: str = "points"
    looks: int = 1

    def __post_init__(self) -> None:
        check_flag("higher_is_better", self.higher_is_better)
        check_whole("looks", self.looks, 1, MOST_LOOKS)
        if self.scale not in ("points", "ratio"):
            raise InputError(f"scale must be points or ratio, not {self.scale!r}")
        if not isinstance(self.level, Real) or not 0.5 <= self.level < 1:
            raise InputError(f"level must be a fraction from 0.5 to below 1, such as 0.95, not {self.level!r}")
        if self.margin is None:
            return
        if isinstance(self.margin, bool) or not isinstance(self.margin, Real) or not 0 <= self.margin < LARGEST_MARGIN:
            raise InputError(f"margin must be a number that is 0 or more, not {self.margin!r}")
        if self.scale == "ratio" and self.margin >= 1:
            raise InputError(f"on the ratio scale margin is a fraction, such as 0.05 for 5%, not {self.margin!r}")

    @property
    def alpha(self) -> float:
        return (1 - self.level) / self.looks

    @property
    def sign(self) -> int:
        return 1 if self.higher_is_better else -1

    def merit(self, score: float) -> float:
        """A score on the scale in use, turned so that more is better. A gain is a difference of merits."""
        if self.scale == "points":
            return self.sign * score
        if score <= 0:
            raise InputError(f"the ratio scale needs scores above 0, and one is {score:g}: use the points scale")
        return self.sign * math.log(score)

    def merits(self, scores: ScoresByArm) -> ScoresByArm:
        """The merits of the runs that finished."""
        return {
            arm: {seed: self.merit(score) for seed, score in runs.items() if math.isfinite(score)}
            for arm, runs in scores.items()
        }

    def relative(self, gain: float) -> float:
        """A gain on the ratio scale as a fraction: the rise of a score, or the fall of an error."""
        return self.sign * math.expm1(min(self.sign * gain, 700))

    def least_gain(self, scores: ScoresByArm) -> float:
        """The margin, in the units of a gain."""
        share = SCORE_MARGIN if self.higher_is_better else ERROR_MARGIN
        if self.scale == "ratio":
            return self.sign * math.log1p(self.sign * (share if self.margin is None else self.margin))
        if self.margin is not None:
            return self.margin
        # A factorial can do without its baseline, and then the mean of all runs stands in.
        for arms in ([BASELINE], scores):
            if finished := [s for arm in arms for s in scores.get(arm, {}).values() if math.isfinite(s)]:
                return share * abs(fmean(finished))
        return math.nan


def check_flag(key: str, value: object) -> None:
    if not isinstance(value, Integral | np.bool_) or value not in (True, False):
        raise InputError(f"{key} must be true or false, not {value!r}")


def check_whole(key: str, value: object, least: int, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{key} must be a whole number from {least} to {most:,}, not {value!r}")
