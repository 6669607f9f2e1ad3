"""Made-up training problems whose best recipe is known. Scores are in σ, the noise between seeds of the objective.

A run is scored in three conditions (clean, noisy, reverberant), and the objective is their mean. The sizes of the
noise and of the effects are of the order seen under results/. The shapes of the curves, the cost of a heavy load
and all that the last three kinds add are assumptions.
"""

from collections.abc import Sequence

import numpy as np

SMOOTH_KINDS = ("usual", "faint", "generous", "barren")
ROUGH_KINDS = ("steps", "cliff", "diverging")  # the search's model is wrong here
KINDS = (*SMOOTH_KINDS, *ROUGH_KINDS, "inert")  # in an inert world no candidate does anything

STRENGTHS = np.array([0, 0.5, 1, 2])  # by level
CONDITIONS = 3
CLEAN = 0
CONDITION_CORRELATION = 0.3
DIVERGED_LOSS = (3, 15)
ROLE_SHARES = {"generous": (0.85, 0.1, 0.05), "barren": (0, 0.5, 0.5), "inert": (0, 1, 0)}  # helps, idle, hurts
USUAL_ROLE_SHARES = (0.45, 0.25, 0.3)


class World:
    """8 to 12 candidates, each with a benefit that levels off and a harm that keeps growing with its strength.

    Each of `folds` groups of validation speakers likes or dislikes each candidate, with the deviation `speaker_bias`.
    """

    def __init__(self, kind: str, seed: int, folds: int = 1, speaker_bias: float = 0) -> None:
        self.kind, self.key = kind, (seed, KINDS.index(kind))
        rng = self.stream("world")
        self.size = size = int(rng.integers(8, 13))
        self.names = [f"part{number:02}" for number in rng.permutation(size)]
        self.baseline = np.zeros(size, int)

        benefits, harms = _effects_at_medium(kind, size, rng)
        saturation, steepness = rng.uniform(0.7, 3, (size, 1)), rng.uniform(1.2, 2, (size, 1))
        self.benefits = (np.expm1(-saturation * STRENGTHS) / np.expm1(-saturation))[..., None] * benefits[:, None]
        self.harms = (STRENGTHS**steepness)[..., None] * harms[:, None]
        active = harms.any(axis=1)
        others = 3 + rng.permutation(size - 3)
        self.substitutes = [(group, rng.uniform(0.3, 1)) for group in ([0, 1], others[:3], others[3:5])]
        self.synergies = np.triu(rng.normal(0, 0.2, (size, size)), 1) * np.outer(active, active)
        self.burdens = active * rng.uniform(0.3, 1.7, size) / max(active.sum(), 1)  # all at medium: a load near 1
        self.load_cost = rng.uniform(0, 1) if kind == "generous" else rng.uniform(0.5, 3)
        self.seed_share = rng.uniform(0, 0.6)  # of the variance, common to the runs with one seed
        self.cliff_load = rng.uniform(0.55, 1.1)
        self.trios = []
        if kind == "steps":
            self.harms[active, 1:] += rng.normal(0, 0.6, (active.sum(), len(STRENGTHS) - 1, 1))
            for _ in range(8):
                members = rng.choice(np.flatnonzero(active), 3, replace=False)
                self.trios.append((members, rng.integers(1, 3, 3), rng.normal(0, 2)))
        self.preferences = rng.normal(0, speaker_bias, (folds, size))

    def stream(self, purpose: str) -> np.random.Generator:
        """Random numbers that no other world or purpose shares."""
        return np.random.default_rng([*self.key, *purpose.encode()])

    def expected(self, recipes: np.ndarray) -> np.ndarray:
        """The true score of each recipe in each condition, over all seeds and speakers."""
        return self._healthy_scores(recipes) - np.mean(DIVERGED_LOSS) * self._divergence_risk(recipes)[..., None]

    def value(self, recipes: np.ndarray) -> np.ndarray:
        return self.expected(recipes).mean(axis=-1)

    def clean_loss(self, recipes: np.ndarray) -> np.ndarray:
        return self.expected(self.baseline)[CLEAN] - self.expected(recipes)[..., CLEAN]

    def train(self, recipes: np.ndarray, seeds: Sequence[int], rng: np.random.Generator) -> np.ndarray:
        """One run's validation scores for each recipe."""
        shared = np.array([_noise(self.stream(f"seed {seed}"), 1)[0] for seed in seeds])
        noise = np.sqrt(self.seed_share) * shared + np.sqrt(1 - self.seed_share) * _noise(rng, len(seeds))
        diverged = rng.random(len(seeds)) < self._divergence_risk(recipes)
        preferences = self.preferences[np.array(seeds) % len(self.preferences)]
        bias = (np.sqrt(STRENGTHS[recipes]) * preferences).sum(axis=1)
        accidents = bias - diverged * rng.uniform(*DIVERGED_LOSS, len(seeds))
        return self._healthy_scores(recipes) + noise + accidents[:, None]

    def optimum(self, allowed_clean_loss: float = np.inf) -> tuple[float, np.ndarray]:
        """The best value and its recipe, by changing one level at a time from 100 random starts."""
        recipes = np.random.default_rng(0).choice(4, (100, self.size), p=(0.4, 0.3, 0.2, 0.1))
        recipes[0] = self.baseline
        for _ in range(4):
            recipes = np.unique(recipes, axis=0)
            for candidate in range(self.size):
                variants = np.repeat(recipes[:, None], len(STRENGTHS), axis=1)
                variants[..., candidate] = range(len(STRENGTHS))
                worth = self.value(variants)
                if np.isfinite(allowed_clean_loss):
                    excess = self.clean_loss(variants) - allowed_clean_loss
                    worth = np.where(excess > 0, -1000 - excess, worth)
                recipes[:, candidate] = worth.argmax(axis=1)
        return float(worth.max()), recipes[worth.max(axis=1).argmax()]

    def _healthy_scores(self, recipes: np.ndarray) -> np.ndarray:
        everyone = np.arange(self.size)
        benefits = self.benefits[everyone, recipes]
        scores = (benefits - self.harms[everyone, recipes]).sum(axis=-2)
        for group, overlap in self.substitutes:  # at an overlap of 1, only the group's best member counts
            scores -= overlap * (benefits[..., group, :].sum(axis=-2) - benefits[..., group, :].max(axis=-2))
        presence, load = np.sqrt(STRENGTHS[recipes]), self._load(recipes)
        common = ((presence @ self.synergies) * presence).sum(axis=-1) - self.load_cost * load**2
        for members, least_levels, reward in self.trios:
            common = common + reward * (recipes[..., members] >= least_levels).all(axis=-1)
        if self.kind == "cliff":
            common = common - 7 * (load > self.cliff_load)
        return scores + np.asarray(common)[..., None]

    def _divergence_risk(self, recipes: np.ndarray) -> np.ndarray:
        load = self._load(recipes)
        if self.kind == "cliff":
            return 0.04 + 0.2 * (load > self.cliff_load)
        return 0.05 + 0.1 * load if self.kind == "diverging" else 0.005 + 0.01 * load

    def _load(self, recipes: np.ndarray) -> np.ndarray:
        return STRENGTHS[recipes] @ self.burdens


def _effects_at_medium(kind: str, size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The benefit and the harm of each candidate in each condition."""
    role = rng.choice([1, 0, -1], size, p=ROLE_SHARES.get(kind, USUAL_ROLE_SHARES))
    net = role * _log_uniform(rng, 0.3, 1.8, size)
    side_effect = (role != 0) * rng.uniform(0.05, 0.5, size)
    benefits = (np.maximum(net, 0) + side_effect)[:, None] * CONDITIONS * rng.dirichlet([3] * CONDITIONS, size)
    harms = (np.maximum(-net, 0) + side_effect)[:, None] * CONDITIONS * rng.dirichlet([6] * CONDITIONS, size)
    if kind not in ("faint", "barren", "inert"):  # like noise and reverb: large gains, at a small cost on clean audio
        benefits[0] = _log_uniform(rng, 3, 11) * np.array([0.05, 2.5, 0.45])
        benefits[1] = _log_uniform(rng, 0.7, 10) * np.array([0.1, 1.2, 1.7])
        harms[:2] = rng.uniform(0.1, 0.7, (2, 1)) * np.array([1.8, 0.6, 0.6])
    if kind not in ("generous", "inert"):  # like frequency masks: a large harm
        benefits[2] = 0 if kind == "barren" else rng.uniform(0, 1.5)
        harms[2] = benefits[2] + _log_uniform(rng, 0.5, 3 if kind == "faint" else 9)
    return benefits, harms


def _log_uniform(rng: np.random.Generator, low: float, high: float, size: int | None = None) -> np.ndarray:
    return np.exp(rng.uniform(np.log(low), np.log(high), size))


def _noise(rng: np.random.Generator, runs: int) -> np.ndarray:
    """Correlated between the conditions, and such that their mean has a deviation of 1."""
    common, own = rng.normal(size=(runs, 1)), rng.normal(size=(runs, CONDITIONS))
    noise = np.sqrt(CONDITION_CORRELATION) * common + np.sqrt(1 - CONDITION_CORRELATION) * own
    return noise / np.sqrt(CONDITION_CORRELATION + (1 - CONDITION_CORRELATION) / CONDITIONS)
