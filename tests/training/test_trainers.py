"""What every trainer promises."""

import random

import numpy as np
import pytest
import torch

from ablate.models import ConvEncoder
from ablate.tasks import Asr, Classify
from ablate.training.function import FunctionTrainer
from ablate.training.reference import ReferenceTrainer
from ablate.training.settings import Settings
from ablate.training.trainer import Trainer
from tests.training.runs import arm, conditions_of, demo


def global_draws():
    return random.random() + np.random.random() + torch.rand(()).item()


def global_state():
    numpy_state = np.random.get_state()
    states = random.getstate(), numpy_state[1].tolist(), numpy_state[2:], torch.get_rng_state().tolist()
    return states, torch.get_num_threads()


class Restless(ConvEncoder):
    def forward(self, features, lengths):
        return super().forward(features * global_draws(), lengths)


def restless(transforms, seed, splits, score):
    torch.set_num_threads(torch.get_num_threads() + 1)
    return {"draws": (global_draws(), True)}


def train(trainer, seed=0):
    return trainer.train(demo(), conditions_of(demo()), arm(), seed=seed, split="valid")


@pytest.fixture(params=["reference", "function"])
def trainer(request):
    reference = ReferenceTrainer(Classify(demo()), Restless, Settings(epochs=1, device="cpu", threads=2))
    return {"reference": reference, "function": FunctionTrainer(restless)}[request.param]


def test_a_trainer_says_beforehand_what_its_results_hold(trainer):
    result = train(trainer)
    assert isinstance(trainer, Trainer)
    assert ("noisy" in result.scores) == trainer.scores_conditions
    assert trainer.metrics in (None, result.higher_is_better)
    assert set(trainer.chance_scores(demo().splits["valid"])) == set(trainer.metrics or ())


def test_code_that_draws_from_the_global_generators_repeats_with_the_seed(trainer):
    def outcome(seed):
        global_draws()
        result = train(trainer, seed)
        return result.scores, result.curves.get("loss")

    assert outcome(0) == outcome(0) != outcome(1)


def test_the_global_generators_and_the_thread_count_are_left_as_they_were(trainer):
    before = global_state()
    trainer.check(40)
    train(trainer)
    assert global_state() == before


def test_they_are_put_back_after_a_failure_too():
    before = global_state()
    with pytest.raises(ZeroDivisionError):
        train(FunctionTrainer(lambda **arguments: len(restless(**arguments)) / 0))
    assert global_state() == before


def test_a_setting_that_the_task_refuses_is_found_before_any_run():
    with pytest.raises(ValueError, match=r"train\.balance"):
        ReferenceTrainer(Asr(demo("text")), ConvEncoder, Settings(balance=True)).check(40)
