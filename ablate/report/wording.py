"""Numbers and lists as a reader wants them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import pandas as pd

from ablate.analysis import Criteria, Effect
from ablate.analysis.sampling import ENOUGH_GROUPS
from ablate.report.document import Cell

MARKS_MEAN = "▲ marks a clear gain and ▼ a clear loss."
MOST_NAMED = 8
UNKNOWN = "n/a"
USUAL_FOLDS = 5


@dataclass(frozen=True)
class Units:
    criteria: Criteria
    percent: bool
    decimals: int = 1
    unit: str = ""  # of a score that is no percentage, as in "years"

    @classmethod
    def of(cls, criteria: Criteria, percent: bool, scores: pd.Series, unit: str = "") -> Self:
        """With enough decimals for three digits of a typical score."""
        typical = scores.abs().median() * (100 if percent else 1)
        decimals = 2 - math.floor(math.log10(typical)) if 0 < typical < math.inf else 1
        return cls(criteria, percent, min(max(decimals, 1), 2 if percent else 12), unit)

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
        return f"{self.shown_score(score):.{self.decimals}f}{'%' * self.percent}" if math.isfinite(score) else UNKNOWN

    def amount(self, score: float) -> str:
        """A score in a sentence, where no heading gives its unit."""
        return self.score(score) + self._spaced_unit * math.isfinite(score)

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

    def cell(self, gain: float, low: float, high: float, verdict: str = "") -> Cell:
        return Cell(self.gain(gain), self.interval(low, high), verdict * (verdict in ("helps", "hurts")))

    def interval(self, low: float, high: float) -> str:
        return f"{self.gain(low)} to {self.gain(high)}" if math.isfinite(high - low) else "no interval"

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
    return f"{number:,} {noun}{'s' * (number != 1)}"


def on_these(groups: int, word: str, folds: int = 1) -> str:
    """The words "on these speakers" for a verdict that rests on a split of too few of them; else nothing."""
    return f"on these {word}" if folds == 1 and 0 < groups < ENOUGH_GROUPS else ""


def few_validation_groups(groups: Mapping[str, int], word: str, folds: int = 1) -> str:
    """Why verdicts on validation may not hold for other speakers, and the cure; nothing if there are enough."""
    valid = groups.get("valid", 0)
    if not on_these(valid, word, folds):
        return ""
    advised = min(valid + groups.get("train", 0), USUAL_FOLDS)
    return (
        f"The validation split has {count(valid, word.removesuffix('s'))}, and seeds do not show what others would "
        f"gain. folds=K rotates the {word}, and its intervals include that{f': try folds={advised}' * (advised > 1)}."
    )


def on_test_groups(groups: int, word: str) -> str:
    """As in "on the 3 test speakers", for a headline that rests on too few of them; else nothing."""
    if not on_these(groups, word):
        return ""
    return f"on the {groups} test {word}" if groups > 1 else f"on the one test {word.removesuffix('s')}"


def few_test_groups(groups: int, word: str) -> str:
    """Why a confirmation may not hold for other speakers. Folds are no cure, since the test split never moves."""
    if not (scope := on_these(groups, word)):
        return ""
    return f"That is the result {scope}: the test split has only {groups}, too few to say what others would gain."


def uses_of_test_split(uses: int) -> str:
    """How often the test split has been used; nothing if that is unknown."""
    if uses < 2:
        return "This test split has been used once." * uses
    return (
        f"This test split has been used {uses:,} times, over all studies, tunes and confirmations; "
        "the best of those results is flattered."
    )
