"""Bayesian regression of scores on recipes. Priors are multiples of the noise σ, so the score's units do not matter."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, special

from ablate.search.space import Space

# Prior variances, in σ². The first four are first guesses, which the scores revise.
CURVE_VARIANCE = 1.0
PAIR_VARIANCE = 0.0625  # for two candidates whose curves have a variance of 1
SEED_VARIANCE = 0.5
FOLD_VARIANCE = 0.5  # of what one fold's speakers make of one candidate
SHARED_VARIANCE = 9.0
OFFSET_VARIANCE = 100.0

CURVE_GUESS_WEIGHT = 2  # how many well-measured terms a first guess counts for
GUESS_WEIGHT = 4
NOISE_FREEDOM = 4  # of the Student-t noise, which discounts a diverged run
ITERATIONS = 10


@dataclass(frozen=True)
class Posterior:
    """What the scores say of the weights of `Space.terms`. All is in σ, and `sigma` is σ in the score's units."""

    mean: np.ndarray
    root: np.ndarray  # the covariance is root @ root.T
    sigma: float
    freedom: float  # runs left over to measure the noise; 0 when there is nothing to go on

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return self.mean + rng.standard_normal((count, self.root.shape[1])) @ self.root.T

    def margin(self, contrasts: np.ndarray, probability: float) -> np.ndarray:
        """With this probability, a contrast of terms falls short of its mean by less than the margin."""
        deviation = np.linalg.norm(contrasts @ self.root, axis=-1)
        if not self.freedom:
            return np.where(deviation > 0, np.inf, 0)
        return special.stdtrit(self.freedom, probability) * deviation

    def lower_bound(self, contrasts: np.ndarray, probability: float) -> np.ndarray:
        return contrasts @ self.mean - self.margin(contrasts, probability)


def fit(space: Space, recipes: np.ndarray, seeds: np.ndarray, scores: np.ndarray, folds: int) -> Posterior:
    """Fit the runs that have a score. The scales of the prior are learnt by MacKay's fixed-point updates."""
    finished = np.isfinite(scores)
    recipes, seeds, scores = recipes[finished], seeds[finished], scores[finished]
    terms = space.terms(recipes)
    count, width = terms.shape
    prior = _Prior(space, recipes, seeds, folds)
    columns = np.hstack([terms, prior.nuisance_columns])
    targets, unit = _standardise(scores)
    expected = np.zeros(width)
    if unit:
        expected[-4:] = space.shared_expectations()
    expected_scores = terms @ expected
    expected_scores -= expected_scores.sum() / max(count, 1)

    trust = np.ones(count)  # each run's precision, relative to a usual run's
    sigma = targets.std() / 3 if unit else 1.0
    for iteration in range(ITERATIONS + 1):
        deviations = np.sqrt(prior.variances())
        design = columns * deviations * np.sqrt(trust)[:, None]
        root = _inverse_root(design.T @ design + np.eye(len(deviations)))
        whitened = design @ root
        surprises = (targets - sigma * expected_scores) * np.sqrt(trust)
        weights = root @ (whitened.T @ surprises)
        residuals = surprises - design @ weights
        leverages = (whitened**2).sum(axis=1)
        if not unit or iteration == ITERATIONS:
            break
        sigma = np.sqrt(max(surprises @ residuals / (count - 1), 1e-12))
        prior.learn(sizes=(weights / sigma) ** 2, measured=1 - (root**2).sum(axis=1))
        trust = (NOISE_FREEDOM + 1 - leverages) / (NOISE_FREEDOM + (residuals / sigma) ** 2 / trust)

    return Posterior(
        mean=expected + (deviations * weights)[:width] / sigma,
        root=(deviations[:, None] * root)[:width],
        sigma=float(sigma * unit),
        freedom=max(count - float(leverages.sum()), 1) if count > 1 else 0,
    )


class _Prior:
    """The variance of every column: the terms of a recipe, then those of the seed and the fold that it ran on."""

    def __init__(self, space: Space, recipes: np.ndarray, seeds: np.ndarray, folds: int) -> None:
        self.space = space
        in_seed = seeds[:, None] == np.unique(seeds)
        in_fold = (seeds % folds)[:, None] == np.unique(seeds % folds)
        presence = np.sqrt(space.strengths(recipes))
        preferences = [presence * inside[:, None] for inside in in_fold.T] if folds > 1 else []
        self.nuisance_columns = np.hstack([in_fold, in_seed, *preferences])

        widths = {
            "curve": len(space.curve_candidates),
            "pair": len(space.pairs[0]),
            "shared": len(space.shared_expectations()),
            "offset": in_fold.shape[1],
            "seed": in_seed.shape[1],
            "fold": len(preferences) * space.size,
        }
        ends = np.cumsum(list(widths.values()))
        self.width = ends[-1]
        self.blocks = {name: slice(end - widths[name], end) for name, end in zip(widths, ends, strict=True)}
        self.guesses = {"pair": PAIR_VARIANCE, "seed": SEED_VARIANCE, "fold": FOLD_VARIANCE}
        self.scales = {**self.guesses, "shared": SHARED_VARIANCE, "offset": OFFSET_VARIANCE}
        self.curves = np.full(space.size, 4 * CURVE_VARIANCE)  # from above, or large effects would pass for noise

    def variances(self) -> np.ndarray:
        variances = np.empty(self.width)
        for name, scale in self.scales.items():
            variances[self.blocks[name]] = scale
        variances[self.blocks["curve"]] = self.curves[self.space.curve_candidates]
        first, second = self.space.pairs
        variances[self.blocks["pair"]] *= np.sqrt(self.curves[first] * self.curves[second])
        return variances

    def learn(self, sizes: np.ndarray, measured: np.ndarray) -> None:
        """`sizes` is each squared weight over its prior variance; `measured`, from 0 to 1, how well runs fix it."""
        block, owners = self.blocks["curve"], self.space.curve_candidates
        seen = self.curves * np.bincount(owners, sizes[block]) + CURVE_GUESS_WEIGHT * CURVE_VARIANCE
        self.curves = seen / (np.bincount(owners, measured[block]) + CURVE_GUESS_WEIGHT)
        for name, guess in self.guesses.items():
            block = self.blocks[name]
            total = self.scales[name] * sizes[block].sum() + GUESS_WEIGHT * guess
            self.scales[name] = total / (measured[block].sum() + GUESS_WEIGHT)


def _standardise(scores: np.ndarray) -> tuple[np.ndarray, float]:
    """Scores with a mean of 0 and a range of 1, and the range that they had."""
    if len(scores) < 2 or not np.ptp(scores):
        return np.zeros(len(scores)), 0.0
    # A diverged loss can be millions, beyond any Student-t. The first runs are the most varied, so they set the fence.
    low, high = np.quantile(scores[:20], [0.25, 0.75])
    if high > low:
        scores = np.maximum(scores, low - 20 * (high - low))
    unit = float(np.ptp(scores))
    return (scores - scores.mean()) / unit, unit


def _inverse_root(precision: np.ndarray) -> np.ndarray:
    """The triangular R for which R @ R.T is the inverse of `precision`."""
    return linalg.lapack.dtrtri(linalg.cholesky(precision, check_finite=False))[0]
