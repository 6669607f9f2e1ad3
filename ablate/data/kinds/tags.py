"""Any number of tags for each clip: the sounds or the species that it holds, without their times."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ablate import augment
from ablate.data.audio.synthesis import Voice
from ablate.data.clip import Clip
from ablate.data.columns import Columns
from ablate.data.entries import Entry
from ablate.data.kinds.classes import check_some_are_trained, in_words, label_weights
from ablate.data.kinds.events import EVENTS, first_row_of
from ablate.data.kinds.kind import DemoPlan, Kind
from ablate.errors import InputError

_COLLECTION = re.compile(r"""\[|[({]["'\d]""")  # as JSON or Python print one


class Tags(Kind):
    """`Clip.value` is a sorted tuple of them. Batches carry them multi-hot, so that a mixer can combine them.

    A table of timed events fills `Clip.events` instead, so that a window of a recording has only its own tags.
    """

    plural = "tags"
    reads_events = True
    demo = DemoPlan(clips=(320, 160), speakers=(4, 12), words=(1, 3))

    def demo_value(self, text: str, voice: Voice) -> tuple[str, ...]:
        return tuple(sorted(set(text.split())))

    @property
    def usual_columns(self) -> Mapping[str, Sequence[str]]:
        return {}

    def check_columns(self, columns: Columns) -> None:
        columns.require("label")
        if "onset" in columns:
            EVENTS.check_columns(columns)

    def read(self, columns: Columns) -> Sequence[tuple[str, ...]]:
        if "onset" in columns:
            return [()] * len(columns.table)
        cells, lists = columns.texts("label"), columns.lists("label")
        if {tag for tags in lists for tag in tags} == {"0", "1"} and max(map(len, lists)) > 1:
            raise InputError(f"{columns.table.path} gives its tags as lists of 0 and 1; list their names instead")
        if columns.tag_commas:
            lists = [_parted(cell, tags, columns.tag_commas) for cell, tags in zip(cells, lists, strict=True)]
        else:
            _check_commas_part_tags(columns)
        for mark, word in {" ": "spaces", "+": "+", "/": "/", "&": "&"}.items():
            if joined := _joined_list(lists, mark):
                raise InputError(
                    f"{columns.table.path} seems to part its tags with {word}, as in {joined!r}; "
                    "put commas between tags, and _ within a name"
                )
        return [tuple(sorted(tags)) for tags in lists]

    def gather(self, rows: list[Entry], columns: Columns) -> list[Entry]:
        """Rows that name the same audio are one clip, with all their tags."""
        if "onset" in columns:
            return EVENTS.gather([replace(row, clip=replace(row.clip, events=())) for row in rows], columns)
        entries: dict[tuple, Entry] = {}
        for row in super().gather(rows, columns):
            entry = first_row_of(row, entries)
            tags = tuple(sorted({*entry.clip.value, *row.clip.value}))
            entries[row.audio] = replace(entry, clip=replace(entry.clip, label=None, value=tags))
        return list(entries.values())

    def classes(self, clip: Clip) -> list[str]:
        return sorted({*(clip.value or ()), *EVENTS.classes(clip)})

    def check_classes(self, split: str, present: set[str], in_training: set[str]) -> None:
        if not present:
            raise InputError(f"No clip of the {split} split has a tag; each split needs tagged clips")
        check_some_are_trained(split, present, in_training)

    def targets(self, clips: Sequence[Clip], classes: Mapping[str, int]) -> dict[str, Any]:
        import torch  # reading a corpus needs none

        labels = torch.zeros(len(clips), len(classes))
        for row, clip in enumerate(clips):
            labels[row, [classes[tag] for tag in self.classes(clip)]] = 1
        return {"labels": labels}

    def cells(self, batch: "augment.Batch", row: int, classes: Sequence[str]) -> dict[str, Any]:
        weights = label_weights(batch, row, classes)
        return {"tags": list(weights), "tag_weights": weights if min(weights.values(), default=1) < 1 else None}

    def caption(self, batch: "augment.Batch", row: int, classes: Sequence[str]) -> str:
        return in_words(label_weights(batch, row, classes)) or "no tags"


TAGS = Tags("tags")


def listing_cell(columns: Columns) -> str | None:
    """A label that shows the column to list tags, or None if each label may be the name of one class.

    Tags recombine: each one of a list is in other labels too, and one of them stands alone or in another place.
    The parts of "Chirp, tweet" do not recur, and those of "Smith, Ann" and "Jones, Ann" keep their places.
    """
    lists = {cell: tags for cell, tags in zip(columns.names("label"), columns.lists("label"), strict=True) if cell}
    uses = Counter(tag for tags in lists.values() for tag in tags)
    places = {(tag, place if len(tags) > 1 else None) for tags in lists.values() for place, tag in enumerate(tags)}
    moves = Counter(tag for tag, _ in places)
    for cell, tags in lists.items():
        recombine = all(uses[tag] > 1 for tag in tags) and any(moves[tag] > 1 for tag in tags)
        if len(tags) > 1 and (recombine or re.match(r"""[\[({]\s*(["']|\d+\s*,)""", cell)):
            return cell
    return None


def _parted(cell: str | None, tags: tuple[str, ...], commas: str) -> tuple[str, ...]:
    """A cell's tags, where a comma before a space is to `split` them or to `keep` within a name."""
    if not cell or ", " not in cell or _COLLECTION.match(cell):
        return tags
    if commas == "split":
        names = ",".join(tags).split(",")
    else:
        names = list(tags) if re.search("[;|]", cell) else re.split(",(?! )", cell)
    return tuple(dict.fromkeys(filter(None, map(str.strip, names))))


def _check_commas_part_tags(columns: Columns) -> None:
    """Unless the user says otherwise "Chirp, tweet" is two tags, and signs to the contrary raise."""
    cells, lists, paths = columns.texts("label"), columns.lists("label"), columns.texts("path")
    prose = {cell: tags for cell, tags in zip(cells, lists, strict=True) if cell and _is_prose(cell)}
    if not prose:
        return
    has_other_marks = any(re.search("[;|]", cell or "") for cell in cells)
    rows = set(zip(paths, columns.texts("start"), columns.texts("offset"), cells, strict=True))
    has_row_for_each_tag = "path" in columns and len({row[:-1] for row in rows}) < len(rows)
    uses = Counter(tag for tags in set(lists) for tag in tags)
    # As "Dog,Chirp, tweet" does beside "Chirp, tweet".
    mixed = {cell for cell in cells if cell and re.search(r",\S", cell)}
    has_names_with_commas = any("," in tag for tag in uses) or any(
        tag in prose for cell in mixed for tag in _parted(cell, (), "keep")
    )
    for cell, tags in prose.items():
        stands_alone = (has_other_marks or has_row_for_each_tag) and all(uses[tag] == 1 for tag in tags)
        if stands_alone or has_names_with_commas:
            setting = f"{columns.key.removesuffix('.columns')}.tag_commas"
            raise InputError(
                f"In {columns.table.path}, {cell!r} could be one tag or {len(tags)}; "
                f"say which with {setting}=keep or {setting}=split"
            )


def _is_prose(cell: str) -> bool:
    return ", " in cell and not _COLLECTION.match(cell) and not re.search(r"[;|]|,\S", cell)


def _joined_list(lists: Sequence[tuple[str, ...]], mark: str) -> str | None:
    """Where no cell lists several tags, one made of tags with `mark` between them, if most that hold it are."""
    if max(map(len, lists)) > 1:
        return None
    names = {tag for tags in lists for tag in tags}
    phrases = sorted(name for name in names if mark in name)
    made_of_tags = [phrase for phrase in phrases if names.issuperset(map(str.strip, phrase.split(mark)))]
    return made_of_tags[0] if 2 * len(made_of_tags) > len(phrases) else None
