import math

import numpy as np
import pytest
from scipy import stats

from ablate.analysis import Criteria
from ablate.analysis.comparisons import EveryArm


def table(arms, seeds, luck, gain=0):
    random = np.random.default_rng(1)
    scores = 80 + luck * random.standard_normal(seeds) + random.standard_normal((arms, seeds))
    scores[1] += gain
    return {name: dict(enumerate(row)) for name, row in zip(["baseline", *"abcdefgh"], scores, strict=False)}


def gains(scores):
    return EveryArm().analyse(scores, Criteria()).gains


def first(scores):
    return gains(scores)[0]


def unpaired(scores):
    return {arm: {f"{arm}{seed}": score for seed, score in runs.items()} for arm, runs in scores.items()}


def test_two_arms_with_enough_seeds_get_the_paired_t_interval():
    scores = table(2, 13, luck=5)
    expected = stats.ttest_rel(*(list(scores[arm].values()) for arm in ("a", "baseline"))).confidence_interval()
    assert (first(scores).low, first(scores).high) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("arms", [2, 9])
def test_luck_that_all_arms_share_hides_no_gain(arms):
    scores = table(arms, 5, luck=50, gain=6)
    paired, apart = first(scores), first(unpaired(scores))
    assert (paired.verdict, apart.verdict, paired.gain) == ("helps", "unclear", apart.gain)


def test_an_arm_that_lost_its_unlucky_seed_gets_no_verdict_from_that():
    scores = table(9, 5, luck=50)
    scores["a"][min(scores["a"], key=scores["a"].get)] = math.nan
    lost, whole = gains(scores)[:2]
    assert lost.gain > 3 * (whole.high - whole.gain)
    assert lost.verdict == "unclear"


def test_a_noisy_arm_that_the_seeds_luck_hides_blinds_no_other():
    scores = table(9, 5, luck=50, gain=4)
    scores["b"] = {seed: score + 15 * (-1) ** seed for seed, score in scores["b"].items()}
    assert [effect.verdict for effect in gains(scores)[:2]] == ["helps", "unclear"]


@pytest.mark.parametrize(
    "scores",
    [
        {arm: {seed: gain + seed for seed in range(5)} for arm, gain in (("baseline", 70), ("a", 71))},
        table(2, 3, luck=1),
    ],
    ids=["exactly parallel", "too few runs"],
)
def test_arms_count_as_independent_where_blocks_cannot_show_the_noise(scores):
    assert first(scores) == first(unpaired(scores))
