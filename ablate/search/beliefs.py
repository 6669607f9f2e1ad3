"""From the runs so far to decisions: the best recipe, and the recipes to try next."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ablate.search.failures import Failures
from ablate.search.model import Posterior
from ablate.search.space import Recipe, Space, as_recipes, with_level

ROUND_RUNS = 10
PART_PRICE = 0.1  # in σ: what a part must gain to stay in the recipe
GUARD_PROBABILITY = 0.8
SWITCH_PROBABILITY = 0.975  # that a recipe beats the default
KEEPING_PRICE = 1  # in σ: the most that the default's parts may cost together, and still be put back
GROWTH_PROBABILITY = 0.7  # that the top of a ladder beats the level below it, before the ladder grows
BREACH_PENALTY = 1e6  # in σ: more than any gain
SWEEPS = 3

Worth = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class GuardedScore:
    """A second score, and the most that it may lose against the baseline, in its own units."""

    posterior: Posterior
    allowed_loss: float

    def breach(self, gains: np.ndarray) -> np.ndarray:
        """By how many σ the gains break the guard."""
        if not self.posterior.sigma:  # either the score has never moved, or it was hardly ever told
            return np.isinf(gains).astype(float)
        return np.maximum(-gains - self.allowed_loss / self.posterior.sigma, 0)


@dataclass(frozen=True)
class Beliefs:
    """The fitted scores of a search, and what follows from them."""

    space: Space
    objective: Posterior
    guards: Sequence[GuardedScore]
    failures: Failures
    default: Recipe | None

    def contrast(self, recipes: Recipe | np.ndarray, reference: Recipe) -> np.ndarray:
        return self.space.terms(np.asarray(recipes)) - self.space.terms(np.array(reference))

    @cached_property
    def best(self) -> Recipe:
        """The default, unless it is ruled out or another recipe is probably better."""
        challenger = self._leader
        if self.failures.only_failed and self.failures.finished:
            # Where some recipes fail, only one that has finished is known to run.
            finished = np.array(self.failures.finished)
            safe = finished[self._breach(finished) == 0]
            challenger = self._best_of(safe) if len(safe) else self.space.baseline
        default = self.default
        if default is not None and self._cost(default, self.space.baseline) > KEEPING_PRICE:
            return challenger  # it does not suit these data, so it gets no benefit of the doubt
        pick = challenger if self.failures.only_failed else self._with_default_parts(challenger)
        if default is None or default in self.failures.only_failed or self._breach(np.array(default)):
            return pick
        return pick if any(self._beats(each, default, SWITCH_PROBABILITY) for each in (pick, challenger)) else default

    @property
    def shortfall(self) -> float:
        """By how many σ `best` is expected to trail the recipe with the highest mean."""
        return self._cost(self.best, self._leader)

    def next_round(self, rng: np.random.Generator) -> list[Recipe]:
        """Distinct recipes, each the best under one draw from the posterior (Thompson sampling)."""
        highest = np.maximum(self.space.tops, np.max(self.failures.finished, axis=0))
        references = [self.space.baseline, self.default or self.space.baseline]
        chosen = [recipe for recipe in references if self.failures.deserves_retry(recipe)]
        if self.guards and self.space.baseline in self.failures.finished:
            chosen.append(self.space.baseline)  # every guard is measured from it, and no draw would choose it
        if self.default in self.failures.finished:
            chosen.append(self.default)  # the pick must beat it, and one run of it would leave that to the prior
        chosen += self._grown_recipes(highest)
        allowed = self.space.levels_up_to(highest)

        count = 2 * ROUND_RUNS  # some draws agree
        weights = [fitted.draw(count, rng) for fitted in (self.objective, *(guard.posterior for guard in self.guards))]
        starts = np.tile(self._leader, (count, 1))
        winners = _climb(lambda recipes: self._drawn_worth(recipes, weights), starts, allowed)
        chosen = list(dict.fromkeys(chosen + as_recipes(winners[~self.failures.expected(winners)])))
        while len(chosen) < ROUND_RUNS:
            spare = np.array(_neighbours(chosen or [self._leader], allowed), int).reshape(-1, self.space.size)
            spare = spare[~self.failures.expected(spare)]
            if not len(spare):
                break
            worth = self._drawn_worth(spare[None], [draws[[len(chosen)]] for draws in weights])
            chosen += as_recipes(spare[[worth.argmax()]])
        return chosen[:ROUND_RUNS] or self.failures.finished[:ROUND_RUNS]

    @cached_property
    def _leader(self) -> Recipe:
        """The best posterior mean that holds the guards, from levels no higher than have been run."""
        if not self.failures.finished:
            return self.space.baseline
        finished = np.array(self.failures.finished)
        promising = finished[np.argsort(-self._mean_worth(finished), kind="stable")[:5]]
        starts = np.vstack([self.space.baseline, promising])
        return self._best_of(_climb(self._mean_worth, starts, self.space.levels_up_to(finished.max(axis=0))))

    def _with_default_parts(self, recipe: Recipe) -> Recipe:
        """Put back each part of the default that the recipe drops, at up to its strength, while that costs little.

        A part that gains nothing on the validation speakers may be what another speaker needs.
        """
        dropped = [(candidate, top) for candidate, top in enumerate(self.default or ()) if not recipe[candidate]]
        restored = [with_level(recipe, candidate, level) for candidate, top in dropped for level in range(1, top + 1)]
        harmless = [
            other
            for other in restored
            if self._cost(other, self._leader) <= KEEPING_PRICE and not self._is_ruled_out(other)
        ]
        return self._with_default_parts(self._best_of(np.array(harmless))) if harmless else recipe

    def _cost(self, recipe: Recipe, reference: Recipe) -> float:
        """By how many σ it is expected to trail the reference."""
        return float(self.contrast(reference, recipe) @ self.objective.mean)

    def _is_ruled_out(self, recipe: Recipe) -> bool:
        return bool(self._breach(np.array(recipe)) or self.failures.expected(np.array(recipe)))

    def _grown_recipes(self, highest: np.ndarray) -> list[Recipe]:
        """The leader with one part above its ladder, for each ladder that may grow and whose top wins."""
        leader = self._leader
        grown = [
            with_level(leader, candidate, level + 1)
            for candidate, level in enumerate(leader)
            if level == highest[candidate] < self.space.limits[candidate]
            and self._beats(leader, with_level(leader, candidate, level - 1), GROWTH_PROBABILITY)
        ]
        return [recipe for recipe in grown if not self.failures.expected(np.array(recipe))]

    def _beats(self, recipe: Recipe, rival: Recipe, probability: float) -> bool:
        return bool(self.objective.lower_bound(self.contrast(recipe, rival), probability) > 0)

    def _best_of(self, recipes: np.ndarray) -> Recipe:
        return tuple(recipes[self._mean_worth(recipes).argmax()].tolist())

    def _breach(self, recipes: np.ndarray) -> np.ndarray:
        """0 for the recipes that probably hold every guard."""
        total = np.zeros(recipes.shape[:-1])
        for guard in self.guards:
            contrasts = self.contrast(recipes, self.space.baseline)
            total += guard.breach(guard.posterior.lower_bound(contrasts, GUARD_PROBABILITY))
        return total

    def _mean_worth(self, recipes: np.ndarray) -> np.ndarray:
        gains = self.space.terms(recipes) @ self.objective.mean - PART_PRICE * (recipes > 0).sum(axis=-1)
        return gains - self._penalty(recipes, self._breach(recipes))

    def _drawn_worth(self, recipes: np.ndarray, weights: Sequence[np.ndarray]) -> np.ndarray:
        """Each row of recipes under its own draw of the weights: the objective's first, then each guard's."""
        terms = self.contrast(recipes, self.space.baseline) if self.guards else self.space.terms(recipes)
        gains, *guarded = (np.einsum("drt,dt->dr", terms, draws) for draws in weights)
        breaches = (guard.breach(drawn) for guard, drawn in zip(self.guards, guarded, strict=True))
        return gains - self._penalty(recipes, sum(breaches, np.zeros_like(gains)))

    def _penalty(self, recipes: np.ndarray, breach: np.ndarray) -> np.ndarray:
        """It grows with the breach, so that a climb finds its way back inside the guards."""
        return BREACH_PENALTY * ((breach > 0) + np.minimum(breach, 100) + 1000 * self.failures.expected(recipes))


def _climb(worth: Worth, starts: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """From each start, set one candidate after another to its best allowed level."""
    recipes = starts.copy()
    for _ in range(SWEEPS):
        before = recipes.copy()
        for candidate, mask in enumerate(allowed):
            levels = np.flatnonzero(mask)
            variants = np.repeat(recipes[:, None], len(levels), axis=1)
            variants[..., candidate] = levels
            recipes[:, candidate] = levels[worth(variants).argmax(axis=1)]
        if (recipes == before).all():
            break
    return recipes


def _neighbours(recipes: Sequence[Recipe], allowed: np.ndarray) -> list[Recipe]:
    """The other recipes that differ from one of these in one candidate."""
    changes = np.argwhere(allowed).tolist()
    return sorted({with_level(recipe, *change) for recipe in recipes for change in changes} - set(recipes))
