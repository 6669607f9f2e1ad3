"""Labelled stretches of a clip, each with an onset and an offset."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ablate.augment import Event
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
        if "onset" not in columns:
            raise weak_labels_error(columns)
        columns.require("label")
        columns.require("offset", "duration")

    def read(self, columns: Columns) -> Sequence[tuple[Event, ...]]:
        return [()] * len(columns.table)  # `gather` adds them

    def gather(self, rows: list[Entry], columns: Columns) -> list[Entry]:
        """Rows that share a file are one clip, and a row without a label adds no event to it."""
        entries: dict[Path, Entry] = {}
        for row, (onset, offset) in zip(rows, _times(columns), strict=True):
            entry = entries.setdefault(row.path, replace(row, clip=replace(row.clip, label=None)))
            if (row.split, row.fold) != (entry.split, entry.fold):
                raise InputError(
                    f"The same audio is in two splits: {entry} and {row.where}; keep each clip in one split"
                )
            if row.clip.label is None:
                continue
            if onset is None or offset is None:
                problem = f"{row.clip.label} is a weak label, with no onset or offset"
                entry = replace(entry, where=row.where, problem=problem)
            elif not 0 <= onset <= offset:
                entry = replace(entry, where=row.where, problem=f"an event cannot last from {onset:g} to {offset:g} s")
            elif onset < offset:
                events = [*(entry.clip.events or ()), Event(row.clip.label, onset, offset)]
                entry = replace(entry, clip=replace(entry.clip, events=tuple(sorted(events, key=lambda e: e.onset))))
            entries[row.path] = entry
        return list(entries.values())

    def classes(self, clip: Clip) -> list[str]:
        return [event.label for event in clip.events or ()]

    def check_classes(self, split: str, present: set[str], in_training: set[str]) -> None:
        if not present:
            raise InputError(f"The {split} split holds no events; each split needs clips with labelled events")
        check_some_are_trained(split, present, in_training)

    def targets(self, clips: Sequence[Clip], classes: Mapping[str, int]) -> dict[str, Any]:
        return {"events": [list(clip.events or ()) for clip in clips]}


EVENTS = TimedEvents("events")


def weak_labels_error(columns: Columns) -> InputError:
    return InputError(
        f"{columns.table.path} has weak labels: no onset column says when each event happens. Event detection needs "
        f"onset and offset (if they have other names, set {columns.key}.onset and {columns.key}.offset)"
    )


def _times(columns: Columns) -> list[tuple[float | None, float | None]]:
    """Each row's onset and offset."""
    onsets = columns.numbers("onset")
    if "offset" in columns:
        return list(zip(onsets, columns.numbers("offset"), strict=True))
    spans = zip(onsets, columns.numbers("duration"), strict=True)
    return [(onset, None if onset is None or seconds is None else onset + seconds) for onset, seconds in spans]
