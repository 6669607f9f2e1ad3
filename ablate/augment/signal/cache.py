"""One bounded store, per process, for filters, spectra and decoded recordings. Transforms hold none of it."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import torch
from cachetools import LRUCache, cached
from cachetools.keys import hashkey

MAX_BYTES = 256 * 2**20

_store: LRUCache[Any, Any] = LRUCache(MAX_BYTES, getsizeof=lambda array: array.nbytes)
_lock = threading.Lock()

Array = TypeVar("Array")


def remembered(function: Callable[..., Array]) -> Callable[..., Array]:
    """Keep the arrays that `function` returns until newer ones need the room. Callers must not change them."""
    # A tensor made in inference mode could not take part in a later backward pass.
    ordinary = torch.inference_mode(False)(function)
    return cached(_store, key=partial(hashkey, function), lock=_lock)(ordinary)
