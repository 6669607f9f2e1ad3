"""A Kaldi data directory: wav.scp, with segments, text and utt2spk where they exist."""

import os
import re
from pathlib import Path
from typing import Any

from ablate.data.clip import Clip
from ablate.data.entries import Entry, Reading
from ablate.data.layouts.commands import decoded_file
from ablate.data.layouts.paths import recipe_root
from ablate.data.layouts.source import Source
from ablate.errors import InputError, MissingFileError
from ablate.tables import read_text


def fits(source: Source) -> bool:
    return (source.path / "wav.scp").is_file()


def read(source: Source) -> Reading:
    folder, kind = source.path, source.kind
    if not (kind.kaldi_file or source.labels_in_names):
        raise InputError(f"{folder} is a Kaldi directory, which gives no {kind.plural}; list them in a manifest")
    if not (source.labels_in_names or (folder / str(kind.kaldi_file)).is_file()):
        raise MissingFileError(f"{folder} has no file named {kind.kaldi_file}, which this task learns from")
    recordings, segments, texts, speakers = (_read(folder / n) for n in ("wav.scp", "segments", "text", "utt2spk"))
    if not recordings:
        raise InputError(f"{folder / 'wav.scp'} lists no recordings")
    files = {key: _recording(where, value) for key, (where, value) in recordings.items()}
    root = recipe_root(source, folder, [file for file, _ in files.values()])

    entries = []
    for key, (where, value) in (segments or recordings).items():
        recording, start, duration, channel = _segment(where, value) if segments else (key, 0.0, None, None)
        text = " ".join(texts[key][1].split()) if key in texts else None
        speaker = speakers[key][1] if key in speakers else None
        # Kaldi's way to say that the speaker is unknown is to name the utterance in its place.
        speaker = None if speaker == key else speaker or None
        label = {"text": text or None, "utt2spk": speaker}.get(str(kind.kaldi_file))
        labels: dict[str, Any] = {"text": text or None, "speaker": speaker, kind.field: label}
        if kind.field == "text":
            labels["text"] = text  # an utterance without words has an empty transcript
        file, decoded_channel = files.get(recording, (recording, None))
        channel = channel if channel and not decoded_channel else decoded_channel
        problem = "" if recording in files else "not a recording in wav.scp"
        entries.append(
            Entry(Clip(key, **labels), root / file, where, start, duration, problem=problem, channel=channel)
        )
    return Reading(entries)


def _read(path: Path) -> dict[str, tuple[str, str]]:
    """Each line's first word, with the line's place and the rest of it."""
    rows: dict[str, tuple[str, str]] = {}
    for line, content in enumerate(read_text(path).split("\n") if path.is_file() else [], 1):
        if words := content.strip().split(maxsplit=1):
            where = f"{path.parent.name}/{path.name} line {line}"
            if words[0] in rows:
                raise InputError(f"{where} repeats the id {words[0]} of {rows[words[0]][0]}; ids must be unique")
            rows[words[0]] = where, "".join(words[1:])
    return rows


def _recording(where: str, value: str) -> tuple[str, int | None]:
    """Its file and its channel. Kaldi's features take the first, unless a command picks another or mixes them."""
    if re.search(r"\.ark:\d+$", value):
        raise InputError(f"{where} points into an archive; save its recordings as files, and list those")
    found = decoded_file(value.removesuffix("|"), usual=0) if value.endswith("|") else (value, 0)
    if found is None:
        raise InputError(
            f"{where} is a piped command that does more than decode a file, and no command is ever run; "
            "save the audio and list the files"
        )
    return os.path.expanduser(found[0]), found[1]  # noqa: PTH111 (pathlib's fails on an unknown ~name)


def _segment(where: str, value: str) -> tuple[str, float, float | None, int | None]:
    try:
        recording, start, end, *channel = value.split()
        if len(channel) > 1 or not all(map(str.isdecimal, channel)):
            raise ValueError
        duration = None if float(end) == -1 else float(end) - float(start)
        return recording, float(start), duration, int(channel[0]) if channel else None
    except ValueError:
        raise InputError(
            f"{where} must hold an utterance, a recording, start and end in seconds, and perhaps a channel from 0"
        ) from None
