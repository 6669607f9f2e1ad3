"""Sound event detection: which sounds occur, and when."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from scipy.ndimage import median_filter
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn
from torch.nn import functional

from ablate.augment import Batch, Event
from ablate.augment.core.parameters import number
from ablate.data import Corpus, Split
from ablate.data.kinds import EVENTS
from ablate.errors import InputError
from ablate.tasks.task import Evaluation, Head, Task, class_weights, f1

OFFSET_SHARE = 0.2  # an offset may also be out by this share of the event's duration, as in the DCASE challenges


class Events(Task):
    """Which sounds occur, and when. Both F1 scores are micro averages, as in Mesaros, Heittola and Virtanen (2016).

    Args:
        corpus: loaded with `kind="events"`.
        segment_seconds: the length of a segment in `segment_f1`.
        collar_seconds: how far an onset or offset may be out in `event_f1`.
        smoothing_seconds: the length of the median filter on the detections.

    Example:
        >>> from ablate.data import load_demo
        >>> from ablate.tasks import Events
        >>> corpus = load_demo(kind="events", train_clips=10, held_out_clips=4)
        >>> Events(corpus, collar_seconds=0.1).metrics
        {'segment_f1': True, 'event_f1': True}
    """

    kind = EVENTS

    def __init__(
        self, corpus: Corpus, segment_seconds: float = 1.0, collar_seconds: float = 0.2, smoothing_seconds: float = 0.3
    ) -> None:
        super().__init__(corpus)
        self.segment_seconds = number("task.segment_seconds", segment_seconds, 0.01, 3600)
        self.collar_seconds = number("task.collar_seconds", collar_seconds, 0, 3600)
        self.smoothing_seconds = number("task.smoothing_seconds", smoothing_seconds, 0, 60)
        self.columns = {label: column for column, label in enumerate(self.classes)}
        self.seconds = np.zeros(len(self.classes))
        for events in _references(corpus.splits["train"]):
            for event in events:
                self.seconds[self.columns[event.label]] += event.offset - event.onset
        self.metrics = {"segment_f1": True, "event_f1": True}
        self.default_metric = "segment_f1"

    def head(self, width: int, balance: bool) -> Head:
        return _FrameHead(width, self.classes, class_weights(self.seconds.tolist(), balance), self.smoothing_seconds)

    def score(self, predictions: Sequence[Sequence[Event]], split: Split) -> Evaluation:
        segments, events = np.zeros((2, 3, len(split), len(self.classes)))
        durations = split.lengths / split.sample_rate
        for row, (truth, predicted) in enumerate(zip(_references(split), predictions, strict=True)):
            predicted = [part for event in predicted for part in event.within(0, durations[row])]
            for label in {event.label for event in (*truth, *predicted)}:
                real, found = ([event for event in side if event.label == label] for side in (truth, predicted))
                heard, marked = self._segments(real), self._segments(found)
                segments[:, row, self.columns[label]] = len(heard), len(marked), len(heard & marked)
                events[:, row, self.columns[label]] = len(real), len(found), self._matches(real, found)
        by_segment = f1(*segments)
        return Evaluation(
            {"segment_f1": by_segment.pooled(), "event_f1": f1(*events).pooled()}, self.by_class(by_segment)
        )

    def constant_guesses(self, split: Split) -> Iterable[list[Event]]:
        """The commonest labels, on all the time, for as long as one more raises the segment F1."""
        amounts: Counter[str] = Counter()
        for events in _references(split):
            for label in sorted({event.label for event in events}):
                amounts[label] += len(self._segments(event for event in events if event.label == label))
        labels, hits = zip(*amounts.most_common(), strict=True)
        segments = np.ceil(split.lengths / split.sample_rate / self.segment_seconds).sum()
        best = np.argmax(np.cumsum(hits) / (sum(hits) + segments * np.arange(1, len(hits) + 1))) + 1
        return [[Event(label, 0, math.inf) for label in labels[:count]] for count in {1, int(best)}]

    def _segments(self, events: Iterable[Event]) -> set[int]:
        spans = (np.round(np.array([e.onset, e.offset]) / self.segment_seconds, 6) for e in events)
        return {segment for onset, offset in spans for segment in range(math.floor(onset), math.ceil(offset))}

    def _matches(self, real: Sequence[Event], found: Sequence[Event]) -> int:
        """The most pairs that can be made of a real event and a found one with nearly its onset and offset."""
        if not real or not found:
            return 0
        collar = self.collar_seconds + 1e-9
        close = np.array(
            [
                [
                    abs(one.onset - other.onset) <= collar
                    and abs(one.offset - other.offset) <= max(collar, OFFSET_SHARE * (one.offset - one.onset) + 1e-9)
                    for other in found
                ]
                for one in real
            ]
        )
        return int(close[linear_sum_assignment(close, maximize=True)].sum())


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


def _references(split: Split) -> list[Sequence[Event]]:
    return [clip.events or () for clip in split.clips]


class _FrameHead(Head):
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
