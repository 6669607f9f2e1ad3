"""The recipes that a search can try, and the terms by which the model describes one.

A recipe is a row of integers: the level of each candidate, 0 for off. Arrays of recipes may have any leading axes.
"""

from collections.abc import Sequence

import numpy as np

Recipe = tuple[int, ...]


class Space:
    """Each candidate's ladder: `tops` levels, and one more where it is `growing`."""

    def __init__(self, tops: Sequence[int], growing: Sequence[bool]) -> None:
        self.tops = np.array(tops)
        self.limits = self.tops + np.array(growing)
        self.size = len(self.tops)
        self.baseline: Recipe = (0,) * self.size
        self.levels = np.arange(self.limits.max() + 1)

        # Strength is 1 in the middle of any ladder. A grown level doubles the top, so it lies further off.
        tops_column = self.tops[:, None]
        rungs = np.where(self.levels > tops_column, np.minimum(tops_column + 2, 2 * tops_column), self.levels)
        self._strengths = rungs / ((tops_column + 1) / 2)
        self._typical_presence = np.sqrt(self._strengths).mean(axis=1, where=self.levels <= tops_column)

        # A step leads from one level of a candidate to the next.
        self.step_candidates, below = np.nonzero(self.levels < self.limits[:, None])
        self.step_levels = below + 1
        self._step_lengths = np.diff(self._strengths)[self.step_candidates, below]

        self.curve_candidates = np.concatenate([self.step_candidates, np.arange(self.size)])
        self.pairs = np.triu_indices(self.size, 1)

    def strengths(self, recipes: np.ndarray) -> np.ndarray:
        return self._strengths[np.arange(self.size), recipes]

    def steps_taken(self, recipes: np.ndarray) -> np.ndarray:
        return recipes[..., self.step_candidates] >= self.step_levels

    def terms(self, recipes: np.ndarray) -> np.ndarray:
        """The model's columns: the candidates' curves, then their pairs, then four terms that all of them share."""
        strengths = self.strengths(recipes)
        presence = np.sqrt(strengths) - self._typical_presence
        average = np.full((self.size, 1), 1 / self.size)
        load = strengths @ average
        return np.concatenate(
            [
                # A curve is half random walk and half straight line, with a variance of 1 at strength 1.
                self.steps_taken(recipes) * np.sqrt(self._step_lengths / 2),
                strengths * np.sqrt(0.5),
                presence[..., self.pairs[0]] * presence[..., self.pairs[1]],
                load,
                load**2,
                (recipes > 0) @ average,
                2 * np.maximum(strengths - 1, 0) @ average,
            ],
            axis=-1,
        )

    def shared_expectations(self) -> np.ndarray:
        """Prior means of the shared terms, in σ: a light part helps a little; a strong one, or a heavy load, costs."""
        return np.array([0, -1.5, 0.25 * self.size, -0.5 * self.size])

    def levels_up_to(self, highest: np.ndarray) -> np.ndarray:
        """A mask of candidates by levels."""
        return self.levels <= highest[:, None]


def with_level(recipe: Recipe, candidate: int, level: int) -> Recipe:
    return (*recipe[:candidate], int(level), *recipe[candidate + 1 :])


def as_recipes(rows: np.ndarray) -> list[Recipe]:
    return [tuple(row) for row in rows.tolist()]
