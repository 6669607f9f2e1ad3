"""Time stretching by waveform-similarity overlap-add (WSOLA; Verhelst and Roelands, 1993)."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from ablate.augment.core.batch import Batch, beside
from ablate.augment.signal.clips import clips_of, on_host

HOP_SECONDS = 0.016
# How far a frame may lie from its ideal place. The search spans twice this: one period of a 62 Hz voice.
TOLERANCE_SECONDS = 0.008


def stretch(batch: Batch, lengths: np.ndarray) -> Iterator[Tensor]:
    """Each clip at its own pitch and a new length.

    Each splice depends on the one before, which suits no GPU, so they are found on the host from one copy of the batch.
    """
    hop = max(round(HOP_SECONDS * batch.sample_rate), 1)
    tolerance = round(TOLERANCE_SECONDS * batch.sample_rate)
    fade = torch.hann_window(2 * hop, dtype=batch.data.dtype, device=batch.data.device)[:hop]
    for clip, samples, length in zip(clips_of(batch), on_host(batch.data), lengths.tolist(), strict=True):
        if length == len(clip):
            yield clip
            continue
        starts = _frame_starts(samples[: len(clip)], length, hop, tolerance)
        pieces = pad(clip, (0, 2 * hop)).unfold(0, hop, 1)
        fading_out, fading_in = pieces.index_select(0, beside(clip, starts)).chunk(2)
        yield torch.lerp(fading_out, fading_in, fade).view(-1)[:length]


def _frame_starts(clip: np.ndarray, length: int, hop: int, tolerance: int) -> np.ndarray:
    """Where in the clip the piece that fades out over each hop of output starts; then the same for fading in.

    Nothing matches a piece better than itself, so the clip plays on until it has drifted too far from its ideal
    place, and only then is a splice searched for. That spares most of the correlations.
    """
    hops = np.arange(math.ceil(length / hop))
    # A frame fades in over one hop and out over the next, and must not run past the clip while it is heard.
    last = np.maximum(len(clip) - np.minimum(length - hops * hop, 2 * hop), 0)
    ideal = np.round((hops + 1) * hop * len(clip) / length).astype(np.int64) - hop
    highest = np.minimum(np.maximum(ideal + tolerance, 2 * tolerance), last)
    lowest = np.maximum(highest - 2 * tolerance, 0)

    clip = np.concatenate([clip, np.zeros(2 * hop, clip.dtype)])
    starts, start = [0], hop
    for low, high in zip(lowest[1:].tolist(), highest[1:].tolist(), strict=True):
        if not low <= start <= high:
            start = low + _best_match(clip[low : high + hop], clip[start : start + hop])
        starts.append(start)
        start += hop
    fading_in = np.array(starts)
    return np.concatenate([[0], fading_in[:-1] + hop, fading_in])


def _best_match(span: np.ndarray, piece: np.ndarray) -> int:
    """Where in `span` the waveform is most like `piece`, by normalised correlation."""
    match = np.correlate(span, piece)
    energy = np.zeros(len(span) + 1, span.dtype)
    np.add.accumulate(span * span, out=energy[1:])
    match /= np.sqrt(energy[len(piece) :] - energy[: len(match)] + (1e-6 * float(energy[-1]) + 1e-30))
    best = int(match.argmax())
    return best if match[best] else len(match) // 2  # in silence, the middle puts off the next splice
