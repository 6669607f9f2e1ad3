"""Fit a task's head on an encoder, with an arm's transforms."""

import math
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain

import torch
from torch import nn

from ablate.augment import Batch, Compose
from ablate.augment.pipelines.changes import changed_shares
from ablate.data import Split
from ablate.errors import DivergedError
from ablate.models import ConvEncoder
from ablate.tasks import Task
from ablate.training.draws import DrawLog
from ablate.training.features import Features
from ablate.training.feed import feed
from ablate.training.network import Network, masks_of
from ablate.training.optimizer import Optimizer
from ablate.training.order import probe, steps_of
from ablate.training.scoring import evaluate
from ablate.training.settings import Settings
from ablate.training.state import gpus_of, seed_torch

CURVE_POINTS = 8

Weights = Mapping[str, torch.Tensor]


@dataclass(frozen=True)
class Fitted:
    """A trained network, and what was seen on the way."""

    network: Network
    curves: dict[str, list[float]]  # the loss and each metric by epoch; NaN where it was not measured
    changed: dict[str, float]  # for each augmentation, the share of the model's inputs that it changed
    draws: bytes


class TrainingLoop:
    """A network in training, with its optimiser and its arm's input."""

    def __init__(
        self,
        task: Task,
        split: Split,
        transforms: Compose,
        encoder: Callable[..., nn.Module],
        seed: int,
        settings: Settings,
    ) -> None:
        self.task, self.split, self.transforms, self.seed, self.settings = task, split, transforms, seed, settings
        self.features, self.masks = Features(split, transforms), masks_of(transforms)
        self.network = Network(task, encoder, self.features.stored.bins, settings)
        self.network.check(transforms)
        groups = (self.network.encoder.parameters(), 1), (self.network.head.parameters(), settings.head_rate_factor)
        filters = self.network.encoder.filters() if isinstance(self.network.encoder, ConvEncoder) else []
        self.optimizer = Optimizer(groups, settings.weight_decay, filters)
        self._steps = partial(steps_of, split=split, batch_size=settings.batch_size, seed=seed, bucketed=task.bucketed)
        steps = chain.from_iterable(map(self._steps, range(settings.epochs)))
        self.batches = feed(self.features, steps, on_gpu=self.network.device.type != "cpu")
        self.draws = DrawLog("encoder" if self.network.before_masks else "features")

    def fit(self, watched: Split | None = None, start: Weights | None = None) -> Fitted:
        """Train every epoch, from the weights `start` if given. Scores on `watched` make the learning curves."""
        if start:
            self.network.load_state_dict(start)
        epochs = self.settings.epochs
        curves = {name: [math.nan] * epochs for name in ("loss", *self.task.metrics)}
        # The last point is the run's own score, which is not worked out twice.
        points = 1 if start else CURVE_POINTS  # scoring would be much of a run that only goes on
        measured = {math.ceil(epochs * point / points) - 1 for point in range(1, points)} - {epochs - 1}
        with closing(self.batches):
            for epoch in range(epochs):
                curves["loss"][epoch] = self.train_epoch(epoch)
                if watched is not None and epoch in measured:
                    for metric, tally in evaluate(self.task, self.network, watched, self.transforms).tallies.items():
                        curves[metric][epoch] = tally.value
        clips = probe(self.split, self.settings.batch_size, self.seed)
        changed = changed_shares(self.transforms, clips, self.model_input)
        return Fitted(self.network, curves, changed, self.draws.finish())

    def train_epoch(self, epoch: int) -> float:
        """Return the mean loss. The epochs must come in their order."""
        steps, losses = self._steps(epoch), []
        self.network.train()
        for step in steps:
            seed_torch(step.seed, gpus_of(self.network.device))
            encoded = self.network(next(self.batches), self.masks, train=True)
            self.draws.add(encoded, step.number)
            loss = self.network.head.loss(encoded)
            loss.backward()
            self.optimizer.step(self._learning_rate((epoch + (step.number + 0.5) / len(steps)) / self.settings.epochs))
            losses.append(loss.detach())
        self.draws.end_epoch()
        mean = torch.stack(losses).mean()
        if not all(values.isfinite().all() for values in (mean, *self.optimizer.weights)):
            raise DivergedError(f"training diverged in epoch {epoch + 1}: lower train.learning_rate")
        return mean.item()

    def _learning_rate(self, progress: float) -> float:
        warm_up = self.settings.warm_up
        decay = (1 + math.cos(math.pi * (progress - warm_up) / (1 - warm_up))) / 2
        return self.settings.learning_rate * (progress / warm_up if progress < warm_up else decay)

    def model_input(self, transforms: Compose, audio: Batch) -> Batch:
        return self.network.eval().augment(transforms.front_end(transforms.waveform(audio)), masks_of(transforms))
