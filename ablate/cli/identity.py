"""Fingerprints of what affects a run's result: content and settings, never paths."""

import ast
import hashlib
import importlib.util
import json
import os
import site
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ablate.augment import Transform
from ablate.augment.signal.sources import Recordings
from ablate.data import digest_files


def fingerprint(*values: Any) -> str:
    # Through JSON and back, so that 1 and 1.0, or a tuple and a list, are one setting.
    canonical = json.loads(json.dumps(values), parse_int=float)
    return hashlib.sha256(json.dumps(canonical, sort_keys=True).encode()).hexdigest()[:24]


def of_transform(transform: Transform) -> str:
    return fingerprint(transform.name, by_content(transform.to_config()), digest_files(transform.source_files()))


def by_content(node: Any) -> Any:
    """A config with content in place of its paths, and with the source code of each `_target_` that is the user's."""
    if not isinstance(node, Mapping):
        return [by_content(item) for item in node] if isinstance(node, list | tuple) else node
    settings = {key: by_content(value) for key, value in node.items()}
    target = node.get("_target_")
    if target and not target.startswith("ablate."):
        return {key: _files(value) for key, value in settings.items()} | {"_code_": sorted(_sources(target, set()))}
    if target and (source := node.get("source")):  # entry by entry, since each gets an equal share of the draws
        entries = [source] if isinstance(source, str) else source
        settings["source"] = [digest_files(Recordings(entry).paths()) for entry in entries]
    return settings


def _files(argument: Any) -> Any:
    """An argument of the user's may name a checkpoint or a file of settings."""
    if isinstance(argument, Mapping):
        return {key: _files(value) for key, value in argument.items()}
    if isinstance(argument, list):
        return [_files(item) for item in argument]
    is_file = isinstance(argument, str) and os.path.isfile(os.path.expanduser(argument))  # noqa: PTH111, PTH113
    return digest_files([argument]) if is_file else argument


def _sources(name: str, seen: set[Path], *, imported: bool = False) -> Iterator[str]:
    """The text of each module along a dotted name and, in turn, of the user's own modules that they import."""
    parts = name.split(".")
    for depth in range(1, len(parts) + 1):
        try:
            spec = importlib.util.find_spec(".".join(parts[:depth]))
        except (ImportError, ValueError):
            return
        if spec is None:
            return
        file = Path(spec.origin or "")
        if imported and spec.origin and not _is_users_own(spec.name, file):
            return
        if file.suffix == ".py" and file not in seen:
            seen.add(file)
            tree = ast.parse(file.read_bytes())
            yield fingerprint(file.read_bytes().hex())
            for module in _imports(tree, spec.parent or ""):
                yield from _sources(module, seen, imported=module.partition(".")[0] != parts[0])


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def _is_users_own(module: str, file: Path) -> bool:
    installed = [*site.getsitepackages(), site.getusersitepackages()]
    is_library = module in sys.stdlib_module_names or any(file.is_relative_to(folder) for folder in installed)
    return module != "ablate" and not is_library
