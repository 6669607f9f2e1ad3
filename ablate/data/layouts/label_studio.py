"""Label Studio's exports: JSON, JSON-MIN, CSV and TSV. Each control of the labelling form becomes a column."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from ablate.augment.signal.decoder import AUDIO_SUFFIXES
from ablate.data.checks import counted, some
from ablate.data.columns import TIME_FIELDS
from ablate.data.entries import Reading
from ablate.data.layouts.annotations import files_of, recording_finder, recordings_of
from ablate.data.layouts.rows import labelled, unlabelled
from ablate.data.layouts.source import Source
from ablate.data.layouts.splits import read_shards
from ablate.errors import InputError
from ablate.tables import column_name, first_lines, read_text, table_of

Record = dict[str, Any]
Span = tuple[float, float] | None  # None: the whole recording

_MARKS = (
    r'"(annotations|completions)"\s*:\s*\[|"(start|end)"[^{}]*"labels"\s*:|annotation_id.*lead_time'
    r'|"/data/(upload|local-files)/[^"]*",\s*"id"'
)
_BOOKKEEPING = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement", "history"}
_TYPES = {"text": {"text"}, "number": {"rating", "number"}}  # of the controls that suit a field, if not these:
_CLASS_TYPES = {"labels", "choices", "taxonomy"}
_ALL_TYPES = _CLASS_TYPES.union(*_TYPES.values())


@dataclass(frozen=True)
class _Answer:
    control: str
    type: str  # "" in the flat exports, which do not say what a plain value is
    span: Span
    items: list[str]


@dataclass(frozen=True)
class _Task:
    line: int
    audio: str
    answers: list[_Answer]
    rank: tuple[bool, str] | None  # among the annotations of one recording; None if it has not been annotated

    @property
    def spans(self) -> list[tuple[float, float]]:
        return list(dict.fromkeys(answer.span for answer in self.answers if answer.span))


def fits(source: Source) -> bool:
    return bool(_files(source))


def read(source: Source) -> Reading:
    return read_shards(source, _files(source), _read_file)


def _files(source: Source) -> list[Path]:
    return [file for file in files_of(source, (".json", ".csv", ".tsv"), _is_export) if first_lines(file)]


def _is_export(file: Path) -> bool:
    start = " ".join(first_lines(file))
    is_table = file.suffix.lower() != ".json" and re.search(r"annotation.id", start, re.IGNORECASE)
    if is_table:
        return bool(re.search(r"lead.time", start, re.IGNORECASE))
    return start.lstrip().startswith("[") and bool(re.search(_MARKS, start))


def _read_file(source: Source, path: Path) -> Reading:
    try:
        tasks = [task for line, record in _records(source, path) for task in _tasks(line, record)]
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise InputError(f"{path} is cut off, or is not as Label Studio exports audio ({error!r})") from None
    if not any(task.audio for task in tasks):
        raise InputError(f"No task of {path} has the address of an audio file")
    annotated = sorted((task for task in tasks if task.rank), key=lambda task: task.rank or ())
    latest = sorted({task.audio: task for task in annotated}.values(), key=lambda task: task.line)
    field = source.label_field
    control = _control(source, path, latest, field)
    # Flat exports list the regions' plain answers in their order, and those look like an answer for the whole.
    plain_counts = (sum(a.control == control and not a.type for a in task.answers) for task in latest)
    if source.kind.field == "text" or max(plain_counts) > 1:
        latest = [_with_answers_in_regions(path, task, control) for task in latest]
    is_timed = any(answer.span for task in latest for answer in task.answers if answer.control == control)
    rows = [(task, cells) for task in latest for cells in _rows(source, task, control, is_timed)]
    if not rows:
        raise InputError(f"{path} has no task with an answer to {control}")

    table = table_of(path, ((task.line, cells) for task, cells in rows))
    columns = source.columns(table, **{"label": [], field: [control], "path": []})
    locate = _locator(source, path)
    reading = labelled(source, columns, unlabelled(source, columns, [locate(task.audio) for task, _ in rows]))
    guesses = []
    if lines := [task.line for task in tasks if not task.audio]:
        guesses.append(f"Left out {counted(len(lines), 'row')} of {path.name} without audio, such as line {lines[0]}.")
    if bare := len({task.audio for task in tasks if task.audio} - {task.audio for task, _ in rows}):
        guesses.append(f"Left out {counted(bare, 'task')} of {path.name} without an answer to {control}.")
    if len(annotated) > len(latest):
        guesses.append("Of several annotations of a recording, the ground truth was used, or else the latest.")
    return replace(reading, entries=[replace(e, maybe_whole=False) for e in reading.entries]).noting(*guesses)


def _records(source: Source, path: Path) -> list[tuple[int, Record]]:
    if (text := read_text(path)).lstrip().startswith("["):
        return list(enumerate(json.loads(text), 1))
    table = source.read_table(path, *_BOOKKEEPING)
    rows = zip(table.lines, zip(*table.columns.values(), strict=True), strict=True)
    return [(line, dict(zip(table.columns, map(_parsed, cells), strict=True))) for line, cells in rows]


def _parsed(cell: str) -> Any:
    if re.match(r'\[\s*["{]|\{\s*"', cell):
        return json.loads(cell)
    return cell


def _tasks(line: int, record: Record) -> Iterator[_Task]:
    """One for each annotation of the record. Predictions, drafts and skipped annotations are no labels."""
    is_flat = not isinstance(record.get("data"), dict)
    data = {name: value for name, value in (record if is_flat else record["data"]).items() if name not in _BOOKKEEPING}
    if not (key := _audio_field(data)):  # as in a row of totals
        yield _Task(line, "", [], None)
        return
    audio = data.pop(key)
    answers = [answer for name, value in data.items() for answer in _answers(name, value, is_flat)]
    if is_flat:
        yield _Task(line, audio, answers, _rank(record) if record.get("annotation_id", 1) else None)
        return
    yield _Task(line, audio, [], None)
    for each in record.get("annotations") or record.get("completions") or ():
        if not (each.get("was_cancelled") or each.get("skipped")):
            results = [result for result in each["result"] if "value" in result]  # a relation has none
            found = [answer for result in results for answer in _answers(result["from_name"], result["value"], True)]
            controls = {answer.control for answer in found}  # the data may hold what a control was first filled with
            yield _Task(line, audio, [a for a in answers if a.control not in controls] + found, _rank(each))


def _audio_field(data: Record) -> str | None:
    """The field with the audio's address. Others may hold the name that the file once had."""
    texts = {name: value for name, value in data.items() if isinstance(value, str)}
    named = [name for name, text in texts.items() if Path(_address(text)).suffix.lower() in AUDIO_SUFFIXES]
    return max(named, key=lambda name: "/" in texts[name], default="audio" if "/" in texts.get("audio", "") else None)


def _rank(annotation: Record) -> tuple[bool, str]:
    return bool(annotation.get("ground_truth")), str(annotation.get("updated_at") or annotation.get("created_at"))


def _answers(name: str, value: Any, may_be_typed: bool) -> Iterator[_Answer]:
    for each in value if isinstance(value, list) else [value]:
        if not isinstance(each, dict):
            if each not in (None, ""):
                yield _Answer(column_name(name), "", None, [str(each)])
            continue
        span = (float(each["start"]), float(each["end"])) if "start" in each and may_be_typed else None
        for kind in _ALL_TYPES.intersection(each) if may_be_typed else ():
            items = each[kind] if isinstance(each[kind], list) else [each[kind]]
            yield _Answer(column_name(name), kind, span, [str(i[-1] if isinstance(i, list) else i) for i in items])


def _control(source: Source, path: Path, tasks: Sequence[_Task], field: str) -> str:
    """The one that the user named, or else the only one that could give the task's labels."""
    answers = {(answer.control, answer.type, bool(answer.span)) for task in tasks for answer in task.answers}
    if given := source.given_columns.get(field) or source.given_columns.get("label"):
        candidates = {column_name(str(given))} & {name for name, *_ in answers}
    elif source.kind.field == "events":
        candidates = {name for name, kind, is_timed in answers if is_timed and kind in _CLASS_TYPES}
    else:
        plain = {name for name, kind, _ in answers if not kind}
        others = {name for each, names in source.fields.items() if each != field for name in names}
        candidates = {name for name, kind, _ in answers if kind in _TYPES.get(field, _CLASS_TYPES)}
        candidates = candidates or plain.intersection(source.fields[field]) or plain - others
    if len(candidates) != 1:
        names = some(candidates or {name for name, *_ in answers}, 10) or "none, as no task is annotated"
        raise InputError(
            f"It is not clear which control of {path} gives the {source.kind.plural}; "
            f"name it with {source.key}.columns.{field}=NAME. The choices are {names}"
        )
    return min(candidates)


def _with_answers_in_regions(path: Path, task: _Task, control: str) -> _Task:
    plain = [answer for answer in task.answers if answer.control == control and not answer.type]
    if not (plain and task.spans):
        return task
    if len(plain) != len(task.spans):
        raise InputError(f"{path} line {task.line} does not say which region has which {control}; export as JSON")
    placed = [replace(answer, span=span) for answer, span in zip(plain, task.spans, strict=True)]
    return replace(task, answers=[answer for answer in task.answers if answer not in plain] + placed)


def _rows(source: Source, task: _Task, control: str, is_timed: bool) -> Iterator[Record]:
    """A row for each region that has an answer to the control, or else one for the whole recording."""
    kind = source.kind
    cells: dict[Span, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    times = {name for field in TIME_FIELDS for name in source.fields[field]}
    for answer in task.answers:
        if answer.control not in times:
            cells[answer.span][answer.control] += answer.items

    def row(span: Span) -> Record:
        return {name: _cell(items, name == control, kind.field) for name, items in (cells[None] | cells[span]).items()}

    regions = [span for span in task.spans if cells[span].get(control)]
    if kind.reads_events and is_timed and control not in cells[None]:
        yield row(None) | {control: None, "onset": None, "offset": None}  # a clip even without events
        for span in regions:
            yield from (row(None) | {control: n, "onset": span[0], "offset": span[1]} for n in cells[span][control])
    elif regions:
        yield from (row(span) | {"start": span[0], "end": span[1]} for span in regions)
    elif control in cells[None] or kind.reads_events:  # an annotation without a choice gives a clip without tags
        yield row(None)


def _cell(items: list[str], is_label: bool, field: str) -> str:
    if field == "text" or not is_label:
        return " ".join(items)
    return items[0] if len(items) == 1 and not re.search("[,;|]", items[0]) else json.dumps(items)


def _address(url: str) -> str:
    """The path in an address such as `/data/local-files/?d=birds/a.wav` or `s3://bucket/a.wav`. It is never fetched."""
    with suppress(ValueError):
        if "://" in url or url.startswith("/data/"):
            parts = urlsplit(url)
            return parse_qs(parts.query).get("d", [unquote(parts.path)])[0]
    return url


def _locator(source: Source, path: Path) -> Callable[[str], Path]:
    """A function from a task's address to its file. An upload gains 8 digits before its name, and _ for spaces."""
    home, audio = recordings_of(source)
    find = recording_finder(audio)
    spellings = ((unicodedata.normalize(form, file.name), file.name) for form in ("NFD", "NFC") for file in audio)
    uploaded = {re.sub(r"[^-\w.]", "", spelling.replace(" ", "_")): name for spelling, name in spellings}
    addresses: dict[Path, str] = {}

    def locate(url: str) -> Path:
        address = _address(url)
        name = re.sub(r"^[0-9a-f]{8}-", "", address.rpartition("/")[2])
        is_upload = "upload/" in address
        found = find(path, address) or (find(path, uploaded.get(name, name)) if is_upload else None)
        # If dog/1.wav is missing, cat/1.wav must not stand in.
        if found and not is_upload and (other := addresses.setdefault(found, address)) != address:
            raise InputError(f"{found} could be {other} or {address}; put the audio in folders of those names")
        return found or home / (name if is_upload else address.lstrip("/"))

    return locate
