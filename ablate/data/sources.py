"""The user's own files: tables, folders and Kaldi directories, in one piece or a piece for each split."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ablate.data.corpus import Corpus
from ablate.data.entries import SPLIT_NAMES, Entry, user_path
from ablate.data.folder import audio_files, is_stray, read_folder
from ablate.data.kaldi import read_kaldi
from ablate.data.loading import Options, load
from ablate.data.manifest import read_manifest

Folds = int | str | Sequence[int | str] | None


def load_files(
    path: str | Path | None = None,
    *,
    kind: str,
    train: str | Path | None = None,
    valid: str | Path | None = None,
    test: str | Path | None = None,
    columns: Mapping[str, str | None] | None = None,
    audio_root: str | Path | None = None,
    speaker_pattern: str | None = None,
    valid_fold: Folds = None,
    test_fold: Folds = None,
    **options: Any,
) -> Corpus:
    """A corpus from `path`, or from `train`, `valid` and `test`. See `Options` for the other settings."""
    settings = Options(**options)
    main = train if path is None else path
    if main is None or (path is not None and train is not None):
        raise ValueError("Name your clips with either data.path or data.train: a folder, a table or a Kaldi directory")
    held_out = {part: source for part, source in {"valid": valid, "test": test}.items() if source is not None}

    entries = read_source(main, kind, columns, audio_root)
    if path is None:
        entries = [replace(entry, split="train") for entry in entries]
    if valid_fold is not None or test_fold is not None or not any(entry.split for entry in entries):
        entries = _split_by_fold(entries, {"test": test_fold, "valid": valid_fold}, set(held_out))
    for part, source in held_out.items():
        if any(entry.split == part for entry in entries):
            raise ValueError(f"data.path already has a {part} split; drop data.{part}, or use data.train for the rest")
        entries += [replace(entry, split=part) for entry in read_source(source, kind, columns, audio_root)]
    if speaker_pattern is not None:
        entries = _with_speakers(entries, str(speaker_pattern))
    return load(_name(user_path(main)), entries, kind, settings)


def read_source(
    source: str | Path,
    kind: str | None,
    columns: Mapping[str, str | None] | None = None,
    audio_root: str | Path | None = None,
) -> list[Entry]:
    """The entries of a table, a Kaldi directory, a folder, or a folder of such folders named for the splits."""
    path, root = user_path(source), None if audio_root is None else user_path(audio_root)
    if path.is_file():
        return read_manifest(path, kind, columns or {}, root)
    if (path / "wav.scp").is_file():
        return read_kaldi(path, kind, root)

    folders = sorted(child for child in path.iterdir() if child.is_dir() and not is_stray(child.name))
    parts = {folder: SPLIT_NAMES[folder.name.lower()] for folder in folders if folder.name.lower() in SPLIT_NAMES}
    if "train" not in parts.values():
        return read_folder(path, kind)
    if others := [folder.name for folder in folders if folder not in parts and audio_files(folder)]:
        if len(parts) == 1:  # a class that happens to be called train
            return read_folder(path, kind)
        raise ValueError(f"{path} has {others[0]} beside its splits; name them with data.train, data.valid, data.test")
    return [
        replace(entry, split=part, clip=replace(entry.clip, name=f"{folder.name}/{entry.clip.name}"))
        for folder, part in parts.items()
        for entry in read_source(folder, kind, columns, root)
    ]


def _split_by_fold(entries: list[Entry], asked: Mapping[str, Folds], elsewhere: set[str]) -> list[Entry]:
    """Unless told otherwise, the last fold is the test split, and the one before it the validation split."""
    folds = sorted({_fold(entry.fold) for entry in entries if entry.fold}, key=lambda fold: (len(fold), fold))
    parts = {fold: SPLIT_NAMES[fold] for fold in folds if fold in SPLIT_NAMES}
    for part, wanted in asked.items():
        for fold in map(_fold, [] if wanted is None else [wanted] if isinstance(wanted, int | str) else wanted):
            if fold not in folds or fold in parts:
                free = ", ".join(fold for fold in folds if fold not in parts) or "none"
                raise ValueError(f"data.{part}_fold cannot be {fold}; the folds to choose from are: {free}")
            parts[fold] = part
    if not folds:
        return entries
    if unplaced := [entry for entry in entries if not entry.fold and not entry.problem]:
        raise ValueError(f"{unplaced[0]} has no fold; give every row one, or set data.columns.fold=none")
    free_folds = [fold for fold in folds if fold not in parts]
    for part in asked:
        if part not in {*parts.values(), *elsewhere} and len(free_folds) > 1:
            parts[free_folds.pop()] = part
    return [replace(entry, split=parts.get(_fold(entry.fold), "train")) for entry in entries]


def _fold(value: object) -> str:
    """Spreadsheets write fold 1 as 1.0 or 1,00."""
    return re.sub(r"(?<=\d)[.,]0+$", "", str(value)).casefold()


def _with_speakers(entries: list[Entry], pattern: str) -> list[Entry]:
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise ValueError(f"data.speaker_pattern is not a regular expression: {error}") from None
    if expression.groups != 1:
        raise ValueError("data.speaker_pattern needs one pair of parentheses, around the speaker: '_([a-z]+)_'")
    return [
        replace(entry, clip=replace(entry.clip, speaker=match[1]))
        if (match := expression.search(entry.clip.name))
        else replace(entry, problem="data.speaker_pattern finds no speaker in its name")
        for entry in entries
    ]


def _name(path: Path) -> str:
    """A generic name such as index.csv says less than the folder that holds it."""
    generic = path.stem.lower() in {*SPLIT_NAMES, "index", "manifest", "metadata", "audio", "clips"}
    return (path.parent.name if generic else path.name) or path.name
