"""What a kind of label decides: how it is read, split, put in a batch and shown."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from ablate import augment
from ablate.data.audio.synthesis import Voice
from ablate.data.clip import Clip, Fit
from ablate.data.columns import Columns
from ablate.data.entries import Entry
from ablate.errors import InputError


@dataclass(frozen=True)
class DemoPlan:
    """How the synthetic words of `data=demo` are laid out for a kind."""

    clips: tuple[int, int]  # in the training split, and in each held-out one
    speakers: tuple[int, int]
    words: tuple[int, int]  # the fewest and the most in a clip
    variety: float = 0.2  # the share of the range of voices that training hears; the held-out splits span it all
    vocabulary: int = 10  # how many different words there are
    scenes: bool = False  # whether the words are then scattered over noise, as events


class Kind(str):
    """A kind of label: what a task learns from. It is also its own name, so `task.kind == "label"` holds.

    As it stands, it is a number for each clip: it reads the manifest's column of its name into `Clip.value`, and
    gives it to transforms and to the task's head as `Batch.labels`, of shape (batch, 1). For any other label,
    override `read` and `targets`, and whatever else differs.

    Args:
        name: what errors call the label, and the manifest's field that holds it.

    Example:
        >>> from ablate.data import Clip, Kind
        >>> AGE = Kind("age")
        >>> AGE == "age", AGE.targets([Clip("ann.wav", value=41.5)], classes={})
        (True, {'labels': tensor([[41.5000]])})
    """

    field: ClassVar[str] = "value"  # the field of `Clip` that holds the label
    subfolder_for_each: ClassVar[str | None] = None  # what a folder's subfolders name, if they can give the label
    kaldi_file: ClassVar[str | None] = None  # "text" or "utt2spk", if a Kaldi directory can give the label
    demo: ClassVar[DemoPlan | None] = None
    shares_classes: ClassVar[bool] = True  # whether held-out clips are of the classes that training saw
    groups_per_split: ClassVar[int] = 0  # how many groups of its own each split must have

    def __new__(cls, name: str) -> "Kind":
        return super().__new__(cls, name)

    @property
    def plural(self) -> str:
        """What a layout lacks when it cannot give these labels."""
        return f"{self} labels"

    @property
    def reads_events(self) -> bool:
        """Whether an annotation with times is an event in its recording, and not a clip of its own."""
        return self.field == "events"

    def demo_value(self, text: str, voice: Voice) -> Any:
        """The `Clip.value` of a clip of the demo, in which this voice says these words."""
        return None

    # Reading a manifest

    @property
    def usual_columns(self) -> Mapping[str, Sequence[str]]:
        """The fields that it adds to a manifest, each with the names that its column usually has."""
        return {str(self): [str(self)]}

    def check_columns(self, columns: Columns) -> None:
        """Raise for a manifest that cannot give these labels."""
        refuse_events(columns)
        columns.require(self)

    def read(self, columns: Columns) -> Sequence[Any]:
        """Each row's label as numbers, text or tuples of them; None where the row has none."""
        return [None if number is None or not math.isfinite(number) else number for number in columns.numbers(self)]

    def gather(self, rows: list[Entry], columns: Columns) -> list[Entry]:
        """The clips that a manifest's rows make: one each, which is a segment of its file if there are times."""
        return columns.segments(rows)

    # Checking and splitting

    def check_fit(self, fit: Fit) -> None:
        """Raise if cutting, padding or looping would make every label wrong."""

    def fit_problem(self, fit: Fit, seconds: float) -> str:
        """Why the label of a clip of this length would not survive `fit`, or "" if it would."""
        return ""

    def classes(self, clip: Clip) -> list[str]:
        """The classes that the clip is an example of."""
        return []

    def strata(self, clip: Clip) -> list[str]:
        """What each split should get its share of. It must not be empty."""
        return self.classes(clip) or [""]

    def group(self, clip: Clip) -> str | None:
        """The name of the clips that must stay in one split with this one."""
        return clip.group or clip.speaker

    def check_classes(self, split: str, present: set[str], in_training: set[str]) -> None:
        """Raise if the classes that are present in the split of this name will not do."""

    # Batches

    def targets(self, clips: Sequence[Clip], classes: Mapping[str, int]) -> dict[str, Any]:
        """The clips' labels as arguments of `Batch`. `classes` gives the number of each of the split's classes."""
        import torch  # reading a corpus needs none

        values = torch.tensor([getattr(clip, self.field) for clip in clips], dtype=torch.float32)
        return {"labels": values.reshape(len(clips), -1)}

    def cells(self, batch: "augment.Batch", row: int, classes: Sequence[str]) -> dict[str, Any]:
        """An example's label after the transforms, as the cells that `ablate export` writes for it."""
        if batch.labels is None:
            return {}
        digits = batch.labels[row].squeeze().numpy().astype(str)  # the shortest: 3.4, and not 3.4000000953674316
        return {str(self): digits.astype(float).tolist()}

    def caption(self, batch: "augment.Batch", row: int, classes: Sequence[str]) -> str:
        """The same in a few words, for `ablate preview`."""
        return "" if batch.labels is None else ", ".join(f"{value:.4g}" for value in batch.labels[row].tolist())


def refuse_events(columns: Columns) -> None:
    if "onset" in columns:
        raise InputError(
            f"{columns.table.path} lists events, as it has an onset column; use task=events or task=tag, or select "
            f"segments with {columns.key}.onset=none and the columns offset and duration"
        )
