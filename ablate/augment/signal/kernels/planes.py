"""The two 3x3 convolutions of `Conv2dEncoder`, with their ReLUs, where a vector holds the maps.

The first one's output is made for one row of the second's at a time, and again in the backward pass, so it never
leaves the cache. Filters are (time, bin, input map, output map), and both convolutions take every other bin.
"""

from typing import Any

import numpy as np

from ablate.augment.signal.kernels.jit import fill, inner, kernel
from ablate.augment.signal.kernels.vectors import LANES, load, splat, store, where_positive

Triple = tuple[Any, Any, Any]  # sums that do not wait for each other
TAPS = 3 * LANES  # of the second convolution, in each of its three rows


@inner
def _number(array: np.ndarray, at: int) -> Any:
    return splat(array[np.uint64(at)])


@inner
def _add(array: np.ndarray, at: int, step: int, sums: Triple) -> None:
    for row in range(3):
        store(array, at + row * step, load(array, at + row * step) + sums[row])


@inner
def _first(picture: np.ndarray, top: int, step: int, filters: np.ndarray, rows: np.ndarray, hidden: np.ndarray) -> None:
    """Fill `hidden` with three rows, and `rows` with the nine that they hear. Each starts with a bin of zeros."""
    width, bins = len(rows) // 9, (picture.shape[1] + 1) // 2
    for row in range(9):
        fill(rows[row * width + 1 : (row + 1) * width], picture[top + row // 3 * step + row % 3])
    for row in range(3):
        for column in range(bins):
            total = load(filters, 9 * LANES)  # the bias
            for tap in range(9):
                at = (3 * row + tap // 3) * width + 2 * column + tap % 3
                total = total + _number(rows, at) * load(filters, tap * LANES)
            store(hidden, row * len(hidden) // 3 + (column + 1) * LANES, where_positive(total, total))


@inner
def _room(bins: int) -> tuple[np.ndarray, np.ndarray]:
    return np.zeros(9 * (bins + 2), np.float32), np.zeros(3 * ((bins + 1) // 2 + 2) * LANES, np.float32)


@kernel("void(f4[:, ::1], i8, i8, f4[::1], f4[::1], f4[:, ::1])")
def forward(
    picture: np.ndarray, stride: int, step: int, first: np.ndarray, second: np.ndarray, out: np.ndarray
) -> None:
    """`first` and `second` are filters and then a bias. `step` is the first's stride, and `stride` that of both."""
    rows, hidden = _room(picture.shape[1])
    width = len(hidden) // 3
    for time in range(len(out)):
        _first(picture, time * stride, step, first, rows, hidden)
        for at in range(0, out.shape[1], LANES):
            a, b, c = load(second, 3 * TAPS * LANES), splat(0), splat(0)
            for tap in range(TAPS):
                a = a + _number(hidden, 2 * at + tap) * load(second, tap * LANES)
                b = b + _number(hidden, 2 * at + tap + width) * load(second, (TAPS + tap) * LANES)
                c = c + _number(hidden, 2 * at + tap + 2 * width) * load(second, (2 * TAPS + tap) * LANES)
            store(out, time * out.shape[1] + at, where_positive(a + b + c, a + b + c))


@kernel("void(f4[:, ::1], i8, i8, f4[::1], f4[::1], f4[:, ::1], f4[:, ::1], f4[::1], f4[::1])")
def backward(
    picture: np.ndarray,
    stride: int,
    step: int,
    first: np.ndarray,
    turned: np.ndarray,
    out: np.ndarray,
    of_out: np.ndarray,
    of_first: np.ndarray,
    of_second: np.ndarray,
) -> None:
    """Add to the gradients `of_first` and `of_second`. `turned` is the second's filters with their maps swapped."""
    rows, hidden = _room(picture.shape[1])
    width, of_hidden, of_row = len(hidden) // 3, np.empty_like(hidden), np.empty(out.shape[1], np.float32)
    for time in range(len(out)):
        _first(picture, time * stride, step, first, rows, hidden)
        of_hidden[:], of_bias = 0, load(of_second, 3 * TAPS * LANES)
        for at in range(0, len(of_row), LANES):
            passed = where_positive(load(out, time * len(of_row) + at), load(of_out, time * len(of_row) + at))
            store(of_row, at, passed)
            of_bias = of_bias + passed
        store(of_second, 3 * TAPS * LANES, of_bias)
        for tap in range(TAPS):
            a = b = c = splat(0)
            for at in range(0, len(of_row), LANES):
                passed, heard = load(of_row, at), 2 * at + tap
                a = a + _number(hidden, heard) * passed
                b = b + _number(hidden, heard + width) * passed
                c = c + _number(hidden, heard + 2 * width) * passed
            _add(of_second, tap * LANES, TAPS * LANES, (a, b, c))
        for column in range(0, TAPS, LANES):
            for at in range(0, len(of_row), LANES):
                a = b = c = splat(0)
                for lane in range(LANES):
                    passed, tap = _number(of_row, at + lane), column + lane
                    a = a + passed * load(turned, tap * LANES)
                    b = b + passed * load(turned, (TAPS + tap) * LANES)
                    c = c + passed * load(turned, (2 * TAPS + tap) * LANES)
                _add(of_hidden, 2 * at + column, width, (a, b, c))
        for row in range(9):
            a = b = c = of_bias = splat(0)
            for column in range((picture.shape[1] + 1) // 2):
                at, heard = row // 3 * width + (column + 1) * LANES, row * len(rows) // 9 + 2 * column
                passed = where_positive(load(hidden, at), load(of_hidden, at))
                a, b = a + _number(rows, heard) * passed, b + _number(rows, heard + 1) * passed
                c, of_bias = c + _number(rows, heard + 2) * passed, of_bias + passed
            _add(of_first, row % 3 * TAPS, LANES, (a, b, c))
            if row % 3 == 0:
                store(of_first, 9 * LANES, load(of_first, 9 * LANES) + of_bias)
