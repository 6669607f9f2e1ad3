import pytest

from ablate.config.goal import weights_of
from ablate.config.tuning import Budget
from ablate.strategies.budget import Needs, Shares


def needs(candidates=8, fold_runs=0, **more):
    return Needs(Budget(), candidates, seeds=None, fold_runs=fold_runs, at_once=1, **more)


@pytest.mark.parametrize(
    ("runs", "asked", "shares"),
    [
        (75, needs(), Shares(60, 5)),
        (30, needs(), Shares(21, 3)),
        (25, needs(2), Shares(10, 5)),
        (28, needs(), Shares(0, 5)),
        (5, needs(), Shares(0, 2)),
        (75, needs(fold_runs=4), Shares(48, 5)),
        (75, needs(shared=4), Shares(56, 5)),
        (75, needs(searches=False), Shares(0, 5)),
        (75, Needs(Budget.of("auto"), 8, None, fold_runs=4, at_once=1, searches=False), Shares(0, 3)),
        (12, needs(fold_runs=4), Shares(0, 2)),
        (8, needs(fold_runs=4), Shares(0, 4, joined=False)),
    ],
)
def test_the_budget_counts_the_confirmation(runs, asked, shares):
    assert asked.share_out(runs) == shares


def test_a_search_that_used_up_its_time_is_confirmed_with_the_fewest_seeds():
    assert [needs().seeds_within(left) for left in (-2, 8, 12, 15, 40)] == [3, 3, 4, 5, 5]


def test_times_and_weights_are_read_as_people_type_them():
    assert [Budget.of(text).seconds for text in ("20m", "2H", "1h30m", "1.5 h", "90min")] == [1200, 7200, *[5400] * 3]
    for target in ("clean:1,noisy:3", "{clean:0.25, noisy:0.75}", {"clean": 1, "noisy": 3, "car": 0}):
        assert weights_of(target, ["clean", "noisy"]) == {"clean": 0.25, "noisy": 0.75}
    assert weights_of("clean,noisy", []) == weights_of(["clean", "noisy"], []) == {"clean": 0.5, "noisy": 0.5}
