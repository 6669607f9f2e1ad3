"""One call of a command, from its arguments to the moment that all is cleared away."""

import importlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from ablate.config.call import Call
from ablate.config.composer import Composer, own_hydra
from ablate.config.python_call import read_call
from ablate.experiment.caller import left_as_found
from ablate.experiment.setup import forget_setups
from ablate.usercode import objects


@contextmanager
def engine_call(command: str, settings: Sequence[Any], keywords: Mapping[str, Any]) -> Iterator[Composer]:
    with objects.one_call(), composing(read_call(command, settings, keywords)) as composer:
        yield composer


@contextmanager
def composing(call: Call) -> Iterator[Composer]:
    importlib.invalidate_caches()  # the user may have written a module a moment ago
    with left_as_found(call.config_dir), own_hydra():
        try:
            yield Composer(call)
        finally:
            forget_setups()
