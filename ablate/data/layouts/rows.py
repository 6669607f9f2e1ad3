"""From the rows of a table, read or made by a layout, to labelled clips."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ablate.data.clip import Clip
from ablate.data.columns import TAG_COLUMNS, TIME_FIELDS, Columns
from ablate.data.entries import Entry, Reading, ReadingNotes, split_named
from ablate.data.layouts.source import Source
from ablate.errors import InputError
from ablate.files import short_names

_NO_VALUE = frozenset({"NA", "N/A", "n/a", "#N/A", "<NA>", "nan", "NaN", "NULL"})  # as R, pandas or Excel put it


def unlabelled(source: Source, columns: Columns, paths: Sequence[Path | None]) -> list[Entry]:
    """An entry for each row, named by its path below the folder that holds all the audio."""
    table, names = columns.table, short_names(filter(None, paths))
    home, folder = source.audio_root or table.path.parent, ""
    for file, name in list(names.items())[:1]:
        folder = file.relative_to(home).as_posix().removesuffix(name) if file.is_relative_to(home) else ""
    places = (f"{table.path.name} line {line}" for line in table.lines)
    return [
        Entry(Clip(names[path]), path, where, folder=folder if folder.endswith("/") else "")
        if path
        else Entry(Clip(""), table.path, where, problem="the row names no file")
        for path, where in zip(paths, places, strict=True)
    ]


def labelled(source: Source, columns: Columns, rows: Sequence[Entry]) -> Reading:
    """Give each row's entry its labels, split and fold, and let the kind of label make clips of them."""
    kind = source.kind
    if not source.labels_in_names:
        kind.check_columns(columns)
    readers = {"label": columns.names, "text": columns.texts, "speaker": columns.names, "group": columns.names}
    if columns.found.get("label") in TAG_COLUMNS and kind.field != "events":
        del readers["label"]  # a list of tags is no class
    labels: dict[str, Sequence[Any]] = {field: read(field) for field, read in readers.items() if field != kind.field}
    labels[kind.field] = [None] * len(rows) if source.labels_in_names else kind.read(columns)
    folds, splits = columns.names("fold"), _splits(columns)
    rows = [
        replace(
            entry,
            clip=Clip(entry.clip.name, **{field: values[row] for field, values in labels.items()}),
            split=splits[row] or entry.split,
            fold=folds[row],
        )
        for row, entry in enumerate(rows)
    ]
    entries = columns.segments(rows) if source.labels_in_names else kind.gather(rows, columns)
    reading = Reading(entries, _findings(columns, entries))
    if question := "offset" not in columns and columns.unread_times(rows):
        return reading.noting(f"Each row was given the whole of its file, although rows share files. {question}")
    return reading


def _splits(columns: Columns) -> Sequence[str | None]:
    table, column = columns.table, columns.found.get("split")
    if column is None or not any(table.columns[column]):
        return [None] * len(table)
    splits = {cell: split_named(cell) for cell in set(table.columns[column])}
    for row, cell in enumerate(table.columns[column]):
        if not cell:
            raise InputError(f"{table.where(row)} has no {column}; give every row one, or remove the row")
        if not splits[cell]:
            raise InputError(
                f"{table.where(row)}: {column} must be train, valid or test, not {cell!r}; to ignore it, set "
                f"{columns.key}.split=none, and for folds also {columns.key}.fold={column}"
            )
    return [splits[cell] for cell in table.columns[column]]


def _findings(columns: Columns, entries: Sequence[Entry]) -> ReadingNotes:
    is_timed = any(entry.offset or entry.duration or entry.clip.events for entry in entries)
    used = {field: column for field, column in columns.found.items() if is_timed or field not in TIME_FIELDS}
    guesses = []
    if columns.table.encoding == "cp1252":
        guesses.append(f"{columns.table.path.name} was read as Windows-1252. If letters look wrong, save it as UTF-8.")
    for field in ("label", "speaker", "group"):
        if field in used and (marks := _NO_VALUE.intersection(columns.table.columns[used[field]])):
            guesses.append(f"{min(marks)} in {used[field]} was taken for a name. If it means none, empty those cells.")
    if any(entry.maybe_whole and entry.offset for entry in entries):
        guesses.append("A file that is no longer than the segment in its row counts as already cut, and is used whole.")
    return ReadingNotes(
        used_columns=tuple(used.items()),
        unused_columns=tuple(column for column in columns.table.columns if column not in used.values()),
        guesses=tuple(guesses),
    )
