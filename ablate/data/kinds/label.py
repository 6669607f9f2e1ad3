"""One class for each clip: a keyword, a kind of sound."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ablate.data.checks import some
from ablate.data.columns import Columns
from ablate.data.entries import Entry
from ablate.data.kinds.classes import OneClass, check_some_are_trained
from ablate.data.kinds.kind import DemoPlan
from ablate.data.kinds.number import NUMBER_COLUMNS, is_number
from ablate.data.kinds.tags import listing_cell
from ablate.errors import InputError

MOST_GRADES = 11  # a scale of up to this many steps may well be meant as classes
FEWEST_CLIPS = 3  # of a class: one for each split
TAGGED_SHARE = 0.1  # of the clips. Where fewer have several labels, those are more likely slips, which loading flags.


class ClassLabel(OneClass):
    field = "label"
    subfolder_for_each = "class"
    kaldi_file = "text"
    demo = DemoPlan(clips=(320, 240), speakers=(4, 12), words=(1, 1))

    def check_columns(self, columns: Columns) -> None:
        numbers = [name for name in NUMBER_COLUMNS if name in columns.table.columns]
        if numbers and self not in columns and "onset" not in columns:
            raise InputError(
                f"{columns.table.path} has no label column; to learn its {numbers[0]} as a number, use task=regress, "
                f"or name the column of classes with {columns.key}.label=NAME"
            )
        super().check_columns(columns)

    def read(self, columns: Columns) -> Sequence[str | None]:
        labels, path = columns.names(self), columns.table.path
        if cell := listing_cell(columns):
            other = "use task=regress if that is one number" if is_number(cell) else "rename that class if it is one"
            raise InputError(
                f"{path} lists several tags for a clip, as in {cell!r}, and each combination would become a class; "
                f"use task=tag, or {other}"
            )
        names = set(filter(None, labels))
        measured = are_fractions(names) or (columns.found.get(self) in NUMBER_COLUMNS and all(map(is_number, names)))
        if measured and len(names) > min(MOST_GRADES, len(labels) / FEWEST_CLIPS):
            raise InputError(
                f"The labels of {path} are numbers ({some(names)}), and each would become a class; "
                "use task=regress, or put a letter before each if they do name classes"
            )
        return labels

    def gather(self, rows: list[Entry], columns: Columns) -> list[Entry]:
        entries = super().gather(rows, columns)
        labelled = dict.fromkeys((entry.audio, entry.clip.label) for entry in entries if entry.clip.label)
        labels = Counter(audio for audio, _ in labelled)
        several = [audio for audio, count in labels.items() if count > 1]
        if len(several) > TAGGED_SHARE * len(labels):
            fix = f"use task=tag, or keep one row for each clip. {columns.unread_times(entries)}".rstrip(". ")
            raise InputError(
                f"{columns.table.path} gives {len(several):,} clips several labels, a row for each, as for "
                f"{several[0][0].name}; {fix}"
            )
        return entries

    def check_classes(self, split: str, present: set[str], in_training: set[str]) -> None:
        if len(in_training) < 2:
            raise InputError(f"The train split has one class ({some(in_training)}); a classifier needs two or more")
        check_some_are_trained(split, present, in_training)


LABEL = ClassLabel("label")


def are_fractions(names: Iterable[str]) -> bool:
    """Whether all are numbers, and not all whole ones."""
    names = list(names)
    return all(map(is_number, names)) and any(re.search(r"[.,]\d*[1-9]", name) for name in names)
