"""One audio file, read from front to back by FFmpeg, whatever its container and codec."""

import io
import math
import mmap
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import av
import numpy as np

from ablate.errors import InputError

MAX_RECORDING_HOURS = 200

# Containers that hold their own audio. FFmpeg would also follow a playlist to other files, or onto the network.
_CONTAINERS = "wav,w64,flac,ogg,mp3,aac,mov,matroska,amr,asf,aiff,caf,au,nistsphere,ircam,voc,wv,ape,ac3,avi,mpegts"
_OPTIONS = {
    "format_whitelist": _CONTAINERS,
    "protocol_whitelist": "file",
    "max_probe_packets": "1",  # by default, most of the time for a short WAV goes to looking for a codec within it
}
_OGG_FIRST_PAGE = b"OggS\0\2"
_SAMPLE_FORMATS = {  # NumPy's name for each, the value of silence, and a step as a share of full scale
    "u8": ("u1", 128, 2**-7),
    "s16": ("i2", 0, 2**-15),
    "s32": ("i4", 0, 2**-31),
    "s64": ("i8", 0, 2**-63),
    "flt": ("f4", 0, 1),
    "dbl": ("f8", 0, 1),
}
_WARM_UP_SECONDS = 1  # a lossy frame depends on those before it
_SEEK_SECONDS = 5  # a shorter way is quicker to decode than to jump
_SLACK_SECONDS = 0.1  # by which timestamps and headers may be off in a sound file


class Stream:
    """The FFmpeg side of a `Decoder`, whose `flaws` it adds to."""

    def __init__(self, path: Path, flaws: set[str]) -> None:
        self.path, self.flaws = path, flaws
        self._can_seek = True
        self._end = 0  # the sample after the last that has decoded
        self._open()

    def __enter__(self) -> "Stream":
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    def read(self, start: int, length: int, most: int) -> np.ndarray:
        """Raises once the stretch holds more than `most` samples over all its channels."""
        self._approach(start / self.sample_rate)
        stop = start + length
        while self._end <= start and self._advance():
            if self._end <= start:
                self._held.clear()
        while self._held and self._held[0][0] + len(self._held[0][1]) <= start:
            self._held.popleft()
        while self._end < stop and self._advance():
            if (min(self._end, stop) - start) * self.channels > most:
                raise InputError(f"its channels hold more than {most:,} samples, the limit for a clip")

        audio = np.full((max(min(stop, self._end) - start, 0), self.channels), self._silence, np.float32)
        for first, samples in self._held:
            if first >= start + len(audio):
                break
            piece = samples[max(start - first, 0) : start + len(audio) - first]
            audio[max(first - start, 0) :][: len(piece)] = piece
        audio -= self._silence
        audio *= self._step
        return audio

    def measure(self) -> int:
        self._approach(self.claimed_seconds)
        while self._advance():
            self._held.clear()
        return self._end

    def _open(self) -> None:
        # A WAV's first packet costs by its size, and the others by their number. This size balances the two.
        options = _OPTIONS | {"max_size": str(min(max(32 * math.isqrt(self.path.stat().st_size), 1024), 65536))}
        try:
            self._container = av.open(f"file:{self.path}", container_options=options, metadata_errors="ignore")
        except av.FFmpegError:
            raise InputError("not audio, or too damaged to open; if its format is rare, save it as FLAC") from None
        streams = [each for each in self._container.streams.audio if each.codec_context and each.sample_rate]
        if not streams:
            self._container.close()
            raise InputError("holds no audio")
        self._stream = streams[0]
        self._links = _ogg_links(self.path) if self._container.format.name == "ogg" else []
        if self._links:
            self.claimed_seconds, self._can_seek = 0.0, False
        elif self._stream.duration and self._stream.time_base:
            self.claimed_seconds = self._stream.duration * float(self._stream.time_base)
        else:
            self.claimed_seconds = (self._container.duration or 0) / av.time_base
        _check_length(self.claimed_seconds)
        self._held: deque[tuple[int, np.ndarray]] = deque()  # decoded frames, each with the number of its first sample
        # The first frame says what the stream really holds, and where its time starts.
        self._frames = self._linked() if self._links else self._decoded(self._stream)
        if (frame := next(self._frames, None)) is None:
            self._container.close()
            raise InputError("holds no audio")
        self._form = frame.sample_rate, frame.layout.nb_channels, frame.format.name
        self.sample_rate, self.channels, _ = self._form
        self._dtype, self._silence, self._step = _SAMPLE_FORMATS[frame.format.packed.name]
        self._origin = frame.time or 0.0
        self._hold(frame, 0)

    def _approach(self, seconds: float) -> None:
        """Be ready to decode on from a point that is not after this time."""
        if self._can_seek and seconds > self._end / self.sample_rate + _SEEK_SECONDS:
            self._seek(seconds)

    def _linked(self) -> Iterator[av.AudioFrame]:
        """FFmpeg would decode all the streams of a chain with the settings of the first, so each is opened alone."""
        with self.path.open("rb") as file:
            for start, end in self._links:
                try:
                    with av.open(io.BytesIO(file.read(end - start)), format="ogg", metadata_errors="ignore") as link:
                        for frame in self._decoded(link.streams.audio[0]):
                            frame.pts = None  # each stream has a clock of its own
                            yield frame
                except (av.FFmpegError, IndexError):
                    self.flaws.add("parts of it are damaged")

    def _decoded(self, stream: Any) -> Iterator[av.AudioFrame]:
        """A damaged packet costs only its own samples. A last one that will not decode is often just a tag."""
        started = failed = False
        with suppress(av.FFmpegError):  # the end of a file that was cut off, which `_finish` names
            for packet in stream.container.demux(stream):
                if packet.is_corrupt:
                    self.flaws.add("it ends before its header says, so it may have been cut off")
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    failed = started  # the first ones after a seek may lack what came before
                    continue
                if failed and frames and packet.size:
                    self.flaws.add("parts of it are damaged")
                started, failed = True, failed and not frames
                yield from frames

    def _advance(self) -> bool:
        """Decode one more frame, if there is one."""
        if (frame := next(self._frames, None)) is None:
            self._finish()
            return False
        # Timestamps are coarser than a count of samples, but after a gap they keep the labels in their place.
        if (first := self._place(frame)) > self._end + _SLACK_SECONDS * self.sample_rate:
            self.flaws.add("parts of it are damaged")
            self._end = first
        self._hold(frame, self._end)
        return True

    def _hold(self, frame: av.AudioFrame, first: int) -> None:
        if (frame.sample_rate, frame.layout.nb_channels, frame.format.name) != self._form:
            raise InputError("its sample rate, channels or encoding change midway")
        planes: Any = frame.planes
        shape = frame.samples, self.channels // len(planes)
        columns: list[np.ndarray] = [np.ndarray(shape, self._dtype, plane) for plane in planes]
        self._held.append((first, np.hstack(columns) if columns[1:] else columns[0]))
        self._end = first + frame.samples
        _check_length(self._end / self.sample_rate)

    def _seek(self, seconds: float) -> None:
        self._held.clear()
        flaws, frame = set(self.flaws), None
        with suppress(av.FFmpegError):
            target = (self._origin + seconds - _WARM_UP_SECONDS) / (self._stream.time_base or 1)
            self._container.seek(round(target), stream=self._stream)
            self._frames = self._decoded(self._stream)
            frame = next(self._frames, None)
        if frame is not None and frame.time is not None and frame.time - self._origin <= seconds:
            self._hold(frame, self._place(frame))
        else:  # the file ends sooner or has no index, so the only way there is from its start
            self._can_seek = False
            self._container.close()
            self._open()
        self.flaws &= flaws

    def _place(self, frame: av.AudioFrame) -> int:
        return 0 if (time := frame.time) is None else round((time - self._origin) * self.sample_rate)

    def _finish(self) -> None:
        """Compare what has decoded with what the header claims."""
        seconds, claimed = self._end / self.sample_rate, self.claimed_seconds
        if 0 < claimed < seconds < claimed + _SLACK_SECONDS:  # a lossy codec pads its last frame
            self._end = max(round(claimed * self.sample_rate), 1)
        elif seconds < claimed - _SLACK_SECONDS:
            # Where no header gives a length, FFmpeg works one out from the file's size, and that can be far off.
            from_size = 0 < claimed * (self._stream.bit_rate or 0) / 8 <= 1.001 * self.path.stat().st_size
            of_video = not self._stream.duration and len(self._container.streams) > 1
            if not from_size and not of_video:
                self.flaws.clear()
                self.flaws.add(f"only {seconds:,.2f} of its {claimed:,.2f} s decode, so it may have been cut off")


def _ogg_links(path: Path) -> list[tuple[int, int]]:
    """The bytes at which each stream starts and ends, if the file holds several, one after another."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        firsts = [match.start() for match in re.finditer(_OGG_FIRST_PAGE, data)]
        # Streams that play together, such as sound and picture, have their first pages side by side.
        starts = [start for before, start in pairwise(firsts) if data.rfind(b"OggS", 0, start) != before]
        return list(pairwise([0, *starts, len(data)])) if starts else []


def _check_length(seconds: float) -> None:
    if seconds > MAX_RECORDING_HOURS * 3600:
        raise InputError(f"{seconds / 3600:,.0f} hours is past the limit of {MAX_RECORDING_HOURS} for a recording")
