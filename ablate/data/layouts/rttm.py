"""NIST's RTTM: a line for each turn of a speaker, in one file for many recordings or in one for each."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ablate.data.entries import Reading
from ablate.data.layouts.annotations import Stretch, files_of, read_annotations
from ablate.data.layouts.source import Source
from ablate.errors import InputError
from ablate.tables import read_text

_FIRST_SPEAKER = re.compile(r"(speaker|spk|s)?[_-]?(0*[01]|a)", re.IGNORECASE)  # SPEAKER_00, spk00, speaker1, 1 or A
_OTHER_LINE = re.compile(r"\s*([;#]|[A-Z][A-Z/_-]+\s)")


def fits(source: Source) -> bool:
    return bool(_files(source))


def read(source: Source) -> Reading:
    if source.kind.field == "text":
        raise InputError(f"{source.path} is RTTM, which says who speaks and not what; list the transcripts in a table")
    turns = {file: list(_turns(file)) for file in _files(source)}
    speakers, channels = defaultdict(set), defaultdict(set)
    for turn in (turn for each in turns.values() for turn in each):
        speakers[turn.recording].add(turn.label)
        channels[turn.recording].add(turn.channel or 0)
    given = {str(name).casefold() for name in source.given_columns.values()}
    are_local = len(speakers) > 1 and all(any(map(_FIRST_SPEAKER.fullmatch, names)) for names in speakers.values())
    are_local = are_local and source.kind.field == "speaker" and "name" not in given

    def settled(turn: Stretch) -> Stretch:
        label = "speech" if "type" in given else f"{turn.recording}/{turn.label}" if are_local else turn.label
        # Most writers put 1 or 0 whatever they listened to, so only a higher number shows that channels are meant.
        used = channels[turn.recording]
        channel = (turn.channel or 0) - (0 not in used) if max(used) > 1 or len(used) > 1 else None
        return replace(turn, label=label, channel=channel)

    reading = read_annotations(source, {file: list(map(settled, each)) for file, each in turns.items()})
    if not are_local:
        return reading
    return reading.noting(
        "Speakers are numbered anew in each recording, so each was taken for another person. If the numbers hold "
        f"throughout, set {source.key}.columns.speaker=name."
    )


def _files(source: Source) -> list[Path]:
    return files_of(source, [".rttm"], lambda file: file.suffix.lower() == ".rttm")


def _turns(file: Path) -> Iterator[Stretch]:
    """Comments and lines of other types, such as SPKR-INFO and LEXEME, are passed over."""
    for line, content in enumerate(read_text(file).split("\n"), 1):
        fields = content.split()
        is_turn = fields and fields[0].upper() == "SPEAKER"
        if not is_turn and ("<NA>" not in content or _OTHER_LINE.match(content)):
            continue
        try:
            _, recording, channel, start, duration, _, _, speaker, *rest = fields
            times = [float(time.replace(",", ".")) for time in (start, duration)]
            has_long_name = len(rest) > 2 or any(re.fullmatch(r"[^\W\d]{3,}", field) for field in rest[:1])
            if not is_turn or speaker == "<NA>" or has_long_name or not math.isfinite(sum(times)):
                raise ValueError
            number = 0 if channel == "<NA>" else "AB".find(channel) + 1 or int(channel)
        except ValueError:
            raise InputError(
                f"{file} line {line} must read SPEAKER RECORDING CHANNEL START DURATION <NA> <NA> NAME <NA> <NA>, "
                "with spaces between the fields and none within them"
            ) from None
        # pyannote has no name for audio that it was given in memory, and writes none with a space.
        if recording in ("<NA>", "waveform", file.stem.replace(" ", "_")):
            recording = file.stem
        yield Stretch(f"line {line}", times[0], round(sum(times), 9), speaker, recording, number)
