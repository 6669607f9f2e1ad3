import math
from collections import Counter
from dataclasses import fields
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hydra.utils import instantiate
from omegaconf import OmegaConf

from ablate.analysis import parts_of
from ablate.designs import Factorial, Forward, LeaveOneOut, Pairs, Question, Singles, Strength
from ablate.errors import InputError
from tests import simulated

GAINS = {"a": 6, "b": 3, "c": 0, "d": -3}


def follow(design, gains=GAINS, extra=None, sigma=0.1, **asked):
    """Every round that the design asks for, and its pick. `extra` adds to the score of whole arms."""

    def score(run):
        gain = sum(gains[part] for part in parts_of(run.arm)) + (extra or {}).get(run.arm, 0)
        return 80 + gain + sigma * simulated.luck(run)

    question = Question(tuple(gains), **asked)
    rounds, search = simulated.follow(design, question, score)
    assert sum(map(len, rounds)) + 2 * design.closing_seeds(question) <= design.most_runs(question)
    return rounds, design.pick(search)


def arms(runs):
    return {run.arm for run in runs}


def test_forward_stacks_on_the_best_until_nothing_pays():
    rounds, pick = follow(Forward())
    assert list(map(arms, rounds)) == [
        {"baseline", "a", "b", "c", "d"},
        {"a+b", "a+c", "a+d"},
        {"a+b+c", "a+b+d"},
    ]
    assert pick == "a+b"


def test_forward_tries_pairs_even_when_nothing_helps_alone():
    gains = {"a": 0.4, "b": -1}
    assert follow(Forward(), gains, extra={"a+b": 5})[1] == "a+b"
    rounds, pick = follow(Forward(), gains)
    assert (pick, arms(rounds[-1])) == ("baseline", {"a+b"})


def test_max_size_limits_the_recipe():
    assert follow(Forward(max_size=1))[1] == "a"


@pytest.mark.parametrize("design", [Forward(), Pairs()])
def test_alternatives_are_never_stacked(design):
    rounds, pick = follow(design, {"a:mild": 3, "a:strong": 5, "b": 2})
    assert not any({"a:mild", "a:strong"} <= set(parts_of(run.arm)) for runs in rounds for run in runs)
    assert pick == "a:strong+b"


def test_an_arm_that_fails_is_not_asked_for_again_or_chosen():
    rounds, pick = follow(Forward(), GAINS | {"a": math.nan}, seeds="auto")
    assert pick == "b" and sum(run.arm == "a" for runs in rounds for run in runs) == 3


def test_a_failing_baseline_ends_the_study_without_a_recipe():
    rounds, pick = follow(Forward(), extra={"baseline": math.nan})
    assert (len(rounds), pick) == (1, None)


def test_designs_share_their_runs():
    singles, pairs, forward = (set(follow(design)[0][0]) for design in (Singles(), Pairs(), Forward()))
    assert singles == forward < pairs


def test_leave_one_out_drops_every_part_that_hurts():
    rounds, pick = follow(LeaveOneOut(), {"a": 6, "b": 3, "c": -2, "d": -3})
    assert arms(rounds[0]) == {"baseline", "a+b+c+d", "b+c+d", "a+c+d", "a+b+d", "a+b+c"}
    assert pick == "a+b"


@pytest.mark.parametrize(("factors", "size"), [(3, 8), (5, 32), (6, 32), (8, 64), (11, 128)])
def test_a_factorial_keeps_all_effects_and_pairs_apart(factors, size):
    names = [f"f{number}" for number in range(factors)]
    levels = np.array([[1 if name in parts_of(arm) else -1 for name in names] for arm in Factorial().arms(names)])
    columns = np.array([np.ones(size), *levels.T, *(a * b for a, b in combinations(levels.T, 2))])
    assert np.array_equal(columns @ columns.T, size * np.eye(len(columns)))


def test_a_large_factorial_needs_one_seed_and_confirms_with_five():
    rounds, pick = follow(Factorial(), GAINS | dict.fromkeys("efgh", 0), sigma=0.5)
    assert [len(runs) for runs in rounds] == [64]
    assert (pick, Factorial().closing_seeds(Question(seeds=1))) == ("a+b", 5)


def test_auto_gives_more_seeds_only_to_what_is_unclear():
    rounds, _ = follow(Singles(), {"a": 20, "b": 0}, sigma=2, seeds="auto")
    searched = Counter(run.arm for runs in rounds for run in runs)
    assert searched == {"a": 3, "b": 10, "baseline": 10}


def test_auto_stays_within_its_budget():
    rounds, _ = follow(Singles(), {"a": 20, "b": 0}, sigma=2, seeds="auto", max_runs=25)
    assert sum(map(len, rounds)) == 3 * 3 + 2 * 2


def test_longer_training_adds_the_baseline():
    assert Question(tuple(GAINS), longer=("d+b",)).longer_arms == ["baseline", "b+d"]


@pytest.mark.parametrize(
    ("design", "asked", "message"),
    [
        (Factorial(), {"candidates": ("a:1", "a:2")}, "alternatives of a"),
        (LeaveOneOut(), {"candidates": ("a:1", "a:2")}, "alternatives of a"),
        (Strength(), {"candidates": ("a", "b")}, "one augmentation at several values"),
        (Singles(), {}, "at least one candidate"),
        (Singles(), {"candidates": ("a",), "seeds": 0}, "seeds must be"),
        (Singles(), {"candidates": ("a",), "max_runs": 5}, "can need 20 runs"),
        (Singles(), {"candidates": ("a",), "longer": ("b",)}, "cannot train 'b'"),
    ],
)
def test_a_question_that_does_not_suit_is_refused_before_any_run(design, asked, message):
    with pytest.raises(InputError, match=message):
        design.start(Question(**asked))


@pytest.mark.parametrize("path", sorted((Path(__file__).parents[2] / "conf/design").iterdir()), ids=lambda p: p.stem)
def test_each_config_builds_the_design_of_its_name(path):
    assert instantiate(OmegaConf.load(path)).name == path.stem


@pytest.mark.parametrize("value", ["x", "no", [1], {"a": 1}, None, -1, True, math.nan, 10**9], ids=repr)
def test_a_setting_of_the_wrong_kind_is_refused_by_its_name(value):
    allowed = {
        "None": {"seeds", "margin", "max_runs", "max_size"},
        "True": {"higher_is_better", "full"},
        "1000000000": {"first_seed", "margin", "max_runs", "max_size"},
    }
    makers = {field.name: Question for field in fields(Question)[:-2]} | {"full": Factorial, "max_size": Forward}
    for key in set(makers) - allowed.get(repr(value), set()):
        with pytest.raises(InputError, match=key):
            makers[key](**{key: value})
