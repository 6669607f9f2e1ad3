"""The recordings that a transform draws from: finding them, choosing among them and reading them."""

import functools
import glob
import os
import warnings
import wave
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import numpy as np

from ablate.augment.core.parameters import brief
from ablate.augment.signal.cache import briefly_remembered, remembered
from ablate.augment.signal.decoder import AUDIO_SUFFIXES, Decoder, mixed_down
from ablate.augment.signal.rates import REACH, change_rate
from ablate.errors import InputError, InputTypeError, MissingFileError
from ablate.files import short_names

Source = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]

# Long recordings are decoded a block at a time, so a draw costs the same whatever their size.
BLOCK_SECONDS = 10


@dataclass(frozen=True)
class Recording:
    """An audio file. `modified_ns` keeps a rewritten file from being served out of the cache."""

    path: Path
    sample_rate: int
    frames: int
    modified_ns: int
    layout: tuple[int, int] | None = None  # of a plain 16-bit WAV file: where its samples start, and its channels
    channel: int | None = None  # the one that `mono` and `stretch` read, in place of a mix of all

    @functools.cached_property
    def apart(self) -> list["Recording"]:
        """Each channel as a recording of its own."""
        return [replace(self, channel=number) for number in range(self._channels(0, 1).shape[1])]

    def length(self, sample_rate: int) -> int:
        return -(-self.frames * sample_rate // self.sample_rate)

    def read(self, sample_rate: int, block: int = 0) -> np.ndarray:
        """One block at the given rate, as (samples, channels)."""
        size = BLOCK_SECONDS * sample_rate
        return self._resampled(self._channels, sample_rate, block * size, size)

    @remembered
    def mono(self, sample_rate: int, block: int) -> np.ndarray:
        size = BLOCK_SECONDS * sample_rate
        return self._resampled(self._mixed, sample_rate, block * size, size)

    @briefly_remembered
    def stretch(self, sample_rate: int, start: int, length: int) -> np.ndarray:
        """The same samples as in the blocks of `mono`, without decoding the rest of a block."""
        return self._resampled(self._mixed, sample_rate, start, length)

    def _resampled(self, decode: Callable[[int, int], np.ndarray], rate: int, start: int, length: int) -> np.ndarray:
        if rate == self.sample_rate:
            return decode(start, start + length)
        # Whole periods of the two rates, with a margin for the filter, so that stretches join without a seam.
        up, down = Fraction(rate, self.sample_rate).as_integer_ratio()
        margin = REACH // min(up, down) + 1
        first, last = max(start // up - margin, 0), -(-(start + length) // up) + margin
        audio = change_rate(decode(first * down, last * down), up, down)
        return audio[start - first * up :][:length]

    def _mixed(self, start: int, stop: int) -> np.ndarray:
        channels = self._channels(start, stop)
        return mixed_down(channels, set()) if self.channel is None else channels[:, self.channel].copy()

    def _channels(self, start: int, stop: int) -> np.ndarray:
        length = min(stop, self.frames) - start
        try:
            if self.layout and self.path.stat().st_mtime_ns == self.modified_ns:
                return self._copied(start, length, *self.layout)
            with Decoder(self.path) as decoder:
                audio = decoder.read(start, length)
        except (InputError, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise InputError(f"Cannot read {self.path} ({cause}): replace or remove it.") from None
        # After a seek, a lossy codec may end a few samples sooner than it did when it was measured.
        return audio if len(audio) == length else np.pad(audio, [(0, length - len(audio)), (0, 0)])

    def _copied(self, start: int, length: int, first_byte: int, channels: int) -> np.ndarray:
        """16-bit samples as they lie in the file. They can fail no check, and opening a decoder would take longer."""
        samples = np.zeros((length, channels), "<i2")
        with self.path.open("rb") as file:
            file.seek(first_byte + samples.itemsize * channels * start)
            file.readinto(samples.data)
        audio = samples.astype(np.float32)
        audio *= 2**-15
        return audio


class Recordings:
    """The audio files of a source, by names that do not depend on where the source lies.

    Each entry of a list gets an equal share of the draws, and so does each file within an entry, whatever its length.
    """

    seconds = 0.0  # of all the recordings together

    def __init__(self, source: Source) -> None:
        entries = [source] if isinstance(source, str | os.PathLike) else source
        if (
            not isinstance(entries, Sequence)
            or not entries
            or not all(isinstance(e, str | os.PathLike) for e in entries)
        ):
            raise InputTypeError(
                f"source must be a file, a folder, a glob pattern or a list of them, not {brief(source)}."
            )
        self._by_name: dict[str, Recording] = {}
        counts = []
        for number, entry in enumerate(entries, start=1):
            found = _find(entry)
            prefix = f"{number}/" if len(entries) > 1 else ""
            self._by_name |= {prefix + name: recording for name, recording in found.items()}
            counts.append(len(found))
        self._names = list(self._by_name)
        self._bounds = np.cumsum(np.repeat(1 / np.array(counts), counts))[:-1] / len(counts)
        self.seconds = sum(recording.frames / recording.sample_rate for recording in self._by_name.values())

    def __getitem__(self, name: str) -> Recording:
        if name not in self._by_name:
            raise MissingFileError(f"The draws name {name}, which is not in the source: use the source that made them.")
        return self._by_name[name]

    def pick(self, uniform: np.ndarray) -> list[str]:
        """A name for each number in [0, 1)."""
        return [self._names[index] for index in self._bounds.searchsorted(uniform, side="right").tolist()]

    def paths(self) -> list[Path]:
        return [recording.path for recording in self._by_name.values()]


def expanded(path: str | os.PathLike[str]) -> Path:
    """With `~` spelled out. `Path.expanduser` would raise RuntimeError for a name such as `~noise`."""
    if not isinstance(path, str | os.PathLike):
        raise InputTypeError(f"expected a path, not {brief(path)}")
    if "\0" in os.fspath(path):
        raise InputError(f"{brief(path)} is not a path: it holds a null character")
    return Path(os.path.expanduser(path))  # noqa: PTH111


def _find(entry: str | os.PathLike[str]) -> dict[str, Recording]:
    """The readable recordings of one file, folder or pattern, in the order of their names."""
    if not os.fspath(entry):
        raise InputError("source is empty: give a file, a folder or a glob pattern.")
    place = expanded(entry).absolute()
    # Unlike pathlib's, the glob module follows linked folders and skips hidden files, such as macOS's "._" twins.
    matches = [str(place)] if place.exists() else glob.glob(os.path.expanduser(entry), recursive=True)  # noqa: PTH111, PTH207
    if not matches:
        raise MissingFileError(f"source {entry} does not exist: give a file, a folder or a glob pattern.")
    within = (f"{glob.escape(match)}/**" for match in matches)
    files = {Path(name).absolute() for pattern in within for name in glob.glob(pattern, recursive=True)}  # noqa: PTH207
    files |= {Path(match).absolute() for match in matches}
    audio = [path for path in files if (path == place or path.suffix.lower() in AUDIO_SUFFIXES) and not path.is_dir()]

    opened = {path: _open(path) for path in sorted(audio, key=Path.as_posix)}
    recordings = [recording for recording in opened.values() if recording]
    if not recordings:
        raise InputError(f"source {entry} holds no audio that can be read: give WAV, FLAC, Ogg or MP3 files.")
    if skipped := [path for path, recording in opened.items() if not recording]:
        message = f"Left out {len(skipped)} empty or unreadable audio file(s) of {entry}, such as {skipped[0].name}."
        warnings.warn(f"{message} Replace or remove them.", stacklevel=2)
    names = short_names(recording.path for recording in recordings)
    return {names[recording.path]: recording for recording in recordings}


def _open(path: Path) -> Recording | None:
    try:
        with Decoder(path) as decoder:
            frames = decoder.measure()
    except InputError:
        return None
    return Recording(path, decoder.sample_rate, frames, path.stat().st_mtime_ns, _layout(path)) if frames else None


def _layout(path: Path) -> tuple[int, int] | None:
    try:
        with path.open("rb") as file, wave.open(file) as header:  # which reads no further than the header
            return (file.tell(), header.getnchannels()) if header.getsampwidth() == 2 else None
    except (wave.Error, EOFError, RuntimeError):
        return None
