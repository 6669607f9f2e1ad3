"""The user's own files: tables, folders and Kaldi directories, in one piece or a piece for each split."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ablate.data.checks import user_path
from ablate.data.columns import USUAL_COLUMNS, Columns
from ablate.data.corpus import Corpus
from ablate.data.entries import SPLIT_NAMES, Entry
from ablate.data.folder import audio_files, is_stray, read_folder
from ablate.data.kaldi import read_kaldi
from ablate.data.kinds import Kind, as_kind
from ablate.data.loading import Options, load
from ablate.data.manifest import fields_of, read_manifest
from ablate.errors import InputError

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
    """A corpus of your own files: a table, a folder with a subfolder for each class, or a Kaldi directory.

    Args:
        path: all the clips. Splits that they do not name are made from them.
        kind: the kind of label: `label`, `text`, `speaker`, `events`, or a `Kind` of your own.
        train, valid, test: a source for each split; `train` takes the place of `path`.
        columns: a table's own name for a field, as in `{"label": "species"}`; `"none"` ignores the field.
        audio_root: where relative paths start.
        speaker_pattern: a regular expression whose one group finds the speaker in a clip's name.
        valid_fold, test_fold: the fold or folds to hold out; by default the last two.
        options: `sample_rate`, `duration`, `fit`, `max_hours`, `skip_bad`, `valid_share`, `test_share` and `seed`,
            as the manual describes them under `data.`.

    Example:
        >>> from pathlib import Path
        >>> import soundfile
        >>> from ablate.data import load_files, speech
        >>> for seed, label in enumerate(["no", "yes"] * 3):
        ...     Path("clips", label).mkdir(parents=True, exist_ok=True)
        ...     soundfile.write(f"clips/{label}/{seed}.wav", speech(0.2, 8000, seed), 8000)
        >>> corpus = load_files("clips", kind="label")
        >>> corpus.classes, corpus.splits["test"]
        (('no', 'yes'), Split(2 clips at 8000 Hz))
    """
    kind, settings = as_kind(kind), Options.of(options)
    main = train if path is None else path
    if main is None or (path is not None and train is not None):
        raise InputError("Name your clips with either data.path or data.train: a folder, a table or a Kaldi directory")

    def read(source: str | Path, part: str | None) -> list[Entry]:
        entries = read_source(user_path(f"data.{part or 'path'}", source), kind, columns, audio_root, speaker_pattern)
        if part and len({entry.split for entry in entries}) > 1:
            raise InputError(f"data.{part} names {source}, which holds several splits; name it with data.path")
        return [replace(entry, split=part) for entry in entries] if part else entries

    entries = read(main, "train" if path is None else None)
    for part, source in {"valid": valid, "test": test}.items():
        if source is None:
            continue
        if any(entry.split == part for entry in entries):
            raise InputError(f"data.path already has a {part} split; drop data.{part}")
        entries += read(source, part)
    entries = _split_by_fold(entries, {"test": test_fold, "valid": valid_fold})
    return load(_name(user_path("data.path", main)), entries, kind, settings)


def read_source(
    source: str | Path,
    kind: str,
    columns: Mapping[str, str | None] | None = None,
    audio_root: str | Path | None = None,
    speaker_pattern: str | None = None,
    key: str = "data",
) -> list[Entry]:
    """The entries of a table, a Kaldi directory, a folder, or a folder of such folders named for the splits.

    Errors name the other arguments as settings under the config key `key`.
    """
    kind, columns = as_kind(kind), {} if columns is None else columns
    _check_columns(columns, kind, f"{key}.columns")
    root = None if audio_root is None else user_path(f"{key}.audio_root", audio_root)
    entries = _read(user_path(f"{key}.path", source), kind, columns, root, key)
    if speaker_pattern is None:
        return entries
    return _with_speakers(entries, str(speaker_pattern), f"{key}.speaker_pattern")


def list_files(source: str | Path, columns: Any, audio_root: str | Path | None, key: str) -> list[Path]:
    """The audio files of a source, whatever kind of label it gives."""
    if isinstance(columns, Mapping):
        columns = {field: name for field, name in columns.items() if field in USUAL_COLUMNS}
    entries = read_source(source, _NoLabel("path"), columns, audio_root, key=key)
    return [file for file in dict.fromkeys(entry.path for entry in entries) if file.is_file()]


class _NoLabel(Kind):
    """Asks nothing of a source but its audio."""

    subfolder_for_each = "class"
    kaldi_file = "wav.scp"

    def check_columns(self, columns: Columns) -> None:
        pass

    def read(self, columns: Columns) -> Sequence[None]:
        return [None] * len(columns.table)


def _check_columns(columns: object, kind: Kind, key: str) -> None:
    if not isinstance(columns, Mapping):
        raise InputError(f"{key} must give a column's name for a field, as in {key}.label=species, not {columns!r}")
    fields = fields_of(kind)
    for field, name in columns.items():
        if field not in fields:
            raise InputError(f"{key}.{field} is not a field; the fields are {', '.join(fields)}")
        if not isinstance(name, str | int | float | None):
            raise InputError(f"{key}.{field} must be the name of one column, not {name!r}")


def _read(path: Path, kind: Kind, columns: Mapping[str, str | None], root: Path | None, key: str) -> list[Entry]:
    if path.is_file():
        return read_manifest(path, kind, columns, root, f"{key}.columns")
    if (path / "wav.scp").is_file():
        return read_kaldi(path, kind, root)

    folders = sorted(child for child in path.iterdir() if child.is_dir() and not is_stray(child.name))
    parts = {folder: SPLIT_NAMES[folder.name.lower()] for folder in folders if folder.name.lower() in SPLIT_NAMES}
    if "train" not in parts.values():
        return read_folder(path, kind)
    if others := [folder.name for folder in folders if folder not in parts and audio_files(folder)]:
        if len(parts) == 1:  # a class that happens to be called train
            return read_folder(path, kind)
        raise InputError(f"{path} has {others[0]} beside its splits; name them with data.train, data.valid, data.test")
    return [
        replace(entry, split=part, clip=replace(entry.clip, name=f"{folder.name}/{entry.clip.name}"))
        for folder, part in parts.items()
        for entry in _read(folder, kind, columns, root, key)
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
            raise InputError(f"The data already has a {part} split; drop data.{part}_fold")
        for fold in map(str.casefold, map(str, wanted if isinstance(wanted, list | tuple) else [wanted])):
            if fold not in folds or fold in parts:
                free = ", ".join(fold for fold in folds if fold not in parts) or "none"
                raise InputError(f"data.{part}_fold cannot be {fold}; the folds to choose from are: {free}")
            parts[fold] = part
    free_folds = [fold for fold in folds if fold not in parts]
    for part in asked:
        if part not in {*parts.values(), *given} and len(free_folds) > 1:
            parts[free_folds.pop()] = part
    if not parts:
        return entries
    if unplaced := [entries[row] for row, fold in pool.items() if not fold and not entries[row].problem]:
        raise InputError(f"{unplaced[0]} has no fold; give every row one, or set data.columns.fold=none")
    return [
        replace(entry, split=parts.get(pool[row], "train")) if row in pool else entry
        for row, entry in enumerate(entries)
    ]


def _with_speakers(entries: list[Entry], pattern: str, key: str) -> list[Entry]:
    try:
        expression = re.compile(pattern)
    except (re.error, OverflowError) as error:
        raise InputError(f"{key} is not a regular expression: {error}") from None
    if expression.groups != 1:
        raise InputError(f"{key} needs one pair of parentheses, around the speaker: '_([a-z]+)_'")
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
