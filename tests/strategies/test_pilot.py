"""`train.epochs=auto`, with a stand-in for training whose error follows from the epochs."""

import pytest

import ablate
from ablate.commands.calls import composing
from ablate.config.python_call import read_call
from ablate.config.reading import tune_spec
from ablate.experiment import work
from ablate.experiment.plan import Pilot
from ablate.strategies.pilot import is_settled, with_run
from ablate.training.result import Result

pytestmark = pytest.mark.usefixtures("working_folder")

SMALL = {"hydra.launcher.n_jobs": 1, "conditions": None, "data.train_clips": 20, "data.held_out_clips": 10}


@pytest.fixture
def errors(monkeypatch):
    """By epochs. An epoch takes a second."""
    errors, clock = {12: 0.4, 24: 0.3, 48: 0.29}, [0]

    def train(setup, run):
        clock[0] += (epochs := setup.spec.train.epochs)
        accuracy = 1 - errors[epochs] + run.seed % 5 / 1000
        return Result(scores={"clean": {"accuracy": accuracy}}, higher_is_better={"accuracy": True})

    monkeypatch.setattr(work, "_result", train)
    monkeypatch.setattr(work, "time", type("Clock", (), {"perf_counter": lambda: clock[0]}))
    return errors


def epochs_by_split(result, split):
    return sorted({run.config["train"]["epochs"] for run in result.records if run.split == split})


def test_every_arm_trains_as_long_as_it_pays_and_the_pilot_counts_toward_the_budget(errors):
    result = ablate.tune(SMALL, candidates=["gain"], budget=9)
    assert epochs_by_split(result, "valid") == [12, 24, 48] and epochs_by_split(result, "test") == [24]
    assert len(result.records) == 9 and "cut training short" not in result.answer
    assert "40.0% after 12, 30.0% after 24, 29.0% after 48" in ablate.load("demo-tune").reports[""].files["report.md"]
    assert epochs_by_split(ablate.confirm("demo-tune", {"hydra.launcher.n_jobs": 1}, seeds=2), "test") == [24]


@pytest.mark.parametrize(("budget", "tried", "chosen"), [(6, [12, 24], 24), ("100s", [12], 12)])
def test_the_answer_says_when_the_budget_cut_training_short(errors, budget, tried, chosen):
    result = ablate.tune(SMALL, candidates=["gain"], budget=budget)
    assert (epochs_by_split(result, "valid"), epochs_by_split(result, "test")) == (tried, [chosen])
    assert f"The budget cut training short, at {chosen} epochs" in " ".join(result.answer.split())


def test_a_model_that_has_not_begun_to_learn_trains_on():
    stuck = with_run(Pilot((12,), (1.0,), 12), 24, 1.0, percent=True, guessing=1.0)
    assert (stuck.chosen, is_settled(stuck)) == (24, False)


def test_a_number_of_epochs_leaves_the_pilot_out_and_a_study_needs_one(errors):
    result = ablate.tune(SMALL, {"train.epochs": 48}, candidates=["gain"], budget=6)
    assert (epochs_by_split(result, "valid"), epochs_by_split(result, "test")) == ([], [48])
    with pytest.raises(ablate.AblateError, match="is for `ablate tune`"):
        ablate.study(SMALL, {"train.epochs": "auto"})


@pytest.mark.parametrize(("words", "encoder"), [([], "Conv2dEncoder"), (["model=conv_events"], "ConvEncoder")])
def test_a_tune_takes_the_tasks_model_for_tunes_unless_one_is_chosen(words, encoder):
    with composing(read_call("tune", ["task=events", "candidates=[gain]", *words], {})) as composer:
        assert tune_spec(composer).setup.model.target == f"ablate.models.{encoder}"
