"""Parquet files that hold their audio, as Hugging Face's `datasets` writes them."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ablate.data.audio.cache import cached_folder, stamp
from ablate.data.clip import Clip
from ablate.data.columns import Columns
from ablate.data.entries import Entry, Reading
from ablate.data.layouts.paths import as_path
from ablate.data.layouts.rows import labelled
from ablate.data.layouts.source import Source
from ablate.data.layouts.splits import read_shards
from ablate.errors import InputError
from ablate.tables import Table, column_name, holds_bytes, reading

MAX_AUDIO_BYTES = 16 * 2**30
_INDEX = "index.json"


def fits(source: Source) -> bool:
    return any(any(map(holds_bytes, _schema(file).types)) for file in _files(source)[:1])


def read(source: Source) -> Reading:
    return read_shards(source, _files(source), _read_file)


def _files(source: Source) -> list[Path]:
    return [file for file in source.files if file.suffix.lower() == ".parquet"]


def _schema(path: Path) -> pa.Schema:
    with reading(path, "Parquet"):
        return pq.read_schema(path)


def _read_file(source: Source, path: Path) -> Reading:
    schema = _schema(path)
    held = {column_name(field.name): field.name for field in schema if holds_bytes(field.type)}
    table = _with_class_names(source.read_table(path, may_be_empty=True), schema)
    table = table.with_columns(**{name: [""] * len(table) for name in held})
    columns = source.columns(table, path=["audio", *held])
    columns.require("path")
    if columns.found["path"] not in held:
        raise InputError(f"The column {columns.found['path']} of {path} holds no audio; set {source.key}.layout=table")
    if not source.labels_in_names:
        source.kind.check_columns(columns)  # before the slow part
    return labelled(source, columns, list(_rows(source, columns, held[columns.found["path"]])))


def _rows(source: Source, columns: Columns, column: str) -> Iterator[Entry]:
    path = columns.table.path
    folder = cached_folder("parquet", [stamp(path), column], lambda folder: _unpack(path, column, folder))
    for row, (unpacked, name) in enumerate(json.loads((folder / _INDEX).read_text()), 1):
        file = folder / unpacked if unpacked else (source.audio_root or path.parent) / as_path(name)
        problem = "" if unpacked or name else "the row holds no audio"
        yield Entry(Clip(name or f"{path.stem}/{row}"), file, f"{path.name} row {row}", problem=problem)


def _unpack(path: Path, column: str, folder: Path) -> None:
    """Save each row's audio under its digest, so that rows with the same audio have the same file."""
    index, size = [], 0
    with reading(path, "Parquet"), pq.ParquetFile(path, buffer_size=2**20) as file:
        for batch in file.iter_batches(batch_size=16, columns=[column]):
            for cell in batch.column(0).to_pylist():
                data, name = (cell.get("bytes"), cell.get("path") or "") if isinstance(cell, dict) else (cell, "")
                unpacked = ""
                if isinstance(data, bytes) and data:
                    if (size := size + len(data)) > MAX_AUDIO_BYTES:
                        raise InputError(f"{path} holds over {MAX_AUDIO_BYTES // 2**30} GiB of audio; shard it")
                    unpacked = hashlib.sha256(data).hexdigest()[:24] + "".join(re.findall(r"\.\w{1,5}$", name))
                    (folder / unpacked).write_bytes(data)
                index.append((unpacked, name))
    (folder / _INDEX).write_text(json.dumps(index))


def _with_class_names(table: Table, schema: pa.Schema) -> Table:
    """A ClassLabel is stored as a number, with -1 for none. Its names are in the file's metadata."""
    features: dict[str, Any] = {}
    with suppress(LookupError, TypeError, ValueError):
        features = dict(json.loads(schema.metadata[b"huggingface"])["info"]["features"])
    for column, feature in features.items():
        is_list = isinstance(feature, list) or "feature" in feature
        label = (feature[0] if isinstance(feature, list) else feature["feature"]) if is_list else feature
        if isinstance(label, dict) and label.get("_type") == "ClassLabel" and column_name(column) in table.columns:
            names = {str(number): name for number, name in enumerate(label["names"])}
            cells = table.columns[column_name(column)]
            lists = [[names[number] for number in re.findall(r"-?\d+", cell) if number in names] for cell in cells]
            table = table.with_columns(**{column_name(column): list(map(json.dumps if is_list else "".join, lists))})
    return table
