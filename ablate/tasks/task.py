"""What training needs from a task: a head to put on the encoder, and a way to score its predictions."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from ablate.augment import Batch, Transform
from ablate.data import Corpus, Split


@dataclass(frozen=True)
class Tally:
    """A metric as each example's share in one or more ratios, so that examples can be resampled afterwards."""

    numerator: np.ndarray  # (examples, ratios)
    denominator: np.ndarray

    @classmethod
    def of(cls, numerator: Any, denominator: Any) -> "Tally":
        """Takes one number per example as well, for a metric that is a single ratio."""
        return cls(*(np.asarray(part, dtype=float).reshape(len(part), -1) for part in (numerator, denominator)))

    def ratios(self) -> dict[int, float]:
        """The ratio of each column that has one."""
        above, below = self.numerator.sum(0), self.denominator.sum(0)
        return {int(column): float(above[column] / below[column]) for column in np.flatnonzero(below)}

    @property
    def value(self) -> float:
        return float(np.mean(list(self.ratios().values())))

    def pooled(self) -> "Tally":
        """All columns as one ratio: the micro average, where `value` is the macro average."""
        return Tally.of(self.numerator.sum(1), self.denominator.sum(1))


@dataclass(frozen=True)
class Evaluation:
    tallies: dict[str, Tally]  # by metric
    per_class: dict[str, float] = field(default_factory=dict)  # F1


Scores = Evaluation  # its earlier name


class Head(nn.Module, ABC):
    """A task's last layers. It gets the encoder's frames as a zero-padded Batch that still has its labels."""

    @abstractmethod
    def loss(self, encoded: Batch) -> Tensor:
        """The mean over the batch."""

    @abstractmethod
    def predict(self, encoded: Batch) -> list[Any]:
        """One prediction per example, in the form that the task's `score` takes."""

    def notes(self) -> list[str]:
        """What the user should know about the training so far."""
        return []


class Task(ABC):
    kind: ClassVar[str]  # what it learns from: "label", "text", "events" or "speaker"
    bucketed: ClassVar[bool] = False  # whether batches hold clips of similar length
    metrics: Mapping[str, bool]  # whether higher is better
    default_metric: str

    def __init__(self, corpus: Corpus) -> None:
        self.classes = corpus.classes

    @abstractmethod
    def head(self, width: int, balance: bool) -> Head:
        """A fresh head for frames of `width` channels. With `balance`, each class weighs the same in its loss."""

    @abstractmethod
    def score(self, predictions: Sequence[Any], split: Split) -> Evaluation:
        """Every metric, from one prediction per clip."""

    @abstractmethod
    def constant_guesses(self, split: Split) -> Iterable[Any]:
        """The predictions that could score best if they were made for every clip."""

    def trivial_scores(self, split: Split) -> dict[str, float]:
        """The best that a constant guess reaches on each metric."""
        tallies = [self.score([guess] * len(split), split).tallies for guess in self.constant_guesses(split)]
        return {
            metric: (max if higher else min)(tally[metric].value for tally in tallies)
            for metric, higher in self.metrics.items()
        }

    def check(self, transforms: Sequence[Transform]) -> list[str]:
        """Warnings about these transforms. Raises ValueError for one that the task cannot train with."""
        return []

    def by_class(self, tally: Tally) -> dict[str, float]:
        return {self.classes[column]: ratio for column, ratio in tally.ratios().items()}


def f1(truth: np.ndarray, predicted: np.ndarray, hits: np.ndarray) -> Tally:
    """F1 of each class, from counts of shape (examples, classes)."""
    return Tally.of(2 * hits, truth.astype(float) + predicted)


def class_weights(amounts: Sequence[float], balance: bool) -> Tensor:
    """With `balance`, the inverse of each class's amount in training, scaled so that the loss keeps its size.

    Weighting the loss, unlike resampling, keeps every example in every epoch exactly once.
    """
    amount = torch.tensor(amounts, dtype=torch.float32)
    present = amount > 0
    return torch.where(present, amount[present].mean() / amount, 1.0) if balance else torch.ones_like(amount)


def active(transforms: Iterable[nn.Module]) -> Iterator[Transform]:
    """The transforms that can be applied, those inside containers included."""
    for transform in transforms:
        if isinstance(transform, Transform):
            if transform.p == 0:
                continue
            yield transform
        yield from active(transform.children())


def mean_over_time(frames: Tensor, encoded: Batch) -> Tensor:
    """The mean of zero-padded frames over each example's own length."""
    return frames.sum(1) / encoded.lengths.clamp(min=1).to(frames.device)[:, None]
