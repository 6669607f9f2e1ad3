"""How much a gain depends on which examples happen to be in the evaluation set."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from ablate.analysis.criteria import Criteria
from ablate.analysis.verdicts import Effect

ENOUGH_GROUPS = 8
BATCHES, BATCH = 20, 50  # resamples come in batches, to bound memory on large evaluation sets

# Numerators and denominators, each (examples, columns). The metric is the mean over columns of the ratio of sums.
Counts = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Sampling:
    """How much a gain depends on which examples the evaluation set holds.

    Args:
        reach: Half the width of the interval that the choice of examples alone would give.
        examples, groups: How many examples, and how many speakers or groups, the set holds.

    Example:
        >>> from ablate.analysis import Effect, Sampling
        >>> Sampling(reach=4).widen(Effect("noise", gain=6, low=3, high=9, margin=1, seeds=5)).low
        1.0
    """

    reach: float
    examples: int = 0
    groups: int = 0

    @property
    def by_group(self) -> bool:
        return self.groups >= ENOUGH_GROUPS

    def widen(self, effect: Effect) -> Effect:
        reach = math.hypot(effect.high - effect.gain, self.reach)
        return replace(effect, low=effect.gain - reach, high=effect.gain + reach)


def bootstrap(recipe: Sequence[Counts], baseline: Sequence[Counts], groups: np.ndarray, criteria: Criteria) -> Sampling:
    """Resample whole groups, or examples where groups are few, in the same way for every run of both arms.

    Args:
        recipe, baseline: For each run of that arm, the metric's numerators and denominators, each (examples, columns).
        groups: Each example's speaker or group, or "" where it has none.
        criteria: Gives the level and the scale.

    Example:
        >>> import numpy as np
        >>> from ablate.analysis import Criteria, bootstrap
        >>> def run(right):  # of 100 examples
        ...     return np.arange(100)[:, None] < right, np.ones((100, 1))
        >>> round(bootstrap([run(80)], [run(70)], np.full(100, ""), Criteria()).reach, 2)
        0.06
    """
    known = Sampling(math.inf, len(groups), len(set(groups.tolist()) - {""}))
    names = [group if known.by_group and group else row for row, group in enumerate(groups.tolist())]
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    units = len(numbers)
    if units < 2:
        return known

    counts = np.array([*recipe, *baseline], dtype=float).transpose(
        2, 1, 0, 3
    )  # example, side of the ratio, run, column
    totals = np.zeros((units, *counts.shape[1:]))
    np.add.at(totals, [numbers[name] for name in names], counts)

    generator = np.random.default_rng(0)
    gains = []
    for _ in range(BATCHES):
        weights = generator.multinomial(units, np.full(units, 1 / units), size=BATCH)
        above, below = np.tensordot(weights, totals, axes=1).swapaxes(0, 1)
        ratios = np.divide(above, below, out=np.zeros_like(above), where=below != 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = ratios.sum(axis=2) / (below != 0).sum(axis=2)
            merits = np.log(scores) if criteria.scale == "ratio" else scores
            gains.append(merits[:, : len(recipe)].mean(axis=1) - merits[:, len(recipe) :].mean(axis=1))

    finite = np.concatenate(gains)[np.isfinite(np.concatenate(gains))]
    if len(finite) < BATCHES * BATCH / 2:
        return known
    error = finite.std(ddof=1) * math.sqrt(units / (units - 1))
    return replace(known, reach=float(error * -special.stdtrit(units - 1, (1 - criteria.level) / 2)))
