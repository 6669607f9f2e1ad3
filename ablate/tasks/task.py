"""What training needs from a task: a head to put on the encoder, and a way to score its predictions."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from ablate.augment import Batch, Transform
from ablate.data import Corpus, Split
from ablate.errors import InputError

GUESSED_CLIPS = 2000


@dataclass(frozen=True)
class Tally:
    """A metric as each example's share in one or more ratios, so that examples can be resampled afterwards.

    Its value is the mean of the ratios, each being the sum of a numerator column over that of its denominator.

    Args:
        numerator, denominator: of shape (examples, ratios).

    Example:
        >>> from ablate.tasks import Tally
        >>> word_errors, words = [1, 0, 2], [4, 3, 5]
        >>> Tally.of(word_errors, words).value
        0.25
    """

    numerator: np.ndarray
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

    def condensed(self) -> "Tally":
        """The same value in one column, which resampling moves alike to first order. Hundreds are heavy to store."""
        columns, ratios = (list(part) for part in zip(*self.ratios().items(), strict=True))
        above, below = self.numerator[:, columns], self.denominator[:, columns]
        effects = ((above - below * ratios) / below.mean(0)).mean(1)
        return Tally.of(self.value + effects, np.ones(len(effects)))


@dataclass(frozen=True)
class Evaluation:
    """What a task makes of the predictions for one split.

    Args:
        tallies: by metric.
        per_class: F1 by class, or the task's `class_metric`, where the task has classes.

    Example:
        >>> from ablate.tasks import Evaluation, Tally
        >>> Evaluation({"accuracy": Tally.of([1, 0], [1, 1])}).tallies["accuracy"].value
        0.5
    """

    tallies: dict[str, Tally]
    per_class: dict[str, float] = field(default_factory=dict)


class Head(nn.Module, ABC):
    """A task's last layers. It gets the encoder's frames as a zero-padded Batch that still has its labels.

    Example:
        >>> import torch
        >>> from ablate.augment import Batch
        >>> from ablate.tasks import Head
        >>> class MeanHead(Head):
        ...     def loss(self, encoded):
        ...         return (encoded.data.mean((1, 2)) - encoded.labels[:, 0]).abs().mean()
        ...     def predict(self, encoded):
        ...         return encoded.data.mean((1, 2)).tolist()
        >>> MeanHead().loss(Batch(torch.ones(2, 5, 8), sample_rate=25, labels=torch.tensor([[1.0], [4.0]])))
        tensor(1.5000)
    """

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
    """What is learnt from a corpus, and how it is scored.

    A subclass sets `kind` (what it learns from: a `Kind`, or a built-in one's name), `metrics` (for each, whether
    higher is better) and `default_metric`, and writes `head`, `score` and `constant_guesses`. With `bucketed`,
    training batches hold clips of similar length. Reports show the metrics as percentages unless `percent` is False,
    and then with the names in `units`. They list `warnings` among what could mislead.

    Args:
        corpus: loaded for the task's `kind`.

    Example:
        >>> from ablate.data import load_demo
        >>> from ablate.tasks import Classify
        >>> corpus = load_demo(kind=Classify.kind, train_clips=10, held_out_clips=20)
        >>> round(Classify(corpus).chance_scores(corpus.splits["valid"])["accuracy"], 1)
        0.1
    """

    kind: ClassVar[str]
    bucketed: ClassVar[bool] = False
    percent: ClassVar[bool] = True
    class_metric: ClassVar[str] = "F1"  # what `Evaluation.per_class` holds
    metrics: Mapping[str, bool]
    default_metric: str
    units: Mapping[str, str] = MappingProxyType({})  # by metric
    warnings: Sequence[str] = ()  # about this corpus
    rates_sound: bool = False  # whether noise, a room or a filter would change the labels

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

    def random_guesses(self, split: Split, random: np.random.Generator) -> Sequence[Any] | None:
        """A prediction for each clip, made without hearing it. None where that cannot beat a constant guess."""
        return None

    def chance_scores(self, split: Split) -> dict[str, float]:
        """The best that a constant guess, or random guesses on average, reach on each metric."""

        def values(predictions: Sequence[Any]) -> list[float]:
            tallies = self.score(predictions, split).tallies
            return [tallies[metric].value for metric in self.metrics]

        random = np.random.default_rng(0)
        # Small splits need more tries for a steady mean, and large ones cost more.
        tries = (self.random_guesses(split, random) for _ in range(min(max(GUESSED_CLIPS // len(split), 1), 50)))
        at_random = [values(guesses) for guesses in tries if guesses is not None]
        scores = [values([guess] * len(split)) for guess in self.constant_guesses(split)]
        scores += [np.mean(at_random, axis=0).tolist()] if at_random else []
        by_metric = zip(self.metrics.items(), zip(*scores, strict=True), strict=True)
        return {metric: (max if higher else min)(each) for (metric, higher), each in by_metric}

    def check(self, transforms: Sequence[Transform]) -> list[str]:
        """Warnings about these transforms. Raises InputError for one that the task cannot train with."""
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


def mean_and_peak(encoded: Batch) -> Tensor:
    """Each channel's mean over time, and then each one's maximum, which a brief sound moves as much as a long one."""
    peak = (encoded.data + torch.where(encoded.valid(), 0, -torch.inf)).max(1).values
    return torch.cat([mean_over_time(encoded.data, encoded), peak], 1)


def labels_of(batch: Batch) -> Tensor:
    if batch.labels is None:
        raise InputError("the batch lost its labels: a transform must return batch.replace(...), not a new Batch")
    return batch.labels
