import math
import subprocess
import sys

import numpy as np
import pytest

from ablate.errors import InputError
from ablate.search import Search, Trial

NAMES = ["noise", "reverb", "pitch", "shift"]
OFF = dict.fromkeys(NAMES, 0)


def truth(levels):
    """Noise is best at 2, reverb at its top, pitch hurts and shift does nothing."""
    return 70 + (0, 6, 9, 5, 0)[levels["noise"]] + 3 * levels.get("reverb", 0) - 3 * levels.get("pitch", 0)


def luck(trial, stream=0):
    return np.random.default_rng([stream, trial.seed, *(level for _, level in sorted(trial.levels.items()))]).normal()


def noisy(trial):
    return truth(trial.levels) + luck(trial)


def finish(search, score=noisy, guarded=None):
    asked = []
    while trials := search.ask():
        search.tell(trials, [score(trial) for trial in trials], guarded and [guarded(trial) for trial in trials])
        asked += trials
    return asked


def test_finds_the_planted_recipe_and_what_its_parts_are_worth():
    search = Search(NAMES, 60)
    finish(search)
    assert search.best | {"shift": 0} == {"noise": 2, "reverb": 3, "pitch": 0, "shift": 0}
    assert search.gain == pytest.approx(18, abs=2)
    parts = {part.name: part for part in search.removal_costs()}
    assert {name for name, part in parts.items() if part.verdict != "unclear"} == {"noise", "reverb"}
    for name in ("noise", "reverb"):
        assert 0 < parts[name].low < 9 < parts[name].high
        assert parts[name].level == search.best[name]
    assert search.removal_costs(0.5)[0].low > search.removal_costs(0.99)[0].low


def test_it_is_settled_once_a_whole_round_has_left_its_pick_as_it_was():
    search, picks = Search(NAMES, 200, default=OFF), []
    while not search.is_settled:
        trials = search.ask()
        assert not search.is_settled
        search.tell(trials, list(map(noisy, trials)))
        picks.append(search.best)
    assert 2 <= len(picks) <= 6 and picks[-1] == picks[-2]
    assert truth(search.best) == 88


def test_rounds_take_one_seed_each_and_open_with_the_baseline_and_repeat_the_default():
    asked = finish(Search(NAMES, 45, default={"noise": 1}, seed=7))
    assert [trial.seed for trial in asked] == [7] * 20 + [8] * 10 + [9] * 10 + [10] * 5
    assert [trial.levels for trial in asked[:2]] == [OFF, OFF | {"noise": 1}]
    assert [trial.seed for trial in asked if trial.levels == OFF | {"noise": 1}] == [7, 8, 9, 10]


@pytest.mark.parametrize("runs", [1, 2, 19, 21, 34])
def test_a_larger_budget_repeats_the_smaller_one(runs):
    options = {"default": {"noise": 1}, "growing": NAMES, "folds": 2}
    assert finish(Search(NAMES, runs, **options)) == finish(Search(NAMES, 40, **options))[:runs]


@pytest.mark.parametrize(("factor", "offset"), [(0.01, 0), (1e9, -1e12), (1e-12, 0)])
def test_units_and_the_order_of_candidates_change_nothing(factor, offset):
    plain = Search(NAMES, 40, guards={"clean": 1})
    scaled = Search(NAMES[::-1], 40, guards={"clean": factor})
    assert finish(plain, noisy, lambda trial: {"clean": clean(trial)}) == finish(
        scaled, lambda trial: noisy(trial) * factor + offset, lambda trial: {"clean": clean(trial) * factor + offset}
    )
    assert scaled.best == plain.best
    assert list(scaled.best) == NAMES[::-1]
    assert scaled.gain / factor == pytest.approx(plain.gain)


def test_a_round_can_be_asked_again_and_told_piecemeal_in_any_order():
    search, asked = Search(NAMES, 40), []
    while trials := search.ask():
        asked += trials
        assert search.ask() == trials
        search.tell(trials[:2:-1], [noisy(trial) for trial in trials[:2:-1]])
        assert search.best  # a look at the best so far must not change the course
        assert search.ask() == trials[:3]
        search.tell(trials[:3], [noisy(trial) for trial in trials[:3]])
    assert asked == finish(Search(NAMES, 40))


@pytest.mark.parametrize(
    "levels", [{"noise": 1}, {"noise": 3}, {"noise": 3, "pitch": 3}, {"noise": 2, "pitch": 8}], ids=str
)
def test_few_recipes_fill_the_budget_without_a_repeat(levels):
    search = Search(levels.keys(), 41, levels=levels)
    asked = finish(search)
    assert len(set(asked)) == len(asked) == 41
    for name, top in levels.items():
        assert {trial.levels[name] for trial in asked} <= set(range(top + 1))
    assert search.best == dict.fromkeys(levels, 0) | {"noise": min(levels["noise"], 2)}


@pytest.mark.parametrize("default", [None, {"noise": 2}])
def test_constant_scores_leave_the_default_or_nothing(default):
    search = Search(NAMES, 40, default=default)
    finish(search, lambda trial: 0.1)
    assert search.best == OFF | (default or {})
    assert search.gain == 0
    assert [part.verdict for part in search.removal_costs()] == ["unclear"] * len(default or {})


@pytest.mark.parametrize("runs", [1, 2])
def test_a_run_or_two_prove_nothing(runs):
    search = Search(NAMES, runs, default={"pitch": 1})
    assert search.best == OFF | {"pitch": 1}
    finish(search)
    assert search.best == OFF | {"pitch": 1}
    assert [part.verdict for part in search.removal_costs()] == ["unclear"]


def test_the_default_stays_where_nothing_beats_it_and_goes_where_something_does():
    default = {"noise": 2, "reverb": 3, "pitch": 0, "shift": 1}
    picks = []
    for seed in range(0, 100, 10):
        search = Search(NAMES, 30, default=default, seed=seed)
        finish(search)
        picks.append(search.best)
    assert picks.count(default) >= 7
    search = Search(NAMES, 30, default=default | {"pitch": 2})
    finish(search)
    assert search.best["pitch"] == 0


def test_a_part_of_the_default_is_dropped_if_it_clearly_hurts_and_not_for_gaining_nothing():
    picks = []
    for seed in range(0, 100, 10):
        search = Search(NAMES, 40, default={"noise": 1, "pitch": 2, "shift": 2}, seed=seed)
        finish(search)
        picks.append(search.best)
    assert all(pick["reverb"] and not pick["pitch"] for pick in picks)
    assert sum(pick["shift"] > 0 for pick in picks) >= 9


def test_parts_that_each_cost_little_are_not_all_put_back():
    def cost(levels):
        return 0.7 * sum(levels[name] > 0 for name in "abcdef")

    costs = []
    for seed in range(0, 50, 10):
        search = Search([*"abcdef", "noise"], 57, default=dict.fromkeys([*"abcdef", "noise"], 2), seed=seed, folds=4)
        finish(search, lambda trial: luck(trial) + 8 * (trial.levels["noise"] > 0) - cost(trial.levels))
        costs.append(cost(search.best))
    assert np.mean(costs) < 2  # of 4.2 for them all


def test_a_default_that_looks_harmful_needs_no_proof_against_it():
    for seed in range(0, 50, 10):
        search = Search(["noise", "pitch"], 8, default={"noise": 2, "pitch": 2}, seed=seed)
        finish(search, lambda trial: luck(trial) - 3 * (trial.levels["pitch"] > 0))
        assert not search.best["pitch"]


def test_only_a_growing_ladder_whose_top_wins_gains_one_level():
    search = Search(NAMES, 60, growing=["reverb", "noise", "pitch"])
    asked = finish(search)
    assert search.best["reverb"] == 4
    assert {name: max(trial.levels[name] for trial in asked) for name in NAMES} == dict.fromkeys(NAMES, 3) | {
        "reverb": 4
    }
    assert max(trial.levels["reverb"] for trial in asked[:20]) == 3


def clean(trial):
    """Reverb costs 5 from level 2 on."""
    return 90 - 5 * (trial.levels["reverb"] >= 2) + luck(trial, stream=1) / 2


def test_a_guard_binds_the_pick_the_default_and_the_proposals():
    search = Search(NAMES, 60, guards={"clean": 2}, default={"noise": 2, "reverb": 3})
    asked = finish(search, guarded=lambda trial: {"clean": clean(trial)})
    assert (search.best["noise"], search.best["reverb"]) == (2, 1)
    assert sum(trial.levels["reverb"] >= 2 for trial in asked[20:]) <= 8
    assert [trial.seed for trial in asked if trial.levels == OFF] == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(("score", "reverb"), [(1.0, 3), (None, 0)])
def test_a_guard_holds_if_its_score_never_moves_but_not_if_it_is_unknown(score, reverb):
    search = Search(NAMES, 30, guards={"clean": 0})
    finish(search, guarded=lambda trial: {"clean": score})
    assert search.best["reverb"] == reverb


def test_folds_that_disagree_widen_the_interval():
    def width(disagreement):
        def score(trial):
            fold = trial.seed % 3
            return noisy(trial) + 20 * fold + disagreement * (fold - 1) * (trial.levels["noise"] > 0)

        search = Search(NAMES, 60, folds=3)
        asked = finish(search, score)
        assert [{trial.seed for trial in trials} for trials in (asked[:20], asked[20:30])] == [{0, 1, 2}, {3}]
        return next(part.high - part.low for part in search.removal_costs() if part.name == "noise")

    assert width(6) > 1.4 * width(0)


@pytest.mark.parametrize("missing", [None, math.nan, -math.inf])
def test_a_search_whose_runs_all_fail_ends_with_the_baseline(missing):
    search = Search(NAMES, 45, default={"noise": 2}, guards={"clean": 1})
    assert len(set(finish(search, lambda trial: missing))) == 45
    assert (search.best, search.gain, search.removal_costs()) == (OFF, 0, [])


def test_a_failed_baseline_is_tried_once_more():
    search = Search(NAMES, 50)
    asked = finish(search, lambda trial: None if trial.levels == OFF else noisy(trial))
    assert [trial.seed for trial in asked if trial.levels == OFF] == [0, 1]
    assert search.gain == pytest.approx(18, abs=3)


@pytest.mark.parametrize(
    "fails",
    [
        lambda levels: levels["reverb"] > 0,
        lambda levels: levels["reverb"] == 3,
        lambda levels: levels["reverb"] > 1 and levels["noise"] > 1,
        lambda levels: sum(levels.values()) > 3,
    ],
)
def test_recipes_that_fail_are_never_picked_and_soon_avoided(fails):
    search = Search(NAMES, 80, default={"noise": 2, "reverb": 3})
    asked = finish(search, lambda trial: None if fails(trial.levels) else noisy(trial))
    assert not fails(search.best)
    assert search.best["noise"] > 0
    assert sum(fails(trial.levels) for trial in asked[-20:]) <= 4


@pytest.mark.parametrize("fall", [30, 1e9])
def test_a_diverged_run_does_not_mislead(fall):
    search = Search(NAMES, 50)
    unlucky = next(trial for trial in search.ask() if trial.levels["reverb"] == 3)
    finish(search, lambda trial: noisy(trial) - fall * (trial == unlucky))
    assert search.best | {"shift": 0} == {"noise": 2, "reverb": 3, "pitch": 0, "shift": 0}


WRONG = ["x", [1], {"a": "b"}, -1, True, math.nan, 10**10]


@pytest.mark.parametrize("name", ["candidates", "runs", "default", "levels", "growing", "guards", "seed", "folds"])
def test_a_wrong_argument_is_refused_by_name(name):
    nested = [{"noise": value} for value in WRONG if (name, value) != ("guards", 10**10)]
    for value in WRONG + nested:
        with pytest.raises(InputError, match=name):
            Search(**{"candidates": NAMES, "runs": 30, name: value})


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda search, trials: Search([], 30), "1 to 64 candidates"),
        (lambda search, trials: Search(["a", "a"], 30), "a twice"),
        (lambda search, trials: Search(NAMES, 30, default={"nose": 1}), "did you mean noise"),
        (lambda search, trials: Search(NAMES, 30, default={"noise": 4}), "from 0 to 3"),
        (lambda search, trials: search.tell(trials, [1]), "each of the 2 trials"),
        (lambda search, trials: search.tell(trials[0], 1), "trials must be a list"),
        (lambda search, trials: search.tell(trials, [None, "0.9"]), "must be a number"),
        (lambda search, trials: search.tell(trials, [None, 1]), "score for clean"),
        (lambda search, trials: search.tell(trials, [None, 1], [None, {"noisy": 1}]), "score for clean"),
        (lambda search, trials: search.tell([trials[0]] * 2, [None, None]), "not waiting"),
        (lambda search, trials: search.tell([Trial(OFF, 5)], [None]), "not waiting"),
        (lambda search, trials: Search(NAMES, 2).tell(trials, [1, 2], [{"clean": 1}] * 2), "no guards"),
        (lambda search, trials: search.removal_costs(95), "between 0 and 1"),
    ],
)
def test_misuse_is_explained_and_changes_nothing(misuse, message):
    search = Search(NAMES, 2, guards={"clean": 1})
    trials = search.ask()
    with pytest.raises(InputError, match=message):
        misuse(search, trials)
    assert search.ask() == trials


def test_importing_the_search_loads_no_heavy_library():
    code = "import sys, ablate.search; print(*{'torch', 'hydra', 'mlflow', 'pandas'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"
