"""Time stretching by waveform-similarity overlap-add (WSOLA; Verhelst and Roelands, 1993)."""

import functools
import importlib
from types import ModuleType

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ablate.augment.core.batch import Batch, beside
from ablate.augment.signal.clips import empty_rows, on_host, quick_views

HOP_SECONDS = 0.016
# How far a frame may lie from its ideal place. The search spans twice this: one period of a 62 Hz voice.
TOLERANCE_SECONDS = 0.008


@functools.cache
def compiled() -> ModuleType:
    """The inner loops. A transform asks for them when it is built, or each epoch's forked workers would load them."""
    return importlib.import_module("ablate.augment.signal.splices")


def stretch(batch: Batch, lengths: np.ndarray) -> Tensor:
    """Each clip at its own pitch and a new length, as zero-padded rows.

    Each splice depends on the one before, which suits no GPU, so they are found on the host from one copy of the batch.
    """
    hop = max(round(HOP_SECONDS * batch.sample_rate), 1)
    tolerance = round(TOLERANCE_SECONDS * batch.sample_rate)
    loops, fade, rows = compiled(), _fade(hop), empty_rows(batch.data, int(lengths.max()))
    clips, out = quick_views(batch.data, rows)
    in_numpy = isinstance(out, np.ndarray)
    samples = np.ascontiguousarray(clips if in_numpy else on_host(clips))
    for row, (size, length) in enumerate(zip(batch.sizes.tolist(), lengths.tolist(), strict=True)):
        if length == size:
            out[row, :length] = clips[row, :size]
        else:
            starts = np.empty(-(-length // hop), np.int64)
            loops.find_starts(samples[row, :size], length, hop, tolerance, starts)
            if in_numpy:
                loops.overlap_add(samples[row, :size], starts, fade, out[row, :length])
            else:
                out[row, :length] = _overlap_add(clips[row, :size], starts, fade)[:length]
        out[row, length:] = 0
    return rows


def _overlap_add(clip: Tensor, starts: np.ndarray, fade: np.ndarray) -> Tensor:
    """The compiled loop of this name in torch's operations, which stay on the device and pass gradients."""
    hop = len(fade)
    pieces = pad(clip, (0, 2 * hop)).unfold(0, hop, 1)
    both = beside(clip, np.concatenate([[0], starts[:-1] + hop, starts]))
    fading_out, fading_in = pieces.index_select(0, both).chunk(2)
    return torch.lerp(fading_out, fading_in, beside(clip, fade)).view(-1)


@functools.lru_cache
def _fade(hop: int) -> np.ndarray:
    """The rising half of a Hann window."""
    return np.hanning(2 * hop + 1)[:hop].astype(np.float32)
