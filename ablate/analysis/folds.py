"""Estimates for which the folds are the units, so that their errors include the choice of validation speakers."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from numbers import Real
from statistics import fmean

import numpy as np

from ablate.analysis.blocks import BlockFit
from ablate.analysis.criteria import ScoresByArm
from ablate.analysis.models import ArmMeans, Estimates, FactorialFit
from ablate.errors import InputError

ONE_FOLD = "one fold cannot show how much folds vary"


def fold_means(merits: ScoresByArm, folds: int) -> ScoresByArm:
    """Each arm's mean merit by fold. A run's fold is its seed modulo `folds`."""
    means = {}
    for arm, runs in merits.items():
        by_fold: dict[int, list[float]] = defaultdict(list)
        for seed, merit in runs.items():
            if not isinstance(seed, Real) or seed % 1:
                raise InputError(f"with folds, each seed must be a whole number, and {arm} has the seed {seed!r}")
            by_fold[int(seed) % folds].append(merit)
        means[arm] = {fold: fmean(by_fold[fold]) for fold in sorted(by_fold)}
    return means


def overlap_factor(counted: np.ndarray, folds: int) -> np.ndarray:
    """Folds share most of their training clips, so they agree more than fresh data would.

    This is Nadeau and Bengio's correction of the variance of a mean over `counted` of them.
    """
    return 1 + counted / (folds - 1)


class FoldMeans:
    """Each arm has a mean in each fold. How much the arms' differences vary between folds gives the error."""

    def __init__(self, merits: ScoresByArm, folds: int) -> None:
        by_fold = fold_means(merits, folds)
        self.folds, self.arms = folds, ArmMeans(by_fold)
        self.fit = BlockFit(by_fold, self.arms)

    def cell(self, arm: str, among: Sequence[str] = ()) -> np.ndarray:
        return self.arms.cell(arm)

    def means(self) -> Mapping[str, float]:
        """An arm that lost its hardest fold does not gain by that."""
        return dict(zip(self.arms.index, self.fit.levelled_means().tolist(), strict=True))

    def estimate(self, contrasts: np.ndarray) -> Estimates:
        apart = self.arms.estimate(contrasts)
        within = self.fit.estimate(contrasts, apart) if self.fit.freedom else apart
        fewest = self.arms.fewest(contrasts)
        # Levelling a missing fold rests on the other arms' runs, and adds their noise.
        factor = overlap_factor(fewest, self.folds) * (1 + self.fit.unmatched(contrasts))
        value = np.where(fewest > 0, contrasts @ self.fit.levelled_means(), np.nan)
        why = [ONE_FOLD if count == 1 else reason for count, reason in zip(fewest, apart.why, strict=True)]
        return Estimates(value, within.error * np.sqrt(factor), within.freedom, why)


class FoldFactorials:
    """A factorial fitted to each fold. How much an effect varies between those fits gives its error."""

    def __init__(self, merits: ScoresByArm, folds: int) -> None:
        by_fold = fold_means(merits, folds)
        self.folds, self.whole = folds, FactorialFit(by_fold)
        self.fits = [
            FactorialFit({arm: {fold: runs[fold]} if fold in runs else {} for arm, runs in by_fold.items()})
            for fold in sorted({fold for runs in by_fold.values() for fold in runs})
        ]

    def cell(self, arm: str, among: Sequence[str] = ()) -> np.ndarray:
        return self.whole.cell(arm, among)

    def estimate(self, contrasts: np.ndarray) -> Estimates:
        whole = self.whole.estimate(contrasts)
        in_one_block = np.pad(contrasts[:, self.whole.blocks :], ((0, 0), (1, 0)))
        values = np.array([fit.estimate(in_one_block).value for fit in self.fits]).reshape(-1, len(contrasts))
        counted = np.isfinite(values).sum(axis=0)
        freedom = np.maximum(counted - 1, 1)
        between = np.nansum((values - whole.value) ** 2, axis=0) / freedom / np.maximum(counted, 1)
        variance = np.maximum(between, whole.error**2) * overlap_factor(counted, self.folds)
        why = [reason or ONE_FOLD * (count < 2) for count, reason in zip(counted.tolist(), whole.why, strict=True)]
        return Estimates(whole.value, np.where(counted > 1, np.sqrt(variance), math.inf), freedom, why)
