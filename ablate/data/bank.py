"""Decoded clips, end to end in one file of the cache. Each is checked against its checksum before it is used."""

import hashlib
import json
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ablate.data.cache import AUDIO_FILE, cached_folder, discard, stamp
from ablate.errors import InputError


class Bank:
    """Mono float32 clips, each with the note of plain data that its maker stored beside it."""

    def __init__(self, folder: Path) -> None:
        index = json.loads((folder / "index.json").read_text())
        self.path = folder / AUDIO_FILE
        self.lengths = np.array([row[0] for row in index], dtype=np.int64)
        self.starts = self.lengths.cumsum() - self.lengths
        self.digests: list[str] = [row[1] for row in index]  # "" for digital silence
        self.notes: list[Any] = [row[2] for row in index]
        self._checksums = np.array([row[3] for row in index], dtype=np.uint32)  # CRC-32: far quicker than the digest
        self._stamp: list[Any] = []
        self._verified = np.zeros(len(index), dtype=bool)

    def verify(self, starts: np.ndarray) -> None:
        """Raise if a clip that starts at one of these samples is not as it was written.

        Reading hours of audio at every start would be slow, so a clip is checked when it is first needed, and again
        only if the file has changed.
        """
        if (current := stamp(self.path)) != self._stamp:
            self._stamp, self._verified[:] = current, False
        rows = np.searchsorted(self.starts, starts, side="right") - 1
        for row in rows[~self._verified[rows]].tolist():
            if not self._is_intact(row):
                discard(self.path.parent)
                raise InputError(f"The cached audio in {self.path} is damaged; run again, and it will be rebuilt")
            self._verified[row] = True

    def _is_intact(self, row: int) -> bool:
        samples = np.empty(self.lengths[row], dtype=np.float32)
        try:
            with self.path.open("rb") as file:
                file.seek(self.starts[row] * samples.itemsize)
                size = file.readinto(samples.data)
        except FileNotFoundError:
            return False
        return size == samples.nbytes and zlib.crc32(samples.data) == self._checksums[row]


def cached_bank(name: str, key: Any, produce: Callable[[], Iterable[tuple[np.ndarray, Any]]]) -> Bank:
    """The clips that `produce` yields, each with its note. One at a time is held in memory."""

    def build(folder: Path) -> None:
        index = []
        with (folder / AUDIO_FILE).open("wb") as file:
            for audio, note in produce():
                samples = np.ascontiguousarray(audio, dtype=np.float32)
                file.write(samples.data)
                digest = hashlib.sha256(samples.data).hexdigest()[:32] if samples.any() else ""
                index.append([len(samples), digest, note, zlib.crc32(samples.data)])
        (folder / "index.json").write_text(json.dumps(index))

    return Bank(cached_folder(name, key, build))
