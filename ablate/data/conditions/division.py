"""Divide a user's noises or rooms between training and testing, so that no place is heard in both."""

import os
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from ablate.augment.signal.sources import Recordings, Source, expanded
from ablate.data.audio.cache import digest, digest_files
from ablate.data.checks import some
from ablate.files import short_names

HELD_OUT_SHARE = 1 / 3
MOST_ENTRIES = 2000  # each is a line of the recipe

Place = list[str]  # the entries of a source that belong together


@dataclass(frozen=True)
class Division:
    training: list[str]
    held_out: list[str]
    in_words: str


def divide_recordings(source: Source) -> Division:
    """The same recordings are always divided in the same way, wherever their folder lies."""
    entries = [os.fspath(each) for each in ([source] if isinstance(source, str | os.PathLike) else source)]
    files = Recordings(source).paths()
    listed = [[each] for each in entries], "each entry of the list"
    places, rule = listed if entries[1:] else _places(entries[0], files)
    if len(places) < 2:
        return Division(entries, [], "one recording cannot be divided, so it trains, and the built-in ones test")
    paths = {entry: expanded(entry).absolute() for place in places for entry in place}
    short = short_names([*paths.values()])
    places.sort(key=lambda place: digest(short[paths[place[0]]]))
    found, step = len(places), -(-sum(map(len, places)) // MOST_ENTRIES)
    places = [place[::step] for place in places] if found < 3 * step else places[::step]
    count = max(1, round(HELD_OUT_SHARE * len(places)))
    held_out, training = (
        sorted(entry for place in side for entry in place) for side in (places[:count], places[count:])
    )
    names = some([short[paths[place[0]]] for place in places[:count]], 3)
    text = f"{len(places) - count:,} for training and {count:,} for testing ({names}), counting {rule} as one"
    text += f"; one file in {step} is used" if step > 1 else ""
    return Division(training, held_out, text + ("" if entries[1:] else _outcome(files, training, held_out)))


def _outcome(files: list[Path], training: list[str], held_out: list[str]) -> str:
    """What a user needs to judge a guess: how the files fell, and the words that might name a place on both sides."""
    words = {os.path.abspath(file): _words(name.rpartition(".")[0]) for file, name in short_names(files).items()}  # noqa: PTH100
    sides = []
    for side in (training, held_out):
        entries = {os.path.abspath(expanded(entry)) for entry in side}  # noqa: PTH100 (pathlib's leaves ".." in)
        sides.append([words[path] for path in words if path in entries or str(Path(path).parent) in entries])
    text = f"; that is {len(sides[0]):,} and {len(sides[1]):,} files"
    trained, tested = (frozenset().union(*side) for side in sides)
    if shared := (trained & tested) - frozenset.intersection(*sides[0], *sides[1]):
        text += f". Names on both sides hold {some(shared)}: if that is a place, give a list with a pattern for each"
    return text


def _places(entry: str, files: list[Path]) -> tuple[list[Place], str]:
    """The files that may have been recorded in one place, and the rule by which that was guessed."""

    def as_typed(path: Path) -> str:
        return str(path) if expanded(entry).is_absolute() else os.path.relpath(path)

    distinct = sorted(dict(zip(digest_files(files), files, strict=True)).values())  # a copy could cross over
    by_folder = defaultdict(list)
    for file in distinct:
        by_folder[file.parent].append(file)
    if len(by_folder) > 1:
        are_whole = expanded(entry).is_dir() and len(distinct) == len(files)
        outer = {parent for folder in by_folder for parent in folder.parents}
        places = [[folder] if are_whole and folder not in outer else held for folder, held in by_folder.items()]
        rule = "each subfolder"
    elif len(places := _by_name(distinct)) > 1:
        rule = "files with like names"
    else:
        places, rule = [[file] for file in distinct], "each file"
    return [[as_typed(path) for path in place] for place in places], rule


def _by_name(files: list[Path]) -> list[list[Path]]:
    """`office_1`, `office_2` and `phone_office` belong together. A word that would join most names says nothing."""
    by_words = defaultdict(list)
    for file in files:
        by_words[_words(file.stem)].append(file)
    groups = [[words] for words in by_words]
    counts = Counter(word for words in by_words for word in words)
    for word in sorted((word for word in counts if counts[word] > 1), key=lambda word: (counts[word], word)):
        joined = [words for group in groups if any(word in words for words in group) for words in group]
        if len(joined) <= len(by_words) / 2 or (len(joined), len(by_words)) == (2, 3):
            groups = [joined, *(group for group in groups if group[0] not in joined)]
    return [sorted(file for words in group for file in by_words[words]) for group in groups]


def _words(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W\d_]{2,}", name.casefold()))
