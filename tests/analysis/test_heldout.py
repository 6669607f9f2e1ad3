"""On one held-out set, an interval covers the choice of its speakers or clips as well as the seeds."""

import numpy as np
import pytest
from scipy import stats

from ablate.analysis import Criteria
from ablate.analysis.scores import Influence, Scores
from ablate.analysis.verdicts import gains_between

CLIPS = np.arange(400)
ALL_WRONG, UNKNOWN = np.zeros(len(CLIPS)), np.full(len(CLIPS), "")


def gain(recipe, baseline, groups):
    """Every seed gets the same clips right, and its score has hardly any luck."""
    right = [np.asarray(each, float) for each in (recipe, baseline) for _ in range(5)]
    runs = [("ab"[row // 5], row % 5, "test", each.mean() + row**2 % 7 * 1e-6) for row, each in enumerate(right)]

    def influence(row):
        return Influence.of_tally(right[row][:, None], np.ones((len(CLIPS), 1)), np.asarray(groups, str))

    return gains_between(Scores.of_runs(runs, influence), {"": ("a", "b")}, Criteria())[0]


def test_without_groups_it_is_the_paired_t_interval_over_the_clips():
    recipe, baseline = np.random.default_rng(0).random((2, len(CLIPS))) < 0.8
    effect = gain(recipe, baseline, UNKNOWN)
    expected = stats.ttest_rel(recipe * 1.0, baseline * 1.0).confidence_interval()
    assert (effect.low, effect.high) == pytest.approx(tuple(expected), abs=1e-4)
    assert gain(recipe, recipe, UNKNOWN).floor == pytest.approx(0)


@pytest.mark.parametrize("speakers", [2, 4, 10])
def test_with_groups_it_is_the_t_interval_over_them(speakers):
    speaker = CLIPS % speakers
    effect = gain(speaker == 0, ALL_WRONG, speaker)
    expected = stats.ttest_1samp(np.arange(speakers) == 0, 0).confidence_interval()
    assert (effect.low, effect.high) == pytest.approx(tuple(expected), abs=1e-4)
    assert (effect.verdict, effect.more_seeds) == ("unclear", None)
    assert gain(speaker == 0, ALL_WRONG, UNKNOWN).verdict == "helps"


def test_a_few_groups_that_happen_to_agree_do_not_hide_the_choice_of_clips():
    right = CLIPS < 100
    assert gain(right, ALL_WRONG, CLIPS % 2).floor == pytest.approx(gain(right, ALL_WRONG, UNKNOWN).floor)
