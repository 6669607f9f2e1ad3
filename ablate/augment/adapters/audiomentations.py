"""What `Foreign` knows of audiomentations, which is imported only to build one of its transforms from a config."""

import importlib
import inspect
import json
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ablate.augment.core.config import refuse_unknown, unused_name
from ablate.errors import InputError, MissingModuleError

PACKAGE = "audiomentations"
MOVING_TIME = {"AdjustDuration", "Padding", "RepeatPart", "Resample", "Reverse", "Shift", "TimeStretch", "Trim"}
NOT_KEPT = {"kwargs", "lru_cache_size"}  # arguments that some classes have no attribute for; they change no sound


def is_theirs(value: Any) -> bool:
    """Whether it is one of their transforms or containers, or of a subclass."""
    return not isinstance(value, type) and any(cls.__module__.startswith(f"{PACKAGE}.") for cls in type(value).__mro__)


def describe(transform: Any) -> dict[str, Any] | None:
    """Its `class` and its arguments, or None if they would not build it again, as where one is a function."""
    try:
        described = _described(transform)
        with warnings.catch_warnings(action="ignore"):  # the user has seen them
            return described if _described(build(described)) == described else None
    except (TypeError, KeyError, InputError):
        return None


def build(config: Mapping[str, Any]) -> Any:
    """Only their own classes, so that loading a recipe runs no other code."""
    try:
        package = importlib.import_module(PACKAGE)
    except ImportError as error:
        raise MissingModuleError("this transform is from audiomentations: pip install audiomentations") from error
    classes = {name: cls for name, cls in vars(package).items() if isinstance(cls, type)}
    arguments = dict(config)
    name = str(arguments.pop("class", None)).rpartition(".")[2]
    refuse_unknown([name], classes, "audiomentations class")
    refuse_unknown(arguments, inspect.signature(classes[name]).parameters, f"{name} argument")
    # Its SomeOf tells a range from a count by the type tuple, which YAML does not have.
    arguments = {key: tuple(value) if isinstance(value, list) else value for key, value in arguments.items()}
    arguments |= {key: build(value) for key, value in arguments.items() if _is_config(value)}
    if isinstance(members := arguments.get("transforms"), tuple):
        arguments["transforms"] = [build(each) if isinstance(each, Mapping) else each for each in members]
    try:
        return classes[name](**arguments)
    except (AssertionError, ValueError, TypeError) as error:  # only its arguments can be at fault
        raise InputError(f"audiomentations' {name} refuses its arguments: {error!r}") from error


def in_words(config: Mapping[str, Any]) -> str:
    """As it would be typed, without the arguments that are at their defaults."""
    cls = type(build(config))
    defaults = {name: each.default for name, each in inspect.signature(cls).parameters.items() if name != "p"}
    members = [f"[{', '.join(map(in_words, config['transforms']))}]"] if "transforms" in config else []
    shown = {key: value for key, value in config.items() if key not in ("class", "transforms")}
    shown |= {key: in_words(value) for key, value in shown.items() if _is_config(value)}
    changed = [f"{key}={value}" for key, value in shown.items() if key not in defaults or value != defaults[key]]
    return f"{cls.__name__}({', '.join([*members, *changed])})"


@contextmanager
def recording(transform: Any) -> Iterator[dict[str, Any]]:
    """Filled, after the call, with what each member that acted has drawn."""
    members, drawn = [each for each in _members(transform) if not each.are_parameters_frozen], dict[str, Any]()
    for member in members:
        member.parameters["should_apply"] = None  # or one that is passed over would show the last clip's
    yield drawn
    names: dict[str, None] = {}
    for member in members:
        names[name := unused_name(type(member).__name__, names)] = None
        if member.parameters["should_apply"]:
            drawn[name] = {key: value for key, value in member.parameters.items() if key != "should_apply"}


def moving_time(transform: Any) -> list[str]:
    return [cls.__name__ for each in _members(transform) for cls in type(each).__mro__ if cls.__name__ in MOVING_TIME]


def source_files(transform: Any) -> list[Path]:
    files: list[Path] = []
    for member in _members(transform):
        files += map(Path, [*getattr(member, "sound_file_paths", ()), *getattr(member, "ir_files", ())])
        files += source_files(getattr(member, "noise_transform", None))
    return files


def _is_config(argument: Any) -> bool:
    """Of a transform that is another's argument, as `noise_transform` is."""
    return isinstance(argument, Mapping) and "class" in argument


def _members(transform: Any) -> list[Any]:
    if is_theirs(transform) and hasattr(transform, "transforms"):
        return [leaf for each in transform.transforms for leaf in _members(each)]
    return [transform] if is_theirs(transform) else []


def _described(transform: Any) -> dict[str, Any]:
    cls = type(transform)
    if not cls.__module__.startswith(f"{PACKAGE}.") or transform.are_parameters_frozen:
        raise TypeError(cls)
    kept = dict(vars(transform))
    if cls.__name__ == "OneOf":  # it keeps only their running sum
        sums = transform.sampler.cdf
        kept["weights"] = None if sums is None else np.diff(sums, prepend=0).round(9).tolist()
    names = [name for name in inspect.signature(cls).parameters if name in kept or name not in NOT_KEPT]
    config = {"class": f"{PACKAGE}.{cls.__name__}"} | {name: kept[name] for name in names}
    return json.loads(json.dumps(config, default=lambda each: _described(each) if is_theirs(each) else os.fspath(each)))
