"""What every estimate is made from: each arm's score in each of its runs, and the held-out clips that gave it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ablate.errors import InputError

# By arm, then by repeat. A repeat is a seed, or a seed and a held-out set where one seed was scored on several.
ScoresByArm = Mapping[str, Mapping[Any, float]]


@dataclass(frozen=True)
class Influence:
    """How far each held-out example moves a run's score. The values sum to 0."""

    values: np.ndarray
    clips: np.ndarray  # each example's clip, which several conditions may share
    groups: np.ndarray  # each example's speaker or other group, or "" where that is unknown

    @classmethod
    def of_tally(cls, numerator: np.ndarray, denominator: np.ndarray, groups: np.ndarray) -> Self:
        """The influences on a mean over columns of ratios of sums, to first order."""
        totals = denominator.sum(axis=0)
        above, below = numerator[:, totals != 0], denominator[:, totals != 0]
        ratios = above.sum(axis=0) / totals[totals != 0]
        return cls(((above - below * ratios) / totals[totals != 0]).mean(axis=1), np.arange(len(groups)), groups)

    @classmethod
    def weighted(cls, parts: Sequence[tuple[float, "Influence"]]) -> Self:
        """The influences on a weighted sum of scores."""
        return cls(
            np.concatenate([weight * part.values for weight, part in parts]),
            np.concatenate([part.clips for _, part in parts]),
            np.concatenate([part.groups for _, part in parts]),
        )


class Scores(dict[str, dict[Any, float]]):
    """Scores by arm and repeat, NaN for a run that failed, that also know which held-out set gave them."""

    def __init__(self, scores: ScoresByArm, held_out: Mapping[Any, str] | None = None) -> None:
        super().__init__({arm: dict(runs) for arm, runs in scores.items()})
        self.held_out = held_out or {}  # by repeat
        self.influence: Callable[[str, Any], Influence | None] = lambda arm, repeat: None

    @classmethod
    def of(cls, scores: ScoresByArm) -> "Scores":
        return scores if isinstance(scores, Scores) else cls(scores)

    @classmethod
    def of_runs(
        cls,
        runs: Sequence[tuple[str, Any, str, float]],
        influence_of_row: Callable[[int], Influence | None] = lambda row: None,
    ) -> Self:
        """Each run is its arm, its seed, the name of its held-out set and its score."""
        seeds_recur = len({(seed, name) for _, seed, name, _ in runs}) > len({seed for _, seed, _, _ in runs})
        held_out: dict[Any, str] = {}
        scores, rows = cls({}), {}
        for row, (arm, seed, name, score) in enumerate(runs):
            repeat = (seed, name) if seeds_recur else seed
            if repeat in scores.setdefault(arm, {}):
                raise InputError(f"{arm} with seed {seed} appears more than once: keep one row per arm and seed")
            scores[arm][repeat], held_out[repeat], rows[arm, repeat] = score, name, row
        scores.held_out = held_out
        scores.influence = lambda arm, repeat: influence_of_row(rows[arm, repeat])
        return scores
