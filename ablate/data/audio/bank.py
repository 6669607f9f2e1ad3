"""Decoded clips, end to end in one file of the cache. Each is checked against its checksum before it is used."""

import hashlib
import io
import json
import math
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ablate.augment.signal.decoder import mixed_down
from ablate.data.audio.cache import AUDIO_FILE, cached_folder, discard, stamp
from ablate.errors import InputError


class Bank:
    """Float32 clips, each with the note of plain data that its maker stored beside it. Channels are interleaved."""

    def __init__(self, folder: Path, order: Sequence[int] | None = None) -> None:
        """`order` gives each clip's place among those stored, if they were made in another order or are shared."""
        index = json.loads((folder / "index.json").read_text())
        rows = list(range(len(index)) if order is None else order)
        self.path = folder / AUDIO_FILE
        self._lengths = np.array([row[0] for row in index], dtype=np.int64)
        self._starts = self._lengths.cumsum() - self._lengths
        self.channels = np.array([index[row][4] for row in rows], dtype=np.int64)
        self.lengths = self._lengths[rows] // self.channels
        self.spans = np.stack([self._starts, self._starts + self._lengths], axis=1)[rows]  # in the file's numbers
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
        """Gives a function from a row to its clip's samples, mixed down and unchecked."""
        with io.FileIO(self.path) as file:
            yield lambda row: mixed_down(_read(file, *self.spans[row]).reshape(-1, self.channels[row]), set())

    def _is_intact(self, row: int) -> bool:
        try:
            with io.FileIO(self.path) as file:
                start = self._starts[row]
                return zlib.crc32(_read(file, start, start + self._lengths[row]).data) == self._checksums[row]
        except FileNotFoundError:
            return False


def _read(file: io.FileIO, start: int, end: int) -> np.ndarray:
    samples = np.empty(end - start, dtype=np.float32)
    file.seek(start * samples.itemsize)
    return samples[: file.readinto(samples.data) // samples.itemsize]


def cached_bank(
    name: str, key: Any, produce: Callable[[], Iterable[tuple[np.ndarray, Any]]], order: Sequence[int] | None = None
) -> Bank:
    """The clips that `produce` yields, as (samples,) or (channels, samples) with a note, one at a time."""

    def build(folder: Path) -> None:
        index = []
        with (folder / AUDIO_FILE).open("wb") as file:
            for audio, note in produce():
                samples = np.ascontiguousarray(np.transpose(audio), dtype=np.float32)
                file.write(samples.data)
                digest = hashlib.sha256(samples.data).hexdigest()[:32] if samples.any() else ""
                index.append([samples.size, digest, note, zlib.crc32(samples.data), math.prod(samples.shape[1:])])
        (folder / "index.json").write_text(json.dumps(index))

    return Bank(cached_folder(name, key, build), order)
