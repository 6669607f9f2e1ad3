"""A table with a row for each clip or event: NeMo, Common Voice, ESC-50, UrbanSound8K, DESED, or the user's own."""

import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ablate.augment import Event
from ablate.data.corpus import Clip
from ablate.data.entries import SPLIT_NAMES, Entry
from ablate.tables import Table, column_name, read_table

# The names that each field usually goes by. The first that a table has is used.
USUAL_COLUMNS = {
    "path": ["path", "audio_filepath", "filename", "slice_file_name", "file_name", "filepath", "file_path", "file"],
    "label": ["label", "category", "event_label", "class"],
    "text": ["text", "sentence", "transcript", "transcription"],
    "speaker": ["speaker", "client_id", "speaker_id"],
    "group": ["group", "freesound_id", "src_file", "fsid"],
    "onset": ["onset"],
    "offset": ["offset"],
    "duration": ["duration"],
    "split": ["split"],
    "fold": ["fold"],
}


def read_manifest(
    path: Path, kind: str | None, columns: Mapping[str, str | None], audio_root: Path | None
) -> list[Entry]:
    if unknown := set(columns) - set(USUAL_COLUMNS):
        raise ValueError(f"columns.{unknown.pop()} is not a field; the fields are {', '.join(USUAL_COLUMNS)}")
    mapped = {field: column_name(str(name)) for field, name in columns.items() if name is not None}
    table = read_table(path, [*mapped.values(), *(name for names in USUAL_COLUMNS.values() for name in names)])
    names = _find_columns(table, mapped, kind)

    def cells(field: str) -> Sequence[str | None]:
        return [_tidy(cell) or None for cell in table.columns[names[field]]] if field in names else [None] * len(table)

    def numbers(field: str) -> Sequence[float | None]:
        return table.numbers(names[field]) if field in names else [None] * len(table)

    files = [cell.replace("\\", "/") for cell in table.columns[names["path"]]]
    labels, speakers, groups, folds = (_whole(cells(field)) for field in ("label", "speaker", "group", "fold"))
    texts = cells("text")
    if kind == "speaker" and "speaker" not in names:
        speakers = labels  # as NeMo writes its speaker manifests
    paths = _locate(files, folds, path, audio_root)
    common = os.path.commonpath([file.parent for file in paths])
    splits = _splits(table, names.get("split"))
    entries = [
        Entry(
            Clip(
                name=Path(os.path.relpath(paths[row], common)).as_posix(),
                label=labels[row],
                text=texts[row],
                speaker=speakers[row],
                group=groups[row],
            ),
            paths[row],
            where=f"{path.name} line {table.lines[row]}",
            split=splits[row],
            fold=folds[row],
            problem="" if files[row] else "the row names no file",
        )
        for row in range(len(table))
    ]
    if "onset" in names:
        onsets = numbers("onset")
        if "offset" in names:
            return _gather_events(entries, onsets, numbers("offset"))
        ends = [None if a is None or b is None else a + b for a, b in zip(onsets, numbers("duration"), strict=True)]
        return _gather_events(entries, onsets, ends)
    if "offset" in names:
        return list(map(_segment, entries, numbers("offset"), numbers("duration")))
    return entries


def _tidy(cell: str) -> str:
    """One spelling for text that looks the same: single plain spaces, and accents composed with their letters."""
    return " ".join(unicodedata.normalize("NFC", cell).split())


def _whole(names: Sequence[str | None]) -> list[str | None]:
    """Spreadsheets and pandas write fold, class or speaker 1 as 1.0 or 1,00."""
    return [name and re.sub(r"^(\d+)[.,]00?$", r"\1", name) for name in names]


def _find_columns(table: Table, mapped: Mapping[str, str], kind: str | None) -> dict[str, str]:
    found = f"its columns are {', '.join(table.columns)}"
    names = {}
    for field, usual in USUAL_COLUMNS.items():
        if mapped.get(field) == "none":
            continue
        if field in mapped and mapped[field] not in table.columns:
            raise ValueError(f"{table.path} has no column {mapped[field]} (columns.{field}); {found}")
        if present := [name for name in ([mapped[field]] if field in mapped else usual) if name in table.columns]:
            names[field] = present[0]

    if "path" in names and "onset" not in names and (kind == "events" or _is_weak(table, names, kind)):
        raise ValueError(
            f"{table.path} has weak labels: no onset column says when each event happens. Event detection needs "
            "onset and offset (if they have other names, set data.columns.onset and data.columns.offset)"
        )
    if "onset" in names and kind not in ("events", None):
        raise ValueError(
            f"{table.path} lists events, as it has an onset column; use task=events, or select segments with "
            "data.columns.onset=none and the columns offset and duration"
        )
    needed = ["path", *([] if kind is None else ["label", "offset"] if kind == "events" else [kind])]
    stand_ins = {"speaker": "label", "offset": "duration"}
    for field in needed:
        if field not in names and stand_ins.get(field) not in names:
            raise ValueError(f"{table.path} has no {field} column; {found}. Name it with data.columns.{field}=NAME")
    return names


def _is_weak(table: Table, names: Mapping[str, str], kind: str | None) -> bool:
    return kind == "label" and "label" not in names and "event_labels" in table.columns


def _splits(table: Table, column: str | None) -> Sequence[str | None]:
    if column is None or not any(table.columns[column]):
        return [None] * len(table)
    for row, cell in enumerate(table.columns[column]):
        if not cell:
            raise ValueError(f"{table.where(row)} has no {column}; give every row one, or remove the row")
        if cell.casefold() not in SPLIT_NAMES:
            raise ValueError(
                f"{table.where(row)}: {column} must be train, valid or test, not {cell!r}; "
                f"for folds, set data.columns.fold={column} data.columns.split=none"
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


def _segment(entry: Entry, offset: float | None, duration: float | None) -> Entry:
    name = f"{entry.clip.name}@{offset}" if offset else entry.clip.name
    return replace(entry, clip=replace(entry.clip, name=name), offset=offset or 0.0, duration=duration)


def _gather_events(rows: list[Entry], onsets: Sequence[float | None], offsets: Sequence[float | None]) -> list[Entry]:
    """Rows that share a file are one clip, and a row without a label adds no event to it."""
    entries: dict[Path, Entry] = {}
    for row, onset, offset in zip(rows, onsets, offsets, strict=True):
        entry = entries.setdefault(row.path, replace(row, clip=replace(row.clip, label=None, events=())))
        if (row.split, row.fold) != (entry.split, entry.fold):
            raise ValueError(f"The same audio is in two splits: {entry} and {row.where}; keep each clip in one split")
        if row.clip.label is None:
            continue
        if onset is None or offset is None:
            entry = replace(
                entry, where=row.where, problem=f"{row.clip.label} is a weak label, with no onset or offset"
            )
        elif not 0 <= onset <= offset:
            entry = replace(entry, where=row.where, problem=f"an event cannot last from {onset:g} to {offset:g} s")
        elif onset < offset:
            events = sorted([*(entry.clip.events or ()), Event(row.clip.label, onset, offset)], key=lambda e: e.onset)
            entry = replace(entry, clip=replace(entry.clip, events=tuple(events)))
        entries[row.path] = entry
    return list(entries.values())
