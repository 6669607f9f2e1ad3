"""Bounded stores, per process, for filters, spectra and decoded recordings. Transforms hold none of it."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

import torch
from cachetools import LRUCache, cached

MAX_BYTES = 256 * 2**20
BRIEF_BYTES = 32 * 2**20

_store: LRUCache[Any, Any] = LRUCache(MAX_BYTES, getsizeof=lambda array: array.nbytes)
# An entry counts for at least 16 kB, so that tiny ones cannot pile up.
_brief_store: LRUCache[Any, Any] = LRUCache(BRIEF_BYTES, getsizeof=lambda array: max(array.nbytes, 2**14))
_lock = threading.Lock()

Array = TypeVar("Array")


def remembered(function: Callable[..., Array]) -> Callable[..., Array]:
    """Keep the arrays that `function` returns until newer ones need the room. Callers must not change them."""
    # A tensor made in inference mode could not take part in a later backward pass.
    ordinary = torch.inference_mode(False)(function)
    return cached(_store, key=lambda *arguments: (function, arguments), lock=_lock)(ordinary)


def briefly_remembered(function: Callable[..., Array]) -> Callable[..., Array]:
    """For numpy arrays that only one batch needs, from its `draw` to its `apply`. They push out nothing that lasts."""
    return cached(_brief_store, key=lambda *arguments: (function, arguments), lock=_lock)(function)
