"""What Audacity's label tracks and Raven's selection tables share: labelled stretches of long recordings."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path

from ablate.data.audio.folder import all_files, is_clip
from ablate.data.checks import counted
from ablate.data.clip import Clip
from ablate.data.entries import Entry, Reading
from ablate.data.layouts.paths import as_path
from ablate.data.layouts.rows import labelled
from ablate.data.layouts.source import Source
from ablate.data.layouts.splits import split_by_paths
from ablate.errors import InputError
from ablate.tables import table_of

# What the programs, and people, put between a recording's name and `.txt`.
_ENDING = re.compile(r"([._ -](table[. ]?\d*|selections?|labels?|annotations?|birdnet))*$", re.IGNORECASE)


@dataclass(frozen=True)
class Stretch:
    line: int
    start: float | None
    end: float | None
    label: str
    recording: str = ""  # "": the one that the file of annotations is named for


def text_files(source: Source) -> list[Path]:
    return [file for file in source.files if source.path.is_file() or file.suffix.lower() in (".txt", ".tsv", ".csv")]


def read_annotations(
    source: Source, files: Iterable[Path], stretches_of: Callable[[Path], Iterable[Stretch]]
) -> Reading:
    """Each stretch is an event or, for a kind that reads no events, a clip. One that is listed twice counts once."""
    home = source.audio_root or (source.path if source.path.is_dir() else source.path.parent)
    audio = source.audio if home == source.path else list(filter(is_clip, all_files(home, depth=3)))
    find = _recording_finder(audio)
    rows: dict[tuple[Path, float | None, float | None, str], str] = {}
    claims: dict[tuple[Path, str], Path] = {}  # which of the files with one name is about a recording
    used, left_out = set(), []
    for file in files:
        stretches = list(stretches_of(file))
        if not stretches and not find(file, ""):
            continue
        used.add(file)
        for stretch in stretches or [Stretch(1, None, None, "")]:
            where = f"{file.name} line {stretch.line}"
            recording = find(file, stretch.recording) or file.parent / (stretch.recording or f"{_stem(file)}.wav")
            if not stretch.recording and (other := claims.setdefault((recording, file.name), file)) != file:
                raise InputError(f"{other} and {file} both seem to be about {recording}; rename or remove one of them")
            used.add(recording)
            if source.kind.reads_events:
                rows.setdefault((recording, None, None, ""), file.name)  # it is a clip even without events
            if stretch.label and stretch.start != stretch.end:
                rows.setdefault((recording, stretch.start, stretch.end, stretch.label), where)
            elif stretches:
                left_out.append(where)
    if not rows:
        raise InputError(f"The annotations in {source.path} hold no stretch with both a label and a length")

    guesses = []
    if left_out:
        guesses.append(f"Left out {counted(len(left_out), 'row')} without a label or a length, such as {left_out[0]}.")
    if source.path.is_dir() and (bare := len(set(audio) - used)):
        guesses.append(
            f"Left out {counted(bare, 'recording')} without annotations. If one has no events, give it an empty .txt."
        )
    reading = split_by_paths(_labelled(source, home, rows), home)
    return reading.noting(*guesses, passed_over=source.unused(used, "has no annotations"))


def _labelled(source: Source, home: Path, rows: dict[tuple[Path, float | None, float | None, str], str]) -> Reading:
    kind = source.kind
    field = "text" if kind.field == "text" else "label"
    first, last = ("onset", "offset") if kind.reads_events else ("start", "end")
    cells = ({first: start, last: end, field: label} for _, start, end, label in rows)
    columns = replace(source, given_columns={}).columns(table_of(source.path, enumerate(cells, 1)))
    names = {file: (file.relative_to(home) if file.is_relative_to(home) else file).as_posix() for file, *_ in rows}
    reading = labelled(source, columns, [Entry(Clip(names[file]), file, where) for (file, *_), where in rows.items()])
    return Reading([replace(entry, maybe_whole=False) for entry in reading.entries])


def _recording_finder(audio: list[Path]) -> Callable[[Path, str], Path | None]:
    """A function from a file of annotations, and the recording that it may name, to the nearest such recording."""
    by_name = defaultdict(list)
    for file in audio:
        for folder, name in product([file.parent, None], {file.name.casefold(), file.stem.casefold()}):
            by_name[folder, name].append(file)

    @cache
    def nearest(file: Path, named: str) -> Path | None:
        names = [Path(as_path(named)).name] if named else [file.stem, _stem(file)]
        places = product([file.parent / Path(as_path(named)).parent, None], map(str.casefold, names))
        matches = next((by_name[place] for place in places if place in by_name), [])
        words = {*file.parent.parts, *Path(as_path(named)).parent.parts}
        scores = {m: len(words.intersection(m.parent.parts)) for m in matches}
        top = max(scores.values(), default=None)
        best = [match for match in matches if scores[match] == top]
        if len(best) > 1:
            raise InputError(f"{file} could be about {best[0]} or {best[1]}; rename or move one of them")
        return best[0] if best else None

    return nearest


def _stem(file: Path) -> str:
    return _ENDING.sub("", file.stem)
