"""The batches of a run, made many steps at a time, and ahead of the model where a GPU or a spare core allows."""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby
from typing import TypeVar

import numpy as np

from ablate.augment import Batch, Foreign, Transform
from ablate.augment.core.rows import without_data
from ablate.training.features import Features, chunks
from ablate.training.order import Step
from ablate.training.state import has_spare_core

T = TypeVar("T")
U = TypeVar("U")

ROUND_SAMPLES = 2**23  # of audio, whose features are held at once
ROUNDS_AHEAD = 2


def feed(features: Features, steps: Iterable[Step], *, on_gpu: bool) -> Generator[Batch, None, None]:
    """Yield each step's batch of features. They are the same whichever thread makes them."""
    modules = [*features.waveform.modules(), *features.front_end.modules()]
    leaves = [each for each in modules if isinstance(each, Transform)]  # also one inside another, as in Noise
    # Other code may look at its whole batch, or use the global generators, which each step seeds.
    are_ours = all(type(leaf).__module__.startswith("ablate.") and not isinstance(leaf, Foreign) for leaf in leaves)
    regroups = are_ours and not any(leaf.mixes for leaf in leaves)

    def make(some: Sequence[Step]) -> list[Batch]:
        indices = np.concatenate([step.indices for step in some])
        # A clip comes out alike in any batch, so clips of one length go together: that spares padding and calls.
        groups = list(chunks(features.split, indices)) if regroups and features.augments else [indices]
        parts, fresh = zip(*(features.augmented(group, some[0].epoch) for group in groups), strict=True)
        labels, frames = without_data(parts), {index: each for part in fresh for index, each in part.items()}
        rows = {index: row for row, index in enumerate(np.concatenate(groups).tolist())}
        return [
            features.stored.fill(labels.select([rows[at] for at in step.indices.tolist()]), frames) for step in some
        ]

    rounds = _rounds(steps, features.split.lengths) if regroups else ([step] for step in steps)
    for batches in _made_ahead(make, rounds, lambda: are_ours and (on_gpu or has_spare_core())):
        yield from batches


def _rounds(steps: Iterable[Step], lengths: np.ndarray) -> Iterator[list[Step]]:
    """Runs of steps within an epoch."""
    for _, of_epoch in groupby(steps, lambda step: step.epoch):
        some = list(of_epoch)
        count = math.ceil(len(some) * ROUND_SAMPLES / lengths.sum())
        yield from (some[first : first + count] for first in range(0, len(some), count))


def _made_ahead(make: Callable[[T], U], tasks: Iterable[T], may_start: Callable[[], bool]) -> Iterator[U]:
    """`map`, which from the moment that `may_start` goes on in a thread, a few tasks ahead."""
    thread, waiting = ThreadPoolExecutor(1), deque[Future[U]]()
    try:
        for task in tasks:
            if not (waiting or may_start()):
                yield make(task)
                continue
            waiting.append(thread.submit(make, task))
            if len(waiting) > ROUNDS_AHEAD:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    finally:
        thread.shutdown(cancel_futures=True)
