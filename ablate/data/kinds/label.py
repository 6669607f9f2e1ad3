"""One class for each clip: a keyword, a kind of sound."""

from collections.abc import Sequence

from ablate.data.checks import some
from ablate.data.columns import Columns
from ablate.data.kinds.classes import OneClass, check_some_are_trained
from ablate.data.kinds.events import weak_labels_error
from ablate.data.kinds.kind import DemoPlan
from ablate.errors import InputError


class ClassLabel(OneClass):
    field = "label"
    subfolder_for_each = "class"
    kaldi_file = "text"
    demo = DemoPlan(clips=(320, 240), speakers=(4, 12), words=(1, 1))

    def check_columns(self, columns: Columns) -> None:
        if "event_labels" in columns.table.columns and self not in columns and "onset" not in columns:
            raise weak_labels_error(columns)
        super().check_columns(columns)

    def read(self, columns: Columns) -> Sequence[str | None]:
        return columns.names(self)

    def check_classes(self, split: str, present: set[str], in_training: set[str]) -> None:
        if len(in_training) < 2:
            raise InputError(f"The train split has one class ({some(in_training)}); a classifier needs two or more")
        check_some_are_trained(split, present, in_training)


LABEL = ClassLabel("label")
