"""Decoded clips, end to end in one file of the cache. Each is checked against its checksum before it is used."""

import hashlib
import io
import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ablate.data.audio.cache import AUDIO_FILE, cached_folder, discard, stamp
from ablate.errors import InputError


class Bank:
    """Mono float32 clips, each with the note of plain data that its maker stored beside it."""

    def __init__(self, folder: Path, order: Sequence[int] | None = None) -> None:
        """`order` gives each clip's place among those stored, if they were made in another order or are shared."""
        index = json.loads((folder / "index.json").read_text())
        rows = list(range(len(index)) if order is None else order)
        self.path = folder / AUDIO_FILE
        self._lengths = np.array([row[0] for row in index], dtype=np.int64)
        self._starts = self._lengths.cumsum() - self._lengths
        self.lengths, self.starts = self._lengths[rows], self._starts[rows]
        self.digests: list[str] = [index[row][1] for row in rows]  # "" for digital silence
        self.notes: list[Any] = [index[row][2] for row in rows]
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
        rows = np.searchsorted(self._starts, starts, side="right") - 1
        for row in rows[~self._verified[rows]].tolist():
            if not self._is_intact(row):
                discard(self.path.parent)
                raise InputError(f"The cached audio in {self.path} is damaged; run again, and it will be rebuilt")
            self._verified[row] = True

    @contextmanager
    def opened(self) -> Iterator[Callable[[int], np.ndarray]]:
        """Gives a function from a row to its clip's samples, unchecked."""
        with io.FileIO(self.path) as file:
            yield lambda row: _read(file, self.starts[row], self.lengths[row])

    def _is_intact(self, row: int) -> bool:
        try:
            with io.FileIO(self.path) as file:
                return zlib.crc32(_read(file, self._starts[row], self._lengths[row]).data) == self._checksums[row]
        except FileNotFoundError:
            return False


def _read(file: io.FileIO, start: int, length: int) -> np.ndarray:
    samples = np.empty(length, dtype=np.float32)
    file.seek(start * samples.itemsize)
    return samples[: file.readinto(samples.data) // samples.itemsize]


def cached_bank(
    name: str, key: Any, produce: Callable[[], Iterable[tuple[np.ndarray, Any]]], order: Sequence[int] | None = None
) -> Bank:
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

    return Bank(cached_folder(name, key, build), order)
