"""Arms that share their seeds or their folds also share some luck, which drops out of their differences."""

from dataclasses import replace

import numpy as np

from ablate.analysis.means import ROUNDING, ArmMeans, Estimates, noisy_arms
from ablate.analysis.scores import ScoresByArm

MOST_SWEEPS = 200
SETTLED = 1e-5  # a sweep that takes less than this share off the residual ends the fit


class BlockFit:
    """Least squares on arms and blocks (seeds or folds): what each block adds, and each arm's noise around that."""

    def __init__(self, merits: ScoresByArm, arms: ArmMeans) -> None:
        self.arms = arms
        self.names = list(dict.fromkeys(name for runs in merits.values() for name in runs))
        numbers = {name: number for number, name in enumerate(self.names)}
        self.arm = np.repeat(np.arange(len(merits)), arms.count)
        self.block = np.array([numbers[name] for runs in merits.values() for name in runs], dtype=int)
        self.merit = np.array([merit for runs in merits.values() for merit in runs.values()], dtype=float)

        self.noisy = arms.noisy
        self._fit(arms.pool)
        # A large block effect hides a noisy arm until it is taken out.
        if self.freedom > 0 and (hidden := arms.pool & noisy_arms(self.variance, arms.freedom, arms.pool)).any():
            self.noisy = arms.noisy | hidden
            self._fit(arms.pool & ~hidden)

    def _fit(self, pool: np.ndarray) -> None:
        """By taking out the means of blocks and of arms in turn. One sweep is enough where no run is missing."""
        counted, count = pool[self.arm], np.maximum(self.arms.count, 1)
        sizes = np.bincount(self.block, counted, len(self.names))
        self.effects = np.zeros(len(self.names))
        residual, before = self.merit - self.arms.mean[self.arm], np.inf
        for _ in range(MOST_SWEEPS):
            shift = np.bincount(self.block, residual * counted, len(sizes)) / np.maximum(sizes, 1)
            self.effects += shift
            residual = residual - shift[self.block]
            residual -= (self._by_arm(residual) / count)[self.arm]
            left = residual @ (residual * counted)
            if left >= (1 - SETTLED) * before or counted.sum() == pool.sum() * len(sizes):
                break
            before = left

        self.freedom = max(counted.sum() - pool.sum() - np.count_nonzero(sizes) + 1, 0) if pool.any() else 0
        self.pooled = left / max(self.freedom, 1)
        if self.pooled <= (ROUNDING * np.abs(self.merit).max(initial=0)) ** 2:
            self.freedom = 0  # arms that run exactly parallel say nothing of the noise
        # An arm of the pool pulls the fit towards itself, the more so in a block of few arms.
        unfitted = self._by_arm(1 - counted / np.maximum(sizes, 1)[self.block]) / count
        squares = self._by_arm(residual**2) / self.arms.freedom
        self.variance = np.divide(squares, unfitted, out=self.arms.variance.copy(), where=unfitted > 0)

    def _by_arm(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.arm, values, len(self.arms.count))

    def levelled_means(self) -> np.ndarray:
        """Each arm's mean as it would be if it had a run in every block."""
        luck = self._by_arm(self.effects[self.block]) / np.maximum(self.arms.count, 1)
        return self.arms.mean - luck + self.effects.sum() / max(len(self.effects), 1)

    def unmatched(self, contrasts: np.ndarray) -> np.ndarray:
        """The share of the blocks' luck that stays in each contrast: 0 if its arms have the same blocks, 1 if none."""
        count = np.maximum(self.arms.count, 1)
        if len(self.merit) == len(count) * len(self.names):
            return np.zeros(len(contrasts))
        weights = np.zeros((len(count), len(self.names)))
        weights[self.arm, self.block] = 1 / count[self.arm]
        whole = contrasts**2 @ (1 / count)
        return np.minimum(((contrasts @ weights) ** 2).sum(axis=1) / np.where(whole > 0, whole, 1), 1)

    def estimate(self, contrasts: np.ndarray, apart: Estimates) -> Estimates:
        """`apart`, the estimates for independent arms, with the errors that are left without the blocks' luck."""
        error, freedom = self.arms.errors(contrasts, self.variance, self.noisy, self.pooled, self.freedom)
        return replace(apart, error=np.where(np.isfinite(apart.error), error, np.inf), freedom=freedom)
