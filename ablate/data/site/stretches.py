"""Recordings of any length, read a stretch at a time."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import soxr

from ablate.augment.signal.decoder import Decoder, mixed_down
from ablate.data.audio.files import Header
from ablate.errors import InputError

T = TypeVar("T")

STRETCH_SECONDS = 20
CEILING, UNDER_CEILING = 0.999, 0.95  # as shares of the peak
FEWEST_CLIPPED = 5  # samples


@dataclass(frozen=True)
class Stretch:
    path: Path
    start: float  # in seconds
    seconds: float


def stretches_of(path: Path, header: Header) -> list[Stretch]:
    count = max(round(header.seconds / STRETCH_SECONDS), 1)
    return [Stretch(path, number * header.seconds / count, header.seconds / count) for number in range(count)]


def evenly(items: Sequence[T], most: float) -> list[T]:
    """Returns all the items or, if there are too many, an even sample of them."""
    count = min(len(items), math.ceil(most))
    return [items[(2 * number + 1) * len(items) // (2 * count)] for number in range(count)]


def read(stretches: Iterable[Stretch], rate: int, unread: dict[str, str]) -> Iterator[tuple[Stretch, np.ndarray, int]]:
    """Yields each with its audio and its count of clipped samples. Files that fail go into `unread`, with the cause."""
    for path, of_file in itertools.groupby(stretches, lambda stretch: stretch.path):
        try:
            with Decoder(path) as decoder:
                native = decoder.sample_rate
                for stretch in of_file:
                    channels = decoder.read(round(stretch.start * native), round(stretch.seconds * native))
                    if len(channels):
                        audio = mixed_down(channels, set())
                        audio = audio if native == rate else soxr.resample(audio, native, rate)
                        yield stretch, without_offset(audio), clipped_samples(channels) * rate // native
        except InputError as error:
            unread[str(path)] = str(error)


def without_offset(audio: np.ndarray) -> np.ndarray:
    """A constant is no sound. Digital silence stays what it is."""
    zeros = np.pad(audio == 0, 1)
    sounding = ~(zeros[1:-1] & (zeros[:-2] | zeros[2:]))  # a lone zero is a sample like any other
    return audio - sounding * audio[sounding].mean() if sounding.any() else audio


def clipped_samples(channels: np.ndarray) -> int:
    """Counts them in the worst channel. Samples thin out towards a natural peak, and pile up at a ceiling."""
    counts = [0]
    for samples in np.abs(channels.T):
        near = samples[samples > UNDER_CEILING * samples.max()]
        at_ceiling = int((near >= CEILING * samples.max()).sum())
        # Without any just under it, the ceiling is one coarse step of faint audio.
        if at_ceiling >= FEWEST_CLIPPED and 0 < len(near) - at_ceiling < at_ceiling:
            counts.append(at_ceiling)
    return max(counts)
