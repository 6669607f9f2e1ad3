"""Find the clips that hold the same sound: at another level or rate, after a lossy codec, or with a delay.

The fine grain of a recording's spectrum is as good as random, even between two strokes of one key, and it outlasts all
of those changes. A sketch of that grain finds the likely pairs, and their waveforms decide.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import numpy as np
import scipy.fft

from ablate.data.audio.cache import cached_json

_PERIOD_SECONDS = 0.256  # a spectrum has a bin every 3.9 Hz
_FADES_IN_A_PERIOD = 32
_FEWEST_SAMPLES = 2048  # in a period, so that the lowest rates have enough bins too
_FIRST_BIN, _SKETCH_BINS, _BAND_BINS = 32, 832, 64  # 125 to 3,375 Hz, which every usual rate and codec keeps
# Of a sketch's bits; unrelated clips differ in half. Only telephone codecs flip more than a few, and they pad little.
_FEW_FLIPPED, _MOST_FLIPPED = 0.3, 0.38
_BATCH = 16  # clips in one FFT, which takes several rows at a time
_NEIGHBOURS = 6  # how many sketches, in sorted order, each is compared with
_MOST_MISSES = 2  # pairs of a clip's that may prove different, so that the work stays in proportion to the clips
_PADDING_SECONDS, _TELEPHONE_PADDING_SECONDS = 0.35, 0.045  # what a codec may add to a clip
_SHIFTED_SHARE = 0.15  # of a clip, by which a copy may be delayed without being longer
_ROUNDING_SECONDS, _CODEC_DELAY_SECONDS = 0.0001, 0.02  # a resampler shifts by less, and MP3 or AAC by more
# Two takes of a short, sharp sound can agree far better than two of a long one.
_SHORT_SECONDS = 0.5
_LIKENESS_BY_SECONDS = ((_SHORT_SECONDS, 1.0, 2.0), (0.8, 0.63, 0.56))
_TELEPHONE_LIKENESS, _SHIFTED_LIKENESS = 0.58, 0.95


class Sets:
    """Numbers from 0 in sets that can be joined. The lowest number of a set stands for it."""

    def __init__(self, count: int) -> None:
        self._parents = list(range(count))

    def __getitem__(self, number: int) -> int:
        while (parent := self._parents[number]) != number:
            self._parents[number], number = self._parents[parent], parent
        return number

    def join(self, one: int, other: int) -> None:
        first, second = sorted((self[one], self[other]))
        self._parents[second] = first


def find_copies(audio: Callable[[int], np.ndarray], digests: Sequence[str], sample_rate: int) -> list[int]:
    """For each clip, the first one with the same sound. Silence, whose digest is empty, is a copy of nothing."""
    return cached_json("copies", [sample_rate, digests], lambda: _search(audio, digests, sample_rate))


def _search(audio: Callable[[int], np.ndarray], digests: Sequence[str], sample_rate: int) -> list[int]:
    sets, misses = Sets(len(digests)), Counter[int]()
    firsts: dict[str, int] = {}
    for row, digest in enumerate(digests):
        if digest:
            sets.join(firsts.setdefault(digest, row), row)
    rows = list(firsts.values())
    sketches, seconds = np.empty((len(rows), _SKETCH_BINS // 8), np.uint8), np.zeros(len(digests))

    def spectra_of(batch: Sequence[int]) -> np.ndarray:
        periods = np.zeros((len(batch), max(round(_PERIOD_SECONDS * sample_rate), _FEWEST_SAMPLES)), np.float32)
        for row, samples, period in zip(batch, map(audio, batch), periods, strict=True):
            _fold(samples, period)
            seconds[row] = len(samples) / sample_rate
        return scipy.fft.rfft(periods)[:, _FIRST_BIN:]

    for start in range(0, len(rows), _BATCH):
        levels = np.abs(spectra_of(rows[start : start + _BATCH])[:, : _SKETCH_BINS + 8])
        sketches[start : start + _BATCH] = np.packbits(levels[:, :-8] > levels[:, 8:], axis=1)

    for first, second in _likely_pairs(sketches, seconds[rows]):
        one, other = sets[rows[first]], sets[rows[second]]  # or a blurred copy could chain two sounds that are alike
        if one == other or max(misses[rows[first]], misses[rows[second]]) >= _MOST_MISSES:
            continue
        if _are_alike(spectra_of([one, other]), min(seconds[one], seconds[other]), abs(seconds[one] - seconds[other])):
            sets.join(one, other)
        else:
            misses.update((rows[first], rows[second]))
    return [sets[row] for row in range(len(digests))]


def _likeness_needed(seconds: float, padding: float, delay: float) -> float:
    """Resampling and codecs shift a clip in few ways. Any other shift marks another cut or another stroke of a drum."""
    usual = float(np.interp(seconds, *_LIKENESS_BY_SECONDS))
    if delay > padding + _SHIFTED_SHARE * seconds:
        return math.inf
    if padding > _ROUNDING_SECONDS:
        return min(usual, _TELEPHONE_LIKENESS) if not delay and padding < _TELEPHONE_PADDING_SECONDS else usual
    if _ROUNDING_SECONDS < delay < _CODEC_DELAY_SECONDS:
        return math.inf
    return _SHIFTED_LIKENESS if delay else usual


def _fold(samples: np.ndarray, period: np.ndarray) -> None:
    """Add up a clip's periods in an empty one, whose short FFT is then the whole clip's at fixed frequencies."""
    # Cut edges click, and over a hum or rumble those clicks would be all that two clips are compared by.
    fade, end = _fade(min(len(period) // _FADES_IN_A_PERIOD, len(samples) // 2)), len(samples)
    padded = period if end <= len(period) else np.zeros(end + -end % len(period), np.float32)
    padded[:end] = samples
    padded[: len(fade)] *= fade
    padded[end - len(fade) : end] *= fade[::-1]
    if padded is not period:
        padded.reshape(-1, len(period)).sum(axis=0, out=period)


@lru_cache(maxsize=8)
def _fade(length: int) -> np.ndarray:
    return np.hanning(2 * length)[:length].astype(np.float32)


def _likely_pairs(sketches: np.ndarray, seconds: np.ndarray) -> Iterator[tuple[int, int]]:
    """The closest first. Sorted by any few of their bytes, the sketches of two copies often lie side by side."""
    count, words = len(sketches), np.ascontiguousarray(sketches.view(np.uint64).T)
    found = []
    for byte in range(0, sketches.shape[1] - 3, 2):
        keys = np.ascontiguousarray(sketches[:, byte : byte + 4]).view(">u4").ravel().astype(np.uint64)
        order = (keys * count + np.arange(count, dtype=np.uint64)).argsort()  # as a stable sort would, but quicker
        columns = words.take(order, axis=1)
        near = []
        for step in range(1, _NEIGHBOURS + 1):
            flipped = np.bitwise_count(columns[:, step:] ^ columns[:, :-step]).sum(axis=0, dtype=np.uint16)
            close = np.flatnonzero(flipped < _MOST_FLIPPED * _SKETCH_BINS)
            near.append([flipped[close], order[close], order[close + step]])
        flips, one, other = np.concatenate(near, axis=1)
        padding = np.abs(seconds[one] - seconds[other])
        is_clean = (flips < _FEW_FLIPPED * _SKETCH_BINS) & (padding <= _PADDING_SECONDS)
        is_telephoned = (seconds[one] > _SHORT_SECONDS) & (padding <= _TELEPHONE_PADDING_SECONDS)
        codes = (flips * count + np.minimum(one, other)) * count + np.maximum(one, other)
        found.append(codes[is_clean | is_telephoned])
    for code in np.unique(np.concatenate(found)).tolist():
        yield code // count % count, code % count


def _are_alike(spectra: np.ndarray, seconds: float, padding: float) -> bool:
    """Whether two waveforms agree at some delay, whatever each band's level.

    Faint bands count in full, since that is where two takes differ. The loud ones must agree too, or any two clips
    over one background would be copies.
    """
    bins = spectra.shape[1] // _BAND_BINS * _BAND_BINS
    bands = spectra[:, :bins].reshape(2, -1, _BAND_BINS)
    levels = np.sqrt(np.vecdot(bands, bands).real) + 1e-15
    cross = (bands[0] * bands[1].conj() * (1 / (levels[0] * levels[1]))[:, None]).ravel()
    by_delay = np.abs(scipy.fft.ifft(cross[:_SKETCH_BINS], 4096, norm="forward"))
    delay = int(by_delay.argmax()) / len(by_delay)  # in periods
    needed = _likeness_needed(seconds, padding, min(delay, 1 - delay) * _PERIOD_SECONDS)
    if by_delay.max() * _BAND_BINS / _SKETCH_BINS < needed:
        return False
    by_band = np.abs((cross * np.exp(2j * np.pi * delay * np.arange(bins))).reshape(-1, _BAND_BINS).sum(axis=1))
    # By the powers of the clip that suits best, as the other may have lost its treble.
    return bool((levels**2 @ by_band / (levels**2).sum(axis=1)).max() >= needed)
