"""A factorial's effects and pairs, fitted to all its runs at once."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from ablate.analysis.arms import parts_of
from ablate.analysis.means import ROUNDING, Estimates
from ablate.analysis.scores import ScoresByArm


class FactorialFit:
    """Least squares on main effects, pairs and seeds; what they leave unexplained gives the error."""

    def __init__(self, merits: ScoresByArm) -> None:
        self.factors = sorted({part for arm in merits for part in parts_of(arm)})
        runs = [(arm, seed) for arm in merits for seed in merits[arm]]
        seeds = sorted({seed for _, seed in runs})
        self.blocks = len(seeds)
        self.pairs = np.array(list(combinations(range(len(self.factors)), 2)), dtype=int).reshape(-1, 2).T

        rows = np.array([self.cell(arm, self.factors) for arm, _ in runs]).reshape(len(runs), self.cell("").size)
        rows[:, : self.blocks] = np.eye(self.blocks)[[seeds.index(seed) for _, seed in runs]]
        observed = np.array([merits[arm][seed] for arm, seed in runs])
        information = rows.T @ rows
        self.covariance = np.linalg.pinv(information, rcond=1e-9, hermitian=True)
        self.estimable = self.covariance @ information
        self.solution = self.covariance @ rows.T
        self.coefficients = self.solution @ observed
        self.freedom = len(runs) - round(np.trace(self.estimable))
        residual = observed - rows @ self.coefficients
        self.variance = residual @ residual / max(self.freedom, 1)
        self.steady = self.variance <= (ROUNDING * np.abs(observed).max(initial=0)) ** 2

    def cell(self, arm: str, among: Sequence[str] = ()) -> np.ndarray:
        """The arm's factors on, the rest of `among` off, and an average over all others and over seeds."""
        on = parts_of(arm)
        levels = np.array([1.0 if factor in on else -1.0 if factor in among else 0.0 for factor in self.factors])
        blocks = np.full(self.blocks, 1 / max(self.blocks, 1))
        return np.concatenate([blocks, levels, levels[self.pairs[0]] * levels[self.pairs[1]]])

    def run_weights(self, contrasts: np.ndarray) -> np.ndarray:
        """What each run, arm by arm, weighs in each contrast."""
        return contrasts @ self.solution

    def fitted(self, arm: str) -> float:
        """The arm's score without the pairs that do not stand out from the noise, whose errors would add up."""
        return float(self.estimate(np.where(self._doubtful, 0, self.cell(arm, self.factors))[None]).value[0])

    @cached_property
    def _doubtful(self) -> np.ndarray:
        terms = self.estimate(np.eye(len(self.coefficients)))
        is_pair = np.arange(len(self.coefficients)) >= self.blocks + len(self.factors)
        return is_pair & np.isfinite(terms.error) & (np.abs(terms.value) < 2 * terms.error)

    def estimate(self, contrasts: np.ndarray) -> Estimates:
        known = np.isclose(contrasts @ self.estimable, contrasts, atol=1e-6).all(axis=1)
        unknown_noise = ""
        if self.freedom < 1:
            unknown_noise = "too few runs are left over to show how much runs vary"
        elif self.steady:
            unknown_noise = "the runs fit the model exactly, so the noise is unknown"
        why = [unknown_noise if entry else "too many runs of the factorial are missing" for entry in known]
        variance = self.variance * np.abs(((contrasts @ self.covariance) * contrasts).sum(axis=1))
        error = np.where([bool(reason) for reason in why], np.inf, np.sqrt(variance))
        value = np.where(known, contrasts @ self.coefficients, np.nan)
        return Estimates(value, error, np.full(len(contrasts), self.freedom), why)
