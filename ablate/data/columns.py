"""A manifest's columns, each under the name of the field that it fills."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ablate.data.entries import Entry
from ablate.errors import InputError
from ablate.tables import Table, column_name, read_table

# The names that each field usually goes by. The first that a table has is used.
USUAL_COLUMNS = {
    "path": ["path", "audio_filepath", "filename", "slice_file_name", "file_name", "filepath", "file_path", "file"],
    "label": ["label", "category", "event_label", "class", "labels", "tags"],
    "text": ["text", "sentence", "transcript", "transcription"],
    "speaker": ["speaker", "client_id", "speaker_id"],
    "group": ["group", "freesound_id", "src_file", "fsid"],
    "onset": ["onset"],
    "offset": ["offset"],
    "start": ["start", "start_time"],
    "end": ["end", "end_time"],
    "duration": ["duration"],
    "split": ["split"],
    "fold": ["fold"],
}


@dataclass(frozen=True)
class Columns:
    """A manifest as a `Kind` reads it: by field, whatever the table calls its columns.

    `texts`, `names` and `numbers` give a value for each row: None for an empty cell, or if there is no such column.

    Args:
        table: the manifest's cells.
        found: for each field that the table has, the name of its column.
        key: the config key of the mapping from fields to columns, for errors.

    Example:
        >>> from pathlib import Path
        >>> from ablate.data import Columns
        >>> _ = Path("clips.csv").write_text("file;Years\\na.wav;41,5\\n")
        >>> columns = Columns.read(Path("clips.csv"), {"path": ["file"], "age": ["age"]}, {"age": "Years"})
        >>> "age" in columns, columns.texts("path"), columns.numbers("age")
        (True, ['a.wav'], [41.5])
    """

    table: Table
    found: Mapping[str, str]
    key: str = "data.columns"

    @classmethod
    def read(
        cls, path: Path, usual: Mapping[str, Sequence[str]], given: Mapping[str, str | None], key: str = "data.columns"
    ) -> "Columns":
        """Find each field under the name that the user has `given` it, or else under one of its `usual` names."""
        chosen = {field: column_name(str(name)) for field, name in given.items() if name is not None}
        table = read_table(path, [*chosen.values(), *(name for names in usual.values() for name in names)])
        found = {}
        for field, names in usual.items():
            if chosen.get(field) == "none":
                continue
            if field in chosen and chosen[field] not in table.columns:
                raise InputError(f"{table.path} has no column {chosen[field]} ({key}.{field}); {_listed(table)}")
            candidates = [chosen[field]] if field in chosen else map(column_name, names)
            if present := [name for name in candidates if name in table.columns]:
                found[field] = present[0]
        return cls(table, found, key)

    def __contains__(self, field: str) -> bool:
        return field in self.found

    def require(self, field: str, *stand_ins: str) -> None:
        """Raise unless the table has this field, or one that can stand in for it."""
        if not any(each in self for each in (field, *stand_ins)):
            raise InputError(
                f"{self.table.path} has no {field} column; {_listed(self.table)}. Name it with {self.key}.{field}=NAME"
            )

    def texts(self, field: str) -> Sequence[str | None]:
        """One spelling for text that looks the same: single plain spaces, and accents composed with their letters."""
        if field not in self:
            return [None] * len(self.table)
        cells = self.table.columns[self.found[field]]
        return [_plain(cell) or None for cell in cells]

    def names(self, field: str) -> Sequence[str | None]:
        """As `texts`, but 1.0 and 1,00 become 1: spreadsheets and pandas write folds, classes and speakers so."""
        return [name and _whole(name) for name in self.texts(field)]

    def lists(self, field: str) -> Sequence[tuple[str, ...]]:
        """The names in each cell, once each: `dog,cat`, `dog;cat`, `dog|cat` or a list such as `["dog", "cat"]`."""
        cells = self.names(field)
        lists = {cell: _items(cell or "") for cell in set(cells)}
        return [lists[cell] for cell in cells]

    def numbers(self, field: str) -> Sequence[float | None]:
        return self.table.numbers(self.found[field]) if field in self else [None] * len(self.table)

    @property
    def has_times(self) -> bool:
        """Whether rows say when an event starts."""
        return "onset" in self or "start" in self or ("offset" in self and "end" in self)

    def times(self) -> list[tuple[float | None, float | None]]:
        """When each row's event starts and ends, in seconds."""
        first = next((field for field in ("onset", "start") if field in self), "offset")
        last = "offset" if first != "offset" and "offset" in self and "end" not in self else "end"
        if first == "onset" and "offset" in self:
            last = "offset"
        starts = self.numbers(first)
        if last in self:
            return list(zip(starts, self.numbers(last), strict=True))
        spans = zip(starts, self.numbers("duration"), strict=True)
        return [(start, None if start is None or seconds is None else start + seconds) for start, seconds in spans]

    def segments(self, rows: list[Entry]) -> list[Entry]:
        """The entry of each row, as the stretch of its file that the row's times select."""
        if "offset" not in self:
            return rows
        return list(map(_segment, rows, self.numbers("offset"), self.numbers("duration")))


def _segment(entry: Entry, offset: float | None, duration: float | None) -> Entry:
    name = f"{entry.clip.name}@{offset}" if offset else entry.clip.name
    return replace(entry, clip=replace(entry.clip, name=name), offset=offset or 0.0, duration=duration)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _whole(name: str) -> str:
    return re.sub(r"^(\d+)[.,]00?$", r"\1", name)


def _items(cell: str) -> tuple[str, ...]:
    if cell.startswith("[") and cell.endswith("]"):  # as JSON, Python or NumPy print a list
        quoted = re.findall("\"([^\"]*)\"|'([^']*)'", cell)
        items = [double or single for double, single in quoted] or re.split("," if "," in cell else " ", cell[1:-1])
    else:
        items = cell.split(next((mark for mark in "|;" if mark in cell), ","))
    return tuple(dict.fromkeys(_whole(name) for item in items if (name := _plain(item))))


def _listed(table: Table) -> str:
    return f"its columns are {', '.join(table.columns)}"
