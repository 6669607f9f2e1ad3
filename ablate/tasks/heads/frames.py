"""The head that marks, frame by frame, which sounds are heard."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from scipy.ndimage import median_filter
from torch import Tensor, nn
from torch.nn import functional

from ablate.augment import Batch, Event
from ablate.errors import InputError
from ablate.tasks.heads.head import Head


class FrameHead(Head):
    weights: Tensor

    def __init__(self, width: int, classes: Sequence[str], weights: Tensor, smoothing_seconds: float) -> None:
        super().__init__()
        self.classes = classes
        self.smoothing_seconds = smoothing_seconds
        self.register_buffer("weights", weights)
        self.output = nn.Linear(width, len(classes))
        nn.init.constant_(self.output.bias, -math.log(len(classes)))  # most classes are silent most of the time

    def loss(self, encoded: Batch) -> Tensor:
        logits, targets = self.output(encoded.data), frame_targets(encoded, self.classes)
        losses = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none", pos_weight=self.weights)
        return (losses * encoded.valid()).sum() / int(encoded.sizes.sum())

    def predict(self, encoded: Batch) -> list[list[Event]]:
        is_on = (self.output(encoded.data) > 0).cpu().numpy()
        return [self._events(rows[:size], encoded.sample_rate) for rows, size in zip(is_on, encoded.sizes, strict=True)]

    def _events(self, is_on: np.ndarray, rate: float) -> list[Event]:
        window = 2 * round(self.smoothing_seconds * rate / 2) + 1
        events = []
        for column in np.flatnonzero(is_on.any(0)).tolist():
            smooth = median_filter(is_on[:, column].astype(np.int8), window, mode="nearest")
            edges = np.flatnonzero(np.diff(smooth, prepend=0, append=0)) / rate
            events += [Event(self.classes[column], *span) for span in edges.reshape(-1, 2).tolist()]
        return events


def frame_targets(batch: Batch, classes: Sequence[str]) -> Tensor:
    """(batch, frames, classes): the share of each frame that events cover, times their weight."""
    if batch.events is None:
        raise InputError("the batch lost its events: a transform must return batch.replace(...), not a new Batch")
    starts = np.arange(batch.data.shape[1])
    targets = np.zeros((len(batch), len(starts), len(classes)), dtype=np.float32)
    for row, events in enumerate(batch.events):
        for event in events:
            onset, offset = event.onset * batch.sample_rate, event.offset * batch.sample_rate
            covered = np.maximum(np.minimum(offset, starts + 1) - np.maximum(onset, starts), 0)
            targets[row, :, classes.index(event.label)] += event.weight * covered
    return torch.from_numpy(np.minimum(targets, 1)).to(batch.data.device)
