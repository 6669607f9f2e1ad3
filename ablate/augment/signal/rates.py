"""Bringing a recording to the clips' sample rate, with the filter of SciPy's `resample_poly`."""

import math

import numpy as np

from ablate.augment.signal.cache import remembered

REACH = 10  # of the filter to each side, in samples at the lower rate
KAISER_BETA = 7.0
LARGEST_MATRIX = 2**19  # enough between any two of the usual rates
FEWEST_OUTPUTS = 32  # a narrower product would be slow


def change_rate(audio: np.ndarray, up: int, down: int) -> np.ndarray:
    """`up` samples for every `down` along the first axis. Mono audio takes a matrix product, which is quicker."""
    if audio.ndim > 1 or up * down > LARGEST_MATRIX:
        from scipy.signal import resample_poly  # slow to import, and often not needed

        return resample_poly(audio, up, down, window=("kaiser", KAISER_BETA))
    weights = _weights(up, down)
    taps, step = len(weights), weights.shape[1] // up * down
    before = (taps - step) // 2
    padded = np.zeros(len(audio) + taps + before, np.float32)
    padded[before : before + len(audio)] = audio
    windows = np.lib.stride_tricks.sliding_window_view(padded, taps)[: len(audio) : step]
    return (windows.copy() @ weights).ravel()[: -(-len(audio) * up // down)]


@remembered
def _weights(up: int, down: int) -> np.ndarray:
    """Of shape (input sample, output sample), for a few whole periods of the two rates."""
    periods, half = math.ceil(FEWEST_OUTPUTS / up), REACH * max(up, down)
    taps = np.sinc(np.linspace(-REACH, REACH, 2 * half + 1)) * np.kaiser(2 * half + 1, KAISER_BETA)
    inputs = np.arange(-(half // up), periods * down + half // up)[:, None]
    distance = np.arange(periods * up) * down - inputs * up
    return np.pad(taps * up / taps.sum(), 1).take(distance + half + 1, mode="clip").astype(np.float32)
