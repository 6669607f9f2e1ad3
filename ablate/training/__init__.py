"""One run: train, evaluate, return a result."""

from ablate.training.command import CommandTrainer
from ablate.training.draws import replay
from ablate.training.features import front_end
from ablate.training.function import FunctionTrainer, Metric, check_trainer, train_with
from ablate.training.loop import train
from ablate.training.network import check_encoder
from ablate.training.reference import ReferenceTrainer
from ablate.training.result import Result
from ablate.training.settings import Settings
from ablate.training.trainer import Trainer

# Part of every run's identity. Raise it with any change, here or in the packages below, that alters a run's result.
VERSION = 2

__all__ = [
    "VERSION",
    "CommandTrainer",
    "FunctionTrainer",
    "Metric",
    "ReferenceTrainer",
    "Result",
    "Settings",
    "Trainer",
    "check_encoder",
    "check_trainer",
    "front_end",
    "replay",
    "train",
    "train_with",
]
