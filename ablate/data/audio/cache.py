"""The cache that parallel runs share: decoded audio, and whatever else is slow to work out from files.

An entry is a folder named after what it was made from. It is built under a lock and renamed into place, so it is
either whole or absent, and it never changes afterwards. Its seal describes its files, and an entry that no longer
fits its seal is built again.
"""

import errno
import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ablate.errors import ServiceError
from ablate.files import work_folder

FORMAT = 6  # raise it when the layout changes, or the audio that the same key would give
KEEP_UNUSED_DAYS = 7
AUDIO_FILE = "audio.f32"
_SEAL_FILE = "seal.json"
_SPOTS, _SPOT_BYTES = 16, 4096  # how much of an audio file is read to check its seal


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
    if not files:
        return []
    return cached_json("digests", [stamp(path) for path in files], lambda: [_digest_file(path) for path in files])


def cached_json(name: str, key: Any, compute: Callable[[], Any]) -> Any:
    folder = cached_folder(name, key, lambda folder: (folder / "value.json").write_text(json.dumps(compute())))
    return json.loads((folder / "value.json").read_text())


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
            (partial / _SEAL_FILE).write_text(json.dumps(_seal(partial)))
            partial.rename(entry)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            message = f"No room for the audio cache in {cache}; free some, or move it with ABLATE_HOME"
            raise ServiceError(message) from None
        finally:
            shutil.rmtree(partial, ignore_errors=True)
    return entry


def discard(entry: Path) -> None:
    """Have an entry built again when it is next asked for."""
    (entry / _SEAL_FILE).unlink(missing_ok=True)


def _is_whole(entry: Path) -> bool:
    """False too for an entry that a power cut, a failing disk or a half-finished clean-up has damaged."""
    try:
        return json.loads((entry / _SEAL_FILE).read_text()) == _seal(entry)
    except (OSError, ValueError):
        return False


def _seal(folder: Path) -> dict[str, str]:
    files = [file for file in folder.iterdir() if file.name != _SEAL_FILE]
    return {file.name: _spot_check(file) if file.name == AUDIO_FILE else _digest_file(file) for file in files}


def _digest_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _spot_check(path: Path) -> str:
    """A hash of a large file's size, its modification time and a few stretches. `Bank.verify` checks the rest."""
    status = path.stat()
    hashed = hashlib.sha256(f"{status.st_size} {status.st_mtime_ns}".encode())
    with path.open("rb") as file:
        for spot in range(_SPOTS):
            file.seek(max(status.st_size - _SPOT_BYTES, 0) * spot // (_SPOTS - 1))
            hashed.update(file.read(_SPOT_BYTES))
    return hashed.hexdigest()[:32]
