import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ablate.analysis import Criteria, analyse, compare, conclude
from ablate.designs import Factorial, Forward, Question, Singles
from ablate.errors import InputError

HARDNESS = np.array([0, -20, 10, -5])
GAINS = np.array([3.0, 1.0, 4.0, 2.5])


def runs(by_fold, seeds=8):
    noise = np.random.default_rng(abs(int(by_fold.sum()))).normal(0, 0.01, seeds)
    return {seed: 70 + by_fold[seed % 4] + noise[seed] for seed in range(seeds)}


@pytest.mark.parametrize("design", ["singles", "factorial"])
def test_the_interval_is_the_corrected_t_interval_over_the_folds(design):
    scores = {"baseline": runs(HARDNESS), "noise": runs(HARDNESS + GAINS)}
    rows = [(arm, seed, score) for arm in scores for seed, score in scores[arm].items()]
    frame = pd.DataFrame(rows, columns=["arm", "seed", "score"])
    [effect] = analyse(frame, "score", True, design=design, folds=4).gains
    reach = stats.t.ppf(0.975, 3) * GAINS.std(ddof=1) * math.sqrt(1 / 4 + 1 / 3)
    assert (effect.gain, effect.high - effect.gain) == pytest.approx((GAINS.mean(), reach), rel=0.02)
    assert (effect.verdict, effect.seeds, effect.more_seeds) == ("unclear", 8, None)


def test_an_arm_gains_nothing_by_failing_on_the_hardest_fold():
    scores = {"baseline": runs(HARDNESS, 4), "noise": runs(HARDNESS - 1, 4) | {1: math.nan}}
    conclusion = conclude(scores, Criteria(folds=4), "singles")
    [effect] = conclusion.analysis.gains
    assert (effect.gain, effect.verdict, conclusion.recipe) == (pytest.approx(-1, abs=0.05), "hurts", "baseline")


@pytest.mark.parametrize("design", ["singles", "factorial"])
@pytest.mark.parametrize("seeds", [(), (0, 4, 8)])
def test_runs_of_one_fold_or_none_give_no_verdict(design, seeds):
    scores = {arm: {seed: gain + seed**gain / 100 for seed in seeds} for arm, gain in (("baseline", 1), ("noise", 2))}
    [effect] = compare(scores, Criteria(folds=4), design).gains
    assert effect.why
    assert effect.low == -math.inf or math.isnan(effect.low)


@pytest.mark.parametrize(
    ("design", "seeds", "counts"),
    [(Singles(), 5, {8}), (Forward(), 1, {4}), (Factorial(), None, {4}), (Singles(), "auto", {4, 12})],
)
def test_every_arm_gets_whole_folds_and_the_confirmation_none(design, seeds, counts):
    question, asked = Question(tuple("abcd"), seeds, first_seed=3, longer=("a",), folds=4), {}
    random = np.random.default_rng(0)
    design.follow(question, lambda run: asked.setdefault(run, 70 + 30 * ("d" in run.arm) + random.normal(0, 2)))
    frame = pd.DataFrame([{**vars(run), "fold": question.fold_of(run)} for run in asked])
    assert set(frame[frame["phase"] == "search"].groupby("arm").size()) == counts
    assert frame["fold"].isna().tolist() == (frame["phase"] == "confirm").tolist()
    per_fold = frame.groupby(["phase", "arm", "fold"]).size().unstack()
    assert (per_fold.nunique(axis=1, dropna=False) == 1).all()
    assert len(asked) <= design.most_runs(question)


def test_wrong_folds_are_refused_by_name():
    for wrong in ("x", [1], None, 0, True, math.nan, 10**9):
        for make in (Question, Criteria):
            with pytest.raises(InputError, match="folds must be"):
                make(folds=wrong)
    with pytest.raises(InputError, match="at most 999"):
        Question(seeds=1000, folds=3)
    with pytest.raises(InputError, match="whole number"):
        compare({"baseline": {"a": 1.0}, "noise": {"a": 2.0}}, Criteria(folds=2))
