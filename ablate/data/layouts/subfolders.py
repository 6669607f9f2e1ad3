"""A folder with a subfolder for each class or speaker."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

from ablate.data.checks import some
from ablate.data.clip import Clip
from ablate.data.entries import SPLIT_NAMES, Entry, Reading, split_named
from ablate.data.layouts.patterns import pattern_hint
from ablate.data.layouts.source import Source
from ablate.errors import InputError
from ablate.tables import WORKBOOK_SUFFIXES

_TABLE_SUFFIXES = {".csv", ".tsv", ".jsonl", ".parquet", *WORKBOOK_SUFFIXES}
_CORPUS_NAME = re.compile(r"(?i)^(data|audios?|wavs?|clips|recordings|raw|examples)$|dataset|corpus|cleaned|^raw[-_ ]")
_PERSON = re.compile(r"(?i)(actor|speaker|spk|subject|participant)[-_ ]?\d+")
_SHORT_NAME = 8  # characters


def fits(source: Source) -> bool:
    return source.path.is_dir()


def read(source: Source) -> Reading:
    folder, kind, hint = source.path, source.kind, table_hint(source)
    if source.labels_in_names and source.audio:
        entries = [Entry(Clip(source.name(path)), path) for path in source.audio]
        return Reading(_split_within_each(entries)).noting(passed_over=source.unused(set(source.audio)))
    if not kind.subfolder_for_each:
        tracks = ", or put a file of annotations beside each recording" if kind.reads_events else ""
        raise InputError(
            f"{folder} is a folder of audio, which gives no {kind.plural}; list them in a manifest{tracks}.{hint}"
        )
    entries = []
    for path in source.audio:
        name = source.name(path)
        owner = name.partition("/")[0] if "/" in name else None
        labels: dict[str, Any] = {kind.field: owner}
        problem = "" if owner else "lies outside the subfolders that name the clips"
        entries.append(Entry(Clip(name, **labels), path, problem=problem))

    def names_hint() -> str:
        setting = "speaker_pattern" if kind.field == "speaker" else "label_pattern"
        return pattern_hint([entry.clip.name for entry in entries], f"{source.key}.{setting}") if entries else ""

    owners = {getattr(entry.clip, kind.field) for entry in entries} - {None}
    if not owners:
        found = f"has audio ({some(entry.clip.name for entry in entries)}) but no" if entries else "has no audio in"
        raise InputError(
            f"{folder} {found} subfolders; make one for each {kind.subfolder_for_each}.{hint}{names_hint()}"
        )
    entries = _split_within_each(entries) if kind.shares_classes else entries
    # Beside folders with the same subfolders as its own, one that is named for a split is enough: train and holdout.
    inner = _in_every_subfolder(entries) if len(owners) > 1 and not source.layout else set()
    parts = sum(map(_names_a_part, owners)) * (2 if inner else 1)
    if parts >= len(owners) > 1 and not source.layout:
        fix = f"Give each a subfolder for each {kind.subfolder_for_each}"
        hint += "" if inner else names_hint()
        if inner:
            fix = f"Name them with {source.key}.train, {source.key}.valid and {source.key}.test"
        raise InputError(
            f"The subfolders of {folder} ({some(owners)}) look like parts of a corpus. {fix} "
            f"or, if they are what is to be learnt, set {source.key}.layout=subfolders.{hint}"
        )
    if len(owners) > 1 and not source.layout:
        _check_none_holds_the_classes(source, entries)
    guesses = [f"Each subfolder of {folder.name} was taken for a {kind.subfolder_for_each}.{hint}"] if hint else []
    if kind.field != "speaker" and not source.layout and all(map(_PERSON.fullmatch, owners)):
        guesses.append(f"The classes are the subfolders, which seem to be people ({some(owners, 3)}).{names_hint()}")
    if inner:
        guesses.append(
            f"The labels are {some(owners)}, and not the subfolders that each of them has ({some(inner)}). "
            "If those are the labels, list the clips in a table."
        )
    return Reading(entries).noting(*guesses, passed_over=source.unused(set(source.audio)))


def table_hint(source: Source) -> str:
    """A sentence to add, if the folder has tables that may hold its labels."""
    tables = [source.name(file) for file in source.files if file.suffix.lower() in _TABLE_SUFFIXES]
    return f" If the labels are in {some(tables, 3)}, point {source.key}.path at the table." if tables else ""


def _check_none_holds_the_classes(source: Source, entries: list[Entry]) -> None:
    """A repository keeps its classes in one folder, beside others with raw recordings or examples."""
    below: dict[str, set[str]] = defaultdict(set)
    stems: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        top, *folders, _ = entry.clip.name.split("/") if "/" in entry.clip.name else ("", "")
        below[top].add(folders[0] if folders else "")
        stems[top].add(entry.path.stem)
    nested = [top for top, names in below.items() if len(names) > 1 and "" not in names]
    flat = [top for top in below if top and top not in nested]
    is_clone = (source.path / ".git").exists() or any(source.path.glob("[Ll][Ii][Cc][Ee][Nn][CcSs][Ee]*"))
    for top in nested:
        # Names as short as 001 recur in any corpus.
        shared = {stem for other in flat for stem in stems[top] & stems[other] if len(stem) > _SHORT_NAME}
        if _CORPUS_NAME.search(top) or (flat and (is_clone or shared or any(map(_CORPUS_NAME.search, flat)))):
            raise InputError(
                f"The subfolders of {source.path} ({some(filter(None, below))}) do not look like labels, as {top} has "
                f"its own ({some(below[top])}). Use {source.key}.path={source.path / top} or, if they are what is "
                f"to be learnt, set {source.key}.layout=subfolders.{table_hint(source)}"
            )


def _in_every_subfolder(entries: list[Entry]) -> set[str]:
    """The names of the folders one level further down, if each subfolder has the same two or more."""
    below: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        owner, *folders = entry.clip.name.split("/")[:-1] or [""]
        below[owner].update(name for name in folders[:1] if not _names_a_part(name))
    first, *others = (names for owner, names in below.items() if owner)
    return first if len(first) > 1 and all(names == first for names in others) else set()


def _names_a_part(name: str) -> bool:
    name = re.sub("(?<=[a-z])(?=[A-Z])", "_", name)  # TrainAudio
    return bool(split_named(name) or re.fullmatch(r"(fold|shard|part|chunk|batch)[-_ ]?\d+", name, re.IGNORECASE))


def _split_within_each(entries: list[Entry]) -> list[Entry]:
    """Splits may also lie below the classes: `dog/train/` beside `dog/test/`."""
    splits = [SPLIT_NAMES.get([*entry.clip.name.casefold().split("/"), ""][1]) for entry in entries]
    if None in splits or "train" not in splits:
        return entries
    return [replace(entry, split=split) for entry, split in zip(entries, splits, strict=True)]
