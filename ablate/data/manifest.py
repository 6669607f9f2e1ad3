"""A table with a row for each clip or event: NeMo, Common Voice, ESC-50, UrbanSound8K, DESED, or the user's own."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ablate.data.clip import Clip
from ablate.data.columns import USUAL_COLUMNS, Columns
from ablate.data.entries import SPLIT_NAMES, Entry
from ablate.data.kinds import Kind
from ablate.errors import InputError


def read_manifest(
    path: Path, kind: Kind, given: Mapping[str, str | None], audio_root: Path | None, key: str
) -> list[Entry]:
    """`given` holds the user's own names for columns, from the config key `key`."""
    columns = Columns.read(path, fields_of(kind), given, key)
    columns.require("path")
    kind.check_columns(columns)

    table = columns.table
    files = [cell.replace("\\", "/") for cell in table.columns[columns.found["path"]]]
    readers = {"label": columns.names, "text": columns.texts, "speaker": columns.names, "group": columns.names}
    labels: dict[str, Sequence[Any]] = {field: read(field) for field, read in readers.items() if field != kind.field}
    labels[kind.field] = kind.read(columns)
    folds, splits = columns.names("fold"), _splits(columns)
    paths = _locate(files, folds, path, audio_root)
    common = os.path.commonpath([file.parent for file in paths])
    rows = [
        Entry(
            Clip(
                name=Path(os.path.relpath(paths[row], common)).as_posix(),
                **{field: values[row] for field, values in labels.items()},
            ),
            paths[row],
            where=f"{path.name} line {table.lines[row]}",
            split=splits[row],
            fold=folds[row],
            problem="" if files[row] else "the row names no file",
        )
        for row in range(len(table))
    ]
    return kind.gather(rows, columns)


def fields_of(kind: Kind) -> dict[str, Sequence[str]]:
    """Every field that a manifest can have for this kind of label, with the usual names of its column."""
    return USUAL_COLUMNS | {field: names for field, names in kind.usual_columns.items() if field not in USUAL_COLUMNS}


def _splits(columns: Columns) -> Sequence[str | None]:
    table, column = columns.table, columns.found.get("split")
    if column is None or not any(table.columns[column]):
        return [None] * len(table)
    for row, cell in enumerate(table.columns[column]):
        if not cell:
            raise InputError(f"{table.where(row)} has no {column}; give every row one, or remove the row")
        if cell.casefold() not in SPLIT_NAMES:
            raise InputError(
                f"{table.where(row)}: {column} must be train, valid or test, not {cell!r}; "
                f"for folds, set {columns.key}.fold={column} {columns.key}.split=none"
            )
    return [SPLIT_NAMES[cell.casefold()] for cell in table.columns[column]]


def _locate(files: list[str], folds: Sequence[str | None], table: Path, audio_root: Path | None) -> list[Path]:
    """Relative paths start at the table or the audio root, or in the subfolder where a known corpus keeps its audio."""
    home = audio_root or table.parent
    roots = [home, home / "clips", home / "audio"]
    if not audio_root and (metadata := [n for n, part in enumerate(home.parts) if part in ("meta", "metadata")]):
        beside = Path(*home.parts[: metadata[-1]], "audio", *home.parts[metadata[-1] + 1 :])
        roots += [beside, beside / table.stem]

    def place(layout: tuple[Path, bool], row: int) -> Path:
        root, by_fold = layout
        return (root / f"fold{folds[row]}" if by_fold else root) / os.path.expanduser(files[row])  # noqa: PTH111

    sample = range(0, len(files), len(files) // 20 + 1)
    layouts = [(root, by_fold) for by_fold in (False, True) for root in roots]
    best = max(layouts, key=lambda layout: sum(os.path.isfile(place(layout, row)) for row in sample))  # noqa: PTH113
    return [place(best, row) for row in range(len(files))]
