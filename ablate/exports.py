"""A package's names, imported when they are first used: torch, pandas and SciPy take seconds that few jobs need."""

import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module


def lazy_exports(package: str) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """The `__getattr__` and `__dir__` of a package that lists its imports under `if TYPE_CHECKING:`."""
    namespace = vars(sys.modules[package])

    def attribute(name: str) -> object:
        if name not in _homes(package):
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        if (home := _homes(package)[name]) == package:  # its own submodule, for which `from` would ask here again
            return import_module(f"{package}.{name}")
        namespace[name] = getattr(__import__(home, fromlist=[name]), name)
        return namespace[name]

    return attribute, lambda: sorted({*namespace, *_homes(package)})


@cache
def _homes(package: str) -> dict[str, str]:
    """The module that each name comes from. It is read where type checkers read it, so that there is one list."""
    import ast  # it takes longer than all the rest of `import ablate`

    tree = ast.parse(sys.modules[package].__loader__.get_source(package))  # type: ignore[union-attr]
    imports = [node for block in tree.body if isinstance(block, ast.If) for node in block.body]
    return {
        alias.name: str(node.module) for node in imports if isinstance(node, ast.ImportFrom) for alias in node.names
    }
