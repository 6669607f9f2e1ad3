"""Audio files of any rate, channel count and encoding, as mono float32."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import soundfile
import soxr
from tqdm import tqdm

from ablate.data.cache import cached_json, stamp
from ablate.errors import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class Header:
    stamp: list
    sample_rate: int
    seconds: float
    problem: str  # why the file cannot be used; "" if it can


def read_headers(paths: Iterable[Path]) -> dict[Path, Header]:
    """What each file says of itself, which is far quicker than decoding it."""
    files = list(dict.fromkeys(paths))
    stamps = [stamp(path) for path in files]
    facts = cached_json("headers", stamps, lambda: [_probe(path) for path in progress(files, "Checking files")])
    return {path: Header(stamp, *fact) for path, stamp, fact in zip(files, stamps, facts, strict=True)}


def decode(path: Path, sample_rate: int, offset: float = 0.0, duration: float | None = None) -> np.ndarray:
    """A file or a stretch of it. Raises InputError with the reason where that is not possible."""
    try:
        with soundfile.SoundFile(path) as file:
            rate, start = file.samplerate, round(offset * file.samplerate)
            if start:
                file.seek(start)
            frames = file.frames - start if duration is None else round(duration * rate)
            audio = file.read(frames, dtype="float32", always_2d=True).mean(axis=1)
    except soundfile.LibsndfileError as error:
        raise InputError(f"damaged audio ({error.error_string.rstrip('.')})") from None
    if not np.isfinite(audio).all():
        raise InputError("holds NaN or infinite samples")
    if rate != sample_rate:
        audio = soxr.resample(audio, rate, sample_rate)
    if not len(audio):
        raise InputError("holds no audio")
    return audio


def progress(items: Sequence[T], title: str) -> Iterable[T]:
    """A bar that shows only on a terminal, and only once the wait is noticeable."""
    return tqdm(items, desc=title, unit="clip", delay=2, leave=False, disable=None)


def _probe(path: Path) -> tuple[int, float, str]:
    try:
        path.open("rb").close()  # libsndfile does not say why it could not open a file
        with soundfile.SoundFile(path) as file:
            return file.samplerate, file.frames / file.samplerate, "" if file.frames else "holds no audio"
    except FileNotFoundError:
        return 0, 0, "not found"
    except OSError as error:
        return 0, 0, f"cannot be opened ({error.strerror})"
    except (soundfile.LibsndfileError, TypeError, ValueError):  # TypeError: headerless .raw
        return 0, 0, "not audio that libsndfile reads; convert it to WAV or FLAC"
