"""How the loops are compiled, and where the result is kept."""

import pickle
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np

# Sums keep their order, so that the width of a processor's vectors cannot change a result.
_jit: Any = partial(numba.njit, nogil=True, fastmath={"contract"}, error_model="numpy")
inner: Any = _jit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)  # for what only kernels call


def kernel(signature: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Compile now, or load what an earlier process left beside the source or in the user's cache folder."""

    def build(function: Callable[..., Any]) -> Callable[..., Any]:
        try:
            return _jit(signature, cache=True)(function)
        except (RuntimeError, OSError, EOFError, pickle.UnpicklingError):  # nowhere to write, or a damaged file
            return _jit(signature)(function)

    return build


@inner
def fill(target: np.ndarray, source: np.ndarray) -> None:
    """Copy as much of `source` as fits, then zeros. Numba's own assignment of slices is several times slower."""
    for at in range(min(len(source), len(target))):
        target[at] = source[at]
    rest = target[len(source) :]
    for at in range(len(rest)):
        rest[at] = 0
