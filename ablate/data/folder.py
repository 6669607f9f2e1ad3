"""A folder with a subfolder for each class or speaker."""

import os
from pathlib import Path
from typing import Any

from ablate.data.checks import some
from ablate.data.clip import Clip
from ablate.data.entries import Entry
from ablate.data.kinds import Kind
from ablate.errors import InputError

# Formats that libsndfile cannot read count as audio too, so that they are reported and not silently left out.
_AUDIO_SUFFIXES = {
    *(".wav", ".wave", ".w64", ".rf64", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc"),
    *(".au", ".caf", ".sph", ".m4a", ".aac", ".wma", ".amr", ".webm"),
}
_NOT_CLIPS = {"__MACOSX", "lost+found", "_background_noise_"}  # the last is part of Speech Commands


def read_folder(folder: Path, kind: Kind) -> list[Entry]:
    if not kind.subfolder_for_each:
        raise InputError(f"{folder} is a folder of audio, which gives no {kind.plural}; list them in a manifest")
    entries = []
    for path in audio_files(folder):
        name = path.relative_to(folder)
        owner = name.parts[0] if len(name.parts) > 1 else None
        labels: dict[str, Any] = {kind.field: owner}
        clip = Clip(name.as_posix(), **labels)
        entries.append(Entry(clip, path, problem="" if owner else "lies outside the subfolders that name the clips"))
    if all(entry.problem for entry in entries):
        found = f"has audio ({some(entry.clip.name for entry in entries)}) but no" if entries else "has no audio in"
        raise InputError(f"{folder} {found} subfolders; make one for each {kind.subfolder_for_each}")
    return entries


def audio_files(folder: Path) -> list[Path]:
    """Audio at any depth, through links, in an order that is the same on every system."""
    files, visited = [], set()
    for parent, folders, names in os.walk(folder, onerror=_raise, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = sorted(n for n in folders if not is_stray(n) and Path(parent, n).resolve() not in visited)
        files += [Path(parent, name) for name in sorted(names) if not is_stray(name)]
    return [path for path in files if path.suffix.lower() in _AUDIO_SUFFIXES]


def _raise(error: OSError) -> None:
    """os.walk would pass over a folder that it may not read, and so lose a class without a word."""
    raise error


def is_stray(name: str) -> bool:
    return name.startswith(".") or name in _NOT_CLIPS
