"""Contrasts between the means of arms, with the errors that independent runs would give them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from ablate.analysis.scores import ScoresByArm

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


class ArmMeans:
    """Each arm has its own mean; seeds give the error.

    The variance of a difference is the larger of the pooled one and that of its two arms. Over the four arms of an
    excess, unequal variances even out, so it takes the pooled one unless an arm is far noisier than the rest.
    Arms are taken as independent, which errs on the wide side when a seed is lucky for all of them.
    """

    def __init__(self, merits: ScoresByArm) -> None:
        self.index = {arm: position for position, arm in enumerate(merits)}
        samples = [np.array([runs[repeat] for repeat in sorted(runs)]) for runs in merits.values()]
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

    def run_weights(self, contrasts: np.ndarray) -> np.ndarray:
        """What each run, arm by arm, weighs in each contrast."""
        return np.repeat(contrasts / np.maximum(self.count, 1), self.count, axis=1)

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
