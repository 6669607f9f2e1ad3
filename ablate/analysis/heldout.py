"""How much an estimate depends on which speakers and clips happen to be held out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from ablate.analysis.scores import Influence

ENOUGH_GROUPS = 8


@dataclass(frozen=True)
class HeldOut:
    """The runs behind an estimate, which is a weighted sum of their merits. Each field has an entry for each run.

    Without `influences`, each held-out set counts as one example.
    """

    merits: np.ndarray
    repeats: Sequence[Any]
    sets: Sequence[str]
    influences: Sequence[Influence] | None = None

    @cached_property
    def groups(self) -> int:
        """How many speakers or other groups the sets hold. A clip that has none is a group of its own."""
        return sum(units.max() + 1 for units in self._units(by_group=True).values())

    def reach(self, weights: np.ndarray, tail: float | np.ndarray) -> np.ndarray:
        """For each row of weights, how far other held-out groups might move the estimate, beyond the seeds' luck."""
        by_group, by_clip = (self.reach_of_units(weights, tail, by_group=each, net=True) for each in (True, False))
        return by_group if self.groups >= ENOUGH_GROUPS else np.maximum(by_group, by_clip)

    def reach_of_units(self, weights: np.ndarray, tail: float | np.ndarray, *, by_group: bool, net: bool) -> np.ndarray:
        """From the spread between groups or clips. With `net`, less what the seeds' own spread accounts for."""
        totals, chance = self._totals(weights, by_group)
        count = totals.shape[1]
        if count < 2:
            return np.zeros(len(weights))
        variance, freedom = (totals**2).sum(axis=1) * count / (count - 1), float(count - 1)
        if count >= ENOUGH_GROUPS:
            variance = np.maximum(variance - chance * net, 0)
        elif (sizes := (weights**2).sum(axis=1)).all():
            # A few groups say little about one gain, so the gains lend each other their spread. They share runs,
            # so each counts for half.
            variance = np.maximum(variance, sizes * np.mean(variance / sizes))
            freedom *= max(np.linalg.matrix_rank(weights) / 2, 1)
        return np.sqrt(variance) * -special.stdtrit(freedom, tail)

    def _totals(self, weights: np.ndarray, by_group: bool) -> tuple[np.ndarray, np.ndarray]:
        """How far each unit moves each estimate, and the variance that the luck of single runs alone gives that."""
        totals, chance = [], np.zeros(len(weights))
        for name, units in self._units(by_group).items():
            runs = self._runs_in[name]
            shares = np.bincount(units) / len(units)
            # A set that differs from the others does so through its units.
            lead = weights[:, runs] @ self.merits[runs] - len(runs) / len(self.merits) * (weights @ self.merits)
            totals.append(np.outer(lead, shares))
            if self.influences is None:
                continue
            moves = np.array([np.bincount(units, self.influences[run].values) for run in runs])
            totals[-1] += (whole := weights[:, runs] @ moves)
            repeats = list(dict.fromkeys(self.repeats[run] for run in runs))
            members = np.array([[self.repeats[run] == repeat for run in runs] for repeat in repeats])
            if len(repeats) > 1 and not np.ptp(members.sum(axis=1)):  # a missing run would leave its clips uncancelled
                apart = (((weights[:, runs] * member) @ moves - whole / len(repeats)) ** 2 for member in members)
                chance += sum(each.sum(axis=1) for each in apart) * len(repeats) / (len(repeats) - 1)
        return np.hstack(totals), chance

    @cached_property
    def _runs_in(self) -> dict[str, list[int]]:
        return {name: [run for run, its in enumerate(self.sets) if its == name] for name in dict.fromkeys(self.sets)}

    def _units(self, by_group: bool) -> dict[str, np.ndarray]:
        """For each set, the number of each example's group or clip."""
        if self.influences is None:
            return {name: np.zeros(1, int) for name in self._runs_in}
        units = {}
        for name, (run, *_) in self._runs_in.items():
            clips, groups = self.influences[run].clips, self.influences[run].groups
            named = -1 - np.unique(groups, return_inverse=True)[1]
            units[name] = np.unique(np.where((groups != "") & by_group, named, clips), return_inverse=True)[1]
        return units
