"""The user's own files, in any layout and in one piece or a piece for each split."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ablate.data.checks import user_path
from ablate.data.columns import USUAL_COLUMNS, Columns
from ablate.data.corpus import Corpus
from ablate.data.entries import SPLIT_NAMES, Entry, Reading
from ablate.data.kinds import Kind, as_kind
from ablate.data.layouts.recognise import read_layout
from ablate.data.layouts.source import Source
from ablate.data.loading.pipeline import Options, load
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
    layout: str | None = None,
    **options: Any,
) -> Corpus:
    """A corpus of your own files: a table, a folder with a subfolder for each class, or another known layout.

    Args:
        path: all the clips. Splits that they do not name are made from them.
        kind: the kind of label: `label`, `text`, `speaker`, `events`, `tags`, `number`, or a `Kind` of your own.
        train, valid, test: a source for each split; `train` takes the place of `path`.
        columns: a table's own name for a field, as in `{"label": "species"}`; `"none"` ignores the field.
        audio_root: where relative paths start.
        speaker_pattern: a regular expression whose one group finds the speaker in a clip's name.
        valid_fold, test_fold: the fold or folds to hold out; by default the last two.
        layout: the layout's name, such as `audiofolder`; needed only where more than one fits.
        options: `sample_rate`, `duration`, `fit`, `window`, `max_hours`, `skip_bad`, `valid_share`, `test_share`
            and `seed`, as the manual describes them under `data.`.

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

    def read(source: str | Path, part: str | None) -> Reading:
        found = user_path(f"data.{part or 'path'}", source)
        reading = _read(found, kind, columns, audio_root, speaker_pattern, "data", layout)
        if not part:
            return _with_training_split(reading) if found.is_dir() else reading
        if len({entry.split for entry in reading.entries}) > 1:
            raise InputError(f"data.{part} names {source}, which holds several splits; name it with data.path")
        return replace(reading, entries=[replace(entry, split=part) for entry in reading.entries])

    reading = read(main, "train" if path is None else None)
    for part, source in {"valid": valid, "test": test}.items():
        if source is None:
            continue
        if any(entry.split == part for entry in reading.entries):
            raise InputError(f"data.path already has a {part} split; drop data.{part}")
        reading = Reading.of([reading, read(source, part)])
    named = {
        SPLIT_NAMES.get((name or "").casefold()) for entry in reading.entries for name in (entry.split, entry.fold)
    }
    has_folds = any(entry.fold for entry in reading.entries)
    reading = _split_by_fold(reading, {"test": test_fold, "valid": valid_fold})
    corpus = load(_name(user_path("data.path", main)), reading.entries, kind, settings, reading.findings)
    # A table's folds keep related clips together, and without groups nothing else says which those are.
    would_leak = has_folds and not corpus.splits["valid"].group_count
    return replace(corpus, may_rotate=valid_fold is None and "valid" not in named and not would_leak)


def read_source(
    source: str | Path,
    kind: str,
    columns: Mapping[str, str | None] | None = None,
    audio_root: str | Path | None = None,
    speaker_pattern: str | None = None,
    key: str = "data",
    layout: str | None = None,
) -> list[Entry]:
    """The entries of a table or folder. Errors name the other arguments as settings under the config key `key`."""
    return _read(source, as_kind(kind), columns, audio_root, speaker_pattern, key, layout).entries


def list_files(
    source: str | Path, columns: Any, audio_root: str | Path | None, key: str, layout: str | None = None
) -> list[Path]:
    """The audio files of a source, whatever kind of label it gives."""
    if isinstance(columns, Mapping):
        columns = {field: name for field, name in columns.items() if field in USUAL_COLUMNS}
    entries = read_source(source, _NoLabel("path"), columns, audio_root, key=key, layout=layout)
    return [file for file in dict.fromkeys(entry.path for entry in entries) if file.is_file()]


class _NoLabel(Kind):
    """Asks nothing of a source but its audio."""

    field = subfolder_for_each = "speaker"  # which every layout can give
    kaldi_file = "wav.scp"

    def check_columns(self, columns: Columns) -> None:
        pass

    def read(self, columns: Columns) -> Sequence[None]:
        return [None] * len(columns.table)


def _read(
    path: str | Path,
    kind: Kind,
    columns: Mapping[str, str | None] | None,
    audio_root: str | Path | None,
    speaker_pattern: str | None,
    key: str,
    layout: str | None,
) -> Reading:
    root = None if audio_root is None else user_path(f"{key}.audio_root", audio_root)
    source = Source(user_path(f"{key}.path", path), kind, {} if columns is None else columns, root, layout, key)
    _check_columns(source.given_columns, source.fields, f"{key}.columns")
    reading = read_layout(source)
    if speaker_pattern is None:
        return reading
    return replace(reading, entries=_with_speakers(reading.entries, str(speaker_pattern), f"{key}.speaker_pattern"))


def _check_columns(columns: object, fields: Collection[str], key: str) -> None:
    if not isinstance(columns, Mapping):
        raise InputError(f"{key} must give a column's name for a field, as in {key}.label=species, not {columns!r}")
    for field, name in columns.items():
        if field not in fields and name is not None:
            raise InputError(f"{key}.{field} is not a field; the fields are {', '.join(fields)}")
        if not isinstance(name, str | int | float | None):
            raise InputError(f"{key}.{field} must be the name of one column, not {name!r}")


def _with_training_split(reading: Reading) -> Reading:
    """Corpora such as DCASE's come as `development` and `evaluation`, and the first is for training."""
    splits = {entry.split for entry in reading.entries}
    if splits & {None, "train"}:
        return reading
    first = "valid" if "valid" in splits else "test"
    entries = [replace(entry, split="train") if entry.split == first else entry for entry in reading.entries]
    return replace(reading, entries=entries).noting(f"Nothing is named train, so the {first} split is trained on.")


def _split_by_fold(reading: Reading, asked: Mapping[str, Folds]) -> Reading:
    """Take the splits that were not given from the training folds, by default from the last ones."""
    entries, guesses = reading.entries, []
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
            guesses.append(f"Fold {free_folds[-1]} is the {part} split (data.{part}_fold).")
            parts[free_folds.pop()] = part
    if not parts:
        return reading
    if unplaced := [entries[row] for row, fold in pool.items() if not fold and not entries[row].problem]:
        raise InputError(f"{unplaced[0]} has no fold; give every row one, or set data.columns.fold=none")
    placed = [replace(e, split=parts.get(pool[row], "train")) if row in pool else e for row, e in enumerate(entries)]
    return replace(reading, entries=placed).noting(*guesses)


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
