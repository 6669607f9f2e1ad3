"""Which clips share a batch. It depends on the seed and the untouched clips, never on the arm."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ablate.augment import Batch
from ablate.data import Split

LENGTH_JITTER = 0.5  # buckets are cut from lengths that are off by up to this share, so they differ in each epoch
PROBE_EXAMPLES = 128


class Step(NamedTuple):
    epoch: int
    number: int  # within its epoch
    indices: np.ndarray
    seed: int  # Afresh at each step: a longer clip uses more numbers, and would shift the dropout of all later steps.


def steps_of(epoch: int, split: Split, batch_size: int, seed: int, *, bucketed: bool) -> list[Step]:
    random = np.random.default_rng([seed, epoch])
    order = batches(split, batch_size, random, bucketed=bucketed)
    return [Step(epoch, number, indices, int(random.integers(2**63))) for number, indices in enumerate(order)]


def batches(split: Split, batch_size: int, random: np.random.Generator, *, bucketed: bool = False) -> list[np.ndarray]:
    """Every clip once, in batches of nearly equal size: a small last one would upset batch norm and the mixers."""
    keys = random.random(len(split))
    if bucketed:
        keys = split.lengths * (1 + LENGTH_JITTER * keys)
    cut = np.array_split(np.argsort(keys, kind="stable"), math.ceil(len(split) / batch_size))
    return [cut[index] for index in random.permutation(len(cut))]


def probe(split: Split, batch_size: int, seed: int) -> Iterator[Batch]:
    """A few training batches, as audio."""
    for indices in batches(split, batch_size, np.random.default_rng(seed))[: math.ceil(PROBE_EXAMPLES / batch_size)]:
        yield split.batch(indices)
