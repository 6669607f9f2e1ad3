"""Random numbers that belong to an example, not to its place in a batch or to a worker.

Each is a hash of the example's key and a counter, so a whole batch is drawn in a few array operations and no
generator has state to share, repeat or disturb.
"""

import copyreg
import functools
import hashlib
import os
import secrets
import warnings
import zlib
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.module_tracker import ModuleTracker

from ablate.augment.core import workers
from ablate.augment.core.batch import Batch
from ablate.augment.core.parameters import Choice, Parameter, parameter

_GOLDEN, _MIX_1, _MIX_2, _64_BITS = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB, 2**64 - 1
_AUTOGRAD = ModuleTracker()  # only asked whether a backward pass is running
_CALLS_THAT_TELL_COPIES_APART = 8  # hashing the input of all later ones would slow a copied model down
# Most transforms need no more than this, and hashing it at once costs little more than a single call would.
_EARLY_CALLS, _EARLY_COLUMNS = 8, 2


class Random:
    """The random numbers that a transform's `draw` is given: one stream for each example.

    Every method returns an array whose first axis is the example. The n-th call gives the same numbers whatever the
    earlier calls asked for, and so does the n-th column.

    Args:
        context: What the numbers depend on besides the example, such as the seed, the transform's name and the epoch.
            An integer is taken as the 64-bit digest of these.
        ids: An integer or a string for each example.

    Example:
        >>> import numpy as np
        >>> from ablate.augment import Random
        >>> both = Random((0,), ids=np.array([7, 8])).sample((10, 25))
        >>> alone = Random((0,), ids=np.array([8])).sample((10, 25))
        >>> both.shape, bool(both[1] == alone[0])
        ((2,), True)
    """

    def __init__(self, context: tuple[Any, ...] | int, ids: np.ndarray) -> None:
        if ids.dtype.kind not in "iu":
            ids = np.array([_digest(name) for name in ids.tolist()], dtype=np.uint64)
        digest = context if isinstance(context, int) else _digest(context)
        self._keys = _mix(ids.astype(np.uint64) * _GOLDEN + digest)
        self._early = _hashed(self._keys, 1, _EARLY_CALLS, _EARLY_COLUMNS)
        self._calls = 0

    def seeds(self, columns: int | None = None) -> np.ndarray:
        """Integers below 2**53, for a generator that `apply` builds to make many samples."""
        self._calls += 1
        width = 1 if columns is None else columns
        if self._calls <= _EARLY_CALLS and width <= _EARLY_COLUMNS:
            seeds = self._early[:, self._calls - 1]
        else:
            seeds = _hashed(self._keys, self._calls, 1, width)[:, 0]
        return seeds[:, 0] if columns is None else seeds[:, :columns]

    def uniform(self, columns: int | None = None) -> np.ndarray:
        """Floats in [0, 1)."""
        return self.seeds(columns) * 2.0**-53

    def integers(self, low: Any, high: Any, columns: int | None = None) -> np.ndarray:
        """Integers from `low` to `high - 1` (`low` if there are none). The bounds may be arrays that broadcast."""
        return low + self.seeds(columns) % np.maximum(high - low, 1)

    def sample(self, value: Parameter, columns: int | None = None) -> np.ndarray:
        """A float from a number, a range or a Choice."""
        if not isinstance(value, int | float | tuple | Choice):  # as a config wrote it
            value = parameter("a parameter", value)
        if isinstance(value, Choice):
            return np.array(value.values, dtype=np.float64)[self.integers(0, len(value.values), columns)]
        low, high = value if isinstance(value, tuple) else (value, value)
        return low + (high - low) * self.uniform(columns)

    def count(self, value: Parameter) -> np.ndarray:
        """An integer from a whole number, a range that includes both of its ends, or a Choice."""
        if isinstance(value, tuple):
            return self.integers(int(value[0]), int(value[1]) + 1)
        return self.sample(value).astype(np.int64)

    def _passes(self, p: float) -> np.ndarray | bool:
        """Whether each example passes a gate. One boolean may stand for them all."""
        if p < 1:
            return self.uniform() < p
        self._calls += 1
        return True


class RandomForOne(Random):
    """The same numbers for a batch of one, in Python's own arithmetic, which is far quicker than arrays of one."""

    def __init__(self, digest: int, example: Any) -> None:
        number = example if type(example) is int else _digest(example)
        self._key = _mix((number * _GOLDEN + digest) & _64_BITS)
        self._calls = 0

    def seeds(self, columns: int | None = None) -> np.ndarray:
        if columns is None:
            return np.array([self._next()])
        self._calls += 1
        if columns > _EARLY_CALLS:
            return _hashed(np.array([self._key], dtype=np.uint64), self._calls, 1, columns)[:, 0]
        return np.array([[self._hash(column) for column in range(columns)]], dtype=np.int64)

    def sample(self, value: Parameter, columns: int | None = None) -> np.ndarray:
        if columns is None and isinstance(value, tuple):
            return np.array([self.number(value)])
        return super().sample(value, columns)

    def number(self, value: Parameter) -> float:
        """What `sample` gives, without the array."""
        if isinstance(value, tuple):
            return value[0] + (value[1] - value[0]) * (self._next() * 2.0**-53)
        return self.sample(value).item()

    def _passes(self, p: float) -> np.ndarray | bool:
        self._calls += 1
        return p == 1 or self._hash(0) * 2.0**-53 < p

    def _next(self) -> int:
        self._calls += 1
        return self._hash(0)

    def _hash(self, column: int) -> int:
        return _mix((self._key + (self._calls * 2**32 + column) * _GOLDEN) & _64_BITS) >> 11


class Streams:
    """Gives a transform its Random for each call. With ids it follows the examples, and without them none comes twice.

    A seeded call without ids is known by its number. Copies would all count the same numbers, so each is a branch of
    its own. In a pool's workers, `PoolCalls` takes the place of the number.
    """

    def __init__(self) -> None:
        self._own_seed = secrets.randbits(64)
        self._calls = 0
        self._branch = 0  # the original's
        self._copies = 0
        self._inputs_to_hash = 0  # calls to come whose input moves the branch
        self._pool = workers.PoolCalls()
        self._parent_rank = 0
        self._latest: dict[str, tuple[int, int]] = {}  # by name: a digest, and the calls since a backward pass

    def open(self, batch: Batch, seed: int | None, name: str) -> Random:
        epoch, count = None if batch.epoch is None else int(batch.epoch), len(batch.sizes)
        if batch.ids is not None:
            view = (int(batch.view),) if batch.view else ()  # the first view is what a batch without one gets
            digest = _digest((self._own_seed if seed is None else seed, name, epoch, *view))
            return RandomForOne(digest, batch.ids.tolist()[0]) if count == 1 else Random(digest, batch.ids)
        digest = self._digest_of_call(batch.data, seed, name, epoch)
        return RandomForOne(digest, 0) if count == 1 else Random(digest, np.arange(count))

    def open_for_clip(self, clip: np.ndarray, seed: int | None, name: str) -> RandomForOne:
        """Return what `open` does for one bare clip."""
        return RandomForOne(self._digest_of_call(clip, seed, name, None), 0)

    def position(self) -> dict[str, int]:
        """Return how far the sequence has come, as `resume` takes it."""
        kept = {key: vars(self)[key] for key in ("_branch", "_copies", "_inputs_to_hash")}
        return kept | {"_calls": self._calls + self._pool.count}

    def resume(self, position: dict[str, int] | None) -> None:
        """Go on from a position, but never back. Without one, leave the sequence, since any part may have been used."""
        if position is None:
            self._inputs_to_hash = _CALLS_THAT_TELL_COPIES_APART
        elif (position["_calls"], position["_copies"]) > (self._calls, self._copies):
            vars(self).update(position)

    def _digest_of_call(self, data: Tensor | np.ndarray, seed: int | None, name: str, epoch: int | None) -> int:
        if _AUTOGRAD.is_bw and name in self._latest:
            return self._repeated(name)
        digest = secrets.randbits(64) if seed is None else _digest((seed, name, epoch, *self._next_key(data)))
        self._latest[name] = digest, self._latest.get(name, (0, 0))[1] + 1
        return digest

    def _next_key(self, data: Tensor | np.ndarray) -> tuple[Any, ...]:
        loader = torch.utils.data.get_worker_info()  # PyTorch renews its seed for each worker in each epoch
        if loader is None and self._pool.is_needed() and not _is_distributed():
            return self._calls, self._branch, self._rank(), self._pool.next_key(_checksum(data))
        self._calls = calls = self._calls + 1
        if self._inputs_to_hash:  # one pickle may be loaded many times
            self._inputs_to_hash -= 1
            self._branch = _digest((self._branch, _checksum(data)))
        key = calls, 0 if loader is None else loader.seed, self._rank()
        return (*key, self._branch) if self._branch else key

    def _repeated(self, name: str) -> int:
        """Checkpointing runs the forward pass again during the backward pass, and needs the same draws."""
        digest, calls = self._latest[name]
        if calls > 1:
            warnings.warn(
                f"gradient checkpointing runs {name} again, and gets the draws of the last of its {calls} calls "
                "since the previous backward pass, so the gradient of any other call is wrong: move it out of the "
                "checkpointed part, give each call a transform of its own, or call it on a Batch with ids",
                stacklevel=2,
            )
        self._latest[name] = digest, 0
        return digest

    def _rank(self) -> int:
        return torch.distributed.get_rank() if _is_distributed() else int(os.environ.get("RANK") or self._parent_rank)

    def _copied(self) -> tuple[Any, ...]:
        # A spawned loader worker is not in the process group, so it has to be told its rank.
        state = self.position() | {"_own_seed": self._own_seed, "_parent_rank": self._rank()}
        # A process that is being spawned gets what a forked one would, since a pool's workers must draw alike.
        if not workers.is_spawning():
            self._copies += 1
            state["copy"] = self._copies
        return Streams, (), state | {"sender": os.getpid(), "first_jobs": self._pool.first_jobs}

    def __getstate__(self) -> None:
        """Only fingerprints read this, and none may change with the calls and copies. Pickles come from `_copied`."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(Streams()) | {key: state[key] for key in state if key.startswith("_")}, _latest={})
        is_sent = workers.is_worker() and state.get("sender") != os.getpid()
        if is_sent:
            self._pool.owner, self._pool.first_jobs = None, state.get("first_jobs", {})
        if "copy" in state and not (is_sent and workers.in_joblib()):
            self._branch, self._inputs_to_hash = _digest((self._branch, state["copy"])), _CALLS_THAT_TELL_COPIES_APART


copyreg.pickle(Streams, Streams._copied)


def _is_distributed() -> bool:
    return torch.distributed.is_available() and torch.distributed.is_initialized()


def _checksum(data: Tensor | np.ndarray) -> int:
    if isinstance(data, Tensor):
        data = np.zeros(0) if data.is_meta else data.numpy(force=True)
    return zlib.crc32(np.ascontiguousarray(data).data)


def _hashed(keys: np.ndarray, first_call: int, calls: int, columns: int) -> np.ndarray:
    return (_mix(keys[:, None, None] + _counters(first_call, calls, columns)) >> 11).view(np.int64)


@functools.lru_cache
def _counters(first_call: int, calls: int, columns: int) -> np.ndarray:
    numbers = np.arange(first_call, first_call + calls)[:, None] * 2**32 + np.arange(columns)
    return numbers.astype(np.uint64) * _GOLDEN


def _digest(value: Any) -> int:
    return int.from_bytes(hashlib.blake2b(repr(value).encode(), digest_size=8).digest())


def _mix(keys: Any) -> Any:
    """The output function of SplitMix64, for an integer or an array of uint64."""
    keys = (keys ^ (keys >> 30)) * _MIX_1 & _64_BITS
    keys = (keys ^ (keys >> 27)) * _MIX_2 & _64_BITS
    return keys ^ (keys >> 31)
