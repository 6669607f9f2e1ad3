"""The file behind a command in a listing. No command is ever run: those that only decode a file are recognised."""

import re

_FILE = r"""(?P<file>'[^']+'|"[^"$`]+"|(?!-)[^\s|;&<>$`'"]+)"""
_FFMPEG = r"(?:-nostdin|-hide_banner|-y|-vn|-ac 1|-f wav|-(?:acodec|c:a) pcm_\w+|-(?:threads|ar|ab|v|loglevel) \w+)"
_SOX_INPUT = r"(?: -[tbec] (?!raw)[\w.-]+| -[qDGR]| -V\d?)*"  # no -r, which would change the speed
_SOX_OUTPUT = r"(?: (?:-[tbrec] ?|--(?:type|bits|rate|encoding|channels)[ =])\w[\w.-]*| -t \.\w+| -[LB])*"
_SOX_EFFECTS = r"(?: remix (?P<channel>[1-9]\d?)| remix -| channels 1| rate(?: -[qlmhv])? \w+)*"
_MIXES = r" (-c ?1|-ac 1|remix -|(--)?channels[ =]1)( |$)"
# Each with the number that it gives to a file's first channel. Any effect, such as sox's `speed`, matches none.
_DECODERS = {
    rf"flac(?: -[cds]+| --(?:stdout|decode|silent|totally-silent))+ {_FILE}": 0,
    rf"cat {_FILE}": 0,
    rf"sox{_SOX_INPUT} {_FILE}{_SOX_OUTPUT} -{_SOX_EFFECTS}": 1,
    rf"sph2pipe(?: -f (?:wav|rif)| -p| -c (?P<channel>[12]))* {_FILE}(?: -f (?:wav|rif)| -p)*": 1,
    rf"ffmpeg(?: {_FFMPEG})* -i {_FILE}(?: {_FFMPEG}| -map_channel 0\.0\.(?P<channel>\d\d?))* (?:-|pipe:1?)": 0,
}


def decoded_file(command: str, usual: int | None = None) -> tuple[str, int | None] | None:
    """The file that a command decodes and its channel (None for their mean), or None if it does anything else."""
    command = re.sub(r"^[\w$./-]*/", "", " ".join(command.split()))  # the program's own folder
    for pattern, first in _DECODERS.items():
        if match := re.fullmatch(pattern, command):
            channel = match.groupdict().get("channel")
            unpicked = None if re.search(_MIXES, command[match.end("file") :]) else usual
            return match["file"].strip("'\""), int(channel) - first if channel else unpicked
    return None
