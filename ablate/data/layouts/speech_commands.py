"""Speech Commands: `word/SPEAKER_nohash_N.wav`, with lists of the validation and test clips."""

import re
from pathlib import Path
from typing import Any

from ablate.data.audio.folder import BACKGROUND_FOLDER, all_files
from ablate.data.clip import Clip
from ablate.data.entries import Entry, Reading
from ablate.data.layouts.paths import as_path
from ablate.data.layouts.source import Source
from ablate.errors import InputError
from ablate.tables import read_text

_LISTS = {"validation_list.txt": "valid", "testing_list.txt": "test"}
_SPEAKER = re.compile(r"([^_]+)_nohash_\d")


def fits(source: Source) -> bool:
    if _lists(source):
        return True
    clips = [file for file in source.files if _SPEAKER.search(file.name) and file.parent.parent == source.path]
    return bool(clips) and 2 * len(clips) > len(source.audio)


def read(source: Source) -> Reading:
    folder, kind = source.path, source.kind
    if not (kind.subfolder_for_each or kind.field == "text" or source.labels_in_names):
        raise InputError(f"{folder} is laid out as Speech Commands, which gives no {kind.plural}")
    lists = _lists(source)
    splits: dict[str, str] = {}  # by a clip's name without its suffix, as the audio may have been converted
    for path, split in lists.items():
        for line in filter(None, map(str.strip, read_text(path).split("\n"))):
            if splits.setdefault(_without_suffix(as_path(line).removeprefix("./")), split) != split:
                raise InputError(f"{line} is in both lists of {folder}; keep each clip in one split")

    entries = []
    for path in source.audio:
        name, speaker = source.name(path), _SPEAKER.search(path.name)
        word = name.partition("/")[0] if "/" in name else None
        labels: dict[str, Any] = {"speaker": speaker and speaker[1]}
        if kind.field != "speaker":
            labels[kind.field] = word
        split_of_clip = splits.pop(_without_suffix(name), "train" if lists else None)
        problem = "" if word else "lies outside the subfolders that name the clips"
        entries.append(Entry(Clip(name, **labels), path, split=split_of_clip, problem=problem))
    for path, split in lists.items():
        if not any(entry.split == split for entry in entries):
            raise InputError(f"No clip in {path} is in {folder}; mend the list, or remove it to have a split made")

    noise = all_files(folder / BACKGROUND_FOLDER, depth=1)
    return Reading(entries).noting(
        passed_over=[
            *((folder / name, "listed as held out, but not there") for name in splits),
            *((file, "background noise, which noises= can use") for file in noise),
            *source.unused({*source.audio, *lists}),
        ]
    )


def _lists(source: Source) -> dict[Path, str]:
    files = all_files(source.path, depth=0)
    return {file: _LISTS[file.name.lower()] for file in files if file.name.lower() in _LISTS}


def _without_suffix(name: str) -> str:
    return re.sub(r"\.\w+$", "", name)
