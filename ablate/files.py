"""Where ablate keeps its working files, how it names a path, and how it writes any file."""

import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path, PurePath
from typing import TypeVar

AnyPath = TypeVar("AnyPath", bound=PurePath)


def work_folder(name: str) -> Path:
    """A folder under `.ablate/` in the working folder, or under `ABLATE_HOME`."""
    home = Path(os.environ.get("ABLATE_HOME") or ".ablate").expanduser().absolute()
    (home / name).mkdir(parents=True, exist_ok=True)
    return home / name


def relative_path(path: str | Path, start: str | Path = ".") -> str:
    """The way from `start` to a path. On another of Windows's drives there is none, and it stays absolute."""
    try:
        return os.path.relpath(path, start)
    except ValueError:
        return os.path.abspath(path)  # noqa: PTH100


def shared_folders(paths: Iterable[PurePath]) -> list[str]:
    """The parts of the deepest folder that holds all these files. Unlike `commonpath`, it accepts two drives."""
    levels = zip(*{path.parts[:-1] for path in paths}, strict=False)
    return [level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels)]


def short_names(paths: Iterable[AnyPath]) -> dict[AnyPath, str]:
    """Each path below the deepest folder that holds them all. Paths on two drives have none, and stay whole."""
    parts = {path: path.parts for path in paths}
    depth = len(shared_folders(parts))
    return {path: "/".join(each[depth:]) if depth else path.as_posix() for path, each in parts.items()}


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` once the block has ended well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes) -> None:
    try:
        with atomic(path) as partial:
            partial.write_bytes(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        error.filename = error.filename or str(path)  # a full disk's error names none
        raise
