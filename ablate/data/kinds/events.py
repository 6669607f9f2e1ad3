"""Labelled stretches of a clip, each with an onset and an offset."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ablate import augment
from ablate.data.clip import Clip
from ablate.data.columns import Columns
from ablate.data.entries import Entry
from ablate.data.kinds.classes import check_some_are_trained
from ablate.data.kinds.kind import DemoPlan, Kind
from ablate.errors import InputError


class TimedEvents(Kind):
    field = "events"
    plural = "event times"
    demo = DemoPlan(clips=(200, 100), speakers=(4, 10), words=(1, 1), vocabulary=6, scenes=True)

    @property
    def usual_columns(self) -> Mapping[str, Sequence[str]]:
        return {}

    def check_columns(self, columns: Columns) -> None:
        if not columns.has_times:
            raise InputError(
                f"{columns.table.path} has weak labels: no onset column says when each event happens. Event detection "
                f"needs onset and offset (if they have other names, set {columns.key}.onset and {columns.key}.offset)"
            )
        columns.require("label")
        columns.require("offset", "end", "duration")

    def read(self, columns: Columns) -> Sequence[tuple["augment.Event", ...]]:
        return [()] * len(columns.table)  # `gather` adds them

    def gather(self, rows: list[Entry], columns: Columns) -> list[Entry]:
        """Rows that share a file are one clip, and a row without a label adds no event to it."""
        entries: dict[tuple, Entry] = {}
        events: dict[tuple, list[augment.Event]] = defaultdict(list)
        for row, (onset, offset) in zip(rows, columns.times(), strict=True):
            key, entry = row.audio, first_row_of(row, entries)
            if row.clip.label is None:
                continue
            if onset is None or offset is None:
                problem = f"{row.clip.label} is a weak label, with no onset or offset"
                entries[key] = replace(entry, where=row.where, problem=problem)
            elif not 0 <= onset <= offset:
                problem = f"an event cannot last from {onset:g} to {offset:g} s"
                entries[key] = replace(entry, where=row.where, problem=problem)
            elif onset < offset:
                events[key].append(augment.Event(row.clip.label, onset, offset))
        return [
            replace(entry, clip=replace(entry.clip, label=None, events=_merged(events[key])))
            for key, entry in entries.items()
        ]

    def classes(self, clip: Clip) -> list[str]:
        return [event.label for event in clip.events or ()]

    def check_classes(self, split: str, present: set[str], in_training: set[str]) -> None:
        if not present:
            raise InputError(f"The {split} split holds no events; each split needs clips with labelled events")
        check_some_are_trained(split, present, in_training)

    def targets(self, clips: Sequence[Clip], classes: Mapping[str, int]) -> dict[str, Any]:
        return {"events": [list(clip.events or ()) for clip in clips]}


EVENTS = TimedEvents("events")


def first_row_of(row: Entry, entries: dict[tuple, Entry]) -> Entry:
    """The entry that holds this row's audio, which is the row itself if it is the first. Both must be in one split."""
    entry = entries.setdefault(row.audio, row)
    if (row.split, row.fold) != (entry.split, entry.fold):
        raise InputError(f"The same audio is in two splits: {entry} and {row.where}; keep each clip in one split")
    return entry


def _merged(events: list["augment.Event"]) -> tuple["augment.Event", ...]:
    """In order of onset. Events of a class that touch become one, as no detector could report them apart."""
    merged: list[augment.Event] = []
    latest: dict[str, int] = {}
    for event in sorted(events, key=lambda event: event.onset):
        place = latest.get(event.label)
        if place is not None and event.onset <= merged[place].offset:
            merged[place] = replace(merged[place], offset=max(merged[place].offset, event.offset))
        else:
            latest[event.label] = len(merged)
            merged.append(event)
    return tuple(merged)
