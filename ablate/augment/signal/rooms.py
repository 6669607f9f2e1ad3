"""Room impulse responses, measured or synthetic, and convolution with them."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy.fft
import torch
from torch import Tensor
from torch.nn.functional import pad

from ablate.augment.core.batch import Batch
from ablate.augment.signal.cache import remembered
from ablate.augment.signal.clips import clips_of, collect, quick_views
from ablate.augment.signal.sources import Recording

# SciPy transforms four rows for about the price of two, as long as they fit the processor's cache.
ROWS_PER_FFT = 4
LONGEST_WHOLE = 100_000
# A response starts where it first comes within 20 dB of its peak, and that arrival has peaked 2 ms later.
ONSET_LEVEL = 0.1
ARRIVAL_SECONDS = 0.002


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
    rate, (count, width) = round(batch.sample_rate), batch.data.shape
    (dry,) = quick_views(batch.data)
    if isinstance(dry, np.ndarray) and count >= ROWS_PER_FFT and batch.sizes.min() == width <= LONGEST_WHOLE:
        return torch.from_numpy(_convolve_whole(dry, rooms, rate))
    return collect(map(partial(_convolve_in_blocks, sample_rate=rate), clips_of(batch), rooms), batch.data, width)


def _convolve_whole(dry: np.ndarray, rooms: list[Room], sample_rate: int) -> np.ndarray:
    """Clips of one length in one FFT each, which is half the work of overlapping blocks."""
    width, longest = dry.shape[1], max(len(_response(room, sample_rate)) for room in rooms)
    # Rounded up to half seconds, so that batches share a size and with it their spectra.
    reach = min(math.ceil(math.ceil(2 * longest / sample_rate) * sample_rate / 2), width)
    size = scipy.fft.next_fast_len(width + reach, real=True)
    wet = np.empty_like(dry)
    for first in range(0, len(dry), ROWS_PER_FFT):
        group = slice(first, first + ROWS_PER_FFT)
        spectra = scipy.fft.rfft(dry[group], size)
        for spectrum, room in zip(spectra, rooms[group], strict=True):
            spectrum *= _whole_spectrum(room, sample_rate, size, reach)
        wet[group] = scipy.fft.irfft(spectra, size)[:, :width]
    return wet


def _convolve_in_blocks(clip: Tensor, room: Room, sample_rate: int) -> Tensor:
    """Partitioned overlap-save: short FFTs stay in the processor's cache, and a room's spectra serve any length."""
    block = 4096 if len(clip) > 20000 else 2048
    start = int(direct_tap(room, sample_rate))
    stop = start + len(clip)
    dry = torch.fft.rfft(pad(clip, (block, start + -stop % block)).unfold(0, 2 * block, block))
    first, *later = _block_spectra(room, sample_rate, block, clip.device)[: len(dry)].unbind()
    wet = dry * first
    for delay, spectrum in enumerate(later, start=1):
        wet[delay:].addcmul_(dry[:-delay], spectrum)
    return torch.fft.irfft(wet, norm="forward")[:, block:].reshape(-1)[start:stop]


@remembered
def direct_tap(room: Room, sample_rate: int) -> np.intp:
    """Where the first arrival peaks, or -1 if the response is silent."""
    taps = _response(room, sample_rate)
    return _first_arrival(taps, sample_rate) if taps.any() else np.intp(-1)


def _first_arrival(taps: np.ndarray, sample_rate: int) -> np.intp:
    """Not the strongest tap, which far from the source is often an echo."""
    levels = np.abs(taps)
    onset = (levels >= ONSET_LEVEL * levels.max()).argmax()
    return onset + levels[onset : onset + math.ceil(ARRIVAL_SECONDS * sample_rate)].argmax()


@remembered
def _response(room: Room, sample_rate: int) -> np.ndarray:
    """The first channel, since averaging microphones would cancel some frequencies. Unit energy, or all zeros."""
    taps = room.read(sample_rate)[:, 0].astype(np.float64)
    # A response recorded upside down would cancel the dry sound that it is mixed with.
    polarity = np.sign(taps[_first_arrival(taps, sample_rate)])
    return (taps * polarity / max(float(np.linalg.norm(taps)), 1e-30)).astype(np.float32)


@remembered
def _whole_spectrum(room: Room, sample_rate: int, size: int, reach: int) -> np.ndarray:
    """Of the taps within `reach` of the direct path. Those before it wrap round to the end."""
    taps, direct = _response(room, sample_rate), int(direct_tap(room, sample_rate))
    before, after = taps[max(direct - reach + 1, 0) : direct], taps[direct : direct + reach]
    return scipy.fft.rfft(np.concatenate([after, np.zeros(size - len(before) - len(after), np.float32), before]))


@remembered
def _block_spectra(room: Room, sample_rate: int, block: int, device: torch.device) -> Tensor:
    """One for each block of the response. They carry the FFT's scaling, which saves a pass over every clip."""
    taps = torch.from_numpy(_response(room, sample_rate))
    blocks = pad(taps, (0, -len(taps) % block)).view(-1, block)
    return torch.fft.rfft(blocks, 2 * block, norm="forward").to(device, non_blocking=True)
