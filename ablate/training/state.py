"""The process's global generators and threads, which a run borrows and gives back."""

import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
import torch

_SPARE_CORE: ContextVar[Callable[[], bool]] = ContextVar("spare core", default=lambda: False)


@contextmanager
def seeded(seed: int, gpus: Iterable[int] = ()) -> Iterator[None]:
    """Seed the global generators of Python, NumPy, torch and these GPUs, and put them all back afterwards."""
    gpus = list(gpus)
    python_state, numpy_state = random.getstate(), np.random.get_state(legacy=False)
    try:
        with torch.random.fork_rng(gpus):
            random.seed(int(seed))
            np.random.seed(seed % 2**32)
            seed_torch(seed, gpus)
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def seed_torch(seed: int, gpus: Iterable[int]) -> None:
    torch.default_generator.manual_seed(int(seed))
    for gpu in gpus:
        torch.cuda.default_generators[gpu].manual_seed(int(seed))


@contextmanager
def watching_cores(is_one_spare: Callable[[], bool]) -> Iterator[None]:
    """Whoever starts a run knows whether others keep the machine busy."""
    token = _SPARE_CORE.set(is_one_spare)
    try:
        yield
    finally:
        _SPARE_CORE.reset(token)


def has_spare_core() -> bool:
    return _SPARE_CORE.get()()


def gpu_count() -> int:
    """How many GPUs torch can use. It counts those whose driver is too old for it, too."""
    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def gpus_of(device: torch.device) -> list[int]:
    return [device.index] if device.type == "cuda" else []


@contextmanager
def thread_count(count: int | None) -> Iterator[None]:
    """Give torch this many threads, or with None leave it as it is, and put the count back afterwards."""
    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)
