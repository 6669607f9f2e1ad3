"""An FFT on vectors, fused with the two jobs that take most of a run's time: mel power and convolution.

Read as a polynomial, a block of samples modulo x^2n - w^2 splits into its remainders modulo x^n - w and x^n + w. Block
b splits by `roots[b]` into blocks 2b and 2b + 1, in place, and nothing is ever reordered. A real signal modulo
x^2n + 1 is a complex one modulo x^n - i, which is block 2: its first half is the real part, and its second the
imaginary one. So a complex vector's two parts lie `half` apart.
"""

import functools
from typing import Any

import numpy as np

from ablate.augment.signal.kernels.jit import fill, inner, kernel
from ablate.augment.signal.kernels.vectors import LANES, gather, load, slide, splat, store

Pair = tuple[Any, Any]  # the real and the imaginary vector
REAL_BLOCK = 2
CACHED_SAMPLES = 2**16  # a longer FFT outgrows a core's cache


def reverberate(clip: np.ndarray, taps: np.ndarray, delay: int, wet: float) -> np.ndarray:
    """Return the convolution from its sample `delay` on, mixed with the clip, and at the clip's length."""
    return _overlap_add(clip, taps, delay, wet, _roots(_cheapest_size(len(clip), len(taps)) // 4))


class MelPower:
    """Weighted sums of the power in each frame. `filters` are (frequency, bin), for an FFT of a power of 2."""

    def __init__(self, window: np.ndarray, filters: np.ndarray) -> None:
        self.window, self.filters, self.size = window, filters, 2 * (len(filters) - 1)
        bins, frequencies = filters.T.nonzero()
        terms = np.bincount(bins, minlength=filters.shape[1])
        self.tables = window, _roots(self.size), terms, _places(self.size)[frequencies], filters[frequencies, bins]

    def __call__(self, rows: np.ndarray, counts: np.ndarray, hop: int) -> np.ndarray:
        """Return (row, frame, bin), with `counts` frames for each zero-padded row, centred on its hops."""
        return _mel_power(rows, counts, counts.max(initial=0), hop, *self.tables)


@functools.lru_cache(1024)
def _cheapest_size(samples: int, taps: int) -> int:
    def cost(size: int) -> float:
        blocks = -(-samples // (size - taps + 1))
        return (3.5 * blocks + 1) * (size + 4096) * max(size / CACHED_SAMPLES, 1) ** 0.4  # as measured

    least = max(taps, 2 * LANES).bit_length()
    return min((2**bits for bits in range(least, least + 6)), key=cost)


@functools.lru_cache(16)
def _roots(count: int) -> np.ndarray:
    angles = np.zeros(1)
    while len(angles) < count:
        angles = np.append(angles, angles + np.pi / 2 / len(angles))
    return np.exp(1j * angles).astype(np.complex64)


def _places(size: int) -> np.ndarray:
    """Where `_power` leaves each frequency. Place b holds block b, unless that is the conjugate of another."""
    blocks = np.array([block for block in range(size) if not f"{block:b}".startswith("11")])
    return blocks[np.abs(np.angle(_roots(size)[blocks] ** 2)).argsort()]


@inner
def _get(data: np.ndarray, at: int, half: int) -> Pair:
    return load(data, at), load(data, at + half)


@inner
def _put(data: np.ndarray, at: int, half: int, value: Pair) -> None:
    store(data, at, value[0])
    store(data, at + half, value[1])


@inner
def _spread(number: complex) -> Pair:
    return splat(number.real), splat(number.imag)


@inner
def _times(a: Pair, b: Pair) -> Pair:
    return a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]


@inner
def _sum_and_difference(a: Pair, b: Pair) -> tuple[Pair, Pair]:
    return (a[0] + b[0], a[1] + b[1]), (a[0] - b[0], a[1] - b[1])


@kernel("void(f4[::1], i8, c8[::1])")
def _forward(data: np.ndarray, half: int, roots: np.ndarray) -> None:
    """Split the block of `half` complex numbers down to single vectors, two levels in each pass over it."""
    span, blocks = half, 1
    while span >= 4 * LANES:
        step = span // 4
        for block in range(blocks):
            number = REAL_BLOCK * blocks + block
            w1, w2 = _spread(roots[2 * number]), _spread(roots[number])
            w3 = _times(w1, w2)
            for at in range(block * span, block * span + step, LANES):
                a, b = _sum_and_difference(_get(data, at, half), _times(_get(data, at + 2 * step, half), w2))
                c, d = _sum_and_difference(
                    _times(_get(data, at + step, half), w1), _times(_get(data, at + 3 * step, half), w3)
                )
                _put(data, at, half, (a[0] + c[0], a[1] + c[1]))
                _put(data, at + step, half, (a[0] - c[0], a[1] - c[1]))
                _put(data, at + 2 * step, half, (b[0] - d[1], b[1] + d[0]))
                _put(data, at + 3 * step, half, (b[0] + d[1], b[1] - d[0]))
        span, blocks = step, 4 * blocks
    for block in range(blocks if span > LANES else 0):
        at, root = block * span, _spread(roots[REAL_BLOCK * blocks + block])
        a, b = _sum_and_difference(_get(data, at, half), _times(_get(data, at + LANES, half), root))
        _put(data, at, half, a)
        _put(data, at + LANES, half, b)


@inner
def _backward(data: np.ndarray, half: int, roots: np.ndarray) -> None:
    """Undo `_forward`, but for a factor of `half / LANES`."""
    span, blocks = LANES, half // LANES
    if blocks % 3 == 2:  # twice a power of 4
        span, blocks = 2 * span, blocks // 2
        for block in range(blocks):
            at, root = block * span, _spread(roots[REAL_BLOCK * blocks + block].conjugate())
            a, b = _sum_and_difference(_get(data, at, half), _get(data, at + LANES, half))
            _put(data, at, half, a)
            _put(data, at + LANES, half, _times(b, root))
    while blocks > 1:
        step, span, blocks = span, 4 * span, blocks // 4
        for block in range(blocks):
            number = REAL_BLOCK * blocks + block
            w1, w2 = _spread(roots[2 * number].conjugate()), _spread(roots[number].conjugate())
            w3 = _times(w1, w2)
            for at in range(block * span, block * span + step, LANES):
                a, c = _sum_and_difference(_get(data, at, half), _get(data, at + step, half))
                b, d = _sum_and_difference(_get(data, at + 2 * step, half), _get(data, at + 3 * step, half))
                _put(data, at, half, (a[0] + b[0], a[1] + b[1]))
                _put(data, at + step, half, _times((c[0] + d[1], c[1] - d[0]), w1))
                _put(data, at + 2 * step, half, _times((a[0] - b[0], a[1] - b[1]), w2))
                _put(data, at + 3 * step, half, _times((c[0] - d[1], c[1] + d[0]), w3))


@inner
def _multiply(data: np.ndarray, other: np.ndarray, roots: np.ndarray) -> None:
    """Turn the spectrum `data` into the samples of its convolution with `other`. What wraps round changes sign."""
    half = len(data) // 2
    scale = splat(LANES / half)
    for at in range(0, half, LANES):
        # Each vector is a polynomial modulo x^8 - root, so a lane that is moved past the end comes back times root.
        root, moved = _spread(roots[(REAL_BLOCK * half + at) // LANES]), _get(data, at, half)
        entering = _times(moved, _times(root, root))
        real = imaginary = splat(0)
        for lane in range(LANES):
            term = _times(moved, (splat(other[np.uint64(at + lane)]), splat(other[np.uint64(at + half + lane)])))
            real, imaginary = real + term[0], imaginary + term[1]
            moved = slide(entering[0], moved[0]), slide(entering[1], moved[1])
            entering = slide(entering[0], entering[0]), slide(entering[1], entering[1])
        _put(data, at, half, (real * scale, imaginary * scale))
    _backward(data, half, roots)


@kernel("f4[::1](f4[::1], f4[::1], i8, f4, c8[::1])")
def _overlap_add(clip: np.ndarray, taps: np.ndarray, delay: int, wet: float, roots: np.ndarray) -> np.ndarray:
    size = 4 * len(roots)
    response, block, out = np.empty(size, np.float32), np.empty(size, np.float32), np.empty_like(clip)
    fill(response, taps)
    _forward(response, size // 2, roots)
    for at in range(len(clip)):
        out[at] = (np.float32(1) - wet) * clip[at]
    step = size - len(taps) + 1
    for start in range(0, len(clip), step):
        fill(block, clip[start : start + step])
        _forward(block, size // 2, roots)
        _multiply(block, response, roots)
        heard, target = block[max(delay - start, 0) :], out[max(start - delay, 0) :]
        for at in range(min(len(heard), len(target))):
            target[at] += wet * heard[at]
    return out


@inner
def _power(frames: np.ndarray, roots: np.ndarray) -> None:
    """Replace eight real frames, one in each lane, with their power, at the places that `_places` gives."""
    half = len(frames) // 2
    while half >= LANES:
        # The difference of the two halves holds the odd bins, and their sum the even ones.
        for at in range(0, half, LANES):
            first, second = _get(frames, at, half)
            _put(frames, at, half, (first + second, first - second))
        if half > LANES:
            _forward(frames[half:], half // 2, roots)
            for at in range(half, half + half // 2, LANES):
                real, imaginary = _get(frames, at, half // 2)
                store(frames, at, real * real + imaginary * imaginary)
        half //= 2
    first, second = _get(frames, 0, LANES)
    _put(frames, 0, LANES, (first * first, second * second))


@kernel("f4[:, :, ::1](f4[:, ::1], i8[::1], i8, i8, f4[::1], c8[::1], i8[::1], i8[::1], f4[::1])")
def _mel_power(
    rows: np.ndarray,
    counts: np.ndarray,
    most: int,
    hop: int,
    window: np.ndarray,
    roots: np.ndarray,
    terms: np.ndarray,
    places: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """Each bin sums its next so many `terms`: the power at one of `places`, times one of `weights`."""
    out, sums = np.zeros((len(rows), most, len(terms)), np.float32), np.empty((len(terms), LANES), np.float32)
    frames, heard = np.empty(len(roots) * LANES, np.float32), np.empty(LANES * hop + len(window), np.float32)
    for row in range(len(rows)):
        for first in range(0, counts[row], LANES):
            start = first * hop - len(window) // 2
            heard[: max(-start, 0)] = 0
            fill(heard[max(-start, 0) :], rows[row, max(start, 0) :])
            for tap in range(len(window)):
                store(frames, tap * LANES, gather(heard, tap, hop) * splat(window[tap]))
            frames[len(window) * LANES :] = 0
            _power(frames, roots)
            term = np.uint64(0)
            for mel in range(len(terms)):
                total = splat(0)
                for _ in range(terms[mel]):
                    total = total + load(frames, places[term] * LANES) * splat(weights[term])
                    term += np.uint64(1)
                store(sums, mel * LANES, total)
            for lane in range(min(LANES, counts[row] - first)):
                for mel in range(len(terms)):
                    out[row, first + lane, mel] = sums[mel, lane]
    return out
