"""Band-limited resampling as a matrix product."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ablate.augment.core.batch import sent
from ablate.augment.signal.cache import remembered
from ablate.augment.signal.clips import Samples

# The filter's phases repeat every PERIOD output samples, so a factor is a multiple of 1 / PERIOD.
PERIOD = 800
# A period is cut into bands, each multiplied by only the input samples that reach it.
BANDS = 25
PERIODS_AT_ONCE = 48  # about what fits the processor's cache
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
    filters, periods = _filters(advance), math.ceil(length / PERIOD)
    step, before = _layout(advance)
    shape, strides = (BANDS, periods, filters.shape[1]), (step, advance, 1)
    needed = (periods - 1) * advance + (BANDS - 1) * step + filters.shape[1]
    if isinstance(clip, Tensor):
        windows = pad(clip, (before, needed - before - len(clip))).as_strided(shape, strides)
        # Inside a model's autocast, half precision would leave errors louder than the aliases.
        with torch.autocast("cuda" if clip.is_cuda else "cpu", enabled=False):
            return torch.bmm(windows, _filters_on(advance, clip.device)).transpose(0, 1).reshape(-1)[:length]
    # Numpy's product is quicker at these sizes, and writes each band straight to its place.
    padded = np.zeros(max(needed, before + len(clip)), np.float32)
    padded[before : before + len(clip)] = clip
    inputs = np.ndarray(shape, np.float32, padded, strides=[stride * padded.itemsize for stride in strides])
    out = np.empty((periods, BANDS, PERIOD // BANDS), dtype=np.float32)
    for first in range(0, periods, PERIODS_AT_ONCE):
        part = slice(first, first + PERIODS_AT_ONCE)
        np.matmul(inputs[:, part], filters, out=out[part].swapaxes(0, 1))
    return out.reshape(-1)[:length]


def _widening(advance: int) -> float:
    """Reading faster needs a lower cut-off to stop aliases, so a wider filter."""
    return max(advance / PERIOD, 1)


def _layout(advance: int) -> tuple[int, int]:
    """Input samples from one band's window to the next, and how many before its period the first one starts."""
    step = round(advance / BANDS)
    return step, math.ceil(HALF_WIDTH * _widening(advance)) + max(step * BANDS - advance, 0)


@remembered
def _filters_on(advance: int, device: torch.device) -> Tensor:
    return sent(torch.from_numpy(_filters(advance)), device)


@remembered
def _filters(advance: int) -> np.ndarray:
    """Weights of shape (band, input sample, output sample), for `advance` input samples a period."""
    (step, before), widening = _layout(advance), _widening(advance)
    reach, table = HALF_WIDTH * PERIOD * widening, _windowed_sinc()
    # The weight at each distance from an output, in 1 / PERIOD input samples. The last is zero, like all past it.
    index = np.arange(math.ceil(reach) + 1, dtype=np.float32) * ((len(table) - 1) / reach)
    weights = table.take(np.rint(index).astype(np.intp), mode="clip") / widening
    # Where each output falls in its band's window.
    centres = np.arange(PERIOD).reshape(BANDS, 1, -1) * advance
    centres -= (np.arange(BANDS).reshape(-1, 1, 1) * step - before) * PERIOD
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
