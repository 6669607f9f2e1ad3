"""Folders that hold a part of a corpus each: its splits, or its folds."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from ablate.data.audio.folder import subfolders
from ablate.data.checks import some
from ablate.data.entries import SPLIT_NAMES, Reading, split_named
from ablate.data.layouts import kaldi, speech_commands
from ablate.data.layouts.known import fitting_layouts, is_marked_at_the_top
from ablate.data.layouts.source import Source
from ablate.errors import InputError


def parts_of(source: Source) -> dict[Path, Source]:
    """The subfolders that are splits or folds, if the folder is made of such."""
    folders = {folder: replace(source, path=folder) for folder in subfolders(source.path)}
    exact = {folder for folder in folders if folder.name.lower() in SPLIT_NAMES}
    has_train = any(split_named(folder.name) == "train" for folder in exact)

    def is_part(inner: Source) -> bool:
        if not any(_place(inner.path)):
            return False
        if has_train and inner.path in exact:
            return True
        if not inner.audio:  # beside a plain `train`, a recipe's `train_sp` or `train_5k` is a copy
            return not has_train and bool(fitting_layouts(inner))
        # One that holds its clips itself, with no listing of them, is a class such as train_horn.
        may_be_class = source.subfolder_for_each and any(file.parent == inner.path for file in inner.audio)
        return not may_be_class or bool(fitting_layouts(inner))

    parts = {folder: inner for folder, inner in folders.items() if is_part(inner)}
    is_divided = len(set(map(_place, parts))) > 1
    if not is_divided and not has_train:
        return {}
    if others := [folder.name for folder, inner in folders.items() if folder not in parts and inner.audio]:
        if not is_divided or source.layout:  # a class that happens to be called train
            return {}
        raise InputError(
            f"{source.path} has {others[0]} beside its splits; name them with data.train, data.valid, data.test "
            f"or, if none of them is a split, name the layout, as in {source.key}.layout=subfolders"
        )
    return parts


def read_parts(source: Source, parts: Mapping[Path, Source], read: Callable[[Source], Reading]) -> Reading:
    readings, guesses = [], []
    for split in ("train", "valid", "test"):
        joined = [folder for folder in parts if _place(folder)[0] == split]
        names = some(folder.name for folder in joined)
        if len(joined) > 1 and not all(parts[f].audio or f.name.lower() in SPLIT_NAMES for f in joined):
            raise InputError(f"{source.path} has several {split} splits ({names}); name one with data.{split}")
        if len(joined) > 1:
            guesses.append(f"The {split} split is {names} together. To use one, name it with data.{split}.")
    for folder, inner in parts.items():
        part, fold = _place(folder)
        reading = below(inner, read(inner))
        entries = [replace(entry, split=part, fold=fold or entry.fold) for entry in reading.entries]
        readings.append(replace(reading, entries=entries))
    beside = [*replace(source, depth=0).files, *(folder for folder in subfolders(source.path) if folder not in parts)]
    return Reading.of(readings).noting(*guesses, passed_over=[(path, "beside the splits") for path in beside])


def inner_corpus(source: Source, layout: str | None) -> Source | None:
    """The one subfolder that is a corpus and not just a class: `data/` alone, or `dataset/` beside `raw/`."""
    tops = {source.path / source.name(file).partition("/")[0] for file in source.audio}
    folders = [replace(source, path=top) for top in sorted(tops) if top.is_dir()]
    if len(tops) == len(folders) == 1:
        is_corpus = is_marked_at_the_top(folders[0], layout) or parts_of(folders[0]) or speech_commands.fits(folders[0])
        return folders[0] if is_corpus else None
    if source.layout:
        return None
    corpora = [inner for inner in folders if kaldi.fits(inner) or speech_commands.fits(inner) or _has_splits(inner)]
    if len(corpora) > 1 and (len(corpora) < len(folders) or not all(map(_has_splits, corpora))):
        raise InputError(
            f"{source.path} holds several corpora ({some(inner.path.name for inner in corpora)}); point "
            f"{source.key}.path at one or, if its subfolders are the labels, set {source.key}.layout=subfolders"
        )
    return corpora[0] if len(corpora) == 1 else None


def _has_splits(folder: Source) -> bool:
    """With classes within them. `dog/train/` beside `dog/test/` are the splits of one class."""
    splits = [each for each in subfolders(folder.path) if each.name.lower() in SPLIT_NAMES]
    return len(splits) > 1 and all(len(subfolders(each)) > 1 for each in splits)


def below(folder: Source, reading: Reading) -> Reading:
    """With the folder's name before that of each clip."""
    names = (f"{folder.path.name}/{entry.clip.name}" for entry in reading.entries)
    entries = [replace(e, clip=replace(e.clip, name=name)) for e, name in zip(reading.entries, names, strict=True)]
    return replace(reading, entries=entries)


def _place(folder: Path) -> tuple[str | None, str | None]:
    """The split or the fold that a folder is named for."""
    fold = re.fullmatch(r"fold[-_ ]?0*(\d+)", folder.name, re.IGNORECASE)
    return split_named(folder.name), fold[1] if fold else None
