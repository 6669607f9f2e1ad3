"""Stretches of background noise, cut from recordings or from a long synthetic one."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ablate.augment.core.batch import Draws
from ablate.augment.core.randomness import Random
from ablate.augment.core.tracks import Channel
from ablate.augment.signal.cache import MAX_BYTES
from ablate.augment.signal.clips import padded
from ablate.augment.signal.sources import BLOCK_SECONDS, Recording, Recordings, Source
from ablate.augment.signal.synthetic import SyntheticNoise

Sound = Recording | SyntheticNoise
Channels = Sequence[Channel] | None  # the one that each stretch is for, if the audio has several


class Background:
    """The recordings of `source` or, without one, noise of the given color."""

    def __init__(self, source: Source | None, color: str) -> None:
        self.recordings = None if source is None else Recordings(source)
        self.color = color

    def draw(self, lengths: np.ndarray, sample_rate: float, random: Random) -> Draws:
        """For each length, a `source` and a `start` from which it lasts without looping, if it is long enough."""
        choices = random.uniform()
        names = self.recordings.pick(choices) if self.recordings else [self.color] * len(lengths)
        totals = np.array([self._sound(name).length(round(sample_rate)) for name in names], dtype=np.int64)
        starts = random.integers(0, np.where(totals >= lengths, totals - lengths + 1, totals))
        return {"source": np.array(names, dtype=str), "start": starts}

    def audible(self, draws: Draws, lengths: np.ndarray, sample_rate: float) -> np.ndarray:
        """False where the drawn stretch is digital silence."""
        if not self.recordings:
            return lengths > 0
        stretches = self._in_pieces(draws, lengths, sample_rate)
        return np.array([any(piece[0] or piece.any() for piece in pieces) for pieces in stretches], dtype=bool)

    def read(
        self, draws: Draws, lengths: np.ndarray, sample_rate: float, width: int, channels: Channels = None
    ) -> np.ndarray:
        """The drawn stretches as zero-padded rows."""
        return padded(self.stretches(draws, lengths, sample_rate, channels), len(lengths), width)

    def paths(self) -> list[Path]:
        return self.recordings.paths() if self.recordings else []

    def stretches(
        self, draws: Draws, lengths: np.ndarray, sample_rate: float, channels: Channels = None
    ) -> Iterator[np.ndarray]:
        """The drawn stretches, which may be views of the cache."""
        for pieces in self._in_pieces(draws, lengths, sample_rate, channels):
            yield pieces[0] if len(pieces) == 1 else np.concatenate([np.empty(0, np.float32), *pieces])

    def _in_pieces(
        self, draws: Draws, lengths: np.ndarray, sample_rate: float, channels: Channels = None
    ) -> list[list[np.ndarray]]:
        rate, copies = round(sample_rate), channels[0].of if channels else 1
        # Blocks of a source that outgrows the cache would be gone before a second draw came to them.
        fits = not self.recordings or self.recordings.seconds * copies * rate * np.float32().itemsize <= MAX_BYTES
        places = zip(map(self._sound, draws["source"].tolist()), map(int, draws["start"].tolist()), strict=True)
        heard = places if channels is None else map(partial(_in_channel, rate=rate), places, channels)
        rows = zip(heard, lengths.tolist(), strict=True)
        return [_pieces(sound, rate, start, length, fits) for (sound, start), length in rows]

    def _sound(self, name: str) -> Sound:
        return self.recordings[name] if self.recordings else SyntheticNoise(name)


def _in_channel(place: tuple[Sound, int], channel: Channel, rate: int) -> tuple[Sound, int]:
    """Return the sound and the start that one channel hears. Synthetic noise is unrelated to itself far away."""
    sound, start = place
    if isinstance(sound, SyntheticNoise):
        return sound, start + channel.number * sound.length(rate) // channel.of
    return sound.apart[channel.number] if len(sound.apart) == channel.of else sound, start


def _pieces(sound: Sound, rate: int, start: int, length: int, in_blocks: bool) -> list[np.ndarray]:
    """Consecutive parts of a looping sound from `start` on, `length` samples in all."""
    total = sound.length(rate)
    if length > total:
        return [np.resize(np.concatenate(_pieces(sound, rate, start, total, in_blocks)), length)]
    pieces = []
    while length:
        if in_blocks or isinstance(sound, SyntheticNoise):
            block, offset = divmod(start % total, BLOCK_SECONDS * rate)
            pieces.append(sound.mono(rate, block)[offset : offset + length])
        else:
            pieces.append(sound.stretch(rate, start % total, length))
        start, length = start + len(pieces[-1]), length - len(pieces[-1])
    return pieces
