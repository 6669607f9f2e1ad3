"""Time stretching by waveform-similarity overlap-add (WSOLA; Verhelst and Roelands, 1993)."""

import functools
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ablate.augment.core.batch import beside
from ablate.augment.core.tracks import MONO, Tracks
from ablate.augment.signal.clips import Samples, on_host
from ablate.augment.signal.decoder import mixed_down
from ablate.augment.signal.kernels import compiled

HOP_SECONDS = 0.016
# How far a frame may lie from its ideal place. The search spans twice this: one period of a 62 Hz voice.
TOLERANCE_SECONDS = 0.008


def stretch(clips: list[Samples], lengths: list[int], sample_rate: float, tracks: Tracks = MONO) -> Iterator[Samples]:
    """Each clip at its own pitch and a new length. An example's rows are all spliced where its channels' mix is.

    Each splice depends on the one before, which suits no GPU, so they are found on the host from one copy of the clips.
    """
    hop = max(round(HOP_SECONDS * sample_rate), 1)
    tolerance = round(TOLERANCE_SECONDS * sample_rate)
    loops, fade, host = compiled("splices"), _fade(hop), clips
    if isinstance(clips[0], Tensor):
        host = np.split(on_host(torch.cat(clips)), np.cumsum([len(clip) for clip in clips[:-1]], dtype=int))
    for row, (clip, samples, length) in enumerate(zip(clips, host, lengths, strict=True)):
        if length == len(clip):
            yield clip
            continue
        if row % tracks.rows == 0:
            starts = np.empty(-(-length // hop), np.int64)
            loops.find_starts(_mix(host[row : row + tracks.channels]), length, hop, tolerance, starts)
        if isinstance(clip, Tensor):
            yield _overlap_add(clip, starts, fade)[:length]
        else:
            out = np.empty(length, np.float32)
            loops.overlap_add(samples, starts, fade, out)
            yield out


def _mix(channels: list[np.ndarray]) -> np.ndarray:
    return channels[0] if len(channels) == 1 else mixed_down(np.stack(channels).T, set())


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
