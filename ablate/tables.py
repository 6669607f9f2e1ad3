"""Read a table as people and their tools save it: CSV, TSV, JSON Lines, a workbook or Parquet."""

import csv
import gzip
import io
import json
import os
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import charset_normalizer
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from ablate.errors import InputError, MissingFileError

MAX_BYTES = 2**30
MAX_ROWS = 2_000_000
MAX_SHEET_CELLS = 50_000_000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_HEADER_WITHIN_ROWS = 50
# In order of preference. With more code pages to choose from, short Western tables are often taken for another.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]

csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))  # a cell may list a recording's every region

Row = tuple[int, list[str]]  # the line on which it starts, and its cells

_POINT_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+\.\d*")
_COMMA_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+,\d*")
# As R, pandas, spreadsheets and people write it.
_NO_SCORE = re.compile(r"n/?a|n\.a\.|<na>|null|none|missing|failed|[-–—?]+|#[\w/]+[!?]?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def column_name(text: str) -> str:
    """The form in which a table holds a column's name: `Event Label` is `event_label`."""
    return re.sub(r"[\s_-]+", "_", text.strip().casefold())


@dataclass(frozen=True)
class Table:
    path: Path
    columns: dict[str, list[str]]  # stripped cells under each `column_name`; "" where a cell is empty
    lines: list[int]  # where each row starts in the file
    separator: str = ""  # "" where cells have none between them, as in JSON Lines
    encoding: str = "utf_8"

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, row: int) -> str:
        return f"{self.path} line {self.lines[row]}"

    def numbers(self, column: str) -> list[float | None]:
        """A column as numbers, with decimal points or commas; None where a cell is empty."""
        cells = self.columns[column]
        clear = [cell for cell in cells if not _MAYBE_THOUSANDS.fullmatch(cell)]
        has_comma = any(cell.rfind(",") > cell.rfind(".") for cell in clear)
        has_point = any(cell.rfind(".") > cell.rfind(",") for cell in clear)
        # In 1,234 or 1.234 the mark is a decimal one only if the rest of the file agrees.
        if has_comma != has_point:
            doubtful_mark = "." if has_comma else ","
        elif self.separator == ";" and any("," in cell for cell in cells):
            doubtful_mark = "."
        else:
            doubtful_mark = ","

        numbers: list[float | None] = []
        for row, cell in enumerate(cells):
            if doubtful_mark in cell and _MAYBE_THOUSANDS.fullmatch(cell):
                raise InputError(
                    f"{self.where(row)}: in {column} {cell!r}, {doubtful_mark!r} could mark decimals or thousands; "
                    "write the column with decimal points and no thousands separators"
                )
            try:
                numbers.append(_number(cell) if cell else None)
            except ValueError:
                raise InputError(f"{self.where(row)}: {column} must be a plain number, not {cell!r}") from None
        return numbers

    def scores(self, column: str) -> list[float | None]:
        """As `numbers`, but 81.0% is 0.81, and NA or the like stands for no score."""
        cells = ["" if _NO_SCORE.fullmatch(cell) else cell for cell in self.columns[column]]
        numbers = self.with_columns(**{column: [cell.removesuffix("%").strip() for cell in cells]}).numbers(column)
        if not any(cell.endswith("%") for cell in cells):
            return numbers
        for row, (cell, number) in enumerate(zip(cells, numbers, strict=True)):
            if number and not cell.endswith("%"):
                raise InputError(f"{self.where(row)}: {column} {cell!r} has no %, and others do; write all alike")
        return [number and round(number / 100, 14) for number in numbers]

    def only(self, rows: Sequence[int]) -> "Table":
        columns = {name: [cells[row] for row in rows] for name, cells in self.columns.items()}
        return replace(self, columns=columns, lines=[self.lines[row] for row in rows])

    def with_columns(self, **columns: list[str]) -> "Table":
        return replace(self, columns=self.columns | columns)


def read_table(path: str | Path, expected: Collection[str], *, may_be_empty: bool = False) -> Table:
    """Read a table whose header is the row that holds most of the `expected` column names.

    The caller checks that the columns it needs are there. Titles, empty rows and repeated headers are skipped.
    """
    path = Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's fails on an unknown ~name)
    names = {column_name(name) for name in expected}
    if not path.is_file():
        raise MissingFileError(f"There is no table at {path}")
    if path.name.lower().endswith((".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".7z")):
        raise InputError(f"{path} is an archive; unpack it, and name the folder or table that it holds")
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        table = _read_workbook(path, names)
    elif path.suffix.lower() == ".parquet":
        table = _read_parquet(path)
    else:
        text, encoding = _decode(path)
        is_json = re.search(r"\.jsonl?(\.gz)?$", path.name.lower()) or re.match(r"\s*\{", text)
        table = table_of(path, json_lines(path, text)) if is_json else _read_separated(path, text, names)
        table = replace(table, encoding=encoding)
    if not len(table) and not may_be_empty:
        raise InputError(f"{path} has no rows; it needs a header and a row for each item")
    return table


def table_of(path: Path, records: Iterable[tuple[int, dict[str, Any]]]) -> Table:
    """A table from records, each with its line in the file at `path`."""
    lines, rows, names = [], [], {}
    for line, record in records:
        names.update({key: column_name(key) for key in record if key not in names})
        rows.append({names[key]: _cell(value) for key, value in record.items()})
        lines.append(line)
    return Table(path, {name: [row.get(name, "") for row in rows] for name in names.values()}, lines)


def json_lines(path: Path, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, content in enumerate(text.split("\n"), 1):
        if content.strip():
            try:
                record = {**json.loads(content)}
            except (ValueError, TypeError, RecursionError):
                raise InputError(f"{path} line {line} is not a JSON object; JSON Lines has one on each line") from None
            yield line, record


def read_text(path: Path) -> str:
    """The text of a table or listing that is within the limits."""
    if not path.is_file():
        raise MissingFileError(f"There is no table at {path}")
    return _decode(path)[0]


def first_lines(path: Path) -> list[str]:
    """The first few lines that hold anything, to tell what a file is. One that cannot be opened has none."""
    start = b""
    with suppress(OSError), _unpacked(path) as file:
        start = file.read(4096)
    # Enough to match ASCII words in each of the encodings, even where a character is cut in half.
    return [line for line in start.decode("ascii", "ignore").replace("\0", "").splitlines() if line.strip()]


@contextmanager
def reading(path: Path, what: str) -> Iterator[None]:
    """Name the file in a library's complaint about its content."""
    try:
        yield
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, CalamineError, pa.ArrowException) as error:
        if isinstance(error, OSError) and error.errno:  # the system's, such as a full disk
            raise
        raise InputError(f"{path} is damaged, or is not {what} ({error}); save or fetch it again") from None


def holds_bytes(kind: pa.DataType) -> bool:
    """Whether a Parquet column holds files, such as audio, rather than cells."""
    is_binary = pa.types.is_binary(kind) or pa.types.is_large_binary(kind)
    return is_binary or any(holds_bytes(kind.field(place).type) for place in range(kind.num_fields))


def _check_size(path: Path, size: int = 0, rows: int = 0) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES // 2**30} GiB, the limit for a table; use a part of it")
    if rows > MAX_ROWS:
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows, the limit for a table; use a part of it")


@contextmanager
def _unpacked(path: Path) -> Iterator[io.BufferedIOBase]:
    with reading(path, "gzip"), gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        yield file


def _decode(path: Path) -> tuple[str, str]:
    """A file's text, with plain line ends, and the name of its encoding."""
    _check_size(path, path.stat().st_size)
    with _unpacked(path) as file:
        data = bytearray()
        while block := file.read(2**24):
            data += block
            _check_size(path, len(data))
    matches = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=100, preemptive_behaviour=False)
    for encoding in _ENCODINGS:
        for match in matches:
            if encoding in match.could_be_from_charset:
                text = str(match).replace("\r\n", "\n").replace("\r", "\n")
                _check_size(path, rows=text.count("\n") - 1)
                return text, encoding
    raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV UTF-8 or as a workbook")


def _cell(value: object) -> str:
    return "" if value is None else str(value).strip()


def _number(cell: str) -> float:
    cell = re.sub(r"(?<=\d)[\s'’](?=\d{3})", "", cell).replace("−", "-")  # noqa: RUF001
    if _POINT_NUMBER.fullmatch(cell):
        cell = cell.replace(",", "")
    elif _COMMA_NUMBER.fullmatch(cell):
        cell = cell.replace(".", "")
    return float(cell.replace(",", "."))


def _read_parquet(path: Path) -> Table:
    with reading(path, "Parquet"), pq.ParquetFile(path) as file:
        names = [field.name for field in file.schema_arrow if not holds_bytes(field.type)]
        _check_size(path, rows=file.metadata.num_rows)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
        _check_size(path, sum(c.total_uncompressed_size for c in chunks if c.path_in_schema.split(".")[0] in names))
        columns = {column_name(name): list(map(_cell, cells)) for name, cells in file.read(names).to_pydict().items()}
        return Table(path, columns, list(range(1, file.metadata.num_rows + 1)))


def _read_workbook(path: Path, expected: set[str]) -> Table:
    """The one sheet that has most of the expected columns."""
    sheets: dict[str, list[Row]] = {}
    with reading(path, "a workbook"):
        _check_workbook_size(path)
        with CalamineWorkbook.from_path(path) as book:
            for name in [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]:
                values = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
                rows = ([_cell(int(v) if isinstance(v, float) and v.is_integer() else v) for v in r] for r in values)
                sheets[name] = [(line, cells) for line, cells in enumerate(rows, 1) if any(cells)]
    headers = {name: _header(rows, expected) for name, rows in sheets.items() if rows}
    if not headers:
        return Table(path, {}, [])
    known = {name: _header_score(header, expected)[0] for name, header in headers.items()}
    best, *rivals = [name for name in known if known[name] == max(known.values())]
    if rivals and known[best]:
        raise InputError(f"{path} has a table on the sheets {best} and {rivals[0]}; save each as a file of its own")
    return _under_header(path, headers[best], sheets[best], expected, "")


def _check_workbook_size(path: Path) -> None:
    """A sheet is held whole, so a stray cell in its far corner costs as much as a full one."""
    _check_size(path, path.stat().st_size)
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        _check_size(path, sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            with archive.open(name) as member:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096))
            width = sum((letter - 64) * 26**place for place, letter in enumerate(corner[1][::-1])) if corner else 0
            if corner and width * int(corner[2]) > MAX_SHEET_CELLS:
                raise InputError(
                    f"{path} has a sheet that reaches {(corner[1] + corner[2]).decode()}, past the limit of "
                    f"{MAX_SHEET_CELLS:,} cells; delete the rows and columns beyond the table"
                )


def _read_separated(path: Path, text: str, expected: set[str]) -> Table:
    headers = {mark: _header(_rows(path, text[:100_000], mark, strict=False), expected) for mark in ",\t;|"}
    separator = max(headers, key=lambda mark: _header_score(headers[mark], expected))
    return _under_header(path, headers[separator], _rows(path, text, separator, strict=True), expected, separator)


def _header(rows: Iterable[Row], expected: set[str]) -> Row:
    named = [(line, list(map(column_name, cells))) for line, cells in islice(rows, _HEADER_WITHIN_ROWS)]
    return max(named, key=lambda row: _header_score(row, expected), default=(0, [""]))


def _header_score(row: Row, expected: set[str]) -> tuple[int, int]:
    return len(expected.intersection(row[1])), sum(map(bool, row[1]))


def _under_header(path: Path, header_row: Row, rows: Iterable[Row], expected: set[str], separator: str) -> Table:
    header_line, header = header_row
    if repeated := [name for name in header if name in expected and header.count(name) > 1]:
        raise InputError(f"{path} line {header_line} has two columns named {repeated[0]}; rename or remove one")

    places = {name: place for place, name in enumerate(header) if name}
    columns: dict[str, list[str]] = {name: [] for name in places}
    lines = []
    for line, cells in rows:
        if line <= header_line or (column_name(cells[0]) == header[0] and list(map(column_name, cells)) == header):
            continue
        if any(cells[len(header) :]):
            fix = "no cell may hold a tab" if separator == "\t" else f"quote any cell that holds {separator!r}"
            raise InputError(f"{path} line {line} has {len(cells)} cells under {len(header)} column names; {fix}")
        lines.append(line)
        for name, place in places.items():
            columns[name].append(cells[place] if place < len(cells) else "")
    return Table(path, columns, lines, separator)


def _rows(path: Path, text: str, separator: str, *, strict: bool) -> Iterator[Row]:
    """Each row that holds anything, with the line on which it starts."""
    # Common Voice leaves quotation marks unpaired, so between tabs they never join cells or lines.
    tabbed = separator == "\t"
    quoting: Literal[0, 3] = csv.QUOTE_NONE if tabbed else csv.QUOTE_MINIMAL
    reader = csv.reader(io.StringIO(text), delimiter=separator, quoting=quoting, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for row in reader:
            cells = [(_unquoted(cell) if tabbed else cell).strip() for cell in row]
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path} line {line} cannot be read ({error}); check its quotation marks") from None


def _unquoted(cell: str) -> str:
    quoted = cell.startswith('"') and re.fullmatch(r'"([^"]|"")*"', cell)
    return cell[1:-1].replace('""', '"') if quoted else cell
