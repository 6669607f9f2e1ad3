"""BirdNET's CSV files: its own, and those for Kaleidoscope and R. Its other outputs are Raven's and Audacity's."""

import re
from collections.abc import Iterator
from pathlib import Path

from ablate.data.columns import Columns
from ablate.data.entries import Reading
from ablate.data.layouts.annotations import TEXT_SUFFIXES, Stretch, files_of, read_annotations
from ablate.data.layouts.raven import with_columns
from ablate.data.layouts.source import Source
from ablate.errors import InputError
from ablate.tables import column_name, first_lines

_COLUMNS: dict[str, list[str]] = {
    "start": ["Start (s)", "start", "offset"],
    "end": ["End (s)", "end"],
    "duration": ["duration"],
    "offset": [],  # Kaleidoscope's is a start
    "path": ["File", "filepath", "IN FILE"],
    "label": ["Common name"],
}


def fits(source: Source) -> bool:
    return not source.given_columns.get("onset") and bool(files_of(source, TEXT_SUFFIXES, _is_detections))


def read(source: Source) -> Reading:
    expected = [name for names in _COLUMNS.values() for name in names]
    files = files_of(source, TEXT_SUFFIXES, _is_detections)
    tables = {file: source.columns(source.read_table(file, *expected, may_be_empty=True), **_COLUMNS) for file in files}
    stretches = {file: list(_stretches(columns)) if len(columns.table) else [] for file, columns in tables.items()}
    return with_columns(read_annotations(source, stretches), list(tables.values()), list(_COLUMNS))


def _is_detections(file: Path) -> bool:
    rows = ({column_name(cell.strip('"')) for cell in re.split("[,;|\t]", line)} for line in first_lines(file))
    return any(
        {"scientific_name", "common_name", "confidence"} <= row and row & {"start_(s)", "start", "in_file"}
        for row in rows
    )


def _stretches(columns: Columns) -> Iterator[Stretch]:
    table = columns.table
    columns.require("label")
    folders = table.columns.get("folder") or [""] * len(table)  # Kaleidoscope's, which holds the file
    rows = zip(columns.times(), columns.names("label"), folders, columns.texts("path"), strict=True)
    for row, ((start, end), label, folder, file) in enumerate(rows):
        if start is None or end is None:
            raise InputError(f"{table.where(row)} has no start or end; give it both, or remove the row")
        recording = f"{folder}/{file}" if folder and file else file or ""
        stretch = Stretch(f"line {table.lines[row]}", start, round(end, 9), label or "", recording)
        yield Stretch("", recording=recording) if label == "nocall" else stretch
