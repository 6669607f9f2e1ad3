"""Estimates of contrasts between arms, with their standard errors.

A model turns an arm into a vector of weights (`cell`). Differences of such vectors are contrasts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Protocol

import numpy as np
from scipy import special

from ablate.analysis.arms import parts_of
from ablate.analysis.criteria import ScoresByArm

NOISY_ARM_ALPHA = 0.01
ROUNDING = 1e-9  # a spread below this share of the scores is rounding error


@dataclass(frozen=True)
class Estimates:
    """One entry per contrast. Where the error cannot be known it is infinite, and `why` says why."""

    value: np.ndarray
    error: np.ndarray
    freedom: np.ndarray
    why: Sequence[str]

    def reach(self, tail: float | np.ndarray) -> np.ndarray:
        """How far a bound must lie from the value to be wrong with probability `tail`."""
        return self.error * -special.stdtrit(np.maximum(self.freedom, 1), tail)


class Estimator(Protocol):
    def cell(self, arm: str, among: Sequence[str] = ()) -> np.ndarray: ...

    def estimate(self, contrasts: np.ndarray) -> Estimates: ...


class ArmMeans:
    """Each arm has its own mean; seeds give the error.

    The variance of a difference is the larger of the pooled one and that of its two arms. Over the four arms of an
    excess, unequal variances even out, so it takes the pooled one unless an arm is far noisier than the rest.
    Arms are taken as independent, which errs on the wide side when a seed is lucky for all of them.
    """

    def __init__(self, merits: ScoresByArm) -> None:
        self.index = {arm: position for position, arm in enumerate(merits)}
        samples = [np.array([runs[seed] for seed in sorted(runs)]) for runs in merits.values()]
        self.count = np.array([len(sample) for sample in samples])
        self.mean = np.array([sample.sum() for sample in samples]) / np.maximum(self.count, 1)
        self.freedom = np.maximum(self.count - 1, 1)
        squares = [(sample - mean) @ (sample - mean) for sample, mean in zip(samples, self.mean, strict=True)]
        self.variance = np.array(squares) / self.freedom

        # An arm that never varies (a ceiling) or repeats another (an inert transform) says nothing new about noise.
        informative = np.zeros(len(samples), dtype=bool)
        informative[list({sample.tobytes(): position for position, sample in enumerate(samples)}.values())] = True
        informative &= self.variance > (ROUNDING * self.mean) ** 2
        self.noisy = noisy_arms(self.variance, self.freedom, informative)
        self.pool = informative & ~self.noisy
        self.pooled_freedom = self.freedom[self.pool].sum()
        self.pooled = self.variance[self.pool] @ self.freedom[self.pool] / max(self.pooled_freedom, 1)

    def cell(self, arm: str, among: Sequence[str] = ()) -> np.ndarray:
        weights = np.zeros(len(self.index))
        weights[self.index[arm]] = 1
        return weights

    def fewest(self, contrasts: np.ndarray) -> np.ndarray:
        """For each contrast, the runs of the arm that has fewest."""
        return np.where(contrasts != 0, self.count, np.inf).min(axis=1)

    def estimate(self, contrasts: np.ndarray) -> Estimates:
        fewest = self.fewest(contrasts)
        error, freedom = self.errors(contrasts, self.variance, self.noisy, self.pooled, self.pooled_freedom)
        steady = "" if self.pooled_freedom else "every seed gave the same score, so the noise is unknown"
        reasons = {0: "an arm has no finished run", 1: "one seed cannot show how much runs vary"}
        why = [reasons.get(count, steady) for count in fewest]
        error = np.where([bool(reason) for reason in why], np.inf, error)
        return Estimates(np.where(fewest > 0, contrasts @ self.mean, np.nan), error, freedom, why)

    def errors(
        self, contrasts: np.ndarray, variances: np.ndarray, noisy: np.ndarray, pooled: float, pooled_freedom: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each contrast's standard error and its degrees of freedom, given each arm's variance and the pool's."""
        involved = contrasts != 0
        shares = contrasts**2 / np.maximum(self.count, 1)
        has_noisy = (involved & noisy).any(axis=1)
        own = np.where(has_noisy | (involved.sum(axis=1) <= 2), shares @ variances, 0)
        terms = shares * np.maximum(variances, pooled)
        with np.errstate(invalid="ignore"):
            welch = terms.sum(axis=1) ** 2 / (terms**2 / self.freedom).sum(axis=1)
        return np.sqrt(np.maximum(own, shares.sum(axis=1) * pooled)), np.where(has_noisy, welch, pooled_freedom)


def noisy_arms(variances: np.ndarray, freedom: np.ndarray, informative: np.ndarray) -> np.ndarray:
    """Arms that vary far more than the median arm. In the pool they would blind all the others."""
    if not informative.any():
        return informative
    known = freedom[informative]
    typical = np.median(variances[informative] * known / special.chdtri(known, 0.5))
    # A median is about half as efficient as a mean.
    return variances > typical * special.fdtri(freedom, known.sum() / 2, 1 - NOISY_ARM_ALPHA)


class FactorialFit:
    """Least squares on main effects, pairs and seeds; what they leave unexplained gives the error."""

    def __init__(self, merits: ScoresByArm) -> None:
        self.factors = sorted({part for arm in merits for part in parts_of(arm)})
        runs = [(arm, seed) for arm in merits for seed in merits[arm]]
        seeds = sorted({seed for _, seed in runs})
        self.blocks = len(seeds)
        self.pairs = np.array(list(combinations(range(len(self.factors)), 2)), dtype=int).reshape(-1, 2).T

        rows = np.array([self.cell(arm, self.factors) for arm, _ in runs]).reshape(len(runs), self.cell("").size)
        rows[:, : self.blocks] = np.equal.outer([seed for _, seed in runs], seeds)
        observed = np.array([merits[arm][seed] for arm, seed in runs])
        information = rows.T @ rows
        self.covariance = np.linalg.pinv(information, rcond=1e-9, hermitian=True)
        self.estimable = self.covariance @ information
        self.coefficients = self.covariance @ rows.T @ observed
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


Model, Factorial = Estimator, FactorialFit  # their earlier names
