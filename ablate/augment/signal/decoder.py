"""The one reader of audio files, for clips, noises and rooms alike."""

import functools
import os
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import soundfile

from ablate.errors import InputError

if TYPE_CHECKING:
    from ablate.augment.signal.ffmpeg import Stream

AUDIO_ONLY_SUFFIXES = {
    *(".wav", ".wave", ".w64", ".rf64", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc"),
    *(".au", ".caf", ".sph", ".m4a", ".aac", ".wma", ".amr", ".webm"),
}
AUDIO_SUFFIXES = AUDIO_ONLY_SUFFIXES | {".nist", ".mp4", ".3gp", ".mka", ".mov"}  # these may hold something else
MAX_CLIP_SAMPLES = 500_000_000  # over all channels: ten minutes of 16 channels at 48 kHz fit

# How the files begin that libsndfile opens many times faster than FFmpeg, and those that only it reads rightly.
_QUICK_STARTS = (b"RIFF", b"RF64", b"fLaC")
_RARE_STARTS = (b"RIFX", b".snd", b"dns.", b"FORM")
_EXACT_CODECS = ("PCM", "FLOAT", "DOUBLE", "ULAW", "ALAW")
_RARE_CODECS = ("G72", "NMS")
_LOUD_PEAK = 10  # times full scale: more than any codec overshoots
_WILD_PEAK = 2.0**32  # more than floats that were saved at the scale of integers; its power overflows the features
_CANCELLED = 0.02  # of the power that unrelated channels would leave in their mean


class Decoder:
    """An open file. Raises InputError with the reason where it cannot be read. Lesser faults gather in `flaws`.

    libsndfile reads lossless files while they prove whole. FFmpeg reads all else, and makes the most of damaged ones.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.flaws: set[str] = set()
        self._opened = ExitStack()
        self._stream: Stream | None = None
        self._plain = _open_plain(path)
        if self._plain:
            self._opened.enter_context(self._plain)
            self.sample_rate: int = self._plain.samplerate
            self.claimed_seconds: float = self._plain.frames / self.sample_rate
        else:
            self.sample_rate, self.claimed_seconds = self._ffmpeg().sample_rate, self._ffmpeg().claimed_seconds

    def __enter__(self) -> "Decoder":
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    def read(self, start: int, length: int) -> np.ndarray:
        """As many of these samples as there are, as float32 (samples, channels). Ask for stretches in order."""
        audio = self._read_plain(start, length)
        if audio is None:
            audio = self._ffmpeg().read(start, length, MAX_CLIP_SAMPLES)
        peak = max(audio.max(initial=0), -audio.min(initial=0))
        if not np.isfinite(peak):
            raise InputError("holds NaN or infinite samples")
        if peak > _WILD_PEAK:
            raise InputError(f"holds a sample of {peak:.3g}, where full scale is 1")
        if peak > _LOUD_PEAK:
            self.flaws.add(f"it has samples of over {_LOUD_PEAK} times full scale")
        return audio

    def measure(self) -> int:
        """How many samples decode, whatever the header says. Nothing can be read after this."""
        if self._plain and self._read_plain(self._plain.frames - 1, 1) is not None:
            return self._plain.frames
        return self._ffmpeg().measure()

    def _read_plain(self, start: int, length: int) -> np.ndarray | None:
        if not (file := self._plain):
            return None
        length = max(min(length, file.frames - start), 0)
        if length * file.channels > MAX_CLIP_SAMPLES:
            raise InputError(f"its channels hold more than {MAX_CLIP_SAMPLES:,} samples, the limit for a clip")
        if not file.seekable():
            return soundfile.read(self.path, start + length, dtype="float32", always_2d=True)[0][start:].copy()
        with suppress(soundfile.LibsndfileError):
            if length and start != file.tell():
                file.seek(start)
            if len(audio := file.read(length, "float32", always_2d=True)) == length:
                return audio
        self._plain = None
        return None

    def _ffmpeg(self) -> "Stream":
        from ablate.augment.signal.ffmpeg import Stream  # slow to import, and often not needed

        self._stream = self._stream or self._opened.enter_context(Stream(self.path, self.flaws))
        return self._stream


def mixed_down(channels: np.ndarray, flaws: set[str]) -> np.ndarray:
    """The mean of the channels or, where they cancel each other, the loudest."""
    count = channels.shape[1]
    if count == 1:
        return channels[:, 0]
    # Below 8 channels this gives the very bytes of `mean`, which is many times slower along so short an axis.
    mean = functools.reduce(np.add, channels.T) / count if count < 8 else channels.mean(axis=1)
    samples = channels.ravel("K")
    if mean @ mean < _CANCELLED * (samples @ samples) / count**2:
        flaws.add("its channels cancel each other, so only the loudest is used")
        return np.ascontiguousarray(channels[:, np.einsum("sc,sc->c", channels, channels).argmax()])
    return mean


def _open_plain(path: Path) -> soundfile.SoundFile | None:
    if not os.path.isfile(path):  # noqa: PTH113 (pathlib's fails on a name that is too long)
        raise InputError("not found")
    try:
        with path.open("rb", buffering=0) as raw:
            start = raw.read(4)
        if start not in _QUICK_STARTS + _RARE_STARTS:
            return None
        file = soundfile.SoundFile(os.fsencode(path) if os.name == "posix" else path)
    except OSError as error:
        raise InputError(f"cannot be opened ({error.strerror})") from None
    except soundfile.LibsndfileError:
        return None
    # libsndfile passes over a header that overstates the length, and says so only in its log.
    is_whole = 0 < file.frames < 2**62 and "should be" not in file.extra_info
    is_rare = start in (b"RIFX", b"dns.") or file.subtype.startswith(_RARE_CODECS)
    if is_rare or (is_whole and file.subtype.startswith(_EXACT_CODECS)):
        return file
    file.close()
    return None
