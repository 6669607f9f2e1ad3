"""Tiny runs, and an encoder that lets a test see what it was given."""

from functools import cache

import torch

from ablate import models, tasks
from ablate.augment import Compose, in_default_order
from ablate.data import build_conditions, load_demo
from ablate.training.features import front_end
from ablate.training.reference import ReferenceTrainer
from ablate.training.settings import Settings

TASKS = {task.kind: task for task in (tasks.Classify, tasks.Asr, tasks.Events, tasks.Speaker)}


class Spy(models.ConvEncoder):
    def __init__(self, bins):
        super().__init__(bins, channels=32, strides=[4, 2], dropout=0.1)
        self.initial = weights_of(self)
        self.inputs = {"train": [], "eval": []}

    def forward(self, features, lengths):
        self.inputs["train" if self.training else "eval"].append((features.clone(), lengths))
        return super().forward(features, lengths)


def weights_of(module):
    return torch.nn.utils.parameters_to_vector(module.parameters()).detach()


@cache
def demo(kind="label", clips=20):
    return load_demo(kind=kind, train_clips=clips, held_out_clips=clips // 2)


def conditions_of(corpus):
    kind = corpus.splits["valid"].kind
    return build_conditions(corpus, {"noisy": {"noise": "builtin"}}, "valid", kind=kind)


def arm(augmentations=(), corpus=None, seed=0, **features):
    return Compose(in_default_order([*augmentations, *front_end(corpus or demo(), **features)]), seed=seed)


def run(augmentations=(), corpus=None, *, seed=0, encoder=Spy, normalize="corpus", **settings):
    """The result, and the trained encoder."""
    corpus, built = corpus or demo(), []

    def build(bins):
        built.append(encoder(bins))
        return built[-1]

    settings = Settings(**{"epochs": 2, "batch_size": 10, "device": "cpu", **settings})
    trainer = ReferenceTrainer(TASKS[corpus.splits["train"].kind](corpus), build, settings)
    transforms = arm(augmentations, corpus, seed, normalize=normalize)
    return trainer.train(corpus, conditions_of(corpus), transforms, seed=seed, split="valid"), built[0]
