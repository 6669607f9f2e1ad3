"""Numbers and lists as a reader wants them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import pandas as pd

from ablate.analysis.criteria import Criteria
from ablate.analysis.verdicts import Effect
from ablate.report.document import Cell

MARKS_MEAN = "▲ marks a clear gain and ▼ a clear loss."
MOST_NAMED = 8
UNKNOWN = "n/a"
WIDEST_FRACTION = 0.5  # an interval of more points than this tells nothing, if it holds 0


@dataclass(frozen=True)
class Units:
    criteria: Criteria
    percent: bool
    decimals: int = 1
    unit: str = ""  # of a score that is no percentage, as in "years"
    widest: float = math.inf  # of an interval worth showing

    @classmethod
    def of(cls, criteria: Criteria, percent: bool, scores: pd.Series, unit: str = "") -> Self:
        """With enough decimals for three digits of a typical score."""
        typical = scores.abs().median() * (100 if percent else 1)
        decimals = 2 - math.floor(math.log10(typical)) if 0 < typical < math.inf else 1
        widest = math.inf if criteria.scale == "ratio" else WIDEST_FRACTION if percent else 2 * scores.abs().max()
        return cls(criteria, percent, min(max(decimals, 1), 2 if percent else 12), unit, widest)

    @property
    def ratio(self) -> bool:
        return self.criteria.scale == "ratio"

    @property
    def suffix(self) -> str:
        """What follows a gain."""
        return "% relative" if self.ratio else " points" if self.percent else self._spaced_unit

    @property
    def _spaced_unit(self) -> str:
        return f" {self.unit}" if self.unit and not self.percent else ""

    def titled(self, metric: str) -> str:
        """As in "accuracy, %" or "mae, years", for an axis."""
        return ", ".join(filter(None, [metric, "%" if self.percent else self.unit]))

    def labelled(self, gain: str) -> str:
        """As in "gain in accuracy, points", for an axis."""
        return ", ".join(filter(None, [gain, self.suffix.strip()]))

    @property
    def gains_are(self) -> str:
        unit = f"are in {self.suffix.strip()}, with" if self.suffix else "have"
        return f"Gains {unit} {self.level} intervals"

    @property
    def level(self) -> str:
        return f"{100 * self.criteria.level:g}%"

    def shown_score(self, score: float) -> float:
        return 100 * score if self.percent else score

    def shown_gain(self, gain: float) -> float:
        return 100 * self.criteria.relative(gain) if self.ratio and math.isfinite(gain) else self.shown_score(gain)

    def score(self, score: float) -> str:
        return (
            f"{self.shown_score(score):.{self.decimals}f}{'%' if self.percent else ''}"
            if math.isfinite(score)
            else UNKNOWN
        )

    def amount(self, score: float) -> str:
        """A score in a sentence, where no heading gives its unit."""
        return self.score(score) + self._spaced_unit if math.isfinite(score) else UNKNOWN

    def gain(self, gain: float) -> str:
        if not math.isfinite(gain):
            return UNKNOWN
        shown, decimals = self.shown_gain(gain), 1 if self.ratio else self.decimals
        # A bound just above 0 must not look like 0 beside "helps".
        while round(shown, decimals) == 0 != round(shown, decimals + 3):
            decimals += 1
        return f"{shown:+z.{decimals}f}".replace("-", "−")

    def size(self, gain: float) -> str:
        """Without its sign, for a sentence that says "more" or "less"."""
        return self.gain(gain).lstrip("+−") + self.suffix

    def cell(self, effect: Effect, *, worded: bool = False) -> Cell:
        """A gain with its interval, marked if it is clear. With `worded`, its verdict is spelt out."""
        text = f"{self.gain(effect.gain)} {effect.verdict}" if worded else self.gain(effect.gain)
        is_marked = worded or effect.verdict in ("helps", "hurts")
        return Cell(text, self.interval(effect.low, effect.high), effect.verdict if is_marked else "")

    def interval(self, low: float, high: float) -> str:
        if not math.isfinite(high - low):
            return "no interval"
        return (
            "too wide to tell"
            if low < 0 < high and high - low > self.widest
            else f"{self.gain(low)} to {self.gain(high)}"
        )

    def effect(self, effect: Effect) -> str:
        if not math.isfinite(effect.gain):
            return "unknown"
        return f"{self.gain(effect.gain)}{self.suffix} ({self.interval(effect.low, effect.high)})"


def listing(items: Iterable[object], most: int = MOST_NAMED) -> str:
    """As in "a, b and c", or "a, b and 12 more"."""
    names = [str(item) for item in items]
    if len(names) > most + 1:
        names[most:] = [f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
