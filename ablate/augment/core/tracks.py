"""Which rows belong together, in the mono batch that a transform's `apply` is given."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch

T = TypeVar("T")


class Channel(NamedTuple):
    """A row's place among the channels of its example, as in `Channel(0, of=2)` for the left one."""

    number: int
    of: int


ONLY_CHANNEL = Channel(0, of=1)


class Tracks(NamedTuple):
    """An example's rows follow each other: first its channels, then those of each of its targets."""

    channels: int = 1
    rows: int = 1
    target_channels: int = 1

    def channel_of(self, row: int) -> Channel:
        track = row % self.rows
        return Channel((track - self.channels) % self.target_channels if self.is_target(row) else track, self.channels)

    def channels_of(self, rows: Iterable[int]) -> list[Channel] | None:
        """Return None for mono audio, which needs no telling apart."""
        return None if self.channels == 1 else list(map(self.channel_of, rows))

    def is_target(self, row: int) -> bool:
        return row % self.rows >= self.channels

    def by_example(self, rows: Sequence[T]) -> list[Sequence[T]]:
        return [rows[first : first + self.rows] for first in range(0, len(rows), self.rows)]

    def pooled(self, values: Any, reduce: Callable[[Any, int], Any]) -> Any:
        """Give every row `reduce(values, axis)` over its example's channels, so that all are treated alike."""
        if self.rows == 1:
            return values
        joint = reduce(values.reshape(len(values) // self.rows, self.rows, *values.shape[1:])[:, : self.channels], 1)
        return joint.repeat(self.rows, 0) if isinstance(joint, np.ndarray) else joint.repeat_interleave(self.rows, 0)

    def level(self, levels: Any) -> Any:
        """Pool an array or tensor of each row's RMS or norm."""
        return self.pooled(levels, _root_mean_square)


MONO = Tracks()


def _root_mean_square(values: Any, axis: int) -> Any:
    norm = np.linalg.norm(values, axis=axis) if isinstance(values, np.ndarray) else torch.norm(values, dim=axis)
    return norm / values.shape[axis] ** 0.5
