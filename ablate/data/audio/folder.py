"""The files in a folder."""

import os
from pathlib import Path

from ablate.data.audio.files import is_audio

BACKGROUND_FOLDER = "_background_noise_"  # part of Speech Commands
_NOT_CLIPS = {"__MACOSX", "lost+found", BACKGROUND_FOLDER}
# Corpora keep such files by the thousand, and asking the decoder about each would be slow.
_NEVER_AUDIO = {
    *(".txt", ".csv", ".tsv", ".json", ".jsonl", ".xml", ".md", ".lab", ".phn", ".wrd", ".textgrid", ".jams"),
    *(".gz", ".zip", ".parquet", ".npy", ".npz", ".pt", ".ark", ".png", ".jpg", ".jpeg", ".pdf", ".xlsx"),
}


def all_files(folder: Path, depth: int | None = None) -> list[Path]:
    """Files down to this many folders deep, through links, in an order that is the same on every system."""
    files, visited = [], set()
    for parent, folders, names in os.walk(folder, onerror=_raise if depth is None else None, followlinks=True):
        here = Path(parent)
        visited.add(here.resolve())
        is_last = len(here.parts) - len(folder.parts) == depth
        folders[:] = sorted(n for n in folders if not (is_last or is_stray(n) or (here / n).resolve() in visited))
        files += [here / name for name in sorted(names) if not is_stray(name)]
    return files


def audio_files(folder: Path) -> list[Path]:
    return list(filter(is_clip, all_files(folder)))


def is_clip(file: Path) -> bool:
    return file.suffix.lower() not in _NEVER_AUDIO and is_audio(file)


def subfolders(folder: Path) -> list[Path]:
    return sorted(child for child in folder.iterdir() if child.is_dir() and not is_stray(child.name))


def is_stray(name: str) -> bool:
    return name.startswith(".") or name in _NOT_CLIPS


def _raise(error: OSError) -> None:
    """os.walk would pass over a folder that it may not read, and so lose a class without a word."""
    raise error
