"""What a reader finds: clips, where their audio lies, and what it left aside."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from ablate.data.clip import Clip

SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["valid", "val", "validation", "dev", "development"], "valid"),
    **dict.fromkeys(["test", "testing", "eval", "evaluation"], "test"),
}
_ROUNDING_SECONDS = 0.1  # tables round their times, and decoders disagree a little on an MP3's length


def split_named(name: str) -> str | None:
    """The one split among a name's words: `train-clean-100`, `Test_Set` and `cuts_dev.jsonl` each name one."""
    words = re.split(r"[-._ 0-9]+", name.casefold())
    splits = {SPLIT_NAMES.get(re.sub("(set|data)$", "", word)) for word in words} - {None}
    return splits.pop() if len(splits) == 1 else None


@dataclass(frozen=True)
class Entry:
    clip: Clip
    path: Path  # always a file of its own: audio that a Parquet file holds is unpacked into the cache
    where: str = ""  # the table and line that name it, if any do
    offset: float = 0.0
    duration: float | None = None  # None: to the end of the file
    split: str | None = None
    fold: str | None = None
    problem: str = ""  # why the reader found it unusable
    channel: int | None = None  # counted from 0; None: the mean of all
    maybe_whole: bool = False  # its times may only describe the file, which `given_length` settles
    split_is_short: bool = False  # too few clips are named for its split, which gets its share of the others too
    folder: str = ""  # between its table and its clip's name, which leaves out the folders that all rows share

    def __str__(self) -> str:
        return f"{self.where}: {self.path}" if self.where else str(self.path)

    @property
    def audio(self) -> tuple[Path, float, float | None, int | None]:
        """Where its samples lie, which is the same for all the rows that label them."""
        return self.path, self.offset, self.duration, self.channel

    def given_length(self, seconds: float) -> "Entry":
        """The entry once its file's length is known: the whole file, if that was already cut to the table's times."""
        if not self.maybe_whole or self.duration is None:
            return self
        shortest = self.duration / 2 if self.offset else 0  # a source that ends early gives a shorter cut
        if shortest <= seconds <= self.duration + _ROUNDING_SECONDS:
            return replace(self, offset=0.0, duration=None)
        if self.offset >= seconds > 0 and not self.problem:
            fix = "they must be in seconds or, if the files are already cut, set data.columns.start=none"
            return replace(self, problem=f"its times lie past the end of the audio ({seconds:.2f} s); {fix}")
        return self


@dataclass(frozen=True)
class ReadingNotes:
    """How a source was read, for the user to check. A listed file that is missing is an `Entry`, not a finding."""

    layouts: tuple[str, ...] = ()  # their names, as `data.layout` takes them; several if the splits differ
    used_columns: tuple[tuple[str, str], ...] = ()  # each field, with the column that fills it
    unused_columns: tuple[str, ...] = ()
    passed_over: tuple[tuple[Path, str], ...] = ()  # each file, with a reason that many files share
    guesses: tuple[str, ...] = ()  # sentences: what was assumed, and the setting that changes it

    def __add__(self, other: "ReadingNotes") -> "ReadingNotes":
        return ReadingNotes.of([self, other])

    @classmethod
    def of(cls, parts: Iterable["ReadingNotes"]) -> "ReadingNotes":
        """What was found in any of the parts, once each."""
        parts = list(parts)
        merged = ({item: None for part in parts for item in getattr(part, field.name)} for field in fields(cls))
        return cls(*map(tuple, merged))


@dataclass(frozen=True)
class Reading:
    """All that a reader gives."""

    entries: list[Entry]
    findings: ReadingNotes = ReadingNotes()

    @classmethod
    def of(cls, parts: Iterable["Reading"]) -> "Reading":
        parts = list(parts)
        return cls(
            [entry for part in parts for entry in part.entries], ReadingNotes.of(part.findings for part in parts)
        )

    def noting(self, *guesses: str, **found: Iterable[Any]) -> "Reading":
        """The reading with these guesses, and with what was `found` for other fields of its notes."""
        more = ReadingNotes(guesses=guesses, **{field: tuple(items) for field, items in found.items()})
        return replace(self, findings=self.findings + more)
