"""Transforms to configs and back, also those whose classes no worker could import."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from ablate import augment
from ablate.config.components import Component, Config
from ablate.errors import InputError, InputTypeError
from ablate.usercode import objects
from ablate.usercode.live import digest_of
from ablate.usercode.modules import importable_name

FUNCTION_KEY = f"function{objects.KEY}"  # beside the `function` of a Foreign that no worker could import

# A function with a state, such as a generator, is pickled after its trial, so a copy's fingerprint is not its key.
_keys_of_originals: set[str] = set()
_copies: dict[str, Any] = {}  # by key


def config_of(transform: "augment.Transform") -> Config:
    """`to_config`, with a reference to the very class wherever its name would not do."""
    # Two classes can share a name, as those from one factory do. Members and their configs come in the same order.
    by_name = defaultdict(list)
    for _, member in transform.named_modules(remove_duplicate=False):
        if isinstance(member, augment.Transform) and not importable_name(cls := type(member)):
            by_name[f"{cls.__module__}.{cls.__qualname__}"].append(cls)

    def annotated(node: Any) -> Any:
        if not isinstance(node, Mapping):
            return [annotated(item) for item in node] if isinstance(node, list) else node
        classes = by_name.get(str(node.get("_target_")))
        reference = objects.reference(classes.pop(0)) if classes else {}
        return {key: annotated(value) for key, value in node.items()} | reference | _function_reference(node)

    config = annotated(transform.to_config())
    try:
        return json.loads(json.dumps(config))
    except (TypeError, ValueError) as error:
        raise InputTypeError(
            f"{transform.name} cannot be saved in a recipe ({error}): give it numbers, text, paths and lists of them"
        ) from None


def _function_reference(node: Mapping[str, Any]) -> Config:
    """A Foreign names such a function by its address in memory. Its fingerprint is the same in every process."""
    if node.get("_target_") != "ablate.augment.Foreign" or not isinstance(node["function"], str):
        return {}
    name, _, mark = node["function"].partition("@")
    function = augment.foreign.locate(node["function"])
    key = next((key for key, copy in _copies.items() if copy is function), None)
    if key is None and (key := objects.reference(function).get(objects.KEY)):
        _keys_of_originals.add(key)
    return {"function": f"{name}@{key}" if mark else name, FUNCTION_KEY: key} if key else {}


def check_rebuilds(transform: "augment.Transform") -> None:
    """Each run builds its transforms from their arguments, so whatever was set on one afterwards would be lost."""
    for given, fresh in zip(transform.modules(), build_transform(config_of(transform)).modules(), strict=False):
        if not isinstance(given, augment.Transform) or type(given).__module__.startswith("ablate."):
            continue
        names = [name for name in vars(given) if hasattr(fresh, name) and not name.startswith("_")]
        states = [{name: getattr(each, name) for name in names} | each.state_dict() for each in (given, fresh)]
        for name in states[0].keys() - {"training", *config_of(given)}:
            if digest_of(states[0][name]) != digest_of(states[1].get(name)):
                raise InputError(
                    f"{given.name}.{name} does not follow from the arguments of {type(given).__name__}, from which "
                    "each run builds its own: make it an argument, such as the path of a file to load"
                )


def build_transform(node: Any) -> Any:
    """The reverse of `config_of`."""
    if isinstance(node, list):
        return [build_transform(item) for item in node]
    if not isinstance(node, Mapping):
        return node
    arguments = {key: value for key, value in node.items() if key not in ("_target_", objects.KEY)}
    if "_target_" not in node:
        return {key: build_transform(value) for key, value in arguments.items()}
    if key := arguments.pop(FUNCTION_KEY, None):
        arguments["function"] = objects.fetch(key, node["function"])
        if key not in _keys_of_originals:
            _copies[key] = arguments["function"]
    elif f'{objects.KEY}"' not in json.dumps(node):
        return augment.from_config(node)
    return Component.from_config("transform", node).locate()(**build_transform(arguments))
