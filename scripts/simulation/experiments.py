"""Each experiment searches one world, and returns its measurements by name."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy import stats
from simulation.worlds import CLEAN, World

from ablate.search import Search

BUDGETS = (30, 60, 120)
USUAL_BUDGET = 60
ALLOWED_CLEAN_LOSS = 0.5  # about a point of accuracy
CONFIRMATION_SEEDS = range(1000, 1005)
SPEAKER_BIAS = 0.5
FOLDS = 4

Measurements = dict[str, float]


def plain(kind: str, seed: int) -> Measurements:
    world = World(kind, seed)
    search, (best, _) = Search(world.names, max(BUDGETS)), world.optimum()
    measurements = {}
    for runs in drive(search, world):
        if runs in BUDGETS:
            measurements[f"regret {runs}"] = regret(world, search.best, best)
            measurements[f"false verdict {runs}"] = has_false_verdict(world, search)
        if runs == USUAL_BUDGET:
            measurements["overstated gain"] = search.gain - true_gain(world, as_recipe(world, search.best))
    return measurements


def nothing_helps(kind: str, seed: int) -> Measurements:
    """The recipe is confirmed if a paired t interval at 95%, on fresh seeds, puts it above the baseline."""
    world = World(kind, seed)
    search = finished(world)
    recipe, rng = as_recipe(world, search.best), world.stream("confirmation")
    tuned, baseline = (
        world.train(np.tile(arm, (len(CONFIRMATION_SEEDS), 1)), CONFIRMATION_SEEDS, rng).mean(axis=1)
        for arm in (recipe, world.baseline)
    )
    confirmed = recipe.any() and stats.ttest_rel(tuned, baseline).confidence_interval(0.95).low > 0
    return {"false confirmation": confirmed, "false verdict": has_false_verdict(world, search)}


def guarded(kind: str, seed: int) -> Measurements:
    world = World(kind, seed)
    search = Search(world.names, USUAL_BUDGET, guards={"clean": ALLOWED_CLEAN_LOSS})
    for _ in drive(search, world, guarded=True):
        pass
    return {
        "broken": world.clean_loss(as_recipe(world, search.best)) > ALLOWED_CLEAN_LOSS,
        "binding": world.clean_loss(world.optimum()[1]) > ALLOWED_CLEAN_LOSS,
        "regret": regret(world, search.best, world.optimum(ALLOWED_CLEAN_LOSS)[0]),
    }


def good_default(kind: str, seed: int) -> Measurements:
    """The default is drawn from the recipes within 0.5σ of the best, and up to two steps from it."""
    world = World(kind, seed)
    best, recipe = world.optimum()
    rng = world.stream("default")
    steps = np.eye(world.size, dtype=int)[rng.integers(world.size, size=(50, 2))] * rng.choice([-1, 1], (50, 2, 1))
    nearby = np.vstack([np.clip(recipe + steps.sum(axis=1), 0, 3), recipe])
    return against_default(world, nearby[np.argmax(world.value(nearby) > best - 0.5)], best)


def blind_default(kind: str, seed: int) -> Measurements:
    """The default has six candidates at medium: those like noise and reverb, and four at random."""
    world = World(kind, seed)
    return against_default(world, 2 * np.isin(np.arange(world.size), [0, 1, 3, 4, 5, 6]), world.optimum()[0])


def one_fold(kind: str, seed: int) -> Measurements:
    return with_speakers(kind, seed, folds=1)


def several_folds(kind: str, seed: int) -> Measurements:
    return with_speakers(kind, seed, FOLDS)


def with_speakers(kind: str, seed: int, folds: int) -> Measurements:
    world = World(kind, seed, folds, SPEAKER_BIAS)
    search = finished(world, folds=folds)
    return {"false verdict": has_false_verdict(world, search), "regret": regret(world, search.best, world.optimum()[0])}


def against_default(world: World, default: np.ndarray, best: float) -> Measurements:
    levels = dict(zip(world.names, default.tolist(), strict=True))
    search = Search(world.names, USUAL_BUDGET, default=levels)
    measurements = {"default's regret": regret(world, levels, best)}
    for runs in drive(search, world):
        if runs in BUDGETS:
            measurements[f"regret {runs}"] = regret(world, search.best, best)
            measurements[f"worse {runs}"] = world.value(as_recipe(world, search.best)) < world.value(default) - 0.5
            measurements[f"kept {runs}"] = search.best == levels
    return measurements


def drive(search: Search, world: World, guarded: bool = False) -> Iterator[int]:
    """Run the search, and yield the number of runs after each round."""
    runs, rng = 0, world.stream("runs")
    while trials := search.ask():
        recipes = np.array([as_recipe(world, trial.levels) for trial in trials])
        scores = world.train(recipes, [trial.seed for trial in trials], rng)
        search.tell(trials, scores.mean(axis=1), [{"clean": row[CLEAN]} for row in scores] if guarded else None)
        runs += len(trials)
        yield runs


def finished(world: World, **options: object) -> Search:
    search = Search(world.names, USUAL_BUDGET, **options)
    for _ in drive(search, world):
        pass
    return search


def as_recipe(world: World, levels: Mapping[str, int]) -> np.ndarray:
    return np.array([levels[name] for name in world.names])


def regret(world: World, levels: Mapping[str, int], best: float) -> float:
    return max(best - world.value(as_recipe(world, levels)), 0)


def true_gain(world: World, recipe: np.ndarray) -> float:
    return world.value(recipe) - world.value(world.baseline)


def has_false_verdict(world: World, search: Search) -> bool:
    """Whether some part is said to help, or to hurt, and does not."""
    for part in search.removal_costs():
        without = as_recipe(world, search.best | {part.name: 0})
        cost = world.value(as_recipe(world, search.best)) - world.value(without)
        if (part.verdict == "helps" and cost < 1e-9) or (part.verdict == "hurts" and cost > -1e-9):
            return True
    return False
