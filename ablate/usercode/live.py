"""Code that has no file to read, as in a notebook: its fingerprint comes from the objects in memory."""

import dis
import hashlib
import os
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from ablate.digests import fingerprint
from ablate.usercode.modules import importable_name, is_on_disk, source_digests

# Python fills these in, some of them only on first use. None decides what a class does.
BOOKKEEPING = {"__annotations__", "__dict__", "__doc__", "__firstlineno__", "__module__", "__slotnames__"}
BOOKKEEPING |= {"__static_attributes__", "__weakref__", "_abc_impl"}


def digest_of(root: Any) -> str:
    """Covers the instructions of each function, and every global, default and enclosed value that they reach."""
    done: dict[int, tuple[Any, str]] = {}  # with the value, so that its id is not used again

    def digest(value: Any) -> str:
        if value is None or type(value) in (bool, int, float, complex, str):
            return repr(value)
        if id(value) not in done:
            done[id(value)] = value, "itself"
            digests = [digest(member) for member in _members(value)]
            done[id(value)] = value, fingerprint(sorted(digests) if isinstance(value, set | frozenset) else digests)
        return done[id(value)][1]

    return fingerprint(digest(root))


def _members(value: Any) -> list[Any]:
    """What a value is made of."""
    if isinstance(value, ModuleType):
        if is_on_disk(value.__name__) or value.__name__ == "__main__":
            return source_digests(value.__name__, libraries_too=False) or [value.__name__]
        return [{name: member for name, member in vars(value).items() if not name.startswith("__")}]
    if isinstance(value, type | FunctionType) and (name := importable_name(value)):
        return [name.partition(".")[0], value.__qualname__, *source_digests(name, libraries_too=False)]
    match value:
        case type():
            # As a worker gets them from cloudpickle: sorted, and without those that repeat a base's.
            inherited = {(name, id(member)) for base in value.__bases__ for name, member in vars(base).items()}
            members = ((name, vars(value)[name]) for name in sorted(vars(value).keys() - BOOKKEEPING))
            own = {name: member for name, member in members if (name, id(member)) not in inherited}
            return [value.__name__, value.__bases__, own]
        case FunctionType():
            used = {name: value.__globals__.get(name) for name in _globals_read(value.__code__)}
            return [value.__code__, value.__defaults__, value.__kwdefaults__, value.__closure__, used, vars(value)]
        case CodeType():
            signature = [value.co_varnames, value.co_argcount, value.co_kwonlyargcount]
            return [*signature, value.co_exceptiontable, *_instructions(value), *_imported_sources(value)]
        case partial():
            arguments = [*value.args, *value.keywords.values()]
            files = [Path(name) for name in arguments if isinstance(name, str | os.PathLike) and os.path.isfile(name)]  # noqa: PTH113
            return [value.func, value.args, value.keywords, *map(_digest_of_file, files), _digest_of_folders(arguments)]
        case CellType():
            return [] if value == CellType() else [value.cell_contents]
        case staticmethod() | classmethod():
            return [value.__func__]
        case property():
            return [value.fget, value.fset]
        case cached_property():
            return [value.func]
        case bytes() | bytearray():
            return [hashlib.sha256(value).hexdigest()]
        case Mapping():
            return [member for pair in value.items() for member in pair]
        case list() | tuple() | set() | frozenset():
            return list(value)
    return _state(value)


def _state(value: Any) -> list[Any]:
    """What pickle would keep of any other object."""
    if hasattr(type(value), "untyped_storage"):  # a tensor, whose pickle holds memory addresses
        return [value.detach().cpu().double().numpy()]
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:  # a lock or an open file: only its type can be told
        return [type(value).__name__]
    members = [reduced] if isinstance(reduced, str) else reduced
    wrapped = getattr(value, "__dict__", {}).get("__wrapped__")  # a cached function is pickled by its name alone
    return [wrapped, *(list(member) if isinstance(member, Iterator) else member for member in members)]


def _instructions(code: CodeType) -> Iterator[Any]:
    """With constants by value and not by position, so that a docstring makes no difference."""
    for step in dis.get_instructions(code):
        if step.opname != "NOP":
            yield step.opname, code.co_consts[step.arg or 0] if step.opcode in dis.hasconst else step.argval


def _imported_sources(code: CodeType) -> Iterator[str]:
    """Of the user's own modules that are imported within a function."""
    module = ""
    for step in dis.get_instructions(code):
        if step.opname == "IMPORT_NAME":
            yield from source_digests(module := step.argval, libraries_too=False)
        elif step.opname == "IMPORT_FROM":
            yield from source_digests(f"{module}.{step.argval}", libraries_too=False)


def _digest_of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _globals_read(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _globals_read(inner)


def _digest_of_folders(arguments: list[Any]) -> str:
    from ablate.usercode import folders  # late, as it brings in torch

    return folders.digest(folders.named_in([each for each in arguments if isinstance(each, str | os.PathLike)]))
