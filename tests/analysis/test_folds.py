import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ablate.analysis import Criteria, analyse
from ablate.analysis.comparisons import EachAlone
from ablate.analysis.path import best_path, pick_of
from ablate.analysis.table import scores_of, with_folds_by_seed
from ablate.designs import Factorial, Forward, Question, Singles
from ablate.errors import InputError
from tests.simulated import follow, luck

HARDNESS = np.array([0, -20, 10, -5])
GAINS = np.array([3.0, 1.0, 4.0, 2.5])


def runs(by_fold, seeds=8):
    noise = np.random.default_rng(abs(int(by_fold.sum()))).normal(0, 0.01, seeds)
    return {seed: 70 + by_fold[seed % 4] + noise[seed] for seed in range(seeds)}


def frame(scores):
    rows = [(arm, seed, score) for arm in scores for seed, score in scores[arm].items()]
    return pd.DataFrame(rows, columns=["arm", "seed", "score"])


@pytest.mark.parametrize("design", ["singles", "factorial"])
def test_the_interval_is_the_t_interval_over_the_folds(design):
    table = frame({"baseline": runs(HARDNESS), "noise": runs(HARDNESS + GAINS)})
    [effect] = analyse(table, "score", True, design=design, folds=4).gains
    assert (effect.low, effect.high) == pytest.approx(
        tuple(stats.ttest_1samp(GAINS, 0).confidence_interval()), abs=0.05
    )
    assert effect.seeds == 8
    assert analyse(table.assign(fold=table["seed"] % 4), "score", True, design=design).gains == [effect]


def test_an_arm_gains_nothing_by_failing_on_the_hardest_fold():
    table = frame({"baseline": runs(HARDNESS, 4), "noise": runs(HARDNESS - 1, 4) | {1: math.nan}})
    [effect] = analyse(table, "score", True, folds=4).gains
    assert (effect.gain, effect.verdict) == (pytest.approx(-1, abs=0.05), "hurts")
    assert pick_of(best_path(scores_of(with_folds_by_seed(table, 4), "score"), Criteria(), EachAlone())) == "baseline"


def test_an_arm_that_ran_on_one_fold_gets_no_verdict():
    table = frame({"baseline": runs(HARDNESS), "noise": {0: 90.0, 4: 90.1}})
    [effect] = analyse(table, "score", True, folds=4).gains
    assert (effect.verdict, effect.low) == ("unclear", -math.inf)


@pytest.mark.parametrize(
    ("design", "seeds", "counts"),
    [(Singles(), 5, {8}), (Forward(), 1, {4}), (Factorial(), None, {4}), (Singles(), "auto", {4, 12})],
)
def test_folds_that_the_user_asks_for_get_as_many_runs_each(design, seeds, counts):
    question = Question(tuple("abcd"), seeds, first_seed=3, folds=4)
    rounds, _ = follow(design, question, lambda run: 70 + 30 * ("d" in run.arm) + 2 * luck(run))
    asked = pd.DataFrame([run for runs in rounds for run in runs])
    assert set(asked.groupby("arm").size()) == counts
    assert (asked.groupby(["arm", "fold"]).size().unstack().nunique(axis=1, dropna=False) == 1).all()
    assert len(asked) <= design.most_runs(question)


def test_wrong_folds_are_refused_by_name():
    table = frame({"baseline": {"a": 1.0}, "noise": {"a": 2.0}})
    for wrong in ("x", [1], None, 0, True, math.nan, 10**9):
        with pytest.raises(InputError, match="folds must be"):
            analyse(table, "score", True, folds=wrong)
    with pytest.raises(InputError, match="at most 999"):
        Question(seeds=1000, folds=3)
    with pytest.raises(InputError, match="whole number"):
        analyse(table, "score", True, folds=2)
