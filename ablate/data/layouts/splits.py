"""Splits that the names of files and folders give."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ablate.data.checks import counted, some
from ablate.data.entries import Reading, split_named
from ablate.data.layouts.source import Source


def split_by_paths(reading: Reading, root: Path, paths: Sequence[Path] = ()) -> Reading:
    """As Hugging Face's `datasets` finds them: in the folders below `root` or, failing that, in the files' names.

    The files are the entries' audio, unless `paths` has another for each.
    """
    entries = reading.entries
    if any(entry.split or entry.fold for entry in entries):
        return reading
    classes, paths = {entry.clip.label for entry in entries}, paths or [entry.path for entry in entries]

    def of_folder(folder: Path) -> str | None:
        names = folder.parts[len(root.parts) :] if folder.is_relative_to(root) else folder.parts[::-1]
        return _first_split([name for name in names if name not in classes])

    folders = {folder: of_folder(folder) for folder in {path.parent for path in paths}}
    splits = [folders[path.parent] for path in paths]
    if len({split or "train" for split in splits}) < 2:
        splits = [split_named(path.stem) for path in paths]
        if None in splits or len(set(splits)) < 2:
            return reading
    reading = replace(reading, entries=[replace(e, split=s or "train") for e, s in zip(entries, splits, strict=True)])
    if None not in splits:
        return reading
    return reading.noting(f"Training also has {counted(splits.count(None), 'clip')} whose folder names no split.")


def split_by_file_names(reading: Reading) -> Reading:
    """As `datasets` finds them in an AudioFolder, where only some files, such as `dog/test_0.wav`, need name one."""
    entries = reading.entries
    if any(entry.split or entry.fold for entry in entries):
        return reading
    splits = [split_named(entry.path.stem.replace(entry.clip.label or "/", "")) for entry in entries]
    classes: dict[str, set[str | None]] = defaultdict(set)
    for entry, split in zip(entries, splits, strict=True):
        classes[split or "train"].add(entry.clip.label)
    held_out = [split for split in classes if split != "train"]
    # If that left a class with nothing to train on, the word means something else, as `dev` for a device.
    if not held_out or not all(classes[split] <= classes["train"] for split in held_out):
        return reading
    short = {split for split in held_out if classes[split] != classes["train"] or splits.count(split) < 2}
    entries = [replace(e, split=s, split_is_short=s in short) for e, s in zip(entries, splits, strict=True)]
    named = [entry.clip.name for entry in entries if entry.split in held_out]
    guess = f"A split's name in that of a file holds it out ({counted(len(named), 'clip')}, such as {named[0]})."
    return replace(reading, entries=entries).noting(guess)


def read_shards(source: Source, files: Sequence[Path], read: Callable[[Source, Path], Reading]) -> Reading:
    """A corpus in several listings. If some of them are named for a split, the others are no part of it."""
    if source.path.is_file():
        return read(source, source.path)
    splits = {file: _first_split(source.name(file).split("/")) for file in files}
    kept = [file for file in files if splits[file]] or files
    parts = [read(source, file) for file in kept]
    parts = [
        replace(part, entries=[replace(entry, split=entry.split or splits[file]) for entry in part.entries])
        for file, part in zip(kept, parts, strict=True)
    ]
    # The shards of one split differ only in their numbers. Other names may be of other languages, or of copies.
    training = {re.sub(r"\d+(-of-.*)?", "N", source.name(file)) for file in kept if splits[file] in (None, "train")}
    joined = f"{some(training)} were joined. To use one, name it with {source.key}.train."
    guesses = [joined] if len(training) > 1 else []
    passed_over = [(file, "its name gives no split") for file in sorted(set(files) - set(kept))]
    return Reading.of(parts).noting(*guesses, passed_over=passed_over)


def _first_split(names: Sequence[str]) -> str | None:
    return next(filter(None, map(split_named, names)), None)
