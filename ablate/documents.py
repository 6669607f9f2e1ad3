"""Read a user's YAML or JSON, and refuse nested data that would take minutes or gigabytes to walk."""

import json
from collections.abc import Collection, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from ablate.errors import InputError, MissingFileError

YAML_ENDINGS = (".yaml", ".yml")
MAX_MEGABYTES = 16
MAX_DEPTH = 50
MAX_VALUES = 1_000_000
# An alias repeats what it points to. Aliases may grow a document to MAX_GROWTH times its size, plus FREE_VALUES.
MAX_GROWTH = 10
FREE_VALUES = 10_000
CHARACTERS_PER_VALUE = 1000  # a long text weighs as several values


def read_yaml(path: Path) -> Any:
    """The content of a YAML file, or of a JSON file if its name ends in `.json`."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_MEGABYTES * 2**20 + 1)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError) as error:
        raise MissingFileError(f"there is no file {path}") from error
    if len(content) > MAX_MEGABYTES * 2**20:
        raise InputError(f"{path} is larger than {MAX_MEGABYTES} MB: is it the right file?")
    try:
        parse = _parse_json if path.suffix.lower() == ".json" else _parse_yaml
        return parse(content, str(path))
    except InputError:
        raise
    except RecursionError:
        raise _too_deep(str(path)) from None
    # PyYAML lets the built-in ones through for a value that belies its tag, such as `!!bool maybe`.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:
        raise InputError(f"{path} cannot be read: {' '.join(str(error).split())}") from error


def check_size(value: Any, what: str) -> None:
    """Refuse nested lists, tuples and mappings that hold themselves, or are too deep or too large.

    A part that appears several times is visited once, so this is quick however large the whole would be.
    """
    measured: dict[int, tuple[int, int]] = {}
    visited: dict[int, Any] = {}  # keeps them alive, so that no id is used twice
    written = 0

    def measure(part: Any, level: int) -> tuple[int, int]:
        """How many values it holds with every repeat spelled out, and how deep they go."""
        nonlocal written
        children = _children(part)
        if children is None:
            text = part.value if isinstance(part, yaml.ScalarNode) else part
            return 1 + (len(text) // CHARACTERS_PER_VALUE if isinstance(text, str | bytes) else 0), 0
        if id(part) not in visited:
            visited[id(part)] = part
            written += len(children)
            if level >= MAX_DEPTH:
                raise _too_deep(what)
            if written > MAX_VALUES:
                raise InputError(f"{what} holds more than {MAX_VALUES:,} values")
            sizes, depths = zip((1, 0), *(measure(child, level + 1) for child in children), strict=True)
            measured[id(part)] = sum(sizes), 1 + max(depths)
        if id(part) not in measured:
            raise InputError(f"{what} has a list or mapping that holds itself")
        return measured[id(part)]

    size, depth = measure(value, 0)
    if depth > MAX_DEPTH:
        raise _too_deep(what)
    if size > FREE_VALUES + MAX_GROWTH * written:
        raise InputError(f"{what} is too large once its repeated parts are spelled out: use fewer nested aliases")


def _children(part: Any) -> Collection[Any] | None:
    if isinstance(part, yaml.SequenceNode):
        return part.value
    if isinstance(part, yaml.MappingNode):
        return list(chain.from_iterable(part.value))
    if isinstance(part, Mapping):
        return list(chain.from_iterable(part.items()))
    return part if isinstance(part, list | tuple | set | frozenset | range) else None


def _parse_json(content: bytes, what: str) -> Any:
    document = json.loads(content)
    check_size(document, what)
    return document


def _parse_yaml(content: bytes, what: str) -> Any:
    loader = yaml.SafeLoader(content)
    root = loader.get_single_node()
    check_size(root, what)  # before it is built, because building spells out every merge key (`<<`)
    return None if root is None else loader.construct_document(root)


def _too_deep(what: str) -> InputError:
    return InputError(f"{what} is nested more than {MAX_DEPTH} levels deep")
