"""One call of the engine, from its arguments to the moment that all is cleared away."""

import importlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from ablate.config.call import read_call
from ablate.config.composer import Composer, own_hydra
from ablate.studies.caller import left_as_found
from ablate.studies.setup import forget_setups
from ablate.usercode import objects


@contextmanager
def engine_call(command: str, settings: Sequence[Any], keywords: Mapping[str, Any]) -> Iterator[Composer]:
    importlib.invalidate_caches()  # the user may have written a module a moment ago
    with objects.one_call():
        call = read_call(command, settings, keywords)
        with left_as_found(call.config_dir), own_hydra():
            try:
                yield Composer(call)
            finally:
                forget_setups()
