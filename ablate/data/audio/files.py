"""Audio files of any rate, channel count and encoding, as mono float32."""

import math
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import soxr
from tqdm import tqdm

from ablate.data.audio.cache import cached_json, stamp
from ablate.data.audio.recording import Recording
from ablate.errors import InputError

T = TypeVar("T")
_Facts = tuple[int, float, str, str]  # of a Header, after its stamp

MAX_CLIP_SECONDS = 600
_AUDIO_SUFFIXES = {
    *(".wav", ".wave", ".w64", ".rf64", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc"),
    *(".au", ".caf", ".sph", ".m4a", ".aac", ".wma", ".amr", ".webm"),
}
_SMALL_BYTES, _SAMPLE = 500_000, 200
_LOUD_PEAK = 10  # times full scale: more than any codec overshoots
_WILD_PEAK = 2.0**32  # more than floats that were saved at the scale of integers; its power overflows the features
_CANCELLED = 0.02  # of the power that unrelated channels would leave in their mean


@dataclass(frozen=True)
class Header:
    stamp: list
    sample_rate: int
    seconds: float
    problem: str  # why the file cannot be used; "" if it can
    flaw: str = ""  # what is wrong with a file that can be used all the same


def is_audio(path: Path) -> bool:
    """By its content. A file that is named like audio counts whatever it holds, so that its damage is reported."""
    if path.suffix.lower() in _AUDIO_SUFFIXES:
        return True
    try:
        with Recording(path) as recording:
            return len(recording.read(0, 0.01)) > 0
    except InputError:
        return False


def read_headers(
    paths: Iterable[Path], untimed: Container[Path] = (), *, by_sample: bool = False
) -> dict[Path, Header]:
    """Each file's rate and length, from decoding its two ends. For an `untimed` one, the length that it claims.

    Opening a small file costs half as much as decoding it. So `by_sample`, if a sample of the small untimed files has
    one rate, the others are taken to have it too, with a length of NaN. Decoding finds out what they really hold.
    """
    stamps = {path: stamp(path) for path in paths}

    def probe_all() -> list[_Facts]:
        small = [path for path, its in stamps.items() if path in untimed and its[1:] and its[1] < _SMALL_BYTES]
        known = {path: _probe(path, timed=False) for path in small[:: len(small) // _SAMPLE + 1] if by_sample}
        if len(rates := {rate for rate, *_ in known.values()}) == 1 and 0 not in rates:
            known = dict.fromkeys(small, (rates.pop(), math.nan, "", "")) | known
        files = progress(list(stamps), "Checking files")
        return [known.get(path) or _probe(path, timed=path not in untimed) for path in files]

    key = [list(stamps.values()), [path in untimed for path in stamps], by_sample]
    facts = cached_json("headers", key, probe_all)
    return {path: Header(stamps[path], *fact) for path, fact in zip(stamps, facts, strict=True)}


def decode(
    source: Path | Recording,
    sample_rate: int,
    offset: float = 0.0,
    duration: float | None = None,
    channel: int | None = None,
) -> np.ndarray:
    """A file or a stretch of it. Raises InputError with the reason where that is not possible."""
    if isinstance(source, Path):
        with Recording(source) as recording:
            return decode(recording, sample_rate, offset, duration, channel)
    channels = source.read(offset, MAX_CLIP_SECONDS + 1 if duration is None else duration)
    if channel is not None and not 0 <= channel < source.channels:
        raise InputError(f"has no channel {channel}, counted from 0: it has {source.channels}")
    if duration is None and len(channels) > MAX_CLIP_SECONDS * source.sample_rate:
        raise InputError(f"is longer than its header says, and past the limit of {MAX_CLIP_SECONDS} s")
    audio = _mono(channels if channel is None else channels[:, channel, None], source.flaws)
    if source.sample_rate != sample_rate:
        audio = soxr.resample(audio, source.sample_rate, sample_rate)
    if not len(audio):
        raise InputError("holds no audio")
    return audio


def progress(items: Sequence[T], title: str) -> Iterable[T]:
    """A bar that shows only on a terminal, and only once the wait is noticeable."""
    return tqdm(items, desc=title, unit="clip", delay=2, leave=False, disable=None)


def _mono(channels: np.ndarray, flaws: set[str]) -> np.ndarray:
    peak = np.abs(channels).max(initial=0)
    if not np.isfinite(peak):
        raise InputError("holds NaN or infinite samples")
    if peak > _WILD_PEAK:
        raise InputError(f"holds a sample of {peak:.3g}, where full scale is 1")
    if peak > _LOUD_PEAK:
        flaws.add(f"it has samples of over {_LOUD_PEAK} times full scale")
    if channels.shape[1] == 1:
        return channels[:, 0] + 0.0  # as a mean would, this makes -0 into 0, so that equal audio has equal bytes
    mean, power = channels.mean(axis=1), np.einsum("sc,sc->c", channels, channels)
    if np.square(mean).sum() < _CANCELLED * power.mean() / len(power):
        flaws.add("its channels cancel each other, so only the loudest is used")
        return np.ascontiguousarray(channels[:, power.argmax()])
    return mean


def _probe(path: Path, timed: bool) -> _Facts:
    try:
        with Recording(path) as recording:
            seconds = recording.claimed_seconds
            if timed or not 0 < seconds <= MAX_CLIP_SECONDS:  # no file is refused on its header's word
                seconds = recording.measure()
            return recording.sample_rate, seconds, "", min(recording.flaws, default="")
    except InputError as error:
        return 0, 0, str(error), ""
