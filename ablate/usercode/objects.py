"""Stand a class or function in for a config's `_target_`, also one that no worker could import.

Such an object is pickled into the work folder under its fingerprint, which the config carries as `_object_`.
"""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import cloudpickle

from ablate.errors import InputTypeError, MissingFileError
from ablate.files import work_folder, write_atomically
from ablate.usercode import constants
from ablate.usercode.live import digest_of
from ablate.usercode.modules import importable_name, is_on_disk

KEY = "_object_"

# Runs in this process use the object itself: unpickling a class where it already exists would rewrite its methods.
_in_memory: dict[str, Any] = {}
_in_this_call: dict[str, Any] = {}
_key_before_its_runs: dict[str, str] = {}


def reference(value: Any) -> dict[str, str]:
    """The keys of a config that name this class or function."""
    if name := importable_name(value):
        return {"_target_": name}
    named = getattr(value, "func", value)  # of a partial
    named = named if hasattr(named, "__qualname__") else type(named)
    known = (key for key, other in _in_this_call.items() if other is value)
    key = next(known, None) or _key_before_its_runs.get(digest := digest_of(value), digest)
    _in_memory[key] = _in_this_call[key] = value
    return {"_target_": f"{named.__module__}.{named.__qualname__}", KEY: key}


def by_name_only(config: Any) -> Any:
    """A copy of a config as people and recipe files get it: `_target_` says enough, and needs no work folder."""
    if isinstance(config, Mapping):
        return {key: by_name_only(value) for key, value in config.items() if not key.endswith(KEY)}
    return [by_name_only(item) for item in config] if isinstance(config, list) else config


def fetch(key: str, name: str) -> Any:
    if key not in _in_memory:
        file = work_folder("objects") / f"{key}.pickle"
        if not (key.isalnum() and file.is_file()):
            raise MissingFileError(f"{name} was given as a Python object, and {file.parent} holds no copy of it")
        _in_memory[key] = cloudpickle.loads(file.read_bytes())
    return _in_memory[key]


def save(*, needed: bool, but: str | None = None) -> None:
    """Pickle this call's objects, for workers and for later commands. One that resists matters only if `needed`."""
    for key in _in_this_call.keys() - {but}:
        value = _in_this_call[key]
        try:
            with _by_value(getattr(value, "func", value).__module__):
                pickled = cloudpickle.dumps(value)
        except Exception as error:
            if needed:
                raise InputTypeError(
                    f"{value!r} cannot be sent to workers ({error}): keep open files and locks out of what it uses, "
                    "or train in this process with hydra.launcher.n_jobs=1"
                ) from error
        else:
            write_atomically(work_folder("objects") / f"{key}.pickle", pickled)


@contextmanager
def one_call() -> Iterator[None]:
    """What runs do to an object, such as appending to a global log, does not make it a new one for the next call."""
    try:
        yield
    finally:
        used = dict(_in_this_call)
        _in_this_call.clear()
        _key_before_its_runs.update({digest_of(value): key for key, value in used.items()})
        constants.noticed.clear()


@contextmanager
def _by_value(name: str) -> Iterator[None]:
    """cloudpickle takes every loaded module for importable, also one that was loaded from a path."""
    if name not in sys.modules or is_on_disk(name) or name in cloudpickle.list_registry_pickle_by_value():
        yield
        return
    cloudpickle.register_pickle_by_value(sys.modules[name])
    try:
        yield
    finally:
        cloudpickle.unregister_pickle_by_value(sys.modules[name])
