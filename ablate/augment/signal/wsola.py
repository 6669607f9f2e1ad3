"""Time stretching by waveform-similarity overlap-add (WSOLA; Verhelst and Roelands, 1993)."""

import functools
import importlib
from collections.abc import Iterator
from types import ModuleType

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ablate.augment.core.batch import Batch, beside
from ablate.augment.signal.clips import Samples, on_host, quick_views, unpadded

HOP_SECONDS = 0.016
# How far a frame may lie from its ideal place. The search spans twice this: one period of a 62 Hz voice.
TOLERANCE_SECONDS = 0.008


@functools.cache
def compiled() -> ModuleType:
    """The inner loops. A transform asks for them when it is built, or each epoch's forked workers would load them."""
    return importlib.import_module("ablate.augment.signal.splices")


def stretch(batch: Batch, lengths: np.ndarray) -> Iterator[Samples]:
    """Each clip at its own pitch and a new length, in the kind that `quick_views` gives.

    Each splice depends on the one before, which suits no GPU, so they are found on the host from one copy of the batch.
    """
    hop = max(round(HOP_SECONDS * batch.sample_rate), 1)
    tolerance = round(TOLERANCE_SECONDS * batch.sample_rate)
    loops, fade, (rows,) = compiled(), _fade(hop), quick_views(batch.data)
    host = np.ascontiguousarray(on_host(rows))
    for clip, samples, length in zip(unpadded(rows, batch.sizes), host, lengths.tolist(), strict=True):
        if length == len(clip):
            yield clip
            continue
        starts = np.empty(-(-length // hop), np.int64)
        loops.find_starts(samples[: len(clip)], length, hop, tolerance, starts)
        if isinstance(clip, Tensor):
            yield _overlap_add(clip, starts, fade)[:length]
        else:
            out = np.empty(length, np.float32)
            loops.overlap_add(samples[: len(clip)], starts, fade, out)
            yield out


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
