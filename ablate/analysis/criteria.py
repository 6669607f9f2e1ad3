"""What counts as better, by how much, and how surely."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from statistics import fmean

from ablate.analysis.arms import BASELINE

ScoresByArm = Mapping[str, Mapping[int, float]]  # arm, seed; NaN for a run that failed
Scores = ScoresByArm  # its earlier name

SCORE_MARGIN = 0.01
ERROR_MARGIN = 0.05


@dataclass(frozen=True)
class Criteria:
    """`margin` is in the metric's units, or a fraction on the ratio scale.

    `looks` is how often the scores were examined on the way; the error rate is split between the looks.
    """

    higher_is_better: bool = True
    margin: float | None = None
    level: float = 0.95
    scale: str = "points"
    looks: int = 1

    def __post_init__(self) -> None:
        if self.scale not in ("points", "ratio"):
            raise ValueError(f"scale must be points or ratio, not {self.scale!r}")
        if not isinstance(self.level, Real) or not 0.5 <= self.level < 1:
            raise ValueError(f"level must be a fraction from 0.5 to below 1, such as 0.95, not {self.level!r}")
        if self.margin is None:
            return
        if not isinstance(self.margin, Real) or not 0 <= self.margin < math.inf:
            raise ValueError(f"margin must be a number that is 0 or more, not {self.margin!r}")
        if self.scale == "ratio" and self.margin >= 1:
            raise ValueError(f"on the ratio scale margin is a fraction, such as 0.05 for 5%, not {self.margin!r}")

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
            raise ValueError(f"the ratio scale needs scores above 0, and one is {score:g}: use the points scale")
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
