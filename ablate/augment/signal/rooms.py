"""Room impulse responses, measured or synthetic, and convolution with them."""

import math
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import scipy.fft
import torch
from torch import Tensor
from torch.nn.functional import pad

from ablate.augment.core.batch import sent, take_rows
from ablate.augment.signal.cache import remembered
from ablate.augment.signal.clips import Samples, collect, quick_views, to_tensor, unpadded
from ablate.augment.signal.sources import Recording

# SciPy transforms four rows for about the price of two, as long as they fit the processor's cache.
ROWS_PER_FFT = 4
LONGEST_WHOLE = 100_000
SAMPLES_AT_ONCE = 2**16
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


def reverberate(dry: Samples, sizes: np.ndarray, rooms: list[Room], sample_rate: int) -> Samples:
    """Each row convolved with its room, with the direct path at time zero and the tail cut at the clip's end."""
    count, width = dry.shape
    if isinstance(dry, np.ndarray) and count >= ROWS_PER_FFT and sizes.min() == width <= LONGEST_WHOLE:
        return _convolve_whole(dry, rooms, sample_rate)
    clips = unpadded(dry, sizes)
    together = max(SAMPLES_AT_ONCE * count // int(sizes.sum()), 1) if to_tensor(dry).is_cpu else count
    groups = (slice(first, first + together) for first in range(0, count, together))
    wet = (clip for group in groups for clip in _convolve_in_blocks(clips[group], rooms[group], sample_rate))
    return collect(wet, dry, width)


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


def _convolve_in_blocks(clips: list[Samples], rooms: list[Room], sample_rate: int) -> list[Samples]:
    """Partitioned overlap-save: short FFTs stay in the processor's cache, and a room's spectra serve any length.

    Setting up an FFT costs as much as ten blocks do, so the clips share one. They lie end to end, a silent block apart.
    """
    block = 2048 if sample_rate < 16000 else 4096
    delays = [int(direct_tap(room, sample_rate)) for room in rooms]
    counts = [math.ceil((delay + len(clip)) / block) for delay, clip in zip(delays, clips, strict=True)]
    firsts = list(accumulate(counts[:-1], initial=0))
    size = (sum(counts) + len(clips)) * block
    joined = clips[0].new_zeros(size) if isinstance(clips[0], Tensor) else np.zeros(size, np.float32)
    for gaps, (clip, first) in enumerate(zip(clips, firsts, strict=True), start=1):
        joined[(first + gaps) * block :][: len(clip)] = clip
    frames = to_tensor(joined).unfold(0, 2 * block, block)
    if len(clips) > 1:  # leave out the frames that end in a gap
        frames = take_rows(frames, np.arange(sum(counts)) + np.arange(len(clips)).repeat(counts))

    responses = [_block_spectra(room, sample_rate, block, frames.device) for room in rooms]
    spectra, *responses = quick_views(torch.fft.rfft(frames), *responses)
    for response, first, count in zip(responses, firsts, counts, strict=True):
        dry = spectra[first : first + count]
        wet = dry * response[0]
        for lag in range(1, min(len(response), count)):
            wet[lag:] += dry[:-lag] * response[lag]
        dry[:] = wet
    (heard,) = quick_views(torch.fft.irfft(to_tensor(spectra), norm="forward")[:, block:])
    heard = heard.reshape(-1)
    starts = (first * block + delay for first, delay in zip(firsts, delays, strict=True))
    return [heard[start : start + len(clip)] for start, clip in zip(starts, clips, strict=True)]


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
    return sent(torch.fft.rfft(blocks, 2 * block, norm="forward"), device)
