"""Band-limited resampling as a matrix product."""

import functools
import math

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ablate.augment.core.batch import beside, sent
from ablate.augment.signal.cache import remembered
from ablate.augment.signal.clips import Samples
from ablate.augment.signal.kernels import compiled

# The filter's phases repeat every PERIOD output samples, so a factor is a multiple of 1 / PERIOD.
PERIOD = 800
# A period is cut into bands, each multiplied by only the input samples that reach it.
BANDS = 50
# A Kaiser-windowed sinc: flat to 84% of the lower Nyquist frequency, and over 60 dB down from there on.
HALF_WIDTH = 26
CUTOFF = 0.92
KAISER_BETA = 6.3


def achievable(factors: np.ndarray) -> np.ndarray:
    """The nearest factors that `resample` gives exactly: about a cent away at most, for factors near 1."""
    return np.rint(factors * PERIOD) / PERIOD


def resample(clip: Samples, factor: float, length: int) -> Samples:
    """`length` samples of `clip`, read `factor` times as fast."""
    advance = round(factor * PERIOD)
    if advance == PERIOD:
        return clip
    filters, (starts, before) = _filters(advance), _layout(advance)
    if isinstance(clip, np.ndarray):
        return compiled("banded").product(clip, filters, starts, advance, before, length)
    places, taps = starts[:, None] + np.arange(math.ceil(length / PERIOD)) * advance, filters.shape[1]
    windows = pad(clip, (before, places.max() + taps)).unfold(0, taps, 1)[beside(clip, places)]
    # Inside a model's autocast, half precision would leave errors louder than the aliases.
    with torch.autocast("cuda" if clip.is_cuda else "cpu", enabled=False):
        return torch.bmm(windows, _filters_on(advance, clip.device)).transpose(0, 1).reshape(-1)[:length]


def _widening(advance: int) -> float:
    """Reading faster needs a lower cut-off to stop aliases, so a wider filter."""
    return max(advance / PERIOD, 1)


@functools.cache
def _layout(advance: int) -> tuple[np.ndarray, int]:
    """Where each band's window starts in a clip that has some zeros before it, and how many those are."""
    return np.arange(BANDS) * advance // BANDS, math.floor(HALF_WIDTH * _widening(advance))


@remembered
def _filters_on(advance: int, device: torch.device) -> Tensor:
    return sent(torch.from_numpy(_filters(advance)), device)


@remembered
def _filters(advance: int) -> np.ndarray:
    """Weights of shape (band, input sample, output sample), for `advance` input samples a period."""
    (starts, before), widening = _layout(advance), _widening(advance)
    reach, table = HALF_WIDTH * PERIOD * widening, _windowed_sinc()
    # The weight at each distance from an output, in 1 / PERIOD input samples. The last is zero, like all past it.
    index = np.arange(math.ceil(reach) + 1, dtype=np.float32) * ((len(table) - 1) / reach)
    weights = table.take(np.rint(index).astype(np.intp), mode="clip") / widening
    # Where each output falls in its band's window.
    centres = np.arange(PERIOD).reshape(BANDS, 1, -1) * advance
    centres -= (starts.reshape(-1, 1, 1) - before) * PERIOD
    taps = np.arange(math.ceil(centres.max() / PERIOD + HALF_WIDTH * widening)).reshape(-1, 1) * PERIOD
    distances = taps - centres
    return weights.take(np.abs(distances, out=distances), mode="clip")


@remembered
def _windowed_sinc() -> np.ndarray:
    """The filter's right half, sampled so finely that looking it up errs by less than -75 dB."""
    position = np.linspace(0, 1, HALF_WIDTH * PERIOD * 8 + 1)
    window = np.i0(KAISER_BETA * np.sqrt(1 - position**2)) / np.i0(KAISER_BETA)
    window[-1] = 0
    return (CUTOFF * np.sinc(CUTOFF * HALF_WIDTH * position) * window).astype(np.float32)
