"""Read a CSV, TSV or JSON Lines table as people and spreadsheets save it."""

import csv
import io
import json
import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal

from ablate.errors import InputError, MissingFileError

MAX_BYTES = 2**30
MAX_ROWS = 2_000_000
_HEADER_WITHIN_ROWS = 50

_POINT_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+\.\d*")
_COMMA_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+,\d*")
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def column_name(text: str) -> str:
    """The form in which a table holds a column's name: `Event Label` is `event_label`."""
    return re.sub(r"[\s_-]+", "_", text.strip().casefold())


@dataclass(frozen=True)
class Table:
    path: Path
    columns: dict[str, list[str]]  # stripped cells under each `column_name`; "" where a cell is empty
    lines: list[int]  # where each row starts in the file
    separator: str  # "" for JSON Lines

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


def read_table(path: str | Path, expected: Collection[str]) -> Table:
    """Read a table whose header is the row that holds most of the `expected` column names.

    The caller checks that the columns it needs are there. Titles, empty rows and repeated headers are skipped.
    """
    path = Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's fails on an unknown ~name)
    text = read_text(path)
    if path.suffix.lower() in (".json", ".jsonl") or re.match(r"\s*\{", text):
        table = _read_json_lines(path, text)
    else:
        table = _read_separated(path, text, {column_name(name) for name in expected})
    if not len(table):
        raise InputError(f"{path} has no rows; it needs a header and a row for each item")
    return table


def read_text(path: Path) -> str:
    """The text of a table or listing that is within the limits."""
    if not path.is_file():
        raise MissingFileError(f"There is no table at {path}")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES // 2**30} GiB, the limit for a table; use a part of it")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as CSV UTF-8, TSV or JSON Lines") from None
    if text.count("\n") > MAX_ROWS + 1:
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows, the limit for a table; use a part of it")
    return text


def _number(cell: str) -> float:
    cell = re.sub(r"(?<=\d)[\s'’](?=\d{3})", "", cell).replace("−", "-")  # noqa: RUF001
    if _POINT_NUMBER.fullmatch(cell):
        cell = cell.replace(",", "")
    elif _COMMA_NUMBER.fullmatch(cell):
        cell = cell.replace(".", "")
    return float(cell.replace(",", "."))


def _read_json_lines(path: Path, text: str) -> Table:
    rows = {}
    for line, content in enumerate(text.split("\n"), 1):
        if not content.strip():
            continue
        try:
            items = json.loads(content).items()
        except (ValueError, AttributeError, RecursionError):
            raise InputError(f"{path} line {line} is not a JSON object; JSON Lines has one on each line") from None
        rows[line] = {column_name(key): "" if value is None else str(value).strip() for key, value in items}
    names = dict.fromkeys(name for row in rows.values() for name in row)
    return Table(path, {name: [row.get(name, "") for row in rows.values()] for name in names}, list(rows), "")


def _read_separated(path: Path, text: str, expected: set[str]) -> Table:
    starts = [
        (separator, line, [column_name(cell) for cell in cells])
        for separator in ",\t;|"
        for line, cells in islice(_rows(path, text[:100_000], separator, strict=False), _HEADER_WITHIN_ROWS)
    ]
    if not starts:
        return Table(path, {}, [], ",")
    separator, header_line, header = max(
        starts, key=lambda start: (len(expected.intersection(start[2])), sum(map(bool, start[2])))
    )
    if repeated := [name for name in header if name in expected and header.count(name) > 1]:
        raise InputError(f"{path} line {header_line} has two columns named {repeated[0]}; rename or remove one")

    places = {name: place for place, name in enumerate(header) if name}
    columns: dict[str, list[str]] = {name: [] for name in places}
    lines = []
    for line, cells in _rows(path, text, separator, strict=True):
        if line <= header_line or (column_name(cells[0]) == header[0] and list(map(column_name, cells)) == header):
            continue
        if any(cells[len(header) :]):
            fix = "no cell may hold a tab" if separator == "\t" else f"quote any cell that holds {separator!r}"
            raise InputError(f"{path} line {line} has {len(cells)} cells under {len(header)} column names; {fix}")
        lines.append(line)
        for name, place in places.items():
            columns[name].append(cells[place] if place < len(cells) else "")
    return Table(path, columns, lines, separator)


def _rows(path: Path, text: str, separator: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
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
