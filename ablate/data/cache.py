"""The cache that parallel runs share: decoded audio, and whatever else is slow to work out from files.

An entry is a folder named after what it was made from. It is built under a lock and renamed into place, so it is
either whole or absent, and it never changes afterwards.
"""

import errno
import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from ablate.files import work_folder

FORMAT = 2  # raise it when the layout changes, or the audio that the same key would give
KEEP_UNUSED_DAYS = 7


@dataclass(frozen=True)
class Bank:
    """Mono float32 clips, end to end in one file."""

    path: Path
    starts: np.ndarray
    lengths: np.ndarray
    digests: list[str]  # of each clip's samples; "" for digital silence
    notes: list[Any]  # what the maker stored beside each clip


def digest(value: Any) -> str:
    """A hash of plain data."""
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:32]


def stamp(path: Path) -> list[Any]:
    """A file's part in a key. The change time also catches an edit that put the modification time back."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return [str(path)]
    return [str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def digest_files(paths: Iterable[str | Path]) -> list[str]:
    """A hash of each file's content, worked out again only when a file has changed."""
    files = [Path(path).expanduser().absolute() for path in paths]

    def digest_file(path: Path) -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]

    if not files:
        return []
    return cached_json("digests", [stamp(path) for path in files], lambda: [digest_file(path) for path in files])


def cached_json(name: str, key: Any, compute: Callable[[], Any]) -> Any:
    folder = cached_folder(name, key, lambda folder: (folder / "value.json").write_text(json.dumps(compute())))
    return json.loads((folder / "value.json").read_text())


def cached_bank(name: str, key: Any, produce: Callable[[], Iterable[tuple[np.ndarray, Any]]]) -> Bank:
    """The clips that `produce` yields, each with a note of plain data. One at a time is held in memory."""

    def build(folder: Path) -> None:
        index = []
        with (folder / "audio.f32").open("wb") as file:
            for audio, note in produce():
                samples = audio.astype(np.float32, copy=False).tobytes()
                file.write(samples)
                index.append([len(audio), hashlib.sha256(samples).hexdigest()[:32] if audio.any() else "", note])
        (folder / "index.json").write_text(json.dumps(index))

    folder = cached_folder(name, key, build)
    index = json.loads((folder / "index.json").read_text())
    lengths = np.array([length for length, _, _ in index], dtype=np.int64)
    digests, notes = [row[1] for row in index], [row[2] for row in index]
    return Bank(folder / "audio.f32", lengths.cumsum() - lengths, lengths, digests, notes)


def cached_folder(name: str, key: Any, build: Callable[[Path], object]) -> Path:
    """The folder that `build` fills, once for each key. A build may read the cache but not add to it."""
    cache = work_folder("cache")
    entry, partial = cache / f"v{FORMAT}-{name}-{digest(key)}", cache / "partial"
    lock = FileLock(cache / "lock")
    if _is_whole(entry):
        os.utime(entry)
        if partial.exists():  # a build is under way, or was killed and holds the lock no more
            with suppress(Timeout), lock.acquire(blocking=False):
                shutil.rmtree(partial, ignore_errors=True)
        return entry

    with lock:
        if _is_whole(entry):
            return entry
        expiry = time.time() - KEEP_UNUSED_DAYS * 86400
        for folder in [partial, entry, *(old for old in cache.glob("v[0-9]*-*") if old.stat().st_mtime < expiry)]:
            shutil.rmtree(folder, ignore_errors=True)
        try:
            partial.mkdir()
            build(partial)
            (partial / "sizes.json").write_text(json.dumps(_sizes(partial)))
            partial.rename(entry)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise OSError(f"No room for the audio cache in {cache}; free some, or move it with ABLATE_HOME") from None
        finally:
            shutil.rmtree(partial, ignore_errors=True)
    return entry


def _sizes(folder: Path) -> dict[str, int]:
    return {file.name: file.stat().st_size for file in folder.iterdir() if file.name != "sizes.json"}


def _is_whole(entry: Path) -> bool:
    """False too for an entry that a power cut or a half-finished clean-up has damaged."""
    try:
        return json.loads((entry / "sizes.json").read_text()) == _sizes(entry)
    except (OSError, ValueError):
        return False
