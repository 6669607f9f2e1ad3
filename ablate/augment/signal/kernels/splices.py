"""WSOLA's inner loops. Each runs over the length of a slice, which cannot pass its array's end."""

import numpy as np

from ablate.augment.signal.kernels.jit import fill, inner, kernel

_STEP = 8  # samples that one pass over the lags takes in


@inner
def _best_match(span: np.ndarray, piece: np.ndarray, hop: int, match: np.ndarray, energy: np.ndarray) -> int:
    """The lag at which `span` is most like `piece`, by normalised correlation. The last two are room to work in."""
    for lag in range(len(match)):
        match[lag] = 0
    for first in range(0, hop, _STEP):
        near, weights = span[first:], piece[first:]
        for lag in range(len(match)):
            total = match[lag]
            for i in range(_STEP):
                total += near[lag + i] * weights[i]
            match[lag] = total

    energy[0] = total = np.float32(0)
    for i in range(len(match) + hop - 1):
        total += span[i] * span[i]
        energy[i + 1] = total
    floor, later = np.float32(1e-6 * total + 1e-30), energy[hop:]
    for lag in range(len(match)):
        match[lag] /= np.sqrt(later[lag] - energy[lag] + floor)

    best, highest = 0, match[0]
    for lag in range(len(match)):
        if match[lag] > highest:
            best, highest = lag, match[lag]
    return best if highest else len(match) // 2  # in silence, the middle puts off the next splice


@kernel("void(float32[::1], int64, int64, int64, int64[::1])")
def find_starts(clip: np.ndarray, length: int, hop: int, tolerance: int, starts: np.ndarray) -> None:
    """For each hop of `length` samples of output, write where in the clip the piece that fades in over it starts.

    Nothing matches a piece better than itself, so the clip plays on until it has drifted too far from its ideal
    place, and only then is a splice searched for. That spares most of the correlations.
    """
    room = np.empty((4, 2 * tolerance + hop + _STEP), np.float32)
    span, piece, match, energy = room[0], room[1, : hop + _STEP], room[2], room[3]
    start = 0
    for frame in range(len(starts)):
        # A frame fades in over one hop and out over the next, and must not run past the clip while it is heard.
        last = max(len(clip) - min(length - frame * hop, 2 * hop), 0)
        ideal = round((frame + 1) * hop * len(clip) / length) - hop
        high = min(max(ideal + tolerance, 2 * tolerance), last)
        low = max(high - 2 * tolerance, 0)
        if frame and not low <= start <= high:
            fill(span, clip[low : high + hop])
            fill(piece, clip[start : start + hop])
            start = low + _best_match(span, piece, hop, match[: high - low + 1], energy)
        starts[frame] = start
        start += hop


@kernel("void(float32[::1], int64[::1], float32[::1], float32[::1])")
def overlap_add(clip: np.ndarray, starts: np.ndarray, fade: np.ndarray, out: np.ndarray) -> None:
    """Write the pieces one after another. At a splice, what would have come next fades out."""
    hop, following = len(fade), 0
    for frame in range(len(starts)):
        start, target = starts[frame], out[frame * hop : (frame + 1) * hop]
        fill(target, clip[start:])
        if start != following:
            old = clip[following : following + len(target)]
            for i in range(len(target)):
                target[i] *= fade[i]
            for i in range(len(old)):
                target[i] += (np.float32(1) - fade[i]) * old[i]
        following = start + hop
