"""Random numbers that belong to an example, not to its place in a batch or to a worker.

Each is a hash of the example's key and a counter, so a whole batch is drawn in a few array operations and no
generator has state to share, repeat or disturb.
"""

import functools
import hashlib
import os
import secrets
from typing import Any

import numpy as np
import torch

from ablate.augment.core.batch import Batch
from ablate.augment.core.parameters import Choice, Parameter, parameter

_GOLDEN, _MIX_1, _MIX_2 = np.array([0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], dtype=np.uint64)
# Most transforms need no more than this, and hashing it at once costs little more than a single call would.
_EARLY_CALLS, _EARLY_COLUMNS = 8, 2


class Random:
    """The random numbers that a transform's `draw` is given: one stream for each example.

    Every method returns an array whose first axis is the example. The n-th call gives the same numbers whatever the
    earlier calls asked for, and so does the n-th column.

    Args:
        context: What the numbers depend on besides the example, such as the seed, the transform's name and the epoch.
        ids: An integer or a string for each example.

    Example:
        >>> import numpy as np
        >>> from ablate.augment import Random
        >>> both = Random((0,), ids=np.array([7, 8])).sample((10, 25))
        >>> alone = Random((0,), ids=np.array([8])).sample((10, 25))
        >>> both.shape, bool(both[1] == alone[0])
        ((2,), True)
    """

    def __init__(self, context: tuple[Any, ...], ids: np.ndarray) -> None:
        if ids.dtype.kind not in "iu":
            ids = np.array([_digest(name) for name in ids.tolist()], dtype=np.uint64)
        self._keys = _mix(ids.astype(np.uint64) * _GOLDEN + np.uint64(_digest(context)))
        self._early = self._hashed(1, _EARLY_CALLS, _EARLY_COLUMNS)
        self._calls = 0

    def seeds(self, columns: int | None = None) -> np.ndarray:
        """Integers below 2**53, for a generator that `apply` builds to make many samples."""
        self._calls += 1
        width = 1 if columns is None else columns
        if self._calls <= _EARLY_CALLS and width <= _EARLY_COLUMNS:
            seeds = self._early[:, self._calls - 1]
        else:
            seeds = self._hashed(self._calls, 1, width)[:, 0]
        return seeds[:, 0] if columns is None else seeds[:, :columns]

    def uniform(self, columns: int | None = None) -> np.ndarray:
        """Floats in [0, 1)."""
        return self.seeds(columns) * 2.0**-53

    def integers(self, low: Any, high: Any, columns: int | None = None) -> np.ndarray:
        """Integers from `low` to `high - 1` (`low` if there are none). The bounds may be arrays that broadcast."""
        return low + self.seeds(columns) % np.maximum(high - low, 1)

    def sample(self, value: Parameter) -> np.ndarray:
        """A float from a number, a range or a Choice."""
        if not isinstance(value, int | float | tuple | Choice):  # as a config wrote it
            value = parameter("a parameter", value)
        if isinstance(value, Choice):
            return np.array(value.values, dtype=np.float64)[self.integers(0, len(value.values))]
        low, high = value if isinstance(value, tuple) else (value, value)
        return low + (high - low) * self.uniform()

    def _hashed(self, first_call: int, calls: int, columns: int) -> np.ndarray:
        return (_mix(self._keys[:, None, None] + _counters(first_call, calls, columns)) >> 11).view(np.int64)


class Streams:
    """Gives a transform its Random for each batch: by the examples' ids, or without them a new one for every call."""

    def __init__(self) -> None:
        self._own_seed = secrets.randbits(64)
        self._calls = 0
        self._parent_rank = 0

    def open(self, batch: Batch, seed: int | None, name: str) -> Random:
        epoch = None if batch.epoch is None else int(batch.epoch)
        if batch.ids is not None:
            return Random((self._own_seed if seed is None else seed, name, epoch), batch.ids)
        if seed is None:
            return Random((secrets.randbits(64),), np.arange(len(batch)))
        self._calls += 1
        worker = torch.utils.data.get_worker_info()  # PyTorch renews its seed for each worker in each epoch
        place = (self._calls, 0 if worker is None else worker.seed, self._rank())
        return Random((seed, name, epoch, *place), np.arange(len(batch)))

    def __getstate__(self) -> dict[str, Any]:
        # A spawned loader worker is not in the process group, so it has to be told its rank.
        return vars(self) | {"_parent_rank": self._rank()}

    def _rank(self) -> int:
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            return torch.distributed.get_rank()
        return int(os.environ.get("RANK") or self._parent_rank)


@functools.lru_cache
def _counters(first_call: int, calls: int, columns: int) -> np.ndarray:
    numbers = np.arange(first_call, first_call + calls)[:, None] * 2**32 + np.arange(columns)
    return numbers.astype(np.uint64) * _GOLDEN


def _digest(value: Any) -> int:
    return int.from_bytes(hashlib.blake2b(repr(value).encode(), digest_size=8).digest())


def _mix(keys: np.ndarray) -> np.ndarray:
    """The output function of SplitMix64."""
    keys = (keys ^ (keys >> 30)) * _MIX_1
    keys = (keys ^ (keys >> 27)) * _MIX_2
    return keys ^ (keys >> 31)
