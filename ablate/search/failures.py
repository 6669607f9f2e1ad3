"""What failed runs say. They have no score, so the model would otherwise stay curious about them for ever."""

from collections import Counter

import numpy as np

from ablate.search.space import Recipe, Space, as_recipes

ATTEMPTS = 2  # a recipe that fails so often, and has never finished, is given up
FAILURES_TO_BLAME = 3  # the same for a part, or a pair of parts


class Failures:
    """Which recipes have finished, which have only failed, and which parts are to blame."""

    def __init__(self, space: Space, recipes: np.ndarray, failed: np.ndarray) -> None:
        self.space = space
        self.finished = list(dict.fromkeys(as_recipes(recipes[~failed])))
        self.only_failed = Counter(as_recipes(recipes[failed]))
        for recipe in self.finished:
            self.only_failed.pop(recipe, None)
        self._given_up = [recipe for recipe, count in self.only_failed.items() if count >= ATTEMPTS]
        self._blamed = _blame(space.steps_taken(recipes[failed]), space.steps_taken(recipes[~failed]))

    def deserves_retry(self, recipe: Recipe) -> bool:
        return 0 < self.only_failed[recipe] < ATTEMPTS

    def expected(self, recipes: np.ndarray) -> np.ndarray:
        """Whether each recipe is expected to fail."""
        doomed = np.zeros(recipes.shape[:-1], bool)
        for steps in self._blamed:
            doomed |= self.space.steps_taken(recipes)[..., steps].all(axis=-1)
        for recipe in self._given_up:
            doomed |= (recipes == recipe).all(axis=-1)
        return doomed


def _blame(failed: np.ndarray, finished: np.ndarray) -> list[list[int]]:
    """Steps, alone or in pairs, that no finished run took. The one that explains most failures is blamed first."""
    never_finished = finished.T.astype(float) @ finished == 0
    blamed = []
    while len(failed) >= FAILURES_TO_BLAME:
        explained = (failed.T.astype(float) @ failed) * never_finished
        if explained.max() < FAILURES_TO_BLAME:
            break
        alone_first = explained + np.eye(len(explained)) / 2
        steps = [int(step) for step in np.unravel_index(alone_first.argmax(), explained.shape)]
        blamed.append(steps)
        failed = failed[~failed[:, steps].all(axis=1)]
    return blamed
