"""The user's encoder and the user's trainer."""

import pytest
import torch
from torch import nn

from ablate.augment import Noise
from ablate.tasks import Events
from ablate.training import Metric
from ablate.training.function import FunctionTrainer, check_trainer
from ablate.training.network import Network, check_encoder
from ablate.training.settings import Settings
from tests.training.runs import TASKS, arm, conditions_of, demo, run, weights_of


class Recurrent(nn.Module):
    def __init__(self, bins):
        super().__init__()
        self.gru = nn.GRU(bins, 6, batch_first=True)
        self.initial = weights_of(self)

    def forward(self, features, lengths):
        return self.gru(features[:, ::12])[0], (lengths + 11) // 12


def encoder_of(forward):
    return type("Theirs", (nn.Module,), {"forward": lambda self, features, lengths: forward(features, lengths)})


def train_with(function):
    return FunctionTrainer(function).train(demo(), conditions_of(demo()), arm([Noise()]), seed=7, split="valid")


@pytest.mark.parametrize("kind", TASKS)
def test_any_module_that_maps_features_to_frames_trains_for_any_task(kind):
    result, encoder = run([], demo(kind), encoder=Recurrent, epochs=1)
    assert not torch.equal(weights_of(encoder), encoder.initial)
    assert set(result.scores) == {"clean", "noisy"}


def test_event_times_follow_the_encoders_stride():
    corpus = demo("events")
    model, transforms = Network(Events(corpus), Recurrent, 40, Settings(device="cpu")), arm([], corpus)
    encoded = model(transforms(corpus.splits["train"].batch([0])), transforms.features, train=False)
    assert encoded.sample_rate == pytest.approx(100 / 12)


@pytest.mark.parametrize(
    ("encoder", "cause"),
    [
        (encoder_of(lambda features, lengths: features), "not two tensors"),
        (encoder_of(lambda features, lengths: (features.mT, lengths)), r"frames of shape \(2, 40, 384\)"),
        (encoder_of(lambda features, lengths: (features[:, ::2], lengths)), r"with lengths \[384, 192\]"),
        (encoder_of(lambda features, lengths: features @ torch.ones(80)), "failed on features of shape"),
        (lambda bins, width: None, r"model\.<argument>"),
        (lambda: "text", r"must build a torch\.nn\.Module"),
    ],
)
def test_an_encoder_that_does_not_fit_gets_one_line_with_the_cause(encoder, cause):
    with pytest.raises((TypeError, ValueError), match=cause) as caught:
        check_encoder(encoder, 40)
    assert "\n" not in str(caught.value)


def test_a_trainer_gets_the_arm_the_seed_and_the_splits_and_gives_metrics_with_their_direction():
    def trainer(transforms, seed, splits, score, conditions):
        assert (transforms.transforms[0].name, seed, torch.initial_seed()) == ("noise", 7, 7)
        assert splits[score] is conditions["clean"] is demo().splits["valid"]
        return {"hits": Metric({"clean": 0.75, "noisy": torch.tensor(0.5)}, True), "loss": (2, False)}

    result = train_with(trainer)
    assert result.scores == {"clean": {"hits": 0.75, "loss": 2}, "noisy": {"hits": 0.5}}
    assert result.higher_is_better == {"hits": True, "loss": False}
    assert result.changed == {"noise": 1}


@pytest.mark.parametrize(
    ("returned", "cause"),
    [
        (None, "return its metrics"),
        ({"hits": 0.5}, "needs a value and a direction"),
        ({"hits": (torch.ones(2), True)}, "return one number"),
        ({"hits": (float("nan"), True)}, "diverged"),
        ({"hits": ({"noisy": 0.5}, True)}, "give clean"),
        ({"hits": ({"clean": 0.5, "windy": 0.5}, True)}, "any of clean, noisy"),
    ],
)
def test_a_trainers_wrong_answer_is_a_failure_with_the_cause(returned, cause):
    with pytest.raises((TypeError, ValueError, FloatingPointError), match=cause):
        train_with(lambda transforms, seed, splits, score: returned)


def test_a_trainer_with_other_arguments_is_refused_before_training():
    with pytest.raises(TypeError, match="takes transforms, seed, splits and score"):
        check_trainer(lambda model, data: None)
