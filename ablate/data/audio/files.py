"""Audio files of any rate, channel count and encoding, as float32."""

import math
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import soxr
from tqdm import tqdm

from ablate.augment.signal.decoder import AUDIO_ONLY_SUFFIXES, Decoder, mixed_down
from ablate.data.audio.cache import cached_json, stamp
from ablate.errors import InputError

T = TypeVar("T")
_Facts = tuple[int, float, str, str]  # of a Header, after its stamp

MAX_CLIP_SECONDS = 600
_SMALL_BYTES, _SAMPLE = 500_000, 200


@dataclass(frozen=True)
class Header:
    stamp: list
    sample_rate: int
    seconds: float
    problem: str  # why the file cannot be used; "" if it can
    flaw: str = ""  # what is wrong with a file that can be used all the same


def is_audio(path: Path) -> bool:
    """By its content. A file that is named like audio counts whatever it holds, so that its damage is reported."""
    if path.suffix.lower() in AUDIO_ONLY_SUFFIXES:
        return True
    try:
        with Decoder(path) as decoder:
            return len(decoder.read(0, 1)) > 0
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
    source: Path | Decoder,
    sample_rate: int,
    offset: float = 0.0,
    duration: float | None = None,
    channel: int | None = None,
    keep_channels: bool = False,
) -> np.ndarray:
    """A file or a stretch of it. Raises InputError with the reason where that is not possible.

    It is mono, unless `keep_channels` finds several and `channel` picks none of them. Then it is (channels, samples).
    """
    if isinstance(source, Path):
        with Decoder(source) as decoder:
            return decode(decoder, sample_rate, offset, duration, channel, keep_channels)
    seconds = MAX_CLIP_SECONDS + 1 if duration is None else duration
    channels = source.read(round(offset * source.sample_rate), round(seconds * source.sample_rate))
    if channel is not None and not 0 <= channel < channels.shape[1]:
        raise InputError(f"has no channel {channel}, counted from 0: it has {channels.shape[1]}")
    if duration is None and len(channels) > MAX_CLIP_SECONDS * source.sample_rate:
        raise InputError(f"is longer than its header says, and past the limit of {MAX_CLIP_SECONDS} s")
    audio = channels if channel is None else channels[:, [channel]]
    if not keep_channels or audio.shape[1] == 1:
        audio = mixed_down(audio, source.flaws)
    audio = audio + 0.0  # this makes -0 into 0, so that equal audio has equal bytes
    if source.sample_rate != sample_rate:
        audio = soxr.resample(audio, source.sample_rate, sample_rate)
    if not len(audio):
        raise InputError("holds no audio")
    return audio.T


def progress(items: Sequence[T], title: str) -> Iterable[T]:
    """A bar that shows only on a terminal, and only once the wait is noticeable."""
    return tqdm(items, desc=title, unit="clip", delay=2, leave=False, disable=None)


def _probe(path: Path, timed: bool) -> _Facts:
    try:
        with Decoder(path) as decoder:
            seconds = decoder.claimed_seconds
            if timed or not 0 < seconds <= MAX_CLIP_SECONDS:  # no file is refused on its header's word
                seconds = decoder.measure() / decoder.sample_rate
            return decoder.sample_rate, seconds, "", min(decoder.flaws, default="")
    except InputError as error:
        return 0, 0, str(error), ""
