"""The first round, which is chosen before there are any scores."""

import itertools
import math

import numpy as np

from ablate.search.space import Recipe, Space, as_recipes

OPENING_RUNS = 20
OFF_SHARE = 0.4
TOP_WEIGHT = 0.4  # how often the top of a ladder of three or more is tried, relative to another level
SHUFFLES = 200


def opening(space: Space, default: Recipe | None, rng: np.random.Generator) -> list[Recipe]:
    """The baseline, the default, everything at medium, and balanced recipes. No two are the same."""
    medium = tuple(((space.tops + 1) // 2).tolist())
    recipes = dict.fromkeys([space.baseline, default or space.baseline, medium])
    if math.prod((space.tops + 1).tolist()) <= OPENING_RUNS:
        return list(recipes | dict.fromkeys(itertools.product(*map(range, space.tops + 1))))
    recipes |= dict.fromkeys(_balanced(space, OPENING_RUNS - len(recipes), rng))
    while len(recipes) < OPENING_RUNS:  # few candidates give repeats
        recipes[tuple(rng.integers(space.tops + 1).tolist())] = None
    return list(recipes)


def _balanced(space: Space, count: int, rng: np.random.Generator) -> list[Recipe]:
    """Each level in its share of the recipes, shuffled so that the candidates are as little correlated as can be."""
    columns = np.array([_levels_by_share(top, count) for top in space.tops])
    shuffles = rng.permuted(np.tile(columns, (SHUFFLES, 1, 1)), axis=2)
    return as_recipes(shuffles[np.argmin(_correlation(shuffles) + _correlation(shuffles > 0))].T)


def _levels_by_share(top: int, count: int) -> np.ndarray:
    weights = np.ones(top)
    if top >= 3:
        weights[-1] = TOP_WEIGHT
    shares = [OFF_SHARE, *(1 - OFF_SHARE) * weights / weights.sum()]
    return np.searchsorted(np.cumsum(shares), (np.arange(count) + 0.5) / count)


def _correlation(shuffles: np.ndarray) -> np.ndarray:
    """The sum of squared correlations between candidates, in each shuffle."""
    centred = shuffles - shuffles.mean(axis=2, keepdims=True)
    centred /= np.linalg.norm(centred, axis=2, keepdims=True)
    return ((centred @ centred.transpose(0, 2, 1)) ** 2).sum(axis=(1, 2))
