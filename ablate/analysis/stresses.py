"""What a probe's scores say: where the model breaks under each augmentation, and whether the labels survive it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from ablate.analysis.chance import TAIL
from ablate.analysis.criteria import Criteria
from ablate.analysis.heldout import HeldOut
from ablate.analysis.scores import Influence

ENOUGH_GROUPS = 5  # with fewer, an interval over them would hold everything, so it is over clips
# The model breaks where its error doubles, but no sooner and no later than these shares of its lead over a guess.
LEAST_LOSS, MOST_LOSS = 0.1, 0.5
SAFE_SHARE = 0.85  # of that lead: a strength that leaves the model as much leaves the labels intact
LOST_SHARE = 0.5  # one that leaves it less may destroy them, which only teaching it can tell
LEARNT_SHARE = 0.75  # what it keeps after that teaching, on changed clips and on clean ones

Rule = Literal["doubles", "rises", "halves"]  # the error doubles, rises by a set amount, or takes half of the lead
Lesson = Literal["learnt", "partly", "changes labels", "hides labels", "unclear"]


def condition_of(group: str, level: int) -> str:
    return f"{group}.level{level}"


@dataclass(frozen=True)
class Scale:
    """The strengths at which an augmentation is tried, from mild to severe. Levels count from 1."""

    settings: Sequence[str]  # as in "5 dB SNR"
    values: Sequence[float]  # the number in each
    template: str = ""  # words for a number between two of them; empty where none has a meaning
    degrades: bool = True  # whether it may drown or remove some of the sound, as noise does and pitch does not


@dataclass(frozen=True)
class Measured:
    score: float
    influence: Influence
    per_class: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Taught:
    """The scores of the model after it has trained on with one augmentation."""

    level: int
    clean: Measured
    changed: Measured
    degrades: bool  # as in its `Scale`


@dataclass(frozen=True)
class Break:
    """`level` is read between two strengths. The curve there is unknown, so its bounds are strengths that were tried.

    `earliest` is the last that the model clearly bears, or 0, and `latest` the first that it clearly does not. Past the
    last strength, `level` and `latest` are infinite.
    """

    group: str
    level: float
    earliest: float
    latest: float

    @property
    def is_clear(self) -> bool:
        return math.isfinite(self.latest)

    @property
    def next_level(self) -> int:
        """The first strength that was tried at or past it."""
        return math.ceil(self.level)


@dataclass(frozen=True)
class Stresses:
    """One model's scores on the same clips: clean, and under each augmentation at each level."""

    criteria: Criteria
    chance: float
    clean: Measured
    curves: Mapping[str, Sequence[Measured]]
    taught: Mapping[str, Taught] = field(default_factory=dict)

    @cached_property
    def groups(self) -> int:
        """How many speakers or other groups the intervals are over; 0 if they are over clips."""
        names = self.clean.influence.groups
        return count if (count := len(set(names) - {""})) >= ENOUGH_GROUPS else 0

    def reach(self, *terms: tuple[float, Measured], tail: float | None = None) -> float:
        """Half the width of the interval of a weighted sum of scores."""
        weights, influences = [weight for weight, _ in terms], [each.influence for _, each in terms]
        held_out = HeldOut(np.zeros(len(terms)), [0] * len(terms), [""] * len(terms), influences)
        tail = tail or (1 - self.criteria.level) / 2
        return float(held_out.reach_of_units(np.array([weights]), tail, by_group=bool(self.groups), net=False)[0])

    def error(self, measured: Measured) -> float:
        return 1 - measured.score if self.criteria.higher_is_better else measured.score

    def lead(self, measured: Measured) -> float:
        return self.criteria.sign * (measured.score - self.chance)

    def kept(self, measured: Measured) -> float:
        """The share of the model's lead over a guess that this score keeps."""
        return self.lead(measured) / self.lead(self.clean)

    @cached_property
    def beats_chance(self) -> bool:
        return self.lead(self.clean) > self.reach((1, self.clean), tail=TAIL) + 1e-9

    @cached_property
    def bearable(self) -> tuple[Rule, float]:
        """The added error at which the model counts as broken."""
        error, lead = self.error(self.clean), self.lead(self.clean)
        if error < LEAST_LOSS * lead:
            return "rises", LEAST_LOSS * lead
        return ("doubles", error) if error <= MOST_LOSS * lead else ("halves", MOST_LOSS * lead)

    @cached_property
    def breaks(self) -> list[Break]:
        """One for each augmentation, those first that come earliest on their scales."""
        if not self.beats_chance:
            return []
        rule, bearable = self.bearable
        of_clean = {"doubles": 2, "rises": 1 - LEAST_LOSS, "halves": 1 - MOST_LOSS}[rule]  # the limit moves with it
        found = []
        for group, curve in self.curves.items():
            excess = np.array([self.error(each) - self.error(self.clean) - bearable for each in curve])
            reach = np.array([self.reach((1, each), (-of_clean, self.clean)) for each in curve])
            earliest = min(_first_over(excess + reach) - 1, len(curve))
            found.append(Break(group, _crossing(excess), earliest, _first_over(excess - reach)))
        return sorted(found, key=lambda each: (not each.is_clear, each.level, -self.error(self.curves[each.group][0])))

    def safe_level(self, group: str) -> int:
        """The highest level up to which the model, as it is, still reads the labels. It is 0 if there is none."""
        return self._first_below(group, SAFE_SHARE) - 1

    def safe_range(self, group: str) -> int:
        """The same for a range of strengths, from none up to that level, as training draws them."""
        kept = np.cumsum([self.kept(each) for each in self.curves[group]])
        return int(min(_first_over(SAFE_SHARE - kept / np.arange(1, len(kept) + 1)) - 1, len(kept)))

    def lost_level(self, group: str) -> int | None:
        """The first level at which it mostly cannot."""
        level = self._first_below(group, LOST_SHARE) if self.beats_chance else math.inf
        return int(level) if level <= len(self.curves[group]) else None

    def lesson(self, group: str) -> Lesson | None:
        """What teaching showed. A model that is taught wrong labels for changed clips fails on clean ones."""
        if (taught := self.taught.get(group)) is None:
            return None
        is_unlearnt = self._is_clearly_under(taught.changed, LOST_SHARE)
        # A model that has heard only degraded clips may fail on clean ones for that alone.
        if self._is_clearly_under(taught.clean, LOST_SHARE) and (is_unlearnt or not taught.degrades):
            return "changes labels"
        if is_unlearnt:
            return "hides labels"
        before = self.curves[group][taught.level - 1]
        if self.lead(taught.changed) - self.lead(before) <= self.reach((1, taught.changed), (-1, before)):
            return "unclear"
        return "learnt" if min(self.kept(taught.changed), self.kept(taught.clean)) >= LEARNT_SHARE else "partly"

    def is_forbidden(self, group: str) -> bool:
        """Whether it changes the labels at a strength so mild that no use of it is safe."""
        return self.lesson(group) == "changes labels" and self.safe_level(group) <= 1

    def worst_classes(self, group: str, level: int) -> dict[str, float]:
        """The classes that lose at this level, each with its score there, the greatest loss first."""
        before, after = self.clean.per_class, self.curves[group][level - 1].per_class
        losses = {name: score - after.get(name, score) for name, score in before.items()}
        return {name: after[name] for name in sorted(losses, key=lambda name: -losses[name]) if losses[name] > 0}

    def _first_below(self, group: str, share: float) -> int:
        curve = self.curves[group]
        return next((level for level, each in enumerate(curve, 1) if self.kept(each) < share), len(curve) + 1)

    def _is_clearly_under(self, measured: Measured, share: float) -> bool:
        return self.lead(measured) + self.reach((1, measured), (-share, self.clean)) < share * self.lead(self.clean)


def _first_over(excess: np.ndarray) -> float:
    return int((excess > 0).argmax()) + 1 if (excess > 0).any() else math.inf


def _crossing(excess: np.ndarray) -> float:
    """The level at which a curve first passes 0. Nothing milder than level 1 was tried, so it is 1 at the least."""
    if (level := _first_over(excess)) in (1, math.inf):
        return level
    before, after = excess[int(level) - 2 : int(level)].tolist()
    return level - after / (after - before)
