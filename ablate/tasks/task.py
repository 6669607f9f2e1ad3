"""What training needs from a task: a head to put on the encoder, and a way to score its predictions."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ablate import augment
from ablate.data import Corpus, Split
from ablate.tasks import heads

if TYPE_CHECKING:
    from torch import nn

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
    def head(self, width: int, balance: bool) -> "heads.Head":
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

    def check(self, transforms: Sequence["augment.Transform"]) -> list[str]:
        """Warnings about these transforms. Raises InputError for one that the task cannot train with."""
        return []

    def by_class(self, tally: Tally) -> dict[str, float]:
        return {self.classes[column]: ratio for column, ratio in tally.ratios().items()}


def f1(truth: np.ndarray, predicted: np.ndarray, hits: np.ndarray) -> Tally:
    """F1 of each class, from counts of shape (examples, classes)."""
    return Tally.of(2 * hits, truth.astype(float) + predicted)


def active(transforms: Iterable["nn.Module"]) -> Iterator["augment.Transform"]:
    """The transforms that can be applied, those inside containers included."""
    for transform in transforms:
        if isinstance(transform, augment.Transform):
            if transform.p == 0:
                continue
            yield transform
        yield from active(transform.children())
