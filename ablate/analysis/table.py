"""The analysis of a pandas frame of runs."""

import math
from typing import Any

import pandas as pd

from ablate.analysis.arms import BASELINE, tidy
from ablate.analysis.criteria import Criteria, ScoresByArm
from ablate.analysis.verdicts import Analysis, compare


def analyse(
    runs: pd.DataFrame,
    metric: str,
    higher_is_better: bool,
    *,
    baseline: str = BASELINE,
    margin: float | None = None,
    level: float = 0.95,
    scale: str = "points",
    design: str = "sweep",
    looks: int = 1,
) -> Analysis:
    """Each arm's gain over the baseline, and the interaction of each pair `a+b` whose parts were run too.

    `runs` has a row per run, with `arm`, `seed` and the metric. With `design="factorial"` effects are averages over
    the other factors; with `"leave_one_out"`, what each part adds to the full recipe.
    """
    criteria = Criteria(higher_is_better, margin, level, scale, looks)
    scores = scores_of(runs, metric, baseline)
    if BASELINE not in scores and design not in ("factorial", "leave_one_out"):
        raise ValueError(f"no arm is named {baseline!r}: name the baseline, one of {', '.join(list(scores)[:12])}")
    return compare(scores, criteria, design)


def scores_of(runs: pd.DataFrame, metric: str, baseline: str = BASELINE) -> ScoresByArm:
    """The scores by arm and seed, of rows that may be pooled. A run that did not finish scores NaN."""
    if missing := [column for column in ("arm", "seed", metric) if column not in runs]:
        raise ValueError(f"the runs have no column {missing[0]!r}; they have {', '.join(map(str, runs.columns))}")
    for column in ("condition", "split", "phase"):
        if column in runs and runs[column].nunique(dropna=False) > 1:
            mixed = ", ".join(map(str, runs[column].unique()))
            raise ValueError(f"the runs mix more than one {column} ({mixed}): analyse one at a time")
    if runs[["arm", "seed"]].isna().any(axis=None):
        raise ValueError("a run has no arm or no seed: fill them in")
    try:
        values = runs[metric].astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"the column {metric!r} must hold numbers: {error}") from None
    if "status" in runs:
        values = values.where(runs["status"].astype(str).str.lower() == "finished", math.nan)

    scores: dict[str, dict[Any, float]] = {}
    for name, seed, value in zip(runs["arm"].astype(str), runs["seed"].tolist(), values.tolist(), strict=True):
        if name == BASELINE != baseline:
            raise ValueError(f"an arm is named {BASELINE!r} but the baseline is {baseline!r}: rename that arm")
        arm = BASELINE if name == baseline else tidy(name)
        if seed in scores.setdefault(arm, {}):
            raise ValueError(f"{name} with seed {seed} appears more than once: keep one row per arm and seed")
        scores[arm][seed] = value
    return scores
