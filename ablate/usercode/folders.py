"""The folders that a command or an argument names. They decide a run, apart from what runs write there."""

import glob
import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from ablate.augment.signal.sources import AUDIO_SUFFIXES
from ablate.data import digest_files
from ablate.digests import fingerprint
from ablate.files import work_folder, write_atomically
from ablate.outputs import LEDGER

MOST_BYTES_READ = 2 * 10**9  # a larger folder is known by its files' sizes and times
OURS = ("__pycache__", "mlartifacts", "mlflow.db")  # the starts of names

Listing = dict[str, list[int]]  # each file's size and time


def named_in(arguments: Any) -> list[str]:
    """The folders that arguments name, or whose files they match. One that everybody shares is nobody's input."""
    if isinstance(arguments, Mapping):
        return named_in([value for key, value in arguments.items() if key not in ("_target_", "name")])
    if isinstance(arguments, list | tuple):
        return list(dict.fromkeys(folder for each in arguments for folder in named_in(each)))
    if not isinstance(arguments, str | os.PathLike):
        return []
    path = os.path.expanduser(arguments)  # noqa: PTH111
    if not os.path.exists(path) and re.search(r"[*?]", path) and any(glob.iglob(path, recursive=True)):  # noqa: PTH110, PTH207
        path = os.path.dirname(re.split(r"[*?[]", path)[0]) or "."  # noqa: PTH120
    if not os.path.isdir(path):  # noqa: PTH112
        return []
    shared = (Path(Path.cwd().anchor), Path.home(), Path(tempfile.gettempdir()))
    return [] if Path(path).resolve() in shared else [path]


def digest(folders: Iterable[str]) -> str:
    """A digest of their files' names and content. It is empty where they hold nothing but outputs."""
    found = []
    for folder in folders:
        outputs = _outputs(folder)
        files = {name: stamp for name, stamp in _listing(folder).items() if outputs.get(name) != stamp}
        is_small = sum(size for size, _ in files.values()) <= MOST_BYTES_READ
        if files:
            found.append([list(files), digest_files(Path(folder, name) for name in files)] if is_small else files)
    return fingerprint(found) if found else ""


@contextmanager
def noting_outputs(folders: Iterable[str]) -> Iterator[None]:
    """Around a run. A file that it writes is an output until something else changes it. Audio never is."""
    before = {folder: _listing(folder) for folder in folders}
    try:
        yield
    finally:
        for folder, listing in before.items():
            with FileLock(_note(folder).with_suffix(".lock")):
                written = {
                    name: stamp
                    for name, stamp in _listing(folder).items()
                    if listing.get(name) != stamp and Path(name).suffix.lower() not in AUDIO_SUFFIXES
                }
                if written:
                    write_atomically(_note(folder), json.dumps(_outputs(folder) | written))


def _note(folder: str) -> Path:
    return work_folder("commands") / f"{fingerprint(str(Path(folder).resolve()))}.json"


def _outputs(folder: str) -> Listing:
    with suppress(FileNotFoundError, ValueError):
        return json.loads(_note(folder).read_bytes())
    return {}


def _listing(folder: str) -> Listing:
    """Without hidden files, virtual environments, and ablate's own store, results and working files."""
    listing, home, visited = {}, work_folder("").resolve(), set[Path]()
    for parent, inner, names in os.walk(folder, followlinks=True):
        place = Path(parent).resolve()
        is_result = visited and {LEDGER, "report.html"} <= set(names)
        if place in visited or place == home or is_result or "pyvenv.cfg" in names:
            inner.clear()
            continue
        visited.add(place)
        inner[:] = sorted(name for name in inner if not name.startswith((".", *OURS)))
        for name in sorted(name for name in names if not name.startswith((".", *OURS))):
            with suppress(OSError):  # a broken link
                if (path := Path(parent, name)).is_file():
                    listing[path.relative_to(folder).as_posix()] = [path.stat().st_size, path.stat().st_mtime_ns]
    return listing
