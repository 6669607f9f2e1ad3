"""The search as its caller sees it: ask for trials, tell their scores, read the best recipe."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ablate.errors import InputError
from ablate.search import checks
from ablate.search.beliefs import KEEPING_PRICE, Beliefs, GuardedScore
from ablate.search.failures import Failures
from ablate.search.model import fit
from ablate.search.opening import opening
from ablate.search.space import Recipe, Space, with_level

USUAL_LEVELS = 3
OPENING_FOLDS = 5  # each fold costs a run to find its own level; later rounds reach the other folds

Run = tuple[Recipe, int]  # with its seed


@dataclass(frozen=True)
class Trial:
    """One training run that a search asks for.

    Args:
        levels: The strength of every candidate: 0 is off, and 1 is the lightest.
        seed: The seed to train with. With `folds=K`, validate on the fold `seed % K`.

    Example:
        >>> from ablate.search import Search
        >>> Search(["noise", "pitch"], runs=30).ask()[0]
        Trial(levels={'noise': 0, 'pitch': 0}, seed=0)
    """

    levels: Mapping[str, int] = field(hash=False)
    seed: int


@dataclass(frozen=True)
class PartCost:
    """What the best recipe would lose without one of its parts, in the score's units.

    Args:
        name, level: The candidate, and its level in the best recipe.
        cost: The expected loss. It is negative if the recipe would be better without the part.
        low, high: The interval of the cost. It is infinite until two runs have finished.
        verdict: `helps` if the interval lies above 0, `hurts` if below, and otherwise `unclear`.

    Example:
        >>> from ablate.search import Search
        >>> search = Search(["noise", "pitch"], runs=16)
        >>> trials = search.ask()
        >>> search.tell(trials, [70 + 3 * trial.levels["noise"] - trial.levels["pitch"] for trial in trials])
        >>> [(part.name, round(part.cost), part.verdict) for part in search.removal_costs()]
        [('noise', 9, 'helps')]
    """

    name: str
    level: int
    cost: float
    low: float
    high: float
    verdict: Literal["helps", "hurts", "unclear"]


class Search:
    """Looks for the levels of the candidates that give the highest score, in rounds of training runs.

    A round depends only on the scores so far. So telling the same scores again resumes a search, and a larger
    budget repeats the trials of a smaller one.

    Args:
        candidates: The names of the augmentations, in any order.
        runs: How many trials to ask for in all.
        default: The levels to use without a search; a candidate left out is off. It is the second trial, and stays
            the best unless the scores favour another recipe.
        levels: The number of strengths of a candidate, from 1 to 8. It is 3 for those left out.
        growing: The candidates that may gain one more level, twice as strong as their top, once that top wins.
        guards: For each further score, the most that the best recipe may lose on it against the baseline.
        seed: The first training seed. Each later round takes the next one.
        folds: The number of validation folds. A trial's fold is `trial.seed % folds`.

    Example:
        >>> from ablate.search import Search
        >>> def score(levels):
        ...     return 70 - (levels["noise"] - 2) ** 2 - levels["pitch"]
        >>> search = Search(["noise", "pitch"], runs=30)
        >>> while trials := search.ask():
        ...     search.tell(trials, [score(trial.levels) for trial in trials])
        >>> search.best
        {'noise': 2, 'pitch': 0}
    """

    def __init__(
        self,
        candidates: Iterable[str],
        runs: int,
        *,
        default: Mapping[str, int] | None = None,
        levels: Mapping[str, int] | None = None,
        growing: Iterable[str] | None = None,
        guards: Mapping[str, float] | None = None,
        seed: int = 0,
        folds: int = 1,
    ) -> None:
        self._candidates = checks.candidate_names(candidates)
        self._names = names = sorted(self._candidates)  # so that the caller's order cannot matter
        self._runs = checks.whole_number("runs", runs, 1, checks.MOST_RUNS)
        self._seed = checks.whole_number("seed", seed, 0, checks.LARGEST_SEED)
        self._folds = checks.whole_number("folds", folds, 1, checks.MOST_FOLDS)
        self._guards = checks.allowed_losses({} if guards is None else guards)
        levels = checks.by_candidate("levels", {} if levels is None else levels, names)
        growing = checks.known_names("growing", () if growing is None else growing, names)
        tops = {
            name: checks.whole_number(f"levels[{name!r}]", levels.get(name, USUAL_LEVELS), 1, checks.MOST_LEVELS)
            for name in names
        }
        self._space = Space(list(tops.values()), [name in growing for name in names])
        self._default: Recipe | None = None
        if default is not None:
            default = checks.by_candidate("default", default, names)
            self._default = tuple(
                checks.whole_number(f"default[{name!r}]", default.get(name, 0), 0, top) for name, top in tops.items()
            )

        self._asked: list[Run] = []
        self._scores: dict[Run, list[float]] = {}  # the objective, then each guard's
        self._fitted: Beliefs | None = None
        self._earlier_best: Recipe | None = None  # before the latest round

    def ask(self) -> list[Trial]:
        """The trials of this round that have no score yet. The list is empty once the budget is spent."""
        if len(self._scores) == len(self._asked) < self._runs:
            self._earlier_best = self._beliefs.best if self._asked else None
            self._asked += self._next_round()[: self._runs - len(self._asked)]
        return [Trial(self._levels(recipe), seed) for recipe, seed in self._asked if (recipe, seed) not in self._scores]

    def tell(
        self,
        trials: Sequence[Trial],
        scores: Sequence[float | None],
        guarded: Sequence[Mapping[str, float | None] | None] | None = None,
    ) -> None:
        """Record the scores of some or all of the trials that `ask` gave, in any order.

        Args:
            trials: Trials from `ask`.
            scores: One for each trial; higher is better. A failed run is None or NaN.
            guarded: With guards, each trial's `{name: score}`; higher is better. A failed run's entry is ignored.
        """
        trials = checks.as_list("trials", trials)
        scores = checks.one_per_trial("scores", scores, len(trials))
        guarded = checks.one_per_trial("guarded", [None] * len(trials) if guarded is None else guarded, len(trials))
        if not self._guards and any(isinstance(entry, Mapping) and entry for entry in guarded):
            raise InputError("guarded scores were told, but the search has no guards; give it guards={name: loss}")
        waiting = [run for run in self._asked if run not in self._scores]
        waiting_trials = [Trial(self._levels(recipe), seed) for recipe, seed in waiting]
        told = {}
        for trial, score, others in zip(trials, scores, guarded, strict=True):
            run = waiting[waiting_trials.index(trial)] if trial in waiting_trials else None
            if run is None or run in told:
                raise InputError(f"{trial!r} is not waiting for a score; tell each trial from ask() once, unchanged")
            score = checks.told_score(score)
            told[run] = [score, *checks.guarded_scores(others, list(self._guards), failed=math.isnan(score))]
        self._scores |= told  # only now, so that a refused call changes nothing
        self._fitted = None

    @property
    def best(self) -> dict[str, int]:
        """The levels to train with, by the scores so far. The search need not have tried this very recipe."""
        return self._levels(self._beliefs.best)

    @property
    def is_settled(self) -> bool:
        """Whether more trials are unlikely to pay: a whole round left `best` as it was, and nothing is far ahead."""
        if len(self._scores) < len(self._asked) or self._earlier_best is None:
            return False
        return self._beliefs.best == self._earlier_best and self._beliefs.shortfall < KEEPING_PRICE

    @property
    def gain(self) -> float:
        """The expected gain of `best` over the baseline. The same scores chose the recipe, so it tends to be high."""
        beliefs = self._beliefs
        contrast = beliefs.contrast(beliefs.best, self._space.baseline)
        return float(contrast @ beliefs.objective.mean * beliefs.objective.sigma)

    def removal_costs(self, level: float = 0.95) -> list[PartCost]:
        """What `best` would lose without each of its parts, the largest cost first.

        Args:
            level: The confidence. Any candidate could have become a part, so Bonferroni's correction counts them all.
        """
        if not checks.is_number(level) or not 0 < level < 1:
            raise InputError(f"level must be a number between 0 and 1, like 0.95, not {level!r}")
        beliefs = self._beliefs
        best, fitted = beliefs.best, beliefs.objective
        probability = 1 - (1 - level) / 2 / len(best)
        parts = []
        for candidate in np.flatnonzero(best).tolist():
            contrast = beliefs.contrast(best, with_level(best, candidate, 0))
            cost = float(contrast @ fitted.mean) * fitted.sigma
            margin = float(fitted.margin(contrast, probability)) * fitted.sigma if fitted.freedom else math.inf
            low, high = cost - margin, cost + margin
            verdict: Literal["helps", "hurts", "unclear"] = "helps" if low > 0 else "hurts" if high < 0 else "unclear"
            parts.append(PartCost(self._names[candidate], best[candidate], cost, low, high, verdict))
        return sorted(parts, key=lambda part: -part.cost)

    def _next_round(self) -> list[Run]:
        seed = max((seed + 1 for _, seed in self._asked), default=self._seed)
        rng = np.random.default_rng([self._seed, seed])
        if self._asked and self._beliefs.failures.finished:
            return [(recipe, seed) for recipe in self._beliefs.next_round(rng)]
        # The folds take turns by twos, so that the baseline and the default share a seed.
        folds = min(self._folds, OPENING_FOLDS)
        recipes = opening(self._space, self._default, rng)
        return [(recipe, seed + place // 2 % folds) for place, recipe in enumerate(recipes)]

    @property
    def _beliefs(self) -> Beliefs:
        if self._fitted is None:
            runs = [run for run in self._asked if run in self._scores]
            recipes = np.array([recipe for recipe, _ in runs], int).reshape(-1, self._space.size)
            seeds = np.array([seed for _, seed in runs], int)
            scores = np.array([self._scores[run] for run in runs]).reshape(-1, 1 + len(self._guards)).T
            objective, *guarded = (fit(self._space, recipes, seeds, row, self._folds) for row in scores)
            guards = [GuardedScore(*pair) for pair in zip(guarded, self._guards.values(), strict=True)]
            failures = Failures(self._space, recipes, np.isnan(scores[0]))
            self._fitted = Beliefs(self._space, objective, guards, failures, self._default)
        return self._fitted

    def _levels(self, recipe: Recipe) -> dict[str, int]:
        levels = dict(zip(self._names, recipe, strict=True))
        return {name: levels[name] for name in self._candidates}
