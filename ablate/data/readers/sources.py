"""The user's own files, in any layout and in one piece or a piece for each split."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ablate.data.checks import RULES, some, user_path
from ablate.data.columns import TIME_FIELDS, USUAL_COLUMNS, Columns
from ablate.data.corpus import Corpus
from ablate.data.entries import SPLIT_NAMES, Entry, Reading
from ablate.data.kinds import LABEL, Kind, as_kind
from ablate.data.layouts.known import fitting_layouts
from ablate.data.layouts.parts import parts_of
from ablate.data.layouts.paths import relocated
from ablate.data.layouts.patterns import find_in_names, pattern_hint
from ablate.data.layouts.recognise import read_layout
from ablate.data.layouts.source import Source
from ablate.data.layouts.splits import split_by_file_names
from ablate.data.layouts.subfolders import table_hint
from ablate.data.loading.pipeline import Options, load
from ablate.errors import InputError
from ablate.tables import table_of

Folds = int | str | Sequence[int | str] | None

_MOST_RELABELLED = 0.1  # of the clips. If more are copies under another label, the labels are versions of a corpus.


def load_files(
    path: str | Path | None = None,
    *,
    kind: str,
    train: str | Path | None = None,
    valid: str | Path | None = None,
    test: str | Path | None = None,
    columns: Mapping[str, str | None] | None = None,
    audio_root: str | Path | None = None,
    label_pattern: str | None = None,
    speaker_pattern: str | None = None,
    tag_commas: str | None = None,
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
        label_pattern, speaker_pattern: a regular expression whose one group finds that in a file's name.
        tag_commas: whether `cat, bird` is two tags (`split`) or one (`keep`); needed only where that is in doubt.
        valid_fold, test_fold: the fold or folds to hold out; by default the last two.
        layout: the layout's name, such as `audiofolder`; needed only where more than one fits.
        options: `sample_rate`, `duration`, `fit`, `window`, `max_hours`, `skip_bad`, `valid_share`, `test_share`,
            `seed`, `rules` and `channels`, as the manual describes them under `data.`.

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

    names: dict[str, Any] = {"label_pattern": label_pattern, "speaker_pattern": speaker_pattern}
    shared: dict[str, Any] = {"tag_commas": tag_commas, "skip_bad": settings.skip_bad, "rules": settings.rules}

    if settings.scored and settings.scored.labels and not any([*names.values(), columns and any(columns.values())]):
        labels = _may_have_labels(Source(user_path("data.path", main), kind, {}, layout=layout))
        settings = replace(settings, scored=replace(settings.scored, labels=labels))
    needs_labels = not settings.scored or settings.scored.labels

    def read(source: str | Path, part: str | None) -> Reading:
        found, as_what = user_path(f"data.{part or 'path'}", source), kind if needs_labels else LABEL
        reading = _read(
            found, as_what, columns, audio_root, layout=layout, needs_labels=needs_labels, **names, **shared
        )
        if not part:
            is_audiofolder = {"subfolders", "audiofolder"} >= set(reading.findings.layouts)
            if is_audiofolder and settings.rules > 1 and valid is None and test is None:
                reading = split_by_file_names(reading)
            return _with_training_split(reading) if found.is_dir() else reading
        if len({entry.split for entry in reading.entries}) > 1:
            raise InputError(f"data.{part} names {source}, which holds several splits; name it with data.path")
        return replace(reading, entries=[replace(entry, split=part) for entry in reading.entries])

    try:
        reading = read(main, "train" if path is None else None)
    except InputError as error:
        if settings.scored and needs_labels:
            raise InputError(f"{error}\nTo score a model without labels, add labels=false.") from error
        raise
    for part, source in {"valid": valid, "test": test}.items():
        if source is None:
            continue
        if any(entry.split == part for entry in reading.entries):
            raise InputError(f"data.path already has a {part} split; drop data.{part}")
        reading = Reading.of([reading, read(source, part)])
    if settings.scored:
        asked = {"test": test_fold, "valid": valid_fold}
        reading = _split_by_fold(reading, asked) if settings.scored.split else reading
        return load(_name(user_path("data.path", main)), reading.entries, kind, settings, reading.findings)
    _check_there_are_labels(reading.entries, kind)
    named = {
        SPLIT_NAMES.get((name or "").casefold()) for entry in reading.entries for name in (entry.split, entry.fold)
    }
    has_folds = any(entry.fold for entry in reading.entries)
    reading = _split_by_fold(reading, {"test": test_fold, "valid": valid_fold})
    corpus = load(_name(user_path("data.path", main)), reading.entries, kind, settings, reading.findings)
    if reading.findings.layouts == ("subfolders",) and layout is None and label_pattern is None:
        _check_subfolders_differ(corpus, kind)
    # A table's folds keep related clips together, and without groups nothing else says which those are.
    would_leak = has_folds and not corpus.splits["valid"].group_count
    return replace(corpus, may_rotate=valid_fold is None and "valid" not in named and not would_leak)


def read_source(path: str | Path, kind: str, *settings: Any, **named: Any) -> list[Entry]:
    """The entries of a table or folder. The settings are those of `_read`."""
    return _read(path, as_kind(kind), *settings, **named).entries


def list_files(path: str | Path, columns: Any = None, **settings: Any) -> list[Path]:
    """The audio files of a source, whatever kind of label it gives."""
    if isinstance(columns, Mapping):
        columns = {field: name for field, name in columns.items() if field in USUAL_COLUMNS}
    settings |= {"label_pattern": None, "speaker_pattern": None}
    entries = read_source(path, LABEL, columns, **settings, needs_labels=False)
    return [file for file in dict.fromkeys(entry.path for entry in entries) if file.is_file()]


def _read(
    path: str | Path,
    kind: Kind,
    columns: Mapping[str, str | None] | None = None,
    audio_root: str | Path | None = None,
    key: str = "data",
    layout: str | None = None,
    *,
    label_pattern: str | None = None,
    speaker_pattern: str | None = None,
    tag_commas: str | None = None,
    skip_bad: bool = False,
    rules: int = RULES,
    needs_labels: bool = True,
) -> Reading:
    """Errors name the other arguments as settings under the config key `key`."""
    if tag_commas not in (None, "split", "keep"):
        raise InputError(f"{key}.tag_commas must be split or keep, not {tag_commas!r}")
    if label_pattern is not None and kind.field == "events":
        raise InputError(f"{key}.label_pattern cannot give {kind.plural}; drop it")
    root = None if audio_root is None else user_path(f"{key}.audio_root", audio_root)
    source = Source(user_path(f"{key}.path", path), kind, {} if columns is None else columns, root, layout, key)
    _check_columns(source.given_columns, source.fields, f"{key}.columns")
    has_speakers = kind.field == "speaker" and speaker_pattern is not None
    in_names = label_pattern is not None or has_speakers or not needs_labels
    source = replace(source, labels_in_names=in_names, tag_commas=tag_commas, rules=rules)
    reading = relocated(source, read_layout(source))

    entries = reading.entries
    for setting, pattern in {"label_pattern": label_pattern, "speaker_pattern": speaker_pattern}.items():
        if pattern is not None:
            found = find_in_names(entries, str(pattern), f"{key}.{setting}", skip_bad, rules)
            field = kind.field if setting == "label_pattern" else "speaker"
            values: Sequence[Any] = _labels(source, found) if setting == "label_pattern" else found
            entries = [
                replace(entry, clip=replace(entry.clip, **{field: value}))
                if text
                else replace(entry, problem=entry.problem or f"{setting} finds nothing in its name")
                for entry, text, value in zip(entries, found, values, strict=True)
            ]
    return replace(reading, entries=entries)


def _labels(source: Source, texts: Sequence[str | None]) -> Sequence[Any]:
    """What the kind makes of these parts of names, as if they were a column of a table."""
    field = source.label_field
    table = table_of(source.path, enumerate(({field: text} for text in texts), 1))
    return source.kind.read(Columns(table, {field: field}, f"{source.key}.columns", tag_commas=source.tag_commas))


def _may_have_labels(source: Source) -> bool:
    """Only where nothing could be one are the clips taken as unlabelled. Otherwise reading them says what is amiss."""
    if source.layout or fitting_layouts(source):
        return True
    if source.path.is_file():
        columns = source.columns(source.read_table(source.path))
        beside_labels = {"path", "speaker", "group", "split", "fold", *TIME_FIELDS} - {source.kind.field}
        return not set(columns.table.columns) <= {name for key, name in columns.found.items() if key in beside_labels}
    folders = {tuple(part for part in file.parent.parts if part.casefold() not in SPLIT_NAMES) for file in source.audio}
    return bool(table_hint(source) or (source.subfolder_for_each and len(folders) > 1) or parts_of(source))


def _check_there_are_labels(entries: Sequence[Entry], kind: Kind) -> None:
    """Before any audio is decoded, and with what the names suggest."""
    labels = {getattr(entry.clip, kind.field) for entry in entries} if kind.subfolder_for_each else set()
    if len(labels - {None}) == 1:
        names = [entry.clip.name for entry in entries]
        inner = {name.split("/")[1] for name in names if name.count("/") > 1}
        hint = f" If they are the folders within it ({some(inner)}), point data.path at it." if len(inner) > 1 else ""
        raise InputError(
            f"The data has one {kind.subfolder_for_each} ({some(labels - {None})}), and needs two or more.{hint}"
            + pattern_hint(names, "data.speaker_pattern" if kind.field == "speaker" else "data.label_pattern")
        )


def _check_subfolders_differ(corpus: Corpus, kind: Kind) -> None:
    clips = [clip for split in corpus.splits.values() for clip in split.clips]
    labels = defaultdict(set)
    for clip in clips:
        labels[clip.key or clip.name].add(getattr(clip, kind.field))
    mixed = [names for names in labels.values() if len(names) > 1]
    if len(mixed) > max(_MOST_RELABELLED * len(labels), 2):
        raise InputError(
            f"{len(mixed):,} recordings are in more than one of the subfolders {some(set().union(*mixed))}, so those "
            "look like versions of a corpus. Point data.path at one or, if they are what is to be learnt, set "
            "data.layout=subfolders"
        )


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


def _name(path: Path) -> str:
    """A generic name such as index.csv says less than the folder that holds it."""
    generic = path.stem.lower() in {*SPLIT_NAMES, "index", "manifest", "metadata"}
    return (path.parent.name if generic else path.name) or path.name
