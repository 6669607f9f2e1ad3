"""Public corpora with a layout of their own."""

import re
from pathlib import Path
from typing import Any

from ablate.data.corpus import Clip, Corpus
from ablate.data.entries import Entry, user_path
from ablate.data.folder import audio_files
from ablate.data.loading import Options, load
from ablate.tables import read_text

_FSDD_HELD_OUT = {"george": "valid", "yweweler": "valid", "lucas": "test"}


def load_fsdd(path: str | Path, *, kind: str, **options: Any) -> Corpus:
    """The Free Spoken Digit Dataset, split by speaker: its official test set holds no new voice."""
    if kind != "label":
        raise ValueError("FSDD has one label for each clip, so it suits task=classify only")
    folder = user_path(path)
    recordings = folder / "recordings" if (folder / "recordings").is_dir() else folder
    entries = []
    for file in audio_files(recordings):
        if match := re.fullmatch(r"(\d)_([a-z]+)_\d+", file.stem):
            clip = Clip(file.name, label=match[1], speaker=match[2])
            entries.append(Entry(clip, file, split=_FSDD_HELD_OUT.get(match[2], "train")))
    if not entries:
        raise FileNotFoundError(f"{folder} has no recordings/0_jackson_0.wav or the like; point data.path at FSDD")
    return load("fsdd", entries, kind, Options(**options))


def load_an4(path: str | Path, *, kind: str, **options: Any) -> Corpus:
    """CMU's AN4 with its official test set. It has no validation set, so some training speakers serve as one."""
    if kind not in ("text", "speaker"):
        raise ValueError("AN4 has transcripts and speakers, so it suits task=asr and task=speaker only")
    folder = user_path(path)
    files = {file.stem: file for file in audio_files(folder)}
    entries = []
    for part in ("train", "test"):
        listing = folder / "etc" / f"an4_{part}.transcription"
        if not listing.is_file():
            raise FileNotFoundError(f"{folder} has no etc/{listing.name}; point data.path at AN4")
        for line, content in enumerate(read_text(listing).split("\n"), 1):
            if match := re.fullmatch(r"(.*)\((\w+-(\w+)-\w+)\)\s*", content):
                words, name, speaker = match.groups()
                clip = Clip(name, text=" ".join(re.sub("</?s>", " ", words).split()), speaker=speaker)
                file = files.get(name, folder / "wav" / f"{name}.wav")
                entries.append(Entry(clip, file, where=f"{listing.name} line {line}", split=part))
    if not entries:
        raise ValueError(f"{folder / 'etc'} lists no utterances; point data.path at AN4")
    return load("an4", entries, kind, Options(**options))
