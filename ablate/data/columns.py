"""A manifest's columns, each under the name of the field that it fills."""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ablate.data.entries import Entry, split_named
from ablate.errors import InputError
from ablate.tables import Table, column_name, read_table

TAG_COLUMNS = ["labels", "tags", "event_labels", "positive_labels"]
# The names that each field usually goes by. The first that a table has is used.
USUAL_COLUMNS = {
    "path": [
        *("path", "audio_filepath", "filename", "slice_file_name", "file_name", "filepath", "file_path", "file"),
        *("fname", "audio_path", "audio_file", "audio_file_name", "wav_filename", "wav_path", "wav", "audio"),
    ],
    "label": ["label", "category", "event_label", "class", *TAG_COLUMNS],
    "text": ["text", "sentence", "transcript", "transcription"],
    "speaker": ["speaker", "client_id", "speaker_id", "speakerid", "speaker_name", "spk_id", "spkid", "spk"],
    "group": ["group", "freesound_id", "src_file", "fsid"],
    "onset": ["onset"],
    "offset": ["offset"],
    "start": [
        *("start", "start_time", "starttime", "start_seconds", "start_sec", "start_s", "start_ms", "begin"),
        *("begin_time", "start_(s)", "start_time_(s)", "start_time_s"),
    ],
    "end": [
        *("end", "end_time", "endtime", "end_seconds", "end_sec", "end_s", "end_ms", "stop"),
        *("stop_time", "end_(s)", "end_time_(s)", "end_time_s"),
    ],
    "duration": ["duration"],
    "split": ["split", "set", "subset", "partition"],
    "fold": ["fold"],
}
TIME_FIELDS = ("onset", "offset", "start", "end", "duration")
# The pairs of fields that can bound a segment, and an event. The first that a table has is used.
_SEGMENT_BOUNDS = [("offset", "duration"), ("start", "end"), ("start", "duration"), ("offset", "end")]
_EVENT_BOUNDS = [
    ("onset", "offset"),
    ("onset", "duration"),
    ("onset", "end"),
    ("start", "offset"),
    *_SEGMENT_BOUNDS[1:],
]
_RECORD = re.compile(r"""[\[(\s]*\{\s*(["']).*?\1\s*:|\[\s*[\[(]""")  # as JSON or Python print it
_CLOCK_TIME = re.compile(r"(\d+:){1,2}\d+([.,]\d*)?")


@dataclass(frozen=True)
class Columns:
    """A manifest as a `Kind` reads it: by field, whatever the table calls its columns.

    `texts`, `names` and `numbers` give a value for each row: None for an empty cell, or if there is no such column.

    Args:
        table: the manifest's cells.
        found: for each field that the table has, the name of its column.
        key: the config key of the mapping from fields to columns, for errors.
        named: the fields whose column the user named.
        tag_commas: the setting `data.tag_commas`.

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
    named: frozenset[str] = frozenset()
    tag_commas: str | None = None

    @classmethod
    def read(
        cls, path: Path, usual: Mapping[str, Sequence[str]], given: Mapping[str, str | None], key: str = "data.columns"
    ) -> "Columns":
        """Find each field under the name that the user has `given` it, or else under one of its `usual` names."""
        return cls.of(read_table(path, expected_columns(usual, given)), usual, given, key)

    @classmethod
    def of(
        cls, table: Table, usual: Mapping[str, Sequence[str]], given: Mapping[str, str | None], key: str
    ) -> "Columns":
        """Find each field under the name that the user has `given` it, or else under one of its `usual` names."""
        chosen = {field: column_name(str(name)) for field, name in given.items() if name is not None}
        found = {}
        for field, names in usual.items():
            if chosen.get(field) == "none":
                continue
            if field in chosen and chosen[field] not in table.columns:
                raise InputError(f"{table.path} has no column {chosen[field]} ({key}.{field}); {_listed(table)}")
            candidates = [chosen[field]] if field in chosen else map(column_name, names)
            if present := [name for name in candidates if name in table.columns]:
                found[field] = present[0]
        # A column such as `set` can mean many things, so it gives the splits only if it names several.
        is_doubtful = "split" not in chosen and found.get("split", "split") != "split"
        if is_doubtful and len(set(map(split_named, set(table.columns[found["split"]]))) - {None}) < 2:
            del found["split"]
        return cls(table, found, key, frozenset(chosen))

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
        cells = self.texts(field)
        names = {cell: cell and _whole(cell) for cell in set(cells)}
        for cell in names:
            if cell and _RECORD.match(cell):
                raise InputError(
                    f"{self.table.where(cells.index(cell))}: {self.found[field]} holds a record ({cell:.50}), which is "
                    f"no name; put what it says in a column of its own, or set {self.key}.{field} to another or none"
                )
            if cell and re.match(r"""\[\s*(["']|\d+]|])""", cell) and len(items := _items(cell)) < 2:
                names[cell] = "".join(items) or None
        return [names[cell] for cell in cells]

    def lists(self, field: str) -> Sequence[tuple[str, ...]]:
        """The names in each cell, once each: `dog,cat`, `dog;cat`, `dog|cat` or a list such as `["dog", "cat"]`."""
        self.names(field)  # which refuses records
        cells = self.texts(field)
        lists = {cell: _items(cell or "") for cell in set(cells)}
        return [lists[cell] for cell in cells]

    def numbers(self, field: str) -> Sequence[float | None]:
        return self.table.numbers(self.found[field]) if field in self else [None] * len(self.table)

    def seconds(self, field: str) -> Sequence[float | None]:
        """As `numbers`, but a time may also be written as 1:05.5, or be in a column such as `start_ms`."""
        column = self.found.get(field, "")
        cells = self.table.columns.get(column, [])
        if any(cells) and all(_CLOCK_TIME.fullmatch(cell) for cell in cells if cell):
            return [_clock_seconds(cell) if cell else None for cell in cells]
        return [number and number / (1000 if column.endswith("_ms") else 1) for number in self.numbers(field)]

    @property
    def has_times(self) -> bool:
        """Whether rows say when an event starts."""
        return "onset" in self or "start" in self or ("offset" in self and "end" in self)

    def times(self) -> list[tuple[float | None, float | None]]:
        """When each row's event starts and ends, in seconds."""
        first, last = self._bounds(_EVENT_BOUNDS) or ("onset", "offset")
        spans = zip(self.seconds(first), self.seconds(last), strict=True)
        if last != "duration":
            return list(spans)
        return [(start, None if start is None or seconds is None else start + seconds) for start, seconds in spans]

    def segments(self, rows: list[Entry]) -> list[Entry]:
        """The entry of each row, as the stretch of its file that the row's times select."""
        bounds = self._bounds(_SEGMENT_BOUNDS)
        if "offset" in self and bounds in (None, ("offset", "duration")):
            return list(map(_segment, rows, self.seconds("offset"), self.seconds("duration")))
        if self.found.get("path") == "slice_file_name":  # UrbanSound8K's times are those of a slice in its source
            return rows
        if bounds is None:
            return self._from_the_start(rows)

        # Where a file has just one stretch, the times may instead say where it was cut from, or when it was recorded.
        maybe_whole = not self._vary_within_a_file(rows, bounds)
        try:
            starts, lengths = self.seconds(bounds[0]), self.seconds(bounds[1])
        except InputError:
            if maybe_whole and not any(map(self._has_numbers, set(bounds) - {"duration"})):
                return rows
            raise
        problem = f"has only one of {' and '.join(self.found[field] for field in bounds)}"
        rows = [
            replace(row, problem=row.problem or problem) if (start is None) != (length is None) else row
            for row, start, length in zip(rows, starts, lengths, strict=True)
        ]
        if bounds[1] == "end":
            lengths = [end and round(end - (start or 0), 9) for start, end in zip(starts, lengths, strict=True)]
        return [_segment(*segment, maybe_whole) for segment in zip(rows, starts, lengths, strict=True)]

    def unread_times(self, rows: Sequence[Entry]) -> str:
        """A question for the user, if rows of the same audio differ in two columns of numbers that nothing reads."""
        audio = [row.audio for row in rows]
        if self.has_times or (distinct := len(set(audio))) == len(audio):
            return ""
        names = [
            name
            for name, cells in self.table.columns.items()
            if name not in self.found.values()
            and all(re.fullmatch(r"[\d.,:]*", cell) for cell in cells)
            and len(set(zip(audio, cells, strict=True))) > distinct
        ]
        fix = f"name them with {self.key}.start and {self.key}.end"
        return f"If two of {', '.join(names)} are the times of segments, {fix}." if names[1:] else ""

    def _from_the_start(self, rows: list[Entry]) -> list[Entry]:
        """NeMo plays a file for its `duration`. In other tables that column only describes the file."""
        for field, partner in [("start", "end"), ("end", "start")]:
            if field in self and self._vary_within_a_file(rows, [field]):
                self.require(partner)
        if self.found.get("path") != "audio_filepath" or "duration" not in self:
            return rows
        return [
            _segment(row, 0.0, seconds, True) if seconds and seconds > 0 else row
            for row, seconds in zip(rows, self.seconds("duration"), strict=True)
        ]

    def _bounds(self, pairs: list[tuple[str, str]]) -> tuple[str, str] | None:
        return next((pair for pair in pairs if pair[0] in self and pair[1] in self), None)

    def _vary_within_a_file(self, rows: list[Entry], fields: Sequence[str]) -> bool:
        files = [row.path for row in rows]
        cells = [self.table.columns[self.found[field]] for field in fields]
        return len(set(zip(files, *cells, strict=True))) > len(set(files))

    def _has_numbers(self, field: str) -> bool:
        return any(re.fullmatch(r"[\d.,]+\s*[a-z]*", cell) for cell in self.table.columns[self.found[field]])


def expected_columns(usual: Mapping[str, Sequence[str]], given: Mapping[str, str | None]) -> list[str]:
    """The names by which a table's header is told from a title above it."""
    chosen = [str(name) for name in given.values() if name is not None]
    return [*chosen, *(name for names in usual.values() for name in names)]


def _segment(entry: Entry, offset: float | None, duration: float | None, maybe_whole: bool = False) -> Entry:
    clip = replace(entry.clip, name=f"{entry.clip.name}@{offset}") if offset and not maybe_whole else entry.clip
    return replace(entry, clip=clip, offset=offset or 0.0, duration=duration, maybe_whole=maybe_whole)


def _clock_seconds(cell: str) -> float:
    return sum(float(part) * 60**place for place, part in enumerate(cell.replace(",", ".").split(":")[::-1]))


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _whole(name: str) -> str:
    return re.sub(r"^(\d+)[.,]00?$", r"\1", name)


def _items(cell: str) -> tuple[str, ...]:
    if re.fullmatch(r"""\[.*]|[({](["'].*|[\d, ]*)[)}]""", cell):  # as JSON, Python or NumPy print a collection
        quoted = re.findall("\"([^\"]*)\"|'([^']*)'", cell)
        items = [double or single for double, single in quoted] or re.split("," if "," in cell else " ", cell[1:-1])
        with suppress(ValueError, RecursionError):
            items = [str(item) for item in json.loads(cell) if item is not None]  # which knows JSON's escapes
    else:
        items = cell.split(next((mark for mark in "|;" if mark in cell), ","))
    return tuple(dict.fromkeys(_whole(name) for item in items if (name := _plain(item))))


def _listed(table: Table) -> str:
    return f"its columns are {', '.join(table.columns)}"
