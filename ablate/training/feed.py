"""The batches of a run, made many steps at a time, and on a GPU ahead of the model."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import groupby
from typing import TypeVar

import numpy as np

from ablate.augment import Batch, Foreign
from ablate.augment.core.rows import without_data
from ablate.training.features import Features, chunks
from ablate.training.order import Step

T = TypeVar("T")
U = TypeVar("U")

ROUND_SAMPLES = 2**23  # of audio, whose features are held at once
ROUNDS_AHEAD = 2


def feed(features: Features, steps: Iterable[Step], *, ahead: bool) -> Generator[Batch]:
    """Yield each step's batch of features. With `ahead`, a thread makes the next ones meanwhile."""
    leaves = [*features.waveform.leaves(), *features.front_end.leaves()]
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
    for batches in (_made_ahead if ahead and are_ours else map)(make, rounds):
        yield from batches


def _rounds(steps: Iterable[Step], lengths: np.ndarray) -> Iterator[list[Step]]:
    count = max(ROUND_SAMPLES // int(lengths.mean()), 1)
    for _, some in groupby(steps, lambda step: (step.epoch, step.number // -(-count // len(step.indices)))):
        yield list(some)


def _made_ahead(make: Callable[[T], U], tasks: Iterable[T]) -> Iterator[U]:
    thread, waiting = ThreadPoolExecutor(1), deque[Future[U]]()
    try:
        for task in tasks:
            waiting.append(thread.submit(make, task))
            if len(waiting) > ROUNDS_AHEAD:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    finally:
        thread.shutdown(cancel_futures=True)
