"""Cut long recordings into clips that a model can take."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ablate import augment
from ablate.data.audio.files import MAX_CLIP_SECONDS
from ablate.data.entries import Entry
from ablate.errors import InputError

USUAL_WINDOW_SECONDS = 10
MAX_WINDOW_SECONDS = 300
MOST_WINDOWS = 2_000_000
_SHORTEST_REST = 0.1  # of a window; less than that is added to the window before
_DIGITS = 9  # of a time: enough for any sample, and too few for the dust of floating point


@dataclass(frozen=True)
class Window(Entry):
    """A stretch that ablate cut. Its neighbours sound much like it, so a recording's windows stay in one split."""

    def __str__(self) -> str:
        return f"{super().__str__()} at {self.offset:g} s"


def has_times(entry: Entry) -> bool:
    """Whether the data says when its labels hold, so that those of any window follow without a guess."""
    return bool(entry.offset) or entry.duration is not None or entry.clip.events is not None


def window_lengths(
    entries: Sequence[Entry], lengths: Sequence[float], window: float | None, duration: float | None
) -> list[float | None]:
    """The seconds to cut each entry to, or None. Unasked, only timed labels are cut, and only if some must be."""
    if not window:
        lengths = [seconds if has_times(entry) else 0 for entry, seconds in zip(entries, lengths, strict=True)]
        if max(lengths) <= MAX_CLIP_SECONDS:
            return [None] * len(entries)
        window = min(duration or USUAL_WINDOW_SECONDS, MAX_WINDOW_SECONDS)
    counts = [_count(seconds, window) for seconds in lengths]
    if sum(counts) > MOST_WINDOWS:
        raise InputError(f"{sum(counts):,} windows are past the limit of {MOST_WINDOWS:,}; raise data.window")
    return [window if count > 1 else None for count in counts]


def cut(entry: Entry, seconds: float, window: float) -> Iterator[Window]:
    """An entry of `seconds` as windows, end to end. An event that crosses a boundary is in both, in part."""
    count = _count(seconds, window)
    edges = [*(round(number * window, _DIGITS) for number in range(count)), seconds]
    events: list[list[augment.Event]] = [[] for _ in range(count)]
    for event in entry.clip.events or ():
        for number in range(min(int(event.onset / window), count - 1), count):
            start, end = edges[number : number + 2]
            if start >= event.offset:
                break
            onset, offset = (round(min(max(time, start), end) - start, _DIGITS) for time in (event.onset, event.offset))
            if onset < offset:
                events[number].append(replace(event, onset=onset, offset=offset))

    whole = Window(**vars(entry))
    for number, start in enumerate(edges[:-1]):
        inside = None if entry.clip.events is None else tuple(events[number])
        clip = replace(entry.clip, name=f"{entry.clip.name}@{start:.9g}", events=inside)
        to_the_end = number == count - 1 and entry.duration is None
        duration = None if to_the_end else round(edges[number + 1] - start, _DIGITS)
        yield replace(whole, clip=clip, offset=entry.offset + start, duration=duration)


def _count(seconds: float, window: float) -> int:
    return max(math.ceil(seconds / window - _SHORTEST_REST), 1)
