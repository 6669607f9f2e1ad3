"""A stretch of audio as short spectra, in bins that are equally wide at every sample rate."""

from functools import cache

import numpy as np
from scipy import fft

BIN_HZ = 25
HOP_SECONDS = 0.5 / BIN_HZ
BANDS_AN_OCTAVE = 12


def hop_of(rate: int) -> int:
    return max(round(HOP_SECONDS * rate), 8)


def spectra(audio: np.ndarray, rate: int) -> np.ndarray:
    """Returns (frames, bins), where a frame's bins add up to its mean square. Frame n is centred n + 1 hops in."""
    hop = hop_of(rate)
    window = np.hanning(2 * hop + 1)[:-1].astype(np.float32)
    padded = np.pad(audio, (0, max(2 * hop - len(audio), 0)))
    frames = np.lib.stride_tricks.sliding_window_view(padded, 2 * hop)[::hop]
    power = np.abs(fft.rfft(frames * window)) ** 2 / np.float32(hop * (window @ window))
    power[:, 0] /= 2
    return power


@cache
def band_starts(rate: int) -> np.ndarray:
    """The first bin of each band. A band is a semitone wide, or one bin where that is more."""
    bins = hop_of(rate) + 1
    steps = np.arange(BANDS_AN_OCTAVE * np.log2(bins - 2))
    return np.unique([0, *np.round(2 ** (steps / BANDS_AN_OCTAVE)).astype(int)])


def band_widths(rate: int) -> np.ndarray:
    """In bins."""
    return np.diff(band_starts(rate), append=hop_of(rate) + 1)


def band_centres(rate: int) -> np.ndarray:
    """In Hz."""
    return (band_starts(rate) + (band_widths(rate) - 1) / 2) * rate / (2 * hop_of(rate))


def in_bands(power: np.ndarray, rate: int) -> np.ndarray:
    return np.add.reduceat(power, band_starts(rate), axis=-1)


def decibels(power: np.ndarray | float) -> np.ndarray:
    return 10 * np.log10(np.maximum(power, 1e-30))
