"""Find the audio files that a table or listing names."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from ablate.data.audio.folder import all_files, is_clip, subfolders
from ablate.data.checks import some
from ablate.data.columns import Columns
from ablate.data.entries import Reading
from ablate.data.layouts.source import Source
from ablate.errors import InputError
from ablate.files import shared_folders

_SEARCH_DEPTH = 3


def locate(source: Source, columns: Columns) -> tuple[list[Path | None], list[str]]:
    """Each row's file, which may not exist, and what was guessed to find it.

    Paths start at the table or the audio root, or where a known corpus keeps its audio. If no file is in any of those
    places, the folders near the table are searched.
    """
    columns.require("path")
    table, folds = columns.table.path, columns.names("fold")
    cells = [as_path(cell) for cell in columns.table.columns[columns.found["path"]]]
    home, beside = source.audio_root or table.parent, _audio_beside(source, table)
    roots = [home, home / "clips", home / "audio", *beside, *(folder / table.stem for folder in beside)]
    with_suffix = _suffix_finder()

    @cache
    def place(root: Path, fold: str | None, cell: str) -> Path:
        return with_suffix((root / f"fold{fold}" if fold else root) / cell)

    def placed(root: Path, by_fold: bool, rows: range) -> list[Path | None]:
        return [place(root, folds[row] if by_fold else None, cells[row]) if cells[row] else None for row in rows]

    sample = range(0, len(cells), len(cells) // 20 + 1)
    found = {(r, by_fold): sum(map(_exists, placed(r, by_fold, sample))) for by_fold in (False, True) for r in roots}
    paths = placed(*max(found, key=found.__getitem__), range(len(cells)))
    if any(map(_exists, paths)):
        return paths, []

    wanted = set(cells)

    def names_of(file: Path) -> list[str]:
        tails = ["/".join(file.parts[-depth:]) for depth in range(1, _SEARCH_DEPTH + 2)]
        return [name for tail in tails for name in (tail, tail.removesuffix(file.suffix)) if name in wanted]

    files, guesses = search(source, table, names_of)
    return [files.get(cell, path) for cell, path in zip(cells, paths, strict=True)], guesses


def search(source: Source, table: Path, names_of: Callable[[Path], list[str]]) -> tuple[dict[str, Path], list[str]]:
    """The audio near a table, under each of the table's names that `names_of` gives for a file."""
    matches: dict[str, set[Path]] = defaultdict(set)
    for file in _files_near(source, table):
        for name in names_of(file):
            if is_clip(file):
                matches[name].add(file)
    if any(len(files) > 1 for files in matches.values()):
        matches = _in_one_folder(matches, table, source.key)
    files = {name: min(files) for name, files in matches.items() if files}
    if not files:
        return {}, []
    return files, [_found_in(files.values(), table, source.key)]


def relocated(source: Source, reading: Reading) -> Reading:
    """Paths of another machine, whose folders do not exist here, lead to the files with the longest matching tail."""
    listing = source.path if source.path.is_file() else source.path / source.path.name
    home, is_folder = source.audio_root or listing.parent, cache(os.path.isdir)
    paths = {entry.path for entry in reading.entries if not entry.problem}
    lost = {path for path in paths if not is_folder(path.parent)}
    if lost != paths:  # beside relative paths that lead somewhere, one that does not is simply missing
        lost = {path for path in lost if not path.is_relative_to(home) or re.search("/[A-Za-z]:/", path.as_posix())}
    if not lost:
        return reading
    by_tail, names = defaultdict(set), {path.name for path in lost}
    deeper = (home.joinpath(*p.parts[first:]) for p in lost for first in range(1, len(p.parts) - _SEARCH_DEPTH - 1))
    for file in {*_files_near(source, listing), *filter(_exists, deeper)}:
        for name in names & {file.name, file.stem} if file.name in names or is_clip(file) else ():
            for first in range(len(file.parts)):
                by_tail[*file.parts[first:-1], name].add(file)
    tails = {p: next((p.parts[n:] for n in range(len(p.parts)) if p.parts[n:] in by_tail), ()) for p in sorted(lost)}
    # If dog/1.wav is missing, cat/1.wav must not stand in: dog/2.wav matches better, and so does the row of cat/1.wav.
    longest = defaultdict(int, {path: len(path.parts) for path in paths - lost})
    for path, tail in tails.items():
        for each in (path.parent, *by_tail[tail]):
            longest[each] = max(longest[each], len(tail))
    moves: dict[Path, Path] = {}
    for path, tail in tails.items():
        best = [file for file in by_tail[tail] if len(tail) == longest[path.parent] == longest[file]]
        if best[1:]:
            raise _could_be_any(source.path, path.name, best, source.key)
        if best and moves.setdefault(best[0], path) != path:
            raise InputError(f"{best[0]} could be {moves[best[0]]} or {path}; put the audio in folders of those names")
    found = {path: file for file, path in moves.items()}
    entries = [replace(entry, path=found.get(entry.path, entry.path)) for entry in reading.entries]
    return replace(reading, entries=entries).noting(_found_in(moves, source.path, source.key)) if moves else reading


def _files_near(source: Source, table: Path) -> set[Path]:
    folders = [source.audio_root or table.parent, *_audio_beside(source, table)]
    if not source.audio_root and re.search(r"(meta(data)?|truth|labels?|annotations?)$", table.parent.name.lower()):
        with suppress(OSError):  # as FSD50K.dev_audio lies beside FSD50K.ground_truth
            folders += [f for f in subfolders(table.parent.parent) if re.search("audio|wav|clips", f.name.lower())]
    return {file for folder in set(folders) for file in all_files(folder, _SEARCH_DEPTH)}


def _found_in(files: Iterable[Path], table: Path, key: str) -> str:
    folder = Path(*shared_folders(files))
    return f"The audio of {table.name} was found in {folder}. Name another place with {key}.audio_root."


def _could_be_any(table: Path, name: str, files: Iterable[Path], key: str) -> InputError:
    return InputError(
        f"{table} names {name}, which could be any of {some(map(str, files), 3)}; "
        f"give the folder in the table, or with {key}.audio_root"
    )


def recipe_root(source: Source, folder: Path, files: Sequence[str]) -> Path:
    """Where the relative paths of Kaldi and lhotse start: at the recipe, which lies some way above its listings."""
    roots = [source.audio_root] if source.audio_root else [folder, *folder.parents[:3], Path.cwd()]
    return max(roots, key=lambda root: sum(_exists(root / file) for file in files[:20]))


def as_path(cell: str) -> str:
    return os.path.expanduser(cell.replace("\\", "/"))  # noqa: PTH111 (pathlib's fails on an unknown ~name)


def composed(name: str) -> str:
    """One spelling of a file's name: macOS parts accents from their letters, and other systems do not."""
    return unicodedata.normalize("NFC", name)


def _audio_beside(source: Source, table: Path) -> list[Path]:
    """ESC-50, UrbanSound8K and DESED mirror their folder of tables with one of audio."""
    parts = table.parent.parts
    places = [place for place, part in enumerate(parts) if part in ("meta", "metadata") and not source.audio_root]
    return [Path(*parts[:place], "audio", *parts[place + 1 :]) for place in places[-1:]]


def _suffix_finder() -> Callable[[Path], Path]:
    """A function that mends a name's missing suffix and the form of its accents, and lists each folder once."""

    @cache
    def by_name(folder: Path) -> dict[str, list[Path]]:
        files = defaultdict(list)
        with suppress(OSError, ValueError):
            for file in sorted(folder.iterdir()):
                for name in (file.stem, file.name):
                    files[composed(name)].append(file)
        return files

    def with_suffix(path: Path) -> Path:
        return path if _exists(path) else next(filter(is_clip, by_name(path.parent).get(composed(path.name), [])), path)

    return with_suffix


def _in_one_folder(matches: Mapping[str, set[Path]], table: Path, key: str) -> dict[str, set[Path]]:
    """Where names recur, the folder that has most of them. DESED keeps a copy of each under the name plus `_16k`."""
    counts = Counter(folder for files in matches.values() for folder in {file.parent for file in files})
    best, *rivals = sorted(folder for folder in counts if counts[folder] == max(counts.values()))
    if counts[best] < len(matches) or not all(str(rival).startswith(f"{best}_16k") for rival in rivals):
        name = min(name for name in matches if len(matches[name]) > 1)
        raise _could_be_any(table, name, matches[name], key)
    return {name: {file for file in files if file.parent == best} for name, files in matches.items()}


def _exists(path: Path | None) -> bool:
    return path is not None and os.path.isfile(path)  # noqa: PTH113 (pathlib's fails on a name that is too long)
