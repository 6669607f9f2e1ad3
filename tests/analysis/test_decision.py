"""What to train with, and what could void that, for confirmations whose gains are planted."""

import pytest

from ablate import designs
from tests.simulated import changed, shifted, simulate, tuned

GUARD = {"guards": {"clean": 0.01}}
ONE_TEST_SPEAKER = {"groups": {"valid": 1, "test": 1}}
TUNES = {
    "the search gains": ({}, "confirmed", "recipe", {"default": "trails"}),
    "the search loses to the default": ({"recipe": 0.05}, "confirmed", "default", {"recipe": "trails"}),
    "the search keeps the default": ({"recipe": None}, "confirmed", "default", {}),
    "only the default gains": ({"recipe": 0}, "confirmed", "default", {"recipe": "no gain"}),
    "both hurt": ({"recipe": -0.1, "default": -0.05}, "no gain", "baseline", {"default": "hurts", "recipe": "hurts"}),
    "luck could explain it": ({"recipe": None, "default": 0.04, "sigma": 0.1, "seeds": 2}, "best guess", "default", {}),
    "one seed": ({"recipe": None, "seeds": 1}, "best guess", "default", {}),
    "a guard breaks": ({"recipe": (-0.05, 0.3, 0.2), **GUARD}, "confirmed", "default", {"recipe": "guard"}),
    "most runs of an arm fail": (
        {"failing": [("recipe", seed) for seed in (1000, 1001, 1002)]},
        "confirmed",
        "default",
        {"recipe": "failed"},
    ),
    "the baseline fails": ({"seeds": 1, "failing": [("baseline", 1000)]}, "failed", None, {}),
    "runs are to come": ({"finished": False}, "unfinished", None, {}),
    "no better than a guess": ({"recipe": 0, "default": 0, "chance": {"test": 0.77, "valid": 0.8}}, "chance", None, {}),
    "one test speaker alone": (ONE_TEST_SPEAKER, "best guess", "recipe", {"default": "trails"}),
    "one test speaker against four folds": (
        {"recipe": 0.1, "default": 0.3, "on_folds": (0.1, 0.13), **ONE_TEST_SPEAKER},
        "confirmed",
        "recipe",
        {"default": "trails"},
    ),
    "twenty test speakers who lose against four folds that gain": (
        {"recipe": None, "default": -0.3, "on_folds": (0.05, 0.05), "groups": {"valid": 3, "test": 20}},
        "no gain",
        "baseline",
        {"default": "no gain"},
    ),
    "twenty test speakers who gain nothing beside four folds that gain much": (
        {"recipe": None, "default": -0.01, "on_folds": (0.2, 0.2), "groups": {"valid": 3, "test": 20}},
        "best guess",
        "default",
        {},
    ),
    "one test speaker who loses against four folds that gain": (
        {"recipe": None, "default": -0.3, "on_folds": (0.05, 0.05), **ONE_TEST_SPEAKER},
        "best guess",
        "default",
        {},
    ),
}


def cautions(study):
    return {caution.kind: caution.facts for caution in study.decision.cautions}


@pytest.mark.parametrize("case", TUNES)
def test_a_tunes_advice(case):
    planted, *expected = TUNES[case]
    decision = tuned(**planted).decision
    assert [decision.reason, decision.advised, decision.rejected] == expected


@pytest.mark.parametrize(
    ("gain", "reason", "advised"),
    [(0.05, "confirmed", "speed"), (0.009, "best guess", "speed"), (-0.002, "no gain", "baseline")],
)
def test_a_studys_pick_is_advised_only_if_it_gains_again(gain, reason, advised):
    study = simulate(designs.Singles(), {"clean": {"speed": 0.06}}, sigma=0.01)
    decision = shifted(study, "phase == 'confirm' and arm == 'speed'", gain - study.decision.gain.gain).decision
    assert (decision.reason, decision.advised) == (reason, advised)


def test_a_model_at_chance_gets_no_verdict_whatever_its_arms_seem_to_gain():
    study = simulate(designs.Singles(), {"clean": {"a": 0.02, "b": -0.02}}, chance={"valid": 0.77, "test": 0.77})
    assert (study.decision.reason, study.decision.advised) == ("chance", None)
    assert {effect.verdict for effect in study.found.ranked} == {"unclear"}


def test_each_caution_stands_only_where_it_applies():
    study = simulate(designs.Singles(), {"clean": {"speed": 0.06, "pitch": -0.07}})
    assert cautions(study) == {}
    changes = {
        "synthetic": changed(study, doubts={"synthetic": ""}),
        "simulated condition": changed(study, doubts_by_arm={"speed": {"simulated condition": ""}, "pitch": {"": ""}}),
        "test reused": changed(study, test_uses=3),
        "inert": changed(study, changed={"speed": 0.04}),
        "few groups": changed(study, groups={"valid": 2, "test": 8}),
        "stopped early": shifted(study, "arm == 'pitch' and epoch == 8", 0.03, "curves"),
        "splits disagree": shifted(study, "arm == 'speed' and phase == 'confirm'", 0.12),
        "guard": tuned(recipe=None, default=(-0.025, 0.3, 0.2), sigma=0.02, **GUARD),
    }
    assert {kind: list(cautions(one)) for kind, one in changes.items()} == {kind: [kind] for kind in changes}


def test_longer_training_that_turns_a_verdict_is_a_caution():
    study = simulate(designs.Singles(), {"clean": {"speed": 0.06, "pitch": -0.07}}, question={"longer": ("pitch",)})
    assert cautions(shifted(study, "arm == 'pitch' and epoch == 8", 0.03, "curves")) == {}
    [(usual, longer)] = cautions(shifted(study, "phase == 'budget' and arm == 'pitch'", 0.15))["longer differs"][
        "effects"
    ]
    assert (usual.verdict, longer.verdict) == ("hurts", "helps")


def test_failed_runs_are_counted_once_and_a_missing_condition_is_no_failure():
    study = tuned(recipe=None, failing=[("default", 1000), ("recipe", 1000)])  # two names for one run
    assert cautions(study)["lost runs"]["failed"] == 1
    gap = tuned().evidence.measured.runs
    gap = gap.assign(accuracy=gap["accuracy"].mask(gap.eval("condition == 'noisy' and seed == 1001")))
    assert cautions(changed(tuned(), runs=gap)) == {"unscored": {"counts": {"noisy": 3}}}
