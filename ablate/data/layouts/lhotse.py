"""lhotse's cuts: a clip for each supervision or, for events, for each cut."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from ablate.data.checks import counted
from ablate.data.clip import Clip
from ablate.data.columns import TIME_FIELDS, USUAL_COLUMNS
from ablate.data.entries import Entry, Reading
from ablate.data.layouts.commands import decoded_file
from ablate.data.layouts.paths import recipe_root
from ablate.data.layouts.rows import labelled
from ablate.data.layouts.source import Source
from ablate.data.layouts.splits import read_shards
from ablate.errors import InputError
from ablate.tables import column_name, first_lines, json_lines, read_text, table_of

Record = dict[str, Any]
_CUT = r'"supervisions": ?\[|"tracks": ?\[\{"cut"|"type": ?"PaddingCut"'
_LABELS = ("text", "speaker", "language", "gender")


def fits(source: Source) -> bool:
    return bool(_files(source))


def read(source: Source) -> Reading:
    return read_shards(source, _files(source), _read_file)


def _files(source: Source) -> list[Path]:
    listings = [file for file in source.files if re.search(r"\.jsonl(\.gz)?$", file.name.lower())]
    return [file for file in listings if re.search(_CUT, "".join(first_lines(file)[:1]))]


def _read_file(source: Source, path: Path) -> Reading:
    rows: dict[object, tuple[int, Entry, Record]] = {}
    left_out: Counter[str] = Counter()
    rows_of = _events if source.kind.field == "events" else _supervisions
    for line, cut in json_lines(path, read_text(path)):
        where = f"{path.name} line {line}"
        if "recording" not in cut:
            raise InputError(
                f"{where} is a {cut.get('type', 'cut')} without a recording of its own, as mixed and padded cuts are; "
                "use the cuts that it was made from, or save its audio with CutSet.save_audios"
            )
        try:
            if any(effect["name"] != "Resample" for effect in cut["recording"].get("transforms") or ()):
                left_out["that lhotse would augment, as by speed perturbation"] += 1
            elif parts := list(rows_of(cut, where)):
                rows |= {key: (line, row, cells) for key, row, cells in parts if key not in rows}
            else:
                left_out["without supervisions"] += 1
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise InputError(f"{where} is not a cut as lhotse writes it ({error!r})") from None
    notes = [f"Left out {counted(count, 'cut')} of {path.name} {why}." for why, count in left_out.items()]
    if not rows:
        raise InputError(" ".join([f"{path} has no cut that can be used.", *notes]))

    lines, entries, cells = zip(*rows.values(), strict=True)
    # Recipes for keywords and sounds keep the class in `text`.
    labels = source.fields["label"] if source.kind.field in _LABELS else [*source.fields["label"], "text"]
    columns = source.columns(table_of(path, zip(lines, cells, strict=True)), label=labels)
    root = recipe_root(source, path.parent, [str(entry.path) for entry in entries[:20]])
    placed = []
    for entry, row in zip(entries, cells, strict=True):
        # An empty text says that nobody speaks, but a missing one says nothing.
        lacks_text = source.kind.field == "text" == columns.found.get("text") and row.get("text") is None
        problem = entry.problem or ("has no text" if lacks_text else "")
        placed.append(replace(entry, path=root / entry.path, problem=problem))
    return labelled(source, columns, placed).noting(*notes)


def _supervisions(cut: Record, where: str) -> Iterator[tuple[object, Entry, Record]]:
    """Each is read whole, and so only once, even where windows have shared it out among several cuts."""
    for each in cut["supervisions"]:
        start = max(0.0, round(cut["start"] + each["start"], 8))
        channel = each.get("channel", 0) if isinstance(cut["channel"], list) else cut["channel"]
        row = _entry(each | {"start": start, "channel": channel}, cut["recording"], where)
        yield (each["id"], row.path, row.channel, round(start, 3)), row, _cells(cut, each)


def _events(cut: Record, where: str) -> Iterator[tuple[object, Entry, Record]]:
    entry = _entry(cut, cut["recording"], where)
    yield entry, entry, {"onset": None, "offset": None}  # so that a cut without events is a clip too
    for place, each in enumerate(cut["supervisions"]):
        onset, offset = max(each["start"], 0), min(round(each["start"] + each["duration"], 8), cut["duration"])
        yield (entry, place), entry, _cells(cut, each) | {"onset": onset, "offset": offset}


def _entry(stretch: Record, recording: Record, where: str) -> Entry:
    """Where the audio of a cut or a supervision lies."""
    times = float(stretch["start"]), float(stretch["duration"])
    entry = Entry(Clip(str(stretch["id"])), Path(recording["id"]), where, *times)
    channels = stretch["channel"] if isinstance(stretch["channel"], list) else [stretch["channel"]]
    [audio] = [audio for audio in recording["sources"] if channels[0] in audio["channels"]]
    if len(channels) > 1 and sorted(channels) != sorted(audio["channels"]):
        return replace(entry, problem="its channels are not those of one file; use cut.to_mono()")
    channel = audio["channels"].index(channels[0]) if len(channels) == 1 < len(audio["channels"]) else None
    found = decoded_file(audio["source"]) if audio["type"] == "command" else (audio["source"], None)
    if found is None or audio["type"] not in ("file", "command"):
        return replace(entry, problem=f"its audio is a {audio['type']}, which is never fetched or run; save it first")
    return replace(entry, path=Path(found[0]), channel=channel if found[1] is None else found[1])


def _cells(cut: Record, supervision: Record) -> Record:
    """Custom fields are columns, apart from those that hold arrays or would be taken for times."""
    custom = (cut.get("custom") or {}) | (supervision.get("custom") or {})
    cells = {name: value for name, value in custom.items() if not isinstance(value, dict) and not _is_time(name)}
    return cells | {name: supervision[name] for name in _LABELS if name in supervision}


def _is_time(name: str) -> bool:
    return any(column_name(name) in USUAL_COLUMNS[field] for field in TIME_FIELDS)
