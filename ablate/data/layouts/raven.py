"""Raven's selection tables, one for each recording or one for many. A selection has a row for each view."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

from ablate.data.columns import Columns
from ablate.data.entries import Findings, Reading
from ablate.data.layouts.annotations import Stretch, read_annotations, text_files
from ablate.data.layouts.source import Source
from ablate.errors import InputError
from ablate.tables import column_name, first_lines

_COLUMNS = {
    "start": ["Begin Time (s)"],
    "end": ["End Time (s)"],
    "offset": ["File Offset (s)"],
    "path": ["Begin Path", "Begin File"],
    "label": ["Annotation", "Species", "Common Name", "Species Code", "Call Type"],
}


def fits(source: Source) -> bool:
    """Not if the user has said which columns hold the times, as for any table."""
    is_mapped = any(source.given_columns.get(field) for field in ("onset", "start"))
    return not is_mapped and any(map(_is_selections, text_files(source)))


def read(source: Source) -> Reading:
    files = [
        file for file in text_files(source) if file == source.path or _is_selections(file) or not first_lines(file)
    ]
    found: list[Findings] = []
    reading = read_annotations(source, files, partial(_stretches, source, found))
    return replace(reading, findings=Findings.of([reading.findings, *found]))


def _is_selections(file: Path) -> bool:
    return any(re.search(r"begin time \(s\)", line, re.IGNORECASE) for line in first_lines(file))


def _stretches(source: Source, found: list[Findings], file: Path) -> Iterator[Stretch]:
    """Adds the columns that it used to `found`."""
    table = source.read_table(file, *(name for names in _COLUMNS.values() for name in names), may_be_empty=True)
    if not len(table):
        return
    usual = {field: [*names, *source.fields[field]] for field, names in _COLUMNS.items()} | {
        "offset": _COLUMNS["offset"]
    }
    # Raven adds an Annotation column that often stays empty beside the user's own.
    usual["label"].sort(key=lambda name: not any(table.columns.get(column_name(name), ())))
    columns = source.columns(table, **usual)
    for field in ("start", "end", "label"):
        columns.require(field)
    used = {field: columns.found[field] for field in _COLUMNS if field in columns}
    unused = tuple(name for name in table.columns if name not in used.values())
    found.append(Findings(used_columns=tuple(used.items()), unused_columns=unused))

    recordings = [name or "" for name in columns.texts("path")]
    if "offset" not in columns:
        _check_times_start_anew(columns, recordings)
    rows = zip(columns.seconds("start"), columns.seconds("end"), columns.seconds("offset"), strict=True)
    for row, ((start, end, offset), label) in enumerate(zip(rows, columns.names("label"), strict=True)):
        if start is None or end is None:
            raise InputError(f"{table.where(row)} has no begin or end time; give it both, or remove the row")
        if offset is not None:  # begin and end count from the first of the files that were open together
            start, end = offset, round(offset + end - start, 9)
        yield Stretch(table.lines[row], start, end, label or "", recordings[row])


def _check_times_start_anew(columns: Columns, recordings: list[str]) -> None:
    """Times that run on from one file to the next cannot be placed without the files' order and lengths."""
    order = [name for _, name in sorted(zip((s or 0 for s in columns.seconds("start")), recordings, strict=True))]
    if 0 < sum(before != after for before, after in pairwise(order)) == len(set(recordings)) - 1:
        raise InputError(
            f"The times in {columns.table.path} may run on from one recording to the next. In Raven, add the "
            f"measurement File Offset (s) or, if each recording starts at 0, set '{columns.key}.offset=Begin Time (s)'"
        )
