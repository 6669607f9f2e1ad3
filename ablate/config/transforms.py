"""Transforms to configs and back, also those whose classes no worker could import."""

import json
from collections.abc import Mapping
from typing import Any

from ablate.augment import Transform, from_config
from ablate.config.components import Component, Config
from ablate.errors import InputTypeError
from ablate.usercode import objects
from ablate.usercode.modules import importable_name


def config_of(transform: Transform) -> Config:
    """`to_config`, with a reference to the very class wherever its name would not do."""
    classes = {type(member) for member in transform.modules() if isinstance(member, Transform)}
    by_name = {f"{cls.__module__}.{cls.__qualname__}": cls for cls in classes if not importable_name(cls)}
    if len(by_name) < sum(not importable_name(cls) for cls in classes):
        raise InputTypeError(f"{transform.name} holds different classes of one name: make them from one definition")

    def annotated(node: Any) -> Any:
        if not isinstance(node, Mapping):
            return [annotated(item) for item in node] if isinstance(node, list) else node
        copy = {key: annotated(value) for key, value in node.items()}
        return copy | objects.reference(by_name[node["_target_"]]) if node.get("_target_") in by_name else copy

    config = annotated(transform.to_config())
    try:
        return json.loads(json.dumps(config))
    except (TypeError, ValueError) as error:
        raise InputTypeError(
            f"{transform.name} cannot be saved in a recipe ({error}): give it numbers, text, paths and lists of them"
        ) from None


def build_transform(node: Any) -> Any:
    """The reverse of `config_of`."""
    if isinstance(node, list):
        return [build_transform(item) for item in node]
    if not isinstance(node, Mapping):
        return node
    arguments = {key: value for key, value in node.items() if key not in ("_target_", objects.KEY)}
    if "_target_" not in node:
        return {key: build_transform(value) for key, value in arguments.items()}
    if f'"{objects.KEY}"' not in json.dumps(node):
        return from_config(node)
    return Component.from_config("transform", node).locate()(**build_transform(arguments))
