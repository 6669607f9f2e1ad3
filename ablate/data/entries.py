"""What a reader finds: clips, and where their audio lies."""

from dataclasses import dataclass
from pathlib import Path

from ablate.data.clip import Clip

SPLIT_NAMES = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["valid", "val", "validation", "dev", "development"], "valid"),
    **dict.fromkeys(["test", "testing", "eval", "evaluation"], "test"),
}


@dataclass(frozen=True)
class Entry:
    clip: Clip
    path: Path
    where: str = ""  # the table and line that name it, if any do
    offset: float = 0.0
    duration: float | None = None  # None: to the end of the file
    split: str | None = None
    fold: str | None = None
    problem: str = ""  # why the reader found it unusable

    def __str__(self) -> str:
        return f"{self.where}: {self.path}" if self.where else str(self.path)
