"""A Kaldi data directory: wav.scp, with segments, text and utt2spk where they exist."""

import os
from pathlib import Path
from typing import Any

from ablate.data.clip import Clip
from ablate.data.entries import Entry
from ablate.data.kinds import Kind
from ablate.errors import InputError, MissingFileError
from ablate.tables import read_text


def read_kaldi(folder: Path, kind: Kind, audio_root: Path | None) -> list[Entry]:
    if not kind.kaldi_file:
        raise InputError(f"{folder} is a Kaldi directory, which gives no {kind.plural}; list them in a manifest")
    if not (folder / kind.kaldi_file).is_file():
        raise MissingFileError(f"{folder} has no file named {kind.kaldi_file}, which this task learns from")
    recordings, segments, texts, speakers = (_read(folder / n) for n in ("wav.scp", "segments", "text", "utt2spk"))
    if not recordings:
        raise InputError(f"{folder / 'wav.scp'} lists no recordings")
    for where, value in recordings.values():
        if value.endswith("|"):
            raise InputError(f"{where} is a piped command, which is never run; convert the audio and list the files")

    # Kaldi's relative paths start at the recipe, which lies some way above the data directory.
    files = {key: Path(os.path.expanduser(value)) for key, (_, value) in recordings.items()}  # noqa: PTH111
    sample = list(files.values())[:20]
    roots = [audio_root] if audio_root else [folder, *folder.parents[:3], Path.cwd()]
    root = max(roots, key=lambda root: sum((root / file).is_file() for file in sample))

    entries = []
    for key, (where, value) in (segments or recordings).items():
        recording, start, duration = _segment(where, value) if segments else (key, 0.0, None)
        text = " ".join(texts[key][1].split()) or None if key in texts else None
        speaker = speakers[key][1] if key in speakers else None
        # Kaldi's way to say that the speaker is unknown is to name the utterance in its place.
        speaker = None if speaker == key else speaker or None
        label = {"text": text, "utt2spk": speaker}.get(kind.kaldi_file)
        labels: dict[str, Any] = {"text": text, "speaker": speaker, kind.field: label}
        clip = Clip(key, **labels)
        problem = "" if recording in files else "not a recording in wav.scp"
        entries.append(Entry(clip, root / files.get(recording, recording), where, start, duration, problem=problem))
    return entries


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


def _segment(where: str, value: str) -> tuple[str, float, float | None]:
    try:
        recording, start, end = value.split()[:3]
        return recording, float(start), None if float(end) == -1 else float(end) - float(start)
    except ValueError:
        raise InputError(f"{where} must hold an utterance, a recording, and start and end in seconds") from None
