"""The file behind a command in a listing. No command is ever run: those that only decode a file are recognised."""

import re

_FILE = r"""(?P<file>'[^']+'|"[^"$`]+"|(?!-)[^\s|;&<>$`'"]+)"""
_FFMPEG = r"(?:-nostdin|-hide_banner|-y|-vn|-ac 1|-f wav|-(?:acodec|c:a) pcm_\w+|-(?:threads|ar|v|loglevel) \w+)"
# Each with the number that it gives to a file's first channel. Any effect, such as sox's `speed`, matches none.
_DECODERS = {
    rf"flac(?: -[cds]+| --(?:stdout|decode|silent|totally-silent))+ {_FILE}": 0,
    rf"sox(?: -t (?!raw)\w+)? {_FILE}(?: -[tbrec] [\w.-]+| -[LB])* -(?: remix (?P<channel>[1-9]\d?))?": 1,
    rf"sph2pipe(?: -f (?:wav|rif)| -p| -c (?P<channel>[12]))* {_FILE}(?: -f (?:wav|rif)| -p)*": 1,
    rf"ffmpeg(?: {_FFMPEG})* -i {_FILE}(?: {_FFMPEG}| -map_channel 0\.0\.(?P<channel>\d\d?))* (?:-|pipe:1?)": 0,
}


def decoded_file(command: str) -> tuple[str, int | None] | None:
    """The file that a command decodes and the channel that it picks, or None if it does anything else."""
    command = re.sub(r"^[\w$./-]*/", "", " ".join(command.split()))  # the program's own folder
    for pattern, first in _DECODERS.items():
        if match := re.fullmatch(pattern, command):
            channel = match.groupdict().get("channel")
            return match["file"].strip("'\""), int(channel) - first if channel else None
    return None
