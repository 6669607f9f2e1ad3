"""The analysis of a pandas frame of runs."""

import math
from pathlib import Path

import pandas as pd

from ablate.analysis.arms import BASELINE, tidy
from ablate.analysis.comparisons import Comparison, comparison_of
from ablate.analysis.criteria import MOST_FOLDS, Criteria, check_whole
from ablate.analysis.scores import Scores
from ablate.analysis.verdicts import Analysis
from ablate.errors import InputError
from ablate.tables import Table


def analyse(
    runs: pd.DataFrame,
    metric: str,
    higher_is_better: bool,
    *,
    baseline: str = BASELINE,
    margin: float | None = None,
    level: float = 0.95,
    scale: str = "points",
    design: str | Comparison = "sweep",
    looks: int = 1,
    folds: int = 1,
) -> Analysis:
    """Each arm's gain over the baseline, and the interaction of each pair `a+b` whose parts were run too.

    Args:
        runs: A row per run, with the columns `arm`, `seed` and the metric, and perhaps `status`.
        metric: The column of scores.
        baseline: The name of the arm without augmentation.
        higher_is_better: False for an error or a loss.
        margin: The smallest gain worth having, in the metric's units, or as a fraction on the ratio scale.
            By default 1% of the baseline's score, or 5% of its error.
        level: The chance that all the intervals of a table hold.
        scale: "points" for differences of scores, "ratio" for their ratios.
        design: The name of the design that chose the runs, or a comparison. With "factorial" gains are averages over
            the other candidates; with "leave_one_out", what each part adds to the full recipe.
        looks: How often the scores were examined on the way. The error rate is split between the looks.
        folds: Above 1, a run was validated on the fold `seed % folds`, and the intervals include how much a gain
            varies between folds. A column `fold` says the same run by run.

    Example:
        >>> import pandas as pd
        >>> from ablate.analysis import analyse
        >>> runs = pd.DataFrame({"arm": ["baseline", "noise"] * 2, "seed": [0, 0, 1, 1], "wer": [25, 15, 26, 16]})
        >>> analyse(runs, "wer", higher_is_better=False).effects[["arm", "gain", "verdict"]]
             arm  gain verdict
        0  noise  10.0   helps
    """
    criteria = Criteria(higher_is_better, margin, level, scale, looks)
    scores = scores_of(with_folds_by_seed(runs, folds), metric, baseline)
    if BASELINE not in scores and comparison_of(design).needs_baseline:
        raise InputError(f"no arm is named {baseline!r}: name the baseline, one of {', '.join(list(scores)[:12])}")
    return comparison_of(design).analyse(scores, criteria)


def with_folds_by_seed(runs: pd.DataFrame, folds: int) -> pd.DataFrame:
    """The runs with a column `fold`, for a table in which the folds took turns by seed."""
    check_whole("folds", folds, 1, MOST_FOLDS)
    if folds == 1 or "seed" not in runs:
        return runs
    if not pd.api.types.is_numeric_dtype(runs["seed"]) or (runs["seed"] % 1).any():
        raise InputError("with folds, each seed must be a whole number")
    return runs.assign(fold=runs["seed"] % folds)


def scores_of(runs: pd.DataFrame, metric: str, baseline: str = BASELINE) -> Scores:
    """A frame's scores by arm and seed. A run that did not finish scores NaN."""
    if missing := [column for column in ("arm", "seed", metric) if column not in runs]:
        raise InputError(f"the runs have no column {missing[0]!r}; they have {', '.join(map(str, runs.columns))}")
    for column in ("condition", "split", "phase"):
        if column in runs and runs[column].nunique(dropna=False) > 1:
            mixed = ", ".join(map(str, runs[column].unique()))
            raise InputError(f"the runs mix more than one {column} ({mixed}): analyse one at a time")
    if runs[["arm", "seed"]].isna().any(axis=None):
        raise InputError("a run has no arm or no seed: fill them in")
    values = _scores(runs[metric], metric)
    if "status" in runs:
        values = values.where(runs["status"].astype(str).str.lower() == "finished", math.nan)

    names = runs["arm"].astype(str).tolist()
    if baseline != BASELINE and BASELINE in names:
        raise InputError(f"an arm is named {BASELINE!r} but the baseline is {baseline!r}: rename that arm")
    arms = [BASELINE if name == baseline else tidy(name) for name in names]
    folds = runs["fold"].map(str).tolist() if "fold" in runs else [""] * len(runs)
    return Scores.of_runs(list(zip(arms, runs["seed"].tolist(), folds, values.tolist(), strict=True)))


def _scores(column: pd.Series, metric: str) -> pd.Series:
    """pandas leaves a column as text if a cell is `81.0%` or `-`."""
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    cells = [str(cell).strip() for cell in column.tolist()]
    try:
        scores = Table(Path("runs"), {metric: cells}, list(range(1, len(cells) + 1))).scores(metric)
    except InputError as error:
        raise InputError(f"the column {metric!r} must hold numbers: {error}") from None
    return pd.Series(scores, column.index, dtype=float)
