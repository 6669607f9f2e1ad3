import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ablate.analysis import analyse
from ablate.analysis.verdicts import Effect, Pair

SPREAD = np.array([-1, -0.5, 0, 0.5, 1])


def runs(means, spread=0.1):
    """Five seeds for each arm, with exactly the given means."""
    rows = [
        (arm, seed, mean + spread * offset)
        for turn, (arm, mean) in enumerate(means.items())
        for seed, offset in enumerate(np.roll(SPREAD, turn))
    ]
    return pd.DataFrame(rows, columns=["arm", "seed", "score"])


def verdicts(analysis):
    return dict(zip(analysis.effects["arm"], analysis.effects["verdict"], strict=True))


def test_one_unpaired_arm_gets_the_two_sample_t_interval():
    table = runs({"baseline": 80, "a": 83}, spread=2)
    [effect] = analyse(table.assign(seed=table.index), "score", True).gains
    expected = stats.ttest_ind(table["score"][5:], table["score"][:5]).confidence_interval(0.95)
    assert (effect.gain, effect.low, effect.high) == pytest.approx((3, *expected))


def test_the_error_rate_is_split_between_arms_and_looks():
    table = runs({"baseline": 80, "a": 81, "b": 82}, spread=1)
    effect = analyse(table.assign(seed=table.index), "score", True, looks=3).gains[0]
    assert effect.high - effect.gain == pytest.approx(
        stats.t.isf(0.05 / 12, 12) * SPREAD.std(ddof=1) * math.sqrt(2 / 5)
    )


@pytest.mark.parametrize(("higher_is_better", "up", "down"), [(True, "helps", "hurts"), (False, "hurts", "helps")])
def test_a_positive_gain_is_better_whichever_way_the_metric_runs(higher_is_better, up, down):
    analysis = analyse(runs({"baseline": 20, "up": 22, "down": 18, "same": 20}), "score", higher_is_better)
    assert verdicts(analysis) == {"up": up, "down": down, "same": "no effect"}
    assert analysis.margin == pytest.approx(0.2 if higher_is_better else 1)


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(0.1, 0.2, "helps"), (-3, -0.1, "hurts"), (-1, 1, "no effect"), (0, 1.1, "unclear"), (-1.1, 0, "unclear")],
)
def test_a_verdict_follows_from_the_interval(low, high, verdict):
    assert Effect("a", (low + high) / 2, low, high, margin=1, seeds=5).verdict == verdict


@pytest.mark.parametrize(
    ("both", "added", "excess", "verdict"),
    [(82, -2, -4, "cancels"), (89, 5, 3, "synergy"), (84, 0, -2, "overlaps"), (86, 2, 0, "stacks")],
)
def test_a_pair_is_judged_against_its_better_part_and_their_sum(both, added, excess, verdict):
    [pair] = analyse(runs({"baseline": 80, "a": 82, "b": 84, "b+a": both}), "score", True).interactions.itertuples()
    assert (pair.first, pair.second, pair.verdict) == ("a", "b", verdict)
    assert (pair.added, pair.excess) == pytest.approx((added, excess))


def test_a_pair_that_loses_less_than_its_parts_is_not_praised():
    [pair] = analyse(runs({"baseline": 80, "a": 82, "b": 60, "a+b": 70}), "score", True).pairs
    assert (pair.verdict, round(pair.excess), round(pair.added)) == ("offsets", 8, -12)


def test_a_part_that_merely_hurts_does_not_cancel():
    assert Pair("a", "b", -5, -6, -4, 0, -1, 1).verdict == "unclear"


def test_error_rates_that_overlap_in_points_add_up_as_ratios():
    table = runs({"baseline": 25.6, "a": 21.2, "b": 18.2, "a+b": 15.1}, spread=0.2)
    assert analyse(table, "score", False).pairs[0].verdict == "overlaps"
    ratios = analyse(table, "score", False, scale="ratio")
    assert ratios.pairs[0].verdict == "stacks"
    assert ratios.criteria.relative(ratios.gains[0].gain) == pytest.approx(1 - 21.2 / 25.6, abs=1e-3)


def test_one_seed_is_unclear_and_says_why():
    [effect] = analyse(runs({"baseline": 10, "a": 90}).query("seed == 0"), "score", True).gains
    assert (effect.verdict, effect.why) == ("unclear", "one seed cannot show how much runs vary")


def test_scores_that_never_vary_give_no_verdict():
    [effect] = analyse(runs({"baseline": 0.1, "a": 0.3}, spread=0), "score", True).gains
    assert effect.verdict == "unclear"
    assert "same score" in effect.why


def test_a_failed_run_is_left_out_and_widens_the_interval():
    table = runs({"baseline": 80, "a": 83}, spread=1).assign(status="finished")
    [whole] = analyse(table, "score", True).gains
    table.loc[table["score"] == 83, ["score", "status"]] = 0, "failed"
    [short] = analyse(table, "score", True).gains
    assert (short.gain, short.seeds) == (pytest.approx(3), 4)
    assert short.high > whole.high


def test_a_very_noisy_arm_widens_only_its_own_interval():
    steady = runs(dict.fromkeys(["baseline", *"abcdef"], 80) | {"a": 81})
    analysis = analyse(pd.concat([steady, runs({"wild": 81}, spread=10)]), "score", True)
    assert (verdicts(analysis)["a"], verdicts(analysis)["wild"]) == ("helps", "unclear")


def test_the_advised_seeds_would_settle_the_verdict():
    def effect(seeds):
        noise = stats.zscore(np.arange(seeds), ddof=1)
        return analyse(
            pd.DataFrame({"arm": ["baseline"] * seeds + ["a"] * seeds, "seed": [*range(seeds)] * 2}).assign(
                score=[*(80 + noise), *(80.7 + noise)]
            ),
            "score",
            True,
        ).gains[0]

    more = effect(5).more_seeds
    assert effect(5 + more).verdict == "helps"
    assert effect(5 + more // 2).verdict == "unclear"


def test_a_factorial_averages_over_the_other_factors_and_needs_one_seed():
    random = np.random.default_rng(0)
    arms = [[name for bit, name in enumerate("abcde") if row >> bit & 1] for row in range(32)]
    scores = [80 + 4 * ("a" in arm and "b" in arm) + random.normal(0, 0.1) for arm in arms]
    table = pd.DataFrame({"arm": ["+".join(arm) or "baseline" for arm in arms], "seed": 0, "score": scores})
    analysis = analyse(table, "score", True, design="factorial")
    assert analysis.effects["gain"].tolist() == pytest.approx([2, 2, 0, 0, 0], abs=0.15)
    assert verdicts(analysis)["a"] == "helps"
    assert [(p.first, p.second, round(p.excess)) for p in analysis.pairs if p.verdict == "synergy"] == [("a", "b", 4)]


def test_leave_one_out_measures_what_each_part_adds_to_the_rest():
    analysis = analyse(runs({"baseline": 70, "a+b": 80, "a": 83, "b": 75}), "score", True, design="leave_one_out")
    assert {effect.arm: round(effect.gain) for effect in analysis.gains} == {"a": 5, "b": -3}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.assign(condition=["clean", "noisy"] * 5), "more than one condition"),
        (lambda table: table.assign(split=["valid", "test"] * 5), "more than one split"),
        (lambda table: table.assign(phase=["search", "confirm"] * 5), "more than one phase"),
        (lambda table: pd.concat([table, table[:1]]), "baseline with seed 0 appears more than once"),
        (lambda table: table.drop(columns="seed"), "no column 'seed'"),
        (lambda table: table.assign(score="high"), "must hold numbers"),
        (lambda table: table[5:], "no arm is named 'baseline'"),
    ],
)
def test_rows_that_cannot_be_pooled_are_refused(spoil, message):
    with pytest.raises(ValueError, match=message):
        analyse(spoil(runs({"baseline": 80, "a": 83})), "score", True)


@pytest.mark.parametrize("option", [{"level": 95}, {"margin": -1}, {"scale": "log"}, {"scale": "ratio", "margin": 5}])
def test_a_senseless_option_is_refused_by_name(option):
    with pytest.raises(ValueError, match=list(option)[-1]):
        analyse(runs({"baseline": 80, "a": 83}), "score", True, **option)
