"""Hugging Face's AudioFolder: audio with a `metadata.csv` at the top or in any folders, and splits in the paths."""

import re
from dataclasses import replace
from pathlib import Path

from ablate.data.columns import Columns
from ablate.data.entries import Entry, Reading
from ablate.data.layouts.paths import locate
from ablate.data.layouts.rows import labelled, unlabelled
from ablate.data.layouts.source import Source
from ablate.data.layouts.splits import split_by_paths
from ablate.errors import InputError

_METADATA = ("metadata.csv", "metadata.jsonl", "metadata.parquet")


def fits(source: Source) -> bool:
    """Not if the table lacks the labels, and subfolders can give them."""
    tables = [file for file in source.files if file.name.lower() in _METADATA]
    if not tables:
        return False
    if source.layout == "audiofolder" or (source.path.is_dir() and any(source.given_columns.values())):
        return True
    may_be_subfolders = source.path.is_dir() and source.subfolder_for_each
    try:
        columns = _columns(source, tables[0])
        if may_be_subfolders:
            source.kind.check_columns(columns)
    except InputError:
        return not may_be_subfolders
    return any(map(_names_files, columns.table.columns))


def read(source: Source) -> Reading:
    is_file = source.path.is_file()
    tables = [file for file in source.files if is_file or file.name.lower() in _METADATA]
    reading = Reading.of(_read_table(source, table) for table in tables)
    if not is_file:
        used = {*tables, *(entry.path for entry in reading.entries)}
        entries = [replace(e, clip=replace(e.clip, name=_name(source, e))) for e in reading.entries]
        reading = replace(reading, entries=entries).noting(passed_over=source.unused(used, "not in the metadata"))
    return split_by_paths(reading, source.audio_root or (source.path.parent if is_file else source.path))


def _names_files(column: str) -> bool:
    return bool(re.fullmatch(r"(\w+_)?file_name", column))


def _columns(source: Source, path: Path) -> Columns:
    table = source.read_table(path)
    own, usual = sorted(filter(_names_files, table.columns), key=len), source.fields["path"]
    return source.columns(table, path=[*own, *usual] if source.path.is_dir() else [*usual, *own])


def _read_table(source: Source, path: Path) -> Reading:
    columns = _columns(source, path)
    paths, guesses = locate(source, columns)
    return labelled(source, columns, unlabelled(source, columns, paths)).noting(*guesses)


def _name(source: Source, entry: Entry) -> str:
    """With the folders above its own table, or two tables could give one name."""
    if not entry.path.is_relative_to(source.path):
        return entry.clip.name
    return source.name(entry.path) + entry.clip.name.rpartition(entry.path.name)[2]
