"""How long runs train, with a stand-in for training whose error follows from the epochs."""

import pytest

import ablate
from ablate.experiment import work
from ablate.training.result import Result
from tests.commands.projects import write_noises

pytestmark = pytest.mark.usefixtures("working_folder")

SMALL = {"hydra.launcher.n_jobs": 1, "conditions": None, "data.train_clips": 20, "data.held_out_clips": 10}


@pytest.fixture
def errors(monkeypatch):
    """By epochs. An epoch takes a second."""
    errors, clock = {6: 0.6, 12: 0.4, 24: 0.3, 48: 0.29}, [0]

    def train(setup, run):
        clock[0] += (epochs := setup.spec.train.epochs)
        accuracy = 1 - errors.get(epochs, 0.2) + run.seed % 5 / 1000
        return Result(scores={"clean": {"accuracy": accuracy}}, higher_is_better={"accuracy": True})

    monkeypatch.setattr(work, "_result", train)
    monkeypatch.setattr(work, "time", type("Clock", (), {"perf_counter": lambda: clock[0]}))
    return errors


def epochs_by_split(result, split):
    return sorted({run.config["train"]["epochs"] for run in result.records if run.split == split and not run.parent})


def cautions(result):
    return {caution.kind for caution in result.reports[""].decision.cautions}


def test_every_arm_trains_as_long_as_it_pays_and_the_pilot_counts_toward_the_budget(errors):
    result = ablate.tune(SMALL, candidates=["noise"], budget=10)
    assert epochs_by_split(result, "valid") == [6, 12, 24, 48] and epochs_by_split(result, "test") == [24]
    assert len(result.records) == 10 and not cautions(result) & {"pilot budget", "pilot limit"}
    assert "40.0% after 12, 30.0% after 24, 29.0% after 48" in ablate.load("demo-tune").reports[""].files["report.md"]
    assert epochs_by_split(ablate.confirm("demo-tune", {"hydra.launcher.n_jobs": 1}, seeds=2), "test") == [24]


@pytest.mark.parametrize(
    ("changed", "tried", "chosen"),
    [
        ({}, [6, 12, 24, 48], 24),
        ({6: 0.45}, [6, 12], 12),
        ({6: 0.03, 12: 0.015}, [6, 12], 12),  # half the error, but within luck
        ({6: 0.9, 12: 0.9, 24: 0.9, 48: 0.3}, [6, 12, 24, 48], 48),  # a slow start
        ({6: 0.9, 12: 0.9, 24: 0.78, 48: 0.75}, [6, 12, 24, 48], 24),
        ({6: 0.9, 12: 0.9, 24: 0.9, 48: 0.9}, [6, 12, 24, 48], 12),  # nothing to learn
    ],
)
def test_a_study_finds_its_length_too(errors, changed, tried, chosen):
    errors |= changed
    result = ablate.study(SMALL, candidates=["noise"], seeds=2)
    assert epochs_by_split(result, "valid") == tried
    assert {run.config["train"]["epochs"] for run in result.records if run.arm == "baseline"} == {chosen}
    assert ("pilot limit" in cautions(result)) == (chosen == 48)


@pytest.mark.parametrize(("budget", "tried", "chosen"), [(7, [6, 12, 24], 24), ("300s", [6, 12], 12)])
def test_the_answer_says_when_the_budget_cut_training_short(errors, budget, tried, chosen):
    result = ablate.tune(SMALL, candidates=["noise"], budget=budget)
    assert (epochs_by_split(result, "valid"), epochs_by_split(result, "test")) == (tried, [chosen])
    assert "pilot budget" in cautions(result)


def test_a_number_of_epochs_leaves_the_pilot_out(errors):
    result = ablate.tune(SMALL, {"train.epochs": 48}, candidates=["noise"], budget=6)
    assert (epochs_by_split(result, "valid"), epochs_by_split(result, "test")) == ([], [48])


@pytest.mark.parametrize(("words", "epochs", "is_short"), [([], 90, False), (["train.epochs=12"], 12, True)])
def test_a_sweep_on_few_clips_trains_for_enough_steps_or_says_that_it_did_not(errors, words, epochs, is_short):
    write_noises(f"clips/{'ab'[clip % 2]}/{clip}.wav" for clip in range(56))  # 40 train, in 10 steps an epoch
    here = ["data=folder", "data.path=clips", "train.batch_size=4", "conditions=null", "hydra.launcher.n_jobs=1"]
    result = ablate.train(here, "gain=none,mild", "seed=0,1", words, multirun=True)
    assert (epochs_by_split(result, "valid"), "short runs" in cautions(result)) == ([epochs], is_short)
