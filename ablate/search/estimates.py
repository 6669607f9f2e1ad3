"""What a search's model says of any recipe, from stored runs. A report draws its curves from this."""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from ablate.search.model import fit
from ablate.search.space import Space

Levels = Mapping[str, int]


class LevelEstimates:
    """The fit that `Search` makes of the same runs, given the same `levels`, `growing` and `folds`."""

    def __init__(
        self,
        recipes: Sequence[Levels],
        seeds: Sequence[int],
        scores: Sequence[float],
        *,
        levels: Levels,
        growing: Collection[str],
        folds: int,
    ) -> None:
        self._names = names = sorted(levels)
        self._space = Space([levels[name] for name in names], [name in growing for name in names])
        rows = np.array([[recipe[name] for name in names] for recipe in recipes])
        self._posterior = fit(self._space, rows, np.array(seeds), np.array(scores), folds)
        self._offset = float(np.nanmedian(np.array(scores) - [self._unlevelled(recipe) for recipe in recipes]))

    def score(self, recipe: Levels) -> float:
        """The expected score, with a typical seed."""
        return self._offset + self._unlevelled(recipe)

    def gain(self, recipe: Levels, over: Levels, level: float) -> tuple[float, float, float]:
        """The expected gain and its bounds, widened for the number of candidates as `Search.removal_costs` does."""
        fitted, probability = self._posterior, 1 - (1 - level) / 2 / len(self._names)
        gain, contrast = self.score(recipe) - self.score(over), self._terms(recipe) - self._terms(over)
        reach = float(fitted.margin(contrast, probability)) * fitted.sigma if fitted.freedom else math.inf
        return gain, gain - reach, gain + reach

    def _terms(self, recipe: Levels) -> np.ndarray:
        return self._space.terms(np.array([recipe[name] for name in self._names]))

    def _unlevelled(self, recipe: Levels) -> float:
        return float(self._terms(recipe) @ self._posterior.mean) * self._posterior.sigma
