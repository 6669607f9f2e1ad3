"""The product of `resample`. A BLAS would take longer to repack its small matrices than to multiply them."""

from typing import Any

import numpy as np

from ablate.augment.signal.kernels.jit import fill, inner, kernel
from ablate.augment.signal.kernels.vectors import LANES, load, splat, store

PERIODS = 4  # that are summed at once: with two vectors each, they fill half the registers


@inner
def _added(sums: tuple[Any, Any], padded: np.ndarray, at: int, weights: tuple[Any, Any]) -> tuple[Any, Any]:
    sample = splat(padded[np.uint64(at)])
    return sums[0] + sample * weights[0], sums[1] + sample * weights[1]


@kernel("f4[::1](f4[::1], f4[:, :, ::1], i8[::1], i8, i8, i8)")
def product(
    clip: np.ndarray, filters: np.ndarray, starts: np.ndarray, advance: int, before: int, length: int
) -> np.ndarray:
    """`filters` are (band, tap, 16 outputs). Each period, a band reads from its start, which moves on by `advance`."""
    bands, taps, width = filters.shape
    period = bands * width
    periods = -(-length // (period * PERIODS)) * PERIODS
    padded = np.empty(periods * advance + starts[-1] + taps, np.float32)
    padded[:before] = 0
    fill(padded[before:], clip)
    out = np.empty(periods * period, np.float32)
    for first in range(0, periods, PERIODS):
        for band in range(bands):
            a = b = c = d = splat(0), splat(0)
            at = first * advance + starts[band]
            for place in range(band * taps * width, (band + 1) * taps * width, width):
                weights = load(filters, place), load(filters, place + LANES)
                a, b = _added(a, padded, at, weights), _added(b, padded, at + advance, weights)
                c, d = _added(c, padded, at + 2 * advance, weights), _added(d, padded, at + 3 * advance, weights)
                at += 1
            for number, sums in enumerate((a, b, c, d)):
                store(out, (first + number) * period + band * width, sums[0])
                store(out, (first + number) * period + band * width + LANES, sums[1])
    return out[:length]
