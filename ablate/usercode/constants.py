"""A module's constants that were given other values in memory, as by `my_model.WIDTH = 128` in a notebook.

Its file no longer says what it does, so they count for its fingerprint, and workers get them too.
"""

import ast
import importlib
import sys
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

Changes = Mapping[str, Mapping[str, Any]]  # module, name

noticed: dict[str, dict[str, Any]] = {}  # since the call began
READING_METHODS = ("get", "items", "keys", "values", "copy", "index", "count", "format")


def constants_of(tree: ast.Module) -> dict[str, Any]:
    """The names that are set once, to a literal, and that the module itself never changes."""
    writes: Counter[str] = Counter()
    for node in ast.walk(tree):
        match node:
            case ast.Global(names):
                writes.update(names)
            case ast.Name(name, ast.Store() | ast.Del()) | ast.Subscript(ast.Name(name), _, ast.Store() | ast.Del()):
                writes[name] += 1
            case ast.Attribute(ast.Name(name) | ast.Subscript(ast.Name(name)), method) if method not in READING_METHODS:
                writes[name] += 1
    constants: dict[str, Any] = {}
    for node in tree.body:
        match node:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                with suppress(ValueError, TypeError):
                    constants |= {name: ast.literal_eval(value)} if writes[name] == 1 else {}
    return constants


def changed(module: str, constants: Mapping[str, Any]) -> list[str]:
    """As text for a fingerprint. A value that prints as its address counts by its type alone."""
    in_memory = getattr(sys.modules.get(module), "__dict__", {})
    texts = {name: _text(in_memory.get(name, value)) for name, value in constants.items()}
    names = [name for name, value in constants.items() if texts[name] != _text(value)]
    noticed.update({module: {name: in_memory[name] for name in names}} if names else {})
    return [f"{name}={texts[name]}" for name in names]


def apply(changes: Changes) -> None:
    for module, values in changes.items():
        vars(importlib.import_module(module)).update(values)


def _text(value: Any) -> str:
    text = repr(sorted(value, key=repr) if isinstance(value, set) else value)
    return type(value).__name__ if " at 0x" in text else text
