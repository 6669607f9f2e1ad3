"""What training needs from a head, and what heads share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from ablate.augment import Batch
from ablate.errors import InputError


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


def class_weights(amounts: Sequence[float], balance: bool) -> Tensor:
    """With `balance`, the inverse of each class's amount in training, scaled so that the loss keeps its size.

    Weighting the loss, unlike resampling, keeps every example in every epoch exactly once.
    """
    amount = torch.tensor(amounts, dtype=torch.float32)
    present = amount > 0
    return torch.where(present, amount[present].mean() / amount, 1.0) if balance else torch.ones_like(amount)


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
