"""Code in files. Fingerprints read the files and import nothing, since an import can be slow, or crash."""

import ast
import hashlib
import importlib
import os
import site
import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from ablate.errors import InputError, MissingModuleError
from ablate.files import relative_path
from ablate.usercode import constants

MOST_LIBRARY_BYTES = 1_000_000  # of an installed package's code: all of a small one, and not minutes' worth of torch
_as_imported: dict[int, tuple[ModuleSpec, str]] = {}  # by the id of a module's spec, which a reload replaces


def locate(target: str) -> Any:
    """Import what a dotted name stands for."""
    found = [name for name, _ in _modules_along(target)]
    module = found[-1] if found else target.rpartition(".")[0] or target
    try:
        return reduce(getattr, target[len(module) :].split(".")[1:], importlib.import_module(module))
    except (Exception, SystemExit) as error:  # whatever the user's module does when it is imported
        raise MissingModuleError(f"cannot import {target}: {error!r}".splitlines()[0]) from error


def is_on_disk(module: str) -> bool:
    """Whether another process with this import path would import the same module by that name."""
    spec = dict(_modules_along(module)).get(module)
    file = getattr(sys.modules.get(module), "__file__", None)
    return spec is not None and (file is None or Path(file).resolve() == Path(spec.origin or "").resolve())


def importable_name(value: Any) -> str | None:
    """The dotted name of a class or function that any process can import. A notebook's have none."""
    module, name = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
    if not (isinstance(module, str) and isinstance(name, str)):
        return None
    found = reduce(lambda owner, part: getattr(owner, part, None), name.split("."), sys.modules.get(module))
    return f"{module}.{name}" if found is value and is_on_disk(module) else None


def source_digests(target: str, *, libraries_too: bool = True) -> list[str]:
    """A digest for each module along a dotted name and, in turn, for each of the user's own that they import."""
    digests, seen, library_bytes = [], set(), 0
    names, waiting = {target}, [(target, libraries_too)]
    for name, any_module in waiting:
        for module, spec in reversed(list(_modules_along(name))):
            file = Path(spec.origin or "")
            is_own = _is_users_own(module, file)
            if (
                file.suffix != ".py"
                or file in seen
                or not (is_own or (any_module and library_bytes < MOST_LIBRARY_BYTES))
            ):
                continue
            seen.add(file)
            source = file.read_bytes()
            library_bytes += 0 if is_own else len(source)
            digest, imports, literals = _read(source, module if file.stem == "__init__" else module.rpartition(".")[0])
            _refuse_stale(module, digest)
            digests += [digest, *constants.changed(module, literals if is_own else {})] if digest else []
            same_package = name.partition(".")[0]
            waiting += [(each, each.partition(".")[0] == same_package) for each in imports if each not in names]
            names.update(imports)
    return digests


def imported_by(scripts: Sequence[Path], modules: Sequence[str]) -> dict[str, str]:
    """A digest, by path, of each of the user's own modules that another process imports to run these.

    What this process holds in memory has no say in that.
    """
    folders = [str(script.resolve().parent) for script in scripts]
    folders += [str(Path(folder).absolute()) for folder in (".", *os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    names = [f"{module}.__main__" for module in modules]
    names += [name for script in scripts for name in _read(script.read_bytes(), "")[1]]
    digests: dict[str, str] = {}
    for name in names:
        for module, spec in _modules_along(name, folders):
            file = Path(spec.origin or "")
            if file.suffix == ".py" and _is_users_own(module, file) and relative_path(file) not in digests:
                package = module if file.stem == "__init__" else module.rpartition(".")[0]
                digests[relative_path(file)], imports, _ = _read(file.read_bytes(), package)
                names += imports
    return digests


def _modules_along(name: str, first: Sequence[str] = ()) -> Iterator[tuple[str, ModuleSpec]]:
    """`a`, `a.b` and so on, as far as they are modules. The folders `first` come before the import path."""
    module, *rest = name.split(".")
    found = (finder.find_spec(module, None) for finder in sys.meta_path if module not in ("", "__main__"))
    spec = (PathFinder.find_spec(module, [*first, *sys.path]) if first else None) or next(filter(None, found), None)
    while spec:
        yield module, spec
        folders = list(spec.submodule_search_locations or [])
        if not (rest and folders):
            return
        module, spec = f"{module}.{rest[0]}", PathFinder.find_spec(rest.pop(0), folders)


@lru_cache(maxsize=4096)
def _read(source: bytes, package: str) -> tuple[str, tuple[str, ...], dict[str, Any]]:
    """The digest of the code without its comments, docstrings and layout; the names that it imports; its constants."""
    try:
        tree = ast.parse(source)
        imports, literals = tuple(_imports(tree, package)), constants.constants_of(tree)
        for node in ast.walk(tree):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node) is not None:
                del node.body[0]
        code = ast.unparse(tree).encode()
    except (SyntaxError, ValueError, RecursionError, ImportError):  # a package may hold files that it never imports
        code, imports, literals = source, (), {}
    return hashlib.sha256(code).hexdigest() if code else "", imports, literals


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package and package.split(".")):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def _is_users_own(module: str, file: Path) -> bool:
    top, installed = module.partition(".")[0], [*site.getsitepackages(), site.getusersitepackages()]
    return top != "ablate" and top not in sys.stdlib_module_names and not any(map(file.is_relative_to, installed))


def _refuse_stale(module: str, digest: str) -> None:
    """Or the old code, which is still in memory, would be trained and stored under the new code's identity."""
    spec = getattr(sys.modules.get(module), "__spec__", None)
    if spec and _as_imported.setdefault(id(spec), (spec, digest))[1] != digest:
        raise InputError(f"{module} was edited after it was imported: call importlib.reload({module}), or start afresh")
