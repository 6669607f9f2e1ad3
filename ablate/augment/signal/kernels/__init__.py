"""Inner loops that Numba compiles. They check no index, so each has one caller, which sizes its arrays."""

import functools
import importlib
from types import ModuleType


@functools.cache
def compiled(module: str) -> ModuleType:
    """Importing one is slow. A transform does so when it is built, or each epoch's forked workers would."""
    return importlib.import_module(f"{__name__}.{module}")
