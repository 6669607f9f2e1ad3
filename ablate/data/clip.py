"""A clip's labels, and how clips are brought to one length."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ablate import augment


@dataclass(frozen=True)
class Clip:
    """What is known of one clip, apart from its audio. A label that the data does not give is None.

    Args:
        name: its path within the corpus, or its id.
        label: its class.
        text: its transcript.
        events: its labelled stretches.
        speaker: who speaks.
        group: names the clips that must stay in one split: a speaker's, or those cut from one recording.
        value: the label of any other `Kind`, such as a number or a tuple of tags.
        key: for a clip from a file, a name that it shares with its copies and with no other clip.

    Example:
        >>> from ablate.data import Clip
        >>> Clip("ann/1.wav", label="yes", speaker="ann").classes("label")
        ['yes']
    """

    name: str
    label: str | None = None
    text: str | None = None
    events: tuple["augment.Event", ...] | None = None
    speaker: str | None = None
    group: str | None = None
    value: Any = None
    key: str | None = field(default=None, repr=False, compare=False)

    def classes(self, kind: Any) -> list[str]:
        """The classes that this clip is an example of, for a `Kind` or for the name of one of the clip's fields."""
        if hasattr(kind, "classes"):
            return kind.classes(self)
        fields: dict[str, list[str | None]] = {"label": [self.label], "speaker": [self.speaker]}
        fields["events"] = [event.label for event in self.events or ()]
        return [name for name in fields.get(kind, []) if name is not None]


@dataclass(frozen=True)
class Fit:
    """Cut clips to `seconds`. Shorter ones are left alone (crop), filled with silence (pad) or looped (repeat)."""

    seconds: float | None = None
    mode: str = "pad"

    def lengths(self, lengths: np.ndarray, sample_rate: int) -> np.ndarray:
        if self.seconds is None:
            return lengths
        wanted = max(1, round(self.seconds * sample_rate))
        return np.minimum(lengths, wanted) if self.mode == "crop" else np.full_like(lengths, wanted)

    def clip(self, clip: Clip, seconds: float) -> Clip:
        """The clip with its events where they lie after fitting."""
        if not clip.events:
            return clip
        end = self.seconds or seconds
        starts = np.arange(0, end, seconds).tolist() if self.mode == "repeat" else [0.0]
        events = [
            replace(event, onset=start + event.onset, offset=min(start + event.offset, start + seconds, end))
            for start in starts
            for event in clip.events
            if start + event.onset < min(start + seconds, end)
        ]
        return replace(clip, events=tuple(events))
