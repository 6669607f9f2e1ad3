"""What a reader finds: clips, where their audio lies, and what it left aside."""

from dataclasses import dataclass, replace
from pathlib import Path

from ablate.data.clip import Clip

SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["valid", "val", "validation", "dev", "development"], "valid"),
    **dict.fromkeys(["test", "testing", "eval", "evaluation"], "test"),
}
_ROUNDING_SECONDS = 0.1  # tables round their times, and decoders disagree a little on an MP3's length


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

    def __str__(self) -> str:
        return f"{self.where}: {self.path}" if self.where else str(self.path)

    def given_length(self, seconds: float) -> "Entry":
        """The entry once its file's length is known: the whole file, if that was already cut to the table's times."""
        if not self.maybe_whole or self.duration is None:
            return self
        spare = seconds - self.duration
        whole = abs(spare) <= _ROUNDING_SECONDS or (spare < 0 and not self.offset)
        return replace(self, offset=0.0, duration=None) if whole else self


@dataclass(frozen=True)
class Findings:
    """How a source was read, for the user to check. A listed file that is missing is an `Entry`, not a finding."""

    layouts: tuple[str, ...] = ()  # their names, as `data.layout` takes them; several if the splits differ
    used_columns: tuple[tuple[str, str], ...] = ()  # each field, with the column that fills it
    unused_columns: tuple[str, ...] = ()
    passed_over: tuple[tuple[Path, str], ...] = ()  # each file, with a reason that many files share
    guesses: tuple[str, ...] = ()  # sentences: what was assumed, and the setting that changes it

    def __add__(self, other: "Findings") -> "Findings":
        return Findings(*(tuple(dict.fromkeys(mine + vars(other)[name])) for name, mine in vars(self).items()))
