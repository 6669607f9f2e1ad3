"""Estimates with the seed as a block: a seed that is lucky for all arms widens no interval between them."""

from dataclasses import dataclass

import numpy as np

from ablate.analysis.blocks import BlockFit
from ablate.analysis.means import ArmMeans, Estimates

TOO_FEW_RESIDUALS = 2.5  # degrees of freedom; with fewer, blocks cost more than they usually gain
ENOUGH_RESIDUALS = 12  # with this many, they cost next to nothing
RESERVE = 0.2  # times the share of the seeds' luck that is kept: the error rate set aside for dropping all of it


@dataclass(frozen=True)
class HedgedEstimates(Estimates):
    """The narrower of two intervals. They split the error rate, so choosing between them adds no errors."""

    other: Estimates
    share: float  # of the error rate, for `other`

    def reach(self, tail: float | np.ndarray) -> np.ndarray:
        return np.minimum(super().reach(tail * (1 - self.share)), self.other.reach(tail * self.share))


class SeedBlocks:
    """Each arm has its own mean, and each seed may add the same to all arms. What is left gives the error.

    Blocks cost degrees of freedom, which a small table cannot spare. So it keeps a part of the seeds' luck in its
    errors. That part follows from the table's size: choosing it by the scores would favour narrow intervals.
    """

    def __init__(self, fit: BlockFit) -> None:
        self.arms: ArmMeans = fit.arms
        self.fit = fit

    def estimate(self, contrasts: np.ndarray) -> Estimates:
        apart = self.arms.estimate(contrasts)
        # Two arms with the same seeds keep half of their degrees of freedom. Far fewer means that seeds hardly repeat.
        if self.fit.freedom < max(TOO_FEW_RESIDUALS, self.arms.pooled_freedom / 3):
            return apart
        within, unmatched = self.fit.estimate(contrasts, apart), self.fit.unmatched(contrasts)
        strict = self._blend(within, apart, unmatched, 0) if unmatched.any() else within
        if self.fit.freedom >= ENOUGH_RESIDUALS:
            return strict
        kept = (TOO_FEW_RESIDUALS / self.fit.freedom) ** 2
        usual = self._blend(within, apart, unmatched, kept)
        # The strict interval is the narrower only where seeds differ far more than the runs of one seed.
        return HedgedEstimates(usual.value, usual.error, usual.freedom, usual.why, strict, RESERVE * kept)

    def _blend(self, within: Estimates, apart: Estimates, unmatched: np.ndarray, kept: float) -> Estimates:
        """With the luck of the seeds that only some of a contrast's arms have, and the share `kept` of the rest."""
        known = np.isfinite(apart.error) & (apart.error > 0)
        without, whole = (np.where(known, estimates.error, 1) ** 2 for estimates in (within, apart))
        dropped = (1 - unmatched) * (1 - kept)
        variance = dropped * without + (1 - dropped) * whole
        # Satterthwaite's rule. The luck that no other arm cancels is known only from as many seeds as there are.
        luck = (unmatched * np.maximum(whole - without, 0) / variance).clip(max=1)
        noise = dropped**2 / within.freedom + (1 - dropped**2) / apart.freedom
        freedom = 1 / ((1 - luck) ** 2 * noise + luck**2 / self.arms.freedom.max())
        return Estimates(apart.value, np.where(known, np.sqrt(variance), apart.error), freedom, apart.why)
