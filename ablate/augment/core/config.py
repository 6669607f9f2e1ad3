"""Transforms as plain data, and back. An argument of `__init__` is read from the attribute of the same name."""

import difflib
import functools
import importlib
import inspect
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from torch import nn

from ablate.augment.core.parameters import Choice, brief
from ablate.errors import InputError, InputTypeError

T = TypeVar("T")
PACKAGE = "ablate.augment"
# Every subclass of Transform in this process, oldest first. `__subclasses__` has no order across parents.
DEFINED: WeakKeyDictionary[type, None] = WeakKeyDictionary()
_signature = functools.lru_cache(inspect.signature)  # reading one takes longer than building most transforms


def argument_names(cls: type) -> list[str]:
    """The class's own arguments, then those that it hands on to its bases as `**keywords`."""
    names: list[str] = []
    for base in cls.__mro__:
        if "__init__" in vars(base):
            _, *own = _signature(vars(base)["__init__"]).parameters.values()
            names += [each.name for each in own if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
            if not any(each.kind == each.VAR_KEYWORD for each in own):
                break
    return list(dict.fromkeys(names))


def arguments(transform: Any) -> dict[str, Any]:
    """Every argument's value, except a seed, a name and a time axis that were not given."""
    cls = type(transform)
    defaults = {"seed": None, "name": cls.__name__.lower(), "time_axis": None}
    values = {}
    for key in argument_names(cls):
        if not hasattr(transform, key):
            raise InputTypeError(f"{cls.__name__} must keep its argument {key!r} as self.{key}, to be shown and saved")
        value = getattr(transform, key)
        if key not in defaults or value != defaults[key]:
            values[key] = list(value) if isinstance(value, nn.ModuleList) else value
    return values


def rebuilt(transform: Any, changes: Mapping[str, Any]) -> Any:
    """Return a new transform with some arguments changed. It shares the old one's draws, so that none comes twice."""
    given = {key: changes.get(key, value) for key, value in arguments(transform).items()}
    new = type(transform)(**given)
    new.training, new._streams = transform.training, transform._streams
    return new


def describe(transform: Any) -> dict[str, Any]:
    cls = type(transform)
    module = PACKAGE if cls.__module__.startswith(f"{PACKAGE}.") else cls.__module__
    plain = {key: _plain(value) for key, value in arguments(transform).items()}
    return {"_target_": f"{module}.{cls.__qualname__}", **plain}


def is_switched_off(option: Any) -> bool:
    """Tell whether this is what Hydra makes of a group's option `none`: an empty config."""
    return isinstance(option, Mapping) and not option


def build(mapping: Any, base: type[T]) -> T:
    if is_switched_off(mapping):
        mapping = {"_target_": f"{PACKAGE}.Compose", "transforms": []}
    if not isinstance(mapping, Mapping) or "_target_" not in mapping:
        raise InputError(f"a transform's config needs a _target_, such as {PACKAGE}.Noise, but is {brief(mapping)}")
    if str(mapping["_target_"]).startswith("audiomentations."):
        mapping = _as_foreign(mapping)
    cls = _subclass_named(str(mapping["_target_"]), base)
    given = {key: _built(value, base) for key, value in mapping.items() if key != "_target_"}
    refuse_unknown(given, argument_names(cls), f"{cls.__name__} argument")
    for key, value in given.items():
        if isinstance(value, str) and value == "???":
            raise InputError(f"{cls.__name__} needs a value for {key}, which is still ???")
    try:
        _signature(cls.__init__).bind(None, **given)
    except TypeError as error:
        raise InputTypeError(f"{cls.__name__} cannot be built: {error}") from error
    return cls(**given)


def refuse_unknown(given: Iterable[Any], known: Collection[str], what: str) -> None:
    for key in given:
        if key not in known:
            by_lower_case = {name.lower(): name for name in known}
            nearest = difflib.get_close_matches(str(key).lower(), by_lower_case, n=1)
            advice = f"did you mean {by_lower_case[nearest[0]]!r}?" if nearest else f"the known ones are {list(known)}"
            raise InputError(f"unknown {what} {key!r}: {advice}")


def unused_name(name: str, taken: Mapping[str, Any]) -> str:
    """`noise` the first time, then `noise_2`."""
    candidate, repeat = name, 1
    while candidate in taken:
        repeat += 1
        candidate = f"{name}_{repeat}"
    return candidate


def _as_foreign(mapping: Mapping[str, Any]) -> dict[str, Any]:
    """The config of a Foreign, from that of the audiomentations transform within it."""

    def theirs(node: Any) -> Any:
        if isinstance(node, Mapping):
            return {"class" if key == "_target_" else key: theirs(value) for key, value in node.items()}
        return [theirs(item) for item in node] if isinstance(node, Sequence) and not isinstance(node, str) else node

    function = theirs(mapping)
    ours = {key: function.pop(key) for key in ("name", "seed") if key in function}
    return {"_target_": f"{PACKAGE}.Foreign", "function": function, **ours}


def _subclass_named(target: str, base: type[T]) -> type[T]:
    module, _, name = target.rpartition(".")
    try:
        # A leading dot would make it a relative import.
        found = getattr(importlib.import_module("" if module.startswith(".") else module), name)
    except (ImportError, AttributeError, ValueError) as error:
        if (found := _newest_defined(target)) is None:
            advice = "check the name in _target_, and PYTHONPATH"
            raise InputError(f"cannot import the transform {target} ({error}): {advice}") from error
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputTypeError(f"{target} is not a transform: _target_ must name a subclass of {PACKAGE}.Transform")
    return found


def _newest_defined(target: str) -> type | None:
    """A class that no import reaches: it lies in a class or a function, or its module is not on the path."""
    newest_first = list(DEFINED)[::-1]
    exact = (cls for cls in newest_first if target == f"{cls.__module__}.{cls.__qualname__}")
    # Sent to a worker by cloudpickle, a class arrives without the scopes in its qualified name.
    unscoped = (
        cls
        for cls in newest_first
        if re.fullmatch(rf"{re.escape(str(cls.__module__))}\.(<locals>\.|\w+\.)+{re.escape(cls.__qualname__)}", target)
    )
    return next(exact, None) or next(unscoped, None)


def _built(value: Any, base: type) -> Any:
    if isinstance(value, Mapping):
        return build(value, base) if "_target_" in value else {key: _built(value[key], base) for key in value}
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [_built(item, base) for item in value]
    return value


def _plain(value: Any) -> Any:
    if hasattr(value, "to_config"):
        return value.to_config()
    if isinstance(value, Choice):
        return str(value) if len(value.values) > 1 else value.values[0]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [_plain(item) for item in value]
    return value
