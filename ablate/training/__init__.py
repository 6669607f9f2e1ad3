"""One run: train, evaluate, return a result."""

from ablate.training.draws import replay
from ablate.training.features import front_end
from ablate.training.loop import train
from ablate.training.model import check_encoder
from ablate.training.result import Result
from ablate.training.settings import Settings
from ablate.training.trainer import Metric, check_trainer, train_with

# Part of every run's identity. Raise it with any change, here or in the packages below, that alters a run's result.
VERSION = 1

__all__ = [
    "VERSION",
    "Metric",
    "Result",
    "Settings",
    "check_encoder",
    "check_trainer",
    "front_end",
    "replay",
    "train",
    "train_with",
]
