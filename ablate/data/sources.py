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

    def read(source: str | Path, part: str | None) -> list[Entry]:
        entries = read_source(source, kind, columns, audio_root, speaker_pattern)
        if part and len({entry.split for entry in entries}) > 1:
            raise ValueError(f"data.{part} names {source}, which holds several splits; name it with data.path")
        return [replace(entry, split=part) for entry in entries] if part else entries

    entries = read(main, "train" if path is None else None)
    for part, source in {"valid": valid, "test": test}.items():
        if source is None:
            continue
        if any(entry.split == part for entry in entries):
            raise ValueError(f"data.path already has a {part} split; drop data.{part}")
        entries += read(source, part)
    entries = _split_by_fold(entries, {"test": test_fold, "valid": valid_fold})
    return load(_name(user_path(main)), entries, kind, settings)


def read_source(
    source: str | Path,
    kind: str | None,
    columns: Mapping[str, str | None] | None = None,
    audio_root: str | Path | None = None,
    speaker_pattern: str | None = None,
) -> list[Entry]:
    """The entries of a table, a Kaldi directory, a folder, or a folder of such folders named for the splits."""
    entries = _read(user_path(source), kind, columns or {}, None if audio_root is None else user_path(audio_root))
    return entries if speaker_pattern is None else _with_speakers(entries, str(speaker_pattern))


def _read(path: Path, kind: str | None, columns: Mapping[str, str | None], root: Path | None) -> list[Entry]:
    if path.is_file():
        return read_manifest(path, kind, columns, root)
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
        for entry in _read(folder, kind, columns, root)
    ]


def _split_by_fold(entries: list[Entry], asked: Mapping[str, Folds]) -> list[Entry]:
    """Take the splits that were not given from the training folds, by default from the last ones."""
    given = {entry.split for entry in entries}
    pool = {row: (entry.fold or "").casefold() for row, entry in enumerate(entries) if entry.split in (None, "train")}
    folds = sorted(set(pool.values()) - {""}, key=lambda fold: (len(fold), fold))
    parts = {fold: SPLIT_NAMES[fold] for fold in folds if fold in SPLIT_NAMES}
    for part, wanted in asked.items():
        if wanted is None:
            continue
        if part in given:
            raise ValueError(f"The data already has a {part} split; drop data.{part}_fold")
        for fold in map(str.casefold, map(str, wanted if isinstance(wanted, list | tuple) else [wanted])):
            if fold not in folds or fold in parts:
                free = ", ".join(fold for fold in folds if fold not in parts) or "none"
                raise ValueError(f"data.{part}_fold cannot be {fold}; the folds to choose from are: {free}")
            parts[fold] = part
    free_folds = [fold for fold in folds if fold not in parts]
    for part in asked:
        if part not in {*parts.values(), *given} and len(free_folds) > 1:
            parts[free_folds.pop()] = part
    if not parts:
        return entries
    if unplaced := [entries[row] for row, fold in pool.items() if not fold and not entries[row].problem]:
        raise ValueError(f"{unplaced[0]} has no fold; give every row one, or set data.columns.fold=none")
    return [
        replace(entry, split=parts.get(pool[row], "train")) if row in pool else entry
        for row, entry in enumerate(entries)
    ]


def _with_speakers(entries: list[Entry], pattern: str) -> list[Entry]:
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise ValueError(f"speaker_pattern is not a regular expression: {error}") from None
    if expression.groups != 1:
        raise ValueError("speaker_pattern needs one pair of parentheses, around the speaker: '_([a-z]+)_'")
    return [
        replace(entry, clip=replace(entry.clip, speaker=match[1]))
        if (match := expression.search(entry.clip.name))
        else replace(entry, problem="speaker_pattern finds no speaker in its name")
        for entry in entries
    ]


def _name(path: Path) -> str:
    """A generic name such as index.csv says less than the folder that holds it."""
    generic = path.stem.lower() in {*SPLIT_NAMES, "index", "manifest", "metadata"}
    return (path.parent.name if generic else path.name) or path.name
