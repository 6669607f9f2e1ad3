"""Sound event detection: which sounds occur, and when."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from ablate.augment import Event
from ablate.augment.core.parameters import number
from ablate.data import Corpus, Split
from ablate.data.kinds import EVENTS
from ablate.tasks import heads
from ablate.tasks.task import Evaluation, Task, f1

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

    def head(self, width: int, balance: bool) -> "heads.Head":
        return heads.FrameHead(
            width, self.classes, heads.class_weights(self.seconds.tolist(), balance), self.smoothing_seconds
        )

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


def _references(split: Split) -> list[Sequence[Event]]:
    return [clip.events or () for clip in split.clips]
