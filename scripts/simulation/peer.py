"""Optuna's TPE on the same worlds. It sees each score at once, and picks its best trial."""

import warnings
from unittest import mock

import numpy as np
import optuna
from scipy import special, stats
from simulation.experiments import BUDGETS, Measurements, regret
from simulation.worlds import World


def tpe(kind: str, seed: int) -> Measurements:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        sampler = optuna.samplers.TPESampler(seed=seed, multivariate=True)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    world = World(kind, seed)
    (best, _), rng = world.optimum(), world.stream("runs")
    ladders = dict.fromkeys(world.names, optuna.distributions.IntUniformDistribution(0, 3))
    measurements = {}
    # SciPy's general versions of these two take most of TPE's time. The short ones give the same trials.
    with (
        mock.patch.object(stats.truncnorm, "rvs", truncated_normal),
        mock.patch("scipy.special.logsumexp", log_sum_exp),
    ):
        for runs in range(1, max(BUDGETS) + 1):
            trial = study.ask(ladders)
            recipe = np.array([[*map(trial.params.get, world.names)]])
            study.tell(trial, world.train(recipe, [0], rng).mean())  # one training seed, so that its luck cancels
            if runs in BUDGETS:
                measurements[f"regret {runs}"] = regret(world, study.best_params, best)
    return measurements


def truncated_normal(a, b, size, loc, scale, random_state):
    low, high = special.ndtr(a), special.ndtr(b)
    return loc + scale * special.ndtri(low + (high - low) * random_state.uniform(size=size))


def log_sum_exp(values, axis):
    largest = values.max(axis=axis, keepdims=True)
    return np.log(np.exp(values - largest).sum(axis=axis)) + largest.squeeze(axis)
