"""What a reader is given."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ablate.data.audio.folder import all_files, is_clip
from ablate.data.checks import RULES
from ablate.data.columns import USUAL_COLUMNS, Columns, expected_columns
from ablate.data.kinds import Kind
from ablate.tables import Table, read_table


@dataclass(frozen=True)
class Source:
    """A file or folder of the user's, with the settings for reading it."""

    path: Path
    kind: Kind
    given_columns: Mapping[str, str | None]  # the user's own names for fields
    audio_root: Path | None = None
    layout: str | None = None  # None: whichever fits
    key: str = "data"  # where these settings are in the config, for errors
    depth: int | None = None  # how many folders deep to look; None: all
    labels_in_names: bool = False  # so that the layout need not give any
    tag_commas: str | None = None
    rules: int = RULES

    @property
    def subfolder_for_each(self) -> str | None:
        """What its subfolders name, if they can give the labels."""
        return None if self.labels_in_names else self.kind.subfolder_for_each

    @cached_property
    def files(self) -> list[Path]:
        """The file itself, or those of the folder."""
        return all_files(self.path, self.depth) if self.path.is_dir() else [self.path]

    @cached_property
    def audio(self) -> list[Path]:
        return list(filter(is_clip, self.files))

    @property
    def fields(self) -> dict[str, Sequence[str]]:
        """Every field that a table can have for this kind of label, with the usual names of its column."""
        return USUAL_COLUMNS | {f: names for f, names in self.kind.usual_columns.items() if f not in USUAL_COLUMNS}

    @property
    def label_field(self) -> str:
        """The one of the `fields` that holds the labels."""
        return str(self.kind) if self.kind in self.fields else "label"

    def read_table(self, path: Path, *expected: str, may_be_empty: bool = False) -> Table:
        names = [*expected, *expected_columns(self.fields, self.given_columns)]
        return read_table(path, names, may_be_empty=may_be_empty)

    def columns(self, table: Table, **usual: Sequence[str]) -> Columns:
        """A table by field. `usual` has the names that a layout gives its columns, in place of the common ones."""
        columns = Columns.of(table, self.fields | usual, self.given_columns, f"{self.key}.columns")
        return replace(columns, tag_commas=self.tag_commas)

    def name(self, file: Path) -> str:
        """A file's path within the folder."""
        return "/".join(file.parts[len(self.path.parts) :]) or file.name

    def unused(self, used: Collection[Path], reason: str = "") -> Iterator[tuple[Path, str]]:
        """The files that are not among the `used`, each with why: for audio, this `reason`."""
        audio = set(self.audio)
        return ((file, reason if file in audio else "not audio") for file in self.files if file not in used)
