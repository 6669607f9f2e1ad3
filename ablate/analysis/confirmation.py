"""What the finalists' runs with fresh seeds show."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

from ablate.analysis.arms import BASELINE
from ablate.analysis.estimator import Cover, Estimator
from ablate.analysis.evidence import Evidence
from ablate.analysis.means import ROUNDING
from ablate.analysis.measurements import CONFIRM
from ablate.analysis.scores import Scores
from ablate.analysis.verdicts import Effect, estimate_gains
from ablate.errors import InputError


@dataclass(frozen=True)
class Guard:
    """An arm's gain over the baseline in one condition, and the largest loss that is allowed there."""

    condition: str
    limit: float
    effect: Effect

    @property
    def held(self) -> bool:
        return self.effect.low >= -self.limit

    @property
    def exceeded(self) -> bool:
        """Whether the measured loss is too large, which may be luck."""
        return self.effect.gain < -self.limit * (1 + ROUNDING) - ROUNDING**2

    @property
    def broken(self) -> bool:
        return self.effect.high < -self.limit


class Confirmation:
    """The finalists against each other, on the test split and on any validation sets that joined it."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.measured, self.finalists = evidence, evidence.measured, evidence.finalists
        self.criteria = replace(self.measured.objective.criteria, looks=1)
        self.runs = self.measured.by_run[self.measured.by_run["phase"] == CONFIRM]
        self._gains: dict[str, Mapping[tuple[str, str], Effect]] = {}

    @cached_property
    def arms(self) -> list[str]:
        """The finalists that differ. Of two that are the same arm, the earlier stands for both."""
        return list(dict.fromkeys(map(self.standing_for, self.finalists)))

    def standing_for(self, name: str) -> str:
        return next(first for first, arm in self.finalists.items() if arm == self.finalists[name])

    @cached_property
    def usable(self) -> list[str]:
        """The arms of which most runs finished. The survivors of the others would flatter them."""
        scores = self.measured.scores(CONFIRM)
        finished = {arm: list(map(math.isfinite, scores.get(arm, {}).values())) for arm in self.arms}
        return [arm for arm, runs in finished.items() if 2 * sum(runs) > len(runs)]

    @property
    def has_scores(self) -> bool:
        return bool(self.finalists) and math.isfinite(self.measured.mean(BASELINE, CONFIRM))

    @cached_property
    def sets(self) -> list[str]:
        """The held-out sets that its runs were scored on."""
        return self.runs["held_out"].unique().tolist()

    @cached_property
    def cover(self) -> Cover:
        return Estimator(self._scores(None), self.criteria).cover

    def score(self, name: str, condition: str | None = None) -> float:
        return self.measured.mean(name, CONFIRM, condition)

    def gain(self, name: str, over: str = BASELINE, condition: str | None = None) -> Effect:
        """The objective has a plain interval. The other conditions share one error rate between them."""
        condition = condition or self.measured.objective.name
        if condition not in self._gains:
            self._gains[condition] = self._estimate(condition)
        return replace(self._gains[condition][self.standing_for(name), self.standing_for(over)], arm=name)

    def gains_by_set(self, name: str, over: str) -> dict[str, float]:
        """The mean gain on the objective in each held-out set that has runs of both."""
        scores = self._scores(None)
        merits = self.criteria.merits({arm: scores[arm] for arm in (name, over)})
        by_set: dict[str, list[float]] = {}
        for repeat in [repeat for repeat in merits[name] if repeat in merits[over]]:
            by_set.setdefault(scores.held_out[repeat], []).append(merits[name][repeat] - merits[over][repeat])
        return {held_out: fmean(gains) for held_out, gains in by_set.items()}

    def guards(self, name: str) -> list[Guard]:
        limits = self.measured.objective.guards
        return [Guard(condition, limit, self.gain(name, BASELINE, condition)) for condition, limit in limits.items()]

    def _scores(self, condition: str | None) -> Scores:
        """Those of the arms that differ, since a copy would pass for more evidence on the noise."""
        every = self.measured.scores(CONFIRM, condition)
        scores = Scores({arm: every.get(arm, {}) for arm in self.arms}, every.held_out)
        scores.influence = every.influence
        return scores

    def _estimate(self, condition: str) -> dict[tuple[str, str], Effect]:
        try:
            estimator = Estimator(self._scores(condition), self.criteria)
        except InputError:  # a score of 0 has no ratio
            estimator = Estimator({arm: {} for arm in self.arms}, self.criteria)
        is_objective = condition == self.measured.objective.name
        others = len(set(self.measured.conditions) - {self.measured.objective.name})
        sides = {f"{arm} {over}": (arm, over) for arm in self.arms for over in self.arms if arm != over}
        effects = estimate_gains(estimator, sides, share=1 if is_objective else others)
        same = {(arm, arm): Effect(arm, 0, 0, 0, estimator.margin, estimator.repeats([arm])) for arm in self.arms}
        return same | dict(zip(sides.values(), effects, strict=True))
