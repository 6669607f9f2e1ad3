"""Reverberation, by FFT convolution."""

from collections import defaultdict
from pathlib import Path
from typing import Unpack

import numpy as np
import torch
from torch import Tensor

from ablate.augment.batch import Batch, Draws
from ablate.augment.clips import clips_of, empty_rows, level_ratio
from ablate.augment.parameters import Parameter, parameter
from ablate.augment.randomness import Random
from ablate.augment.rooms import Room, SyntheticRoom, extent, fft_size, spectrum
from ablate.augment.sources import BLOCK_SECONDS, Recordings, Source
from ablate.augment.transform import Common, Stage, Transform

# Synthetic rooms are a finite set, so that their spectra can be kept: this many for each 10 ms of rt60.
VARIANTS = 8
# Rows share an FFT call up to this many samples: enough to pay for its set-up, few enough to stay in the CPU's cache.
SAMPLES_PER_FFT = 2**20


class Reverb(Transform):
    """Plays a clip in a room, for a model that will listen from a distance.

    The room is an impulse response in `source` or, without one, synthetic and dying away in `rt60` seconds. `wet` is
    the room's share of the mix, and the rest is the dry clip. The response's strongest tap is put at time zero, so
    nothing is delayed. The clip keeps its length and its RMS.
    """

    stage = Stage.REVERB

    def __init__(
        self,
        source: Source | None = None,
        wet: Parameter = 1.0,
        rt60: Parameter = (0.2, 0.8),
        **common: Unpack[Common],
    ) -> None:
        super().__init__(**common)
        self.source = source
        self.wet = parameter("wet", wet, 0, 1)
        self.rt60 = parameter("rt60", rt60, 0.02, BLOCK_SECONDS)
        self._recordings = None if source is None else Recordings(source)

    def draw(self, batch: Batch, random: Random) -> Draws:
        wet = random.sample(self.wet)
        if not self._recordings:
            return {"wet": wet, "rt60": random.sample(self.rt60).round(2), "room": random.integers(0, VARIANTS)}
        names = self._recordings.pick(random.uniform())
        audible = [extent(self._recordings[name], round(batch.sample_rate))[1] > 0 for name in names]
        return {"wet": wet, "source": np.array(names, dtype=str), "applied": np.array(audible, dtype=bool)}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        rate, rooms, clips = round(batch.sample_rate), self._rooms(draws), clips_of(batch)
        rows_by_size = defaultdict(list)
        for row, (room, clip) in enumerate(zip(rooms, clips, strict=True)):
            rows_by_size[fft_size(room, rate, len(clip))].append(row)

        data = empty_rows(batch.data, batch.data.shape[1])
        for size, rows in rows_by_size.items():
            at_once = max(SAMPLES_PER_FFT // size, 1)
            for group in (rows[first : first + at_once] for first in range(0, len(rows), at_once)):
                spectra = [spectrum(rooms[row], rate, size, data.device) for row in group]
                for row, heard in zip(group, _convolve([clips[row] for row in group], spectra, size), strict=True):
                    length = len(clips[row])
                    data[row, :length] = clips[row].lerp(heard[:length], float(draws["wet"][row]))
                    data[row, length:] = 0
        return batch.replace(data=data.mul_(level_ratio(batch.data.detach(), data.detach())))

    def source_files(self) -> list[Path]:
        return self._recordings.paths() if self._recordings else []

    def _rooms(self, draws: Draws) -> list[Room]:
        if self._recordings:
            return [self._recordings[name] for name in draws["source"].tolist()]
        return [SyntheticRoom(*room) for room in zip(draws["rt60"].tolist(), draws["room"].tolist(), strict=True)]


def _convolve(clips: list[Tensor], spectra: list[Tensor], size: int) -> Tensor:
    """Circular convolution of each clip, zero-padded to `size`, with its own filter."""
    padded = clips[0].new_zeros((len(clips), size))
    for row, clip in enumerate(clips):
        padded[row, : len(clip)] = clip
    product = torch.fft.rfft(padded)
    for row, filter_ in enumerate(spectra):
        product[row].mul_(filter_)
    return torch.fft.irfft(product, size)
