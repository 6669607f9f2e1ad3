"""Raven's selection tables, one for each recording or one for many. A selection has a row for each view."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from ablate.data.columns import Columns
from ablate.data.entries import Reading
from ablate.data.layouts.annotations import TEXT_SUFFIXES, Stretch, files_of, read_annotations
from ablate.data.layouts.source import Source
from ablate.errors import InputError
from ablate.tables import Table, column_name, first_lines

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
    return not is_mapped and bool(files_of(source, TEXT_SUFFIXES, _is_selections))


def read(source: Source) -> Reading:
    expected = [name for names in _COLUMNS.values() for name in names]
    files = files_of(source, TEXT_SUFFIXES, _is_selections)
    tables = {file: source.read_table(file, *expected, may_be_empty=True) for file in files}
    usual = {field: [*names, *source.fields[field]] for field, names in _COLUMNS.items()}
    usual["offset"] = _COLUMNS["offset"]
    ranked = _label_columns(source, list(tables.values()), list(map(column_name, usual["label"])))
    columns = {file: source.columns(table, **usual | {"label": ranked}) for file, table in tables.items() if len(table)}
    stretches = {file: list(_stretches(columns[file])) if file in columns else [] for file in files}
    return with_columns(read_annotations(source, stretches), list(columns.values()), list(_COLUMNS))


def with_columns(reading: Reading, tables: Sequence[Columns], fields: Sequence[str]) -> Reading:
    """The reading, with a record of the columns that gave these fields and of those that were not used."""
    used = {(field, each.found[field]): None for each in tables for field in fields if field in each}
    unused = {name: None for each in tables for name in each.table.columns if name not in {n for _, n in used}}
    return reading.noting(used_columns=used, unused_columns=[name for name in unused if name != "channel"])


def _is_selections(file: Path) -> bool:
    return any(re.search(r"begin time \(s\)", line, re.IGNORECASE) for line in first_lines(file))


def _label_columns(source: Source, tables: Sequence[Table], names: Sequence[str]) -> list[str]:
    """The fullest first, over all tables. Raven's own Annotation column often holds remarks beside the user's."""
    filled = Counter({name: sum(sum(map(bool, t.columns.get(name, ()))) for t in tables) for name in names})
    ranked = [name for name, _ in filled.most_common()]
    if source.given_columns.get("label"):
        return ranked
    for table in tables:
        best, *others = [name for name in ranked if name in table.columns] or [""]
        for other in (name for name in others if any(table.columns[name])):
            ours, theirs = table.columns[best], table.columns[other]
            is_rival = best == "annotation" and filled[other] == filled[best] and ours != theirs
            if is_rival or (not any(ours) and filled[other] > 1):
                raise InputError(
                    f"The labels of {table.path} may be in {best} or in {other}; "
                    f"say which, as in {source.key}.columns.label={other}"
                )
    return ranked


def _stretches(columns: Columns) -> Iterator[Stretch]:
    table = columns.table
    for field in ("start", "end", "label"):
        columns.require(field)
    recordings = [name or "" for name in columns.texts("path")]
    if "offset" not in columns:
        _check_times_start_anew(columns, recordings)
    times = list(zip(columns.seconds("start"), columns.seconds("end"), columns.seconds("offset"), strict=True))
    # BirdNET listens to the mean of the channels, yet always writes 1. A table with no call in it gets a dummy row.
    is_birdnets = {"confidence", "species_code"} <= set(table.columns)
    has_channels = "channel" in table.columns and not is_birdnets
    channels = _channels(table, recordings, times) if has_channels else [None] * len(table)
    for row, ((start, end, offset), label) in enumerate(zip(times, columns.names("label"), strict=True)):
        if start is None or end is None:
            raise InputError(f"{table.where(row)} has no begin or end time; give it both, or remove the row")
        if offset is not None:  # begin and end count from the first of the files that were open together
            start, end = offset, round(offset + end - start, 9)
        stretch = Stretch(f"line {table.lines[row]}", start, end, label or "", recordings[row], channels[row])
        is_dummy = is_birdnets and table.columns["species_code"][row] == "nocall"
        yield Stretch("", recording=recordings[row]) if is_dummy else stretch


def _channels(table: Table, recordings: Sequence[str], times: Sequence[object]) -> list[int | None]:
    """Each row's channel from 0, or None in a recording whose every selection spans several."""
    numbers = table.numbers("channel")
    spans: dict[str, dict[object, set[float | None]]] = defaultdict(lambda: defaultdict(set))
    for row, (recording, time, number) in enumerate(zip(recordings, times, numbers, strict=True)):
        if number is not None and not (number >= 1 and number.is_integer()):
            raise InputError(f"{table.where(row)}: channel must be a whole number from 1, not {number:g}")
        spans[recording][time].add(number)
    mixed = {name for name, selections in spans.items() if all(len(each) > 1 for each in selections.values())}
    return [None if name in mixed else int(number or 1) - 1 for name, number in zip(recordings, numbers, strict=True)]


def _check_times_start_anew(columns: Columns, recordings: list[str]) -> None:
    """Times that run on from one file to the next cannot be placed without the files' order and lengths."""
    order = [name for _, name in sorted(zip((s or 0 for s in columns.seconds("start")), recordings, strict=True))]
    if 0 < sum(before != after for before, after in pairwise(order)) == len(set(recordings)) - 1:
        raise InputError(
            f"The times in {columns.table.path} may run on from one recording to the next. In Raven, add the "
            f"measurement File Offset (s) or, if each recording starts at 0, set '{columns.key}.offset=Begin Time (s)'"
        )
