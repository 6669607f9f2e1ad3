"""Filtering each clip with a frequency response of its own, without delay."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ablate.augment.core.batch import Batch, beside, sent
from ablate.augment.signal.cache import remembered
from ablate.augment.signal.clips import empty_rows

# A filter reaches at least this far to each side, which resolves a response to about 30 Hz.
REACH_SECONDS = 0.032
BLOCK_REACHES = 8
SAMPLES_AT_ONCE = 2**17  # about what fits the processor's cache


def grid(sample_rate: float) -> np.ndarray:
    """The frequencies, in Hz, at which `filtered` takes a response."""
    return np.linspace(0, sample_rate / 2, _reach(sample_rate) + 1)


def mels(hertz: Any) -> Any:
    return 2595 * np.log10(1 + hertz / 700)


def filtered(batch: Batch, gains: np.ndarray) -> Tensor:
    """Each clip through a zero-phase filter with one row of `gains`, which are amplitudes on the `grid`."""
    data, reach = batch.data, _reach(batch.sample_rate)
    block, hop = BLOCK_REACHES * reach, (BLOCK_REACHES - 2) * reach
    taps = torch.fft.irfft(beside(data, gains)).roll(reach, dims=1) * _taper(reach, data.device)
    spectra = torch.fft.rfft(taps, block, norm="forward")[:, None]

    def overlap_save(rows: slice, width: int) -> Tensor:
        blocks = pad(data[rows, :width], (reach, reach + -width % hop)).unfold(1, block, hop)
        wet = torch.fft.irfft(torch.fft.rfft(blocks) * spectra[rows], norm="forward")
        return wet[:, :, 2 * reach :].flatten(1)[:, :width]

    step = max(SAMPLES_AT_ONCE // data.shape[1], 1)
    if not data.is_cpu or data.requires_grad or step >= len(batch):
        return overlap_save(slice(None), data.shape[1])
    out = empty_rows(data, data.shape[1])
    for first in range(0, len(batch), step):
        rows = slice(first, first + step)
        width = int(batch.sizes[rows].max())
        out[rows, :width] = overlap_save(rows, width)
    return out


def _reach(sample_rate: float) -> int:
    return 1 << max(round(REACH_SECONDS * sample_rate) - 1, 3).bit_length()


@remembered
def _taper(reach: int, device: torch.device) -> Tensor:
    """Flat over its middle half, so that it leaves short responses as they are."""
    distance = np.abs(np.arange(-reach, reach)) / reach
    taper = np.cos(np.pi * np.maximum(distance - 0.5, 0)) ** 2
    return sent(torch.from_numpy(taper), device, torch.float32)
