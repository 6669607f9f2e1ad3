import numpy as np
import pytest
from scipy import stats

from ablate.analysis import Criteria, Effect, Sampling, bootstrap

EXAMPLES = 400
ALL_WRONG = np.zeros(EXAMPLES)


def reach(recipe, baseline, groups):
    counts = [[(np.asarray(right, float)[:, None], np.ones((EXAMPLES, 1)))] for right in (recipe, baseline)]
    return bootstrap(*counts, np.asarray(groups, str), Criteria()).reach


def test_resampling_examples_matches_the_paired_t_interval():
    recipe, baseline = np.random.default_rng(0).random((2, EXAMPLES)) < 0.8
    low, high = stats.ttest_rel(recipe * 1.0, baseline * 1.0).confidence_interval()
    assert reach(recipe, baseline, [""] * EXAMPLES) == pytest.approx((high - low) / 2, rel=0.1)


def test_examples_on_which_both_arms_agree_add_nothing():
    right = np.arange(EXAMPLES) % 2
    assert reach(right, right, [""] * EXAMPLES) == 0


def test_a_gain_that_comes_from_few_speakers_is_less_sure():
    speakers = np.arange(EXAMPLES) % 10
    assert reach(speakers < 2, ALL_WRONG, speakers) > 5 * reach(speakers < 2, ALL_WRONG, [""] * EXAMPLES)


def test_too_few_speakers_fall_back_on_examples():
    speakers = np.arange(EXAMPLES) % 3
    assert reach(speakers == 0, ALL_WRONG, speakers) == reach(speakers == 0, ALL_WRONG, [""] * EXAMPLES)


def test_the_two_sources_of_error_add_as_variances():
    widened = Sampling(reach=4).widen(Effect("a", 4, 1, 7, margin=1, seeds=5))
    assert (widened.low, widened.high, widened.verdict) == (-1, 9, "unclear")
