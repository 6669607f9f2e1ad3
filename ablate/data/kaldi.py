"""A Kaldi data directory: wav.scp, with segments, text and utt2spk where they exist."""

import os
from pathlib import Path

from ablate.data.corpus import Clip
from ablate.data.entries import Entry
from ablate.tables import read_text

_LABEL_FILES = {"text": "text", "speaker": "utt2spk", "label": "text"}


def read_kaldi(folder: Path, kind: str | None, audio_root: Path | None) -> list[Entry]:
    if kind == "events":
        raise ValueError(f"{folder} is a Kaldi directory, which gives no event times; list them in a manifest")
    if kind and not (folder / _LABEL_FILES[kind]).is_file():
        raise FileNotFoundError(f"{folder} has no file named {_LABEL_FILES[kind]}, which this task learns from")
    recordings, segments, texts, speakers = (_read(folder / n) for n in ("wav.scp", "segments", "text", "utt2spk"))
    if not recordings:
        raise ValueError(f"{folder / 'wav.scp'} lists no recordings")
    for where, value in recordings.values():
        if value.endswith("|"):
            raise ValueError(f"{where} is a piped command, which is never run; convert the audio and list the files")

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
        clip = Clip(key, label=text if kind == "label" else None, text=text, speaker=speaker)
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
                raise ValueError(f"{where} repeats the id {words[0]} of {rows[words[0]][0]}; ids must be unique")
            rows[words[0]] = where, "".join(words[1:])
    return rows


def _segment(where: str, value: str) -> tuple[str, float, float | None]:
    try:
        recording, start, end = value.split()[:3]
        return recording, float(start), None if float(end) == -1 else float(end) - float(start)
    except ValueError:
        raise ValueError(f"{where} must hold an utterance, a recording, and start and end in seconds") from None
