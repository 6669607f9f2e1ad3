"""Whether the model learned anything. If not, a gain is a difference between two ways of guessing."""

from collections.abc import Iterator
from statistics import fmean

import numpy as np
import pandas as pd
from scipy import special

from ablate.analysis.arms import BASELINE
from ablate.analysis.evidence import Evidence
from ablate.analysis.heldout import ENOUGH_GROUPS, HeldOut
from ablate.analysis.means import ROUNDING
from ablate.analysis.measurements import CONFIRM, SEARCH

TAIL = 0.005  # of each of up to four tests. A model that has learnt is seldom near it.
MOST_RUNS = 40  # in one test: each costs a look at its per-example scores


def beats_chance(evidence: Evidence) -> bool:
    """Whether the baseline, a finalist or the search's arms as a whole clearly beat a guess on clean audio."""
    measured = evidence.measured
    runs = measured.by_run.assign(chance=measured.by_run["held_out"].map(evidence.chance).astype(float))
    runs["lead"] = measured.objective.criteria.sign * (measured.values("clean") - runs["chance"])
    runs = runs[runs["lead"].notna() & runs["phase"].isin([SEARCH, CONFIRM])]
    return runs.empty or any(_leads(evidence, some.head(MOST_RUNS)) for some in _witnesses(runs) if len(some))


def chance_level(evidence: Evidence) -> float:
    """The mean over the held-out sets of the best score that a guess reaches."""
    return fmean(evidence.chance.values())


def _witnesses(runs: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Sets of runs that were not picked for their scores."""
    yield runs[runs["arm"] == BASELINE]
    yield runs[runs["phase"] == SEARCH]
    yield from (some for _, some in runs[(runs["phase"] == CONFIRM) & (runs["arm"] != BASELINE)].groupby("arm"))


def _leads(evidence: Evidence, runs: pd.DataFrame) -> bool:
    leads, sets = runs["lead"].to_numpy(), runs["held_out"]
    influences = [each for row in runs.index if (each := evidence.measured.influence(row, "clean"))]
    if len(influences) < len(runs):
        luck = -special.stdtrit(len(leads) - 1, 5 * TAIL) * runs["lead"].sem() if len(leads) > 1 else 0
        return bool(leads.mean() > luck + ROUNDING)
    weights = (1 / sets.map(sets.value_counts()).to_numpy() / sets.nunique())[None]
    # Centred within each set: that sets differ in how far they lead is no sign of guessing.
    held_out = HeldOut(np.zeros(len(runs)), runs.index.tolist(), sets.tolist(), influences)
    reach = held_out.reach_of_units(weights, TAIL, by_group=held_out.groups >= ENOUGH_GROUPS, net=False)
    return bool((weights @ leads)[0] > reach[0] + ROUNDING)
