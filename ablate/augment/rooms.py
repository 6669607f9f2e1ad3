"""Room impulse responses, measured or synthetic, and convolution with them."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import scipy.fft
import torch
from torch import Tensor

from ablate.augment.batch import Batch
from ablate.augment.cache import remembered
from ablate.augment.clips import empty_rows, quick_views
from ablate.augment.sources import Recording

# Rows share an FFT call up to about this many samples: they fill the CPU's vectors, yet fit its cache.
SAMPLES_PER_FFT = 2**19


@dataclass(frozen=True)
class SyntheticRoom:
    """A direct path, then Gaussian noise that dies away by 60 dB in `rt60` seconds (Polack's model)."""

    rt60: float
    variant: int

    def read(self, sample_rate: int) -> np.ndarray:
        generator = np.random.default_rng([round(self.rt60 * 1000), self.variant])
        first_reflection, direct_to_tail_db = generator.uniform(0.002, 0.01), generator.uniform(-6, 6)
        time = np.arange(max(round(self.rt60 * sample_rate), 2)) / sample_rate
        taps = generator.standard_normal(len(time)) * 10 ** (-3 * time / self.rt60) * (time >= first_reflection)
        taps[0] = np.linalg.norm(taps) * 10 ** (direct_to_tail_db / 20)
        return taps[:, None]


Room = Recording | SyntheticRoom


def reverberate(batch: Batch, rooms: list[Room]) -> Tensor:
    """Each clip convolved with its room, with the direct path at time zero and the tail cut at the clip's end."""
    rate, lengths = round(batch.sample_rate), batch.lengths.tolist()
    rows_by_size = defaultdict(list)
    for row, room in enumerate(rooms):
        rows_by_size[_fft_size(room, rate, lengths[row])].append(row)

    data = empty_rows(batch.data, batch.data.shape[1])
    for size, rows in rows_by_size.items():
        at_once = 4 * (SAMPLES_PER_FFT // (4 * size) + 1)
        for first in range(0, len(rows), at_once):
            group = rows[first : first + at_once]
            spectra = [_spectrum(rooms[row], rate, size, data.device) for row in group]
            dry, wet, *filters = quick_views(batch.data, data, *spectra)
            # On the CPU torch plans each FFT anew, which takes longer than transforming a clip. SciPy keeps its plans.
            fft = torch.fft if isinstance(dry, Tensor) else scipy.fft
            product = fft.rfft(dry[group, :size], size)
            for place, filter_ in enumerate(filters):
                product[place] *= filter_
            for row, heard in zip(group, fft.irfft(product, size), strict=True):
                wet[row, : lengths[row]] = heard[: lengths[row]]
                wet[row, lengths[row] :] = 0
    return data


@remembered
def _response(room: Room, sample_rate: int) -> np.ndarray:
    """The first channel, since averaging microphones would cancel some frequencies. Unit energy, or all zeros."""
    taps = room.read(sample_rate)[:, 0].astype(np.float64)
    # A response recorded upside down would cancel the dry sound that it is mixed with.
    polarity = np.sign(taps[np.abs(taps).argmax()])
    return (taps * polarity / max(float(np.linalg.norm(taps)), 1e-30)).astype(np.float32)


@remembered
def extent(room: Room, sample_rate: int) -> np.ndarray:
    """How many taps come before the direct path, which is the strongest, and how many from it on. Zeros if silent."""
    taps = _response(room, sample_rate)
    direct = taps.argmax()
    return np.array([direct, len(taps) - direct]) * taps.any()


def _fft_size(room: Room, sample_rate: int, samples: int) -> int:
    """A quick size at which nothing wraps round into the clip. There are three an octave, so spectra are reused."""
    needed = max(samples + min(int(extent(room, sample_rate).max()), samples), 64)
    unit = 1 << ((needed - 1).bit_length() - 3)
    return next(size for size in (5 * unit, 6 * unit, 8 * unit) if size >= needed)


@remembered
def _spectrum(room: Room, sample_rate: int, size: int, device: torch.device) -> Tensor:
    """Taps further than `size / 2` from the direct path are left out: they cannot reach a clip of this `_fft_size`."""
    taps, (direct, _) = _response(room, sample_rate), extent(room, sample_rate)
    before, after = taps[max(direct - size // 2, 0) : direct], taps[direct : direct + size // 2]
    circular = np.concatenate([after, np.zeros(size - len(before) - len(after), np.float32), before])
    return torch.from_numpy(scipy.fft.rfft(circular)).to(device, non_blocking=True)
