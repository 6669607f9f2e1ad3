"""Where ablate keeps its working files, and how it writes any file."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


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
