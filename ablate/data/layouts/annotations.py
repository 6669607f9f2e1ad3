"""What the tools share that mark stretches of long recordings: Audacity, Raven, BirdNET, Praat and those of RTTM."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, product
from pathlib import Path

from ablate.augment.signal.decoder import AUDIO_SUFFIXES
from ablate.data.audio.folder import all_files, is_clip
from ablate.data.checks import counted
from ablate.data.clip import Clip
from ablate.data.entries import Entry, Reading
from ablate.data.layouts.paths import as_path, composed
from ablate.data.layouts.rows import labelled
from ablate.data.layouts.source import Source
from ablate.data.layouts.splits import split_by_paths
from ablate.errors import InputError
from ablate.tables import first_lines, table_of

TEXT_SUFFIXES = (".txt", ".tsv", ".csv")
# What the programs, and people, put between a recording's name and `.txt`.
_ENDING = re.compile(r"([._ -](table[. ]?\d*|selections?|labels?|annotations?|birdnet))*$", re.IGNORECASE)


@dataclass(frozen=True)
class Stretch:
    """One without times says only that its recording was annotated, and may hold nothing."""

    where: str  # its place in the file, as in "line 3"
    start: float | None = None
    end: float | None = None
    label: str = ""
    recording: str = ""  # "": the one that the file of annotations is named for
    channel: int | None = None  # counted from 0; None: all
    speaker: str = ""


def files_of(source: Source, suffixes: Sequence[str], is_one: Callable[[Path], bool]) -> list[Path]:
    """The source's files of one tool. If there are any, empty ones count too: nothing happens in their recordings."""
    if source.path.is_file():
        return source.files if source.layout or is_one(source.path) else []
    named = [file for file in source.files if file.suffix.lower() in suffixes]
    marked = set(filter(is_one, named))
    return [file for file in named if file in marked or not first_lines(file)] if marked else []


def read_annotations(source: Source, stretches: Mapping[Path, Sequence[Stretch]]) -> Reading:
    """Each stretch is an event or, for a kind that reads no events, a clip. One that is listed twice counts once."""
    home, audio = recordings_of(source)
    find = recording_finder(audio)
    own = _own_recordings([file for file in stretches if not any(s.recording for s in stretches[file])], audio, find)
    rows: dict[tuple[Path, Stretch], str] = {}
    used, left_out, missing = set(), [], {}
    claims: dict[tuple[Path, str], Path] = {}
    for file, found in stretches.items():
        if not found and not own[file]:
            continue
        for stretch in found or [Stretch("")]:
            where = f"{file.name} {stretch.where}"
            recording = find(file, stretch.recording, loosely=True) if stretch.recording else own.get(file)
            if not recording:
                recording = file.parent / (as_path(stretch.recording) or file.stem)
                missing[recording] = f"no recording of this name is in {home}, so it was not found"
            if (other := claims.setdefault((recording, file.name), file)) != file:
                raise InputError(f"{other} and {file} both seem to be about {recording}; rename or remove one of them")
            used |= {file, recording}
            if source.kind.reads_events:  # it is a clip even without events
                rows.setdefault((recording, Stretch("", channel=stretch.channel)), file.name)
            if stretch.label and stretch.start != stretch.end:
                rows.setdefault((recording, replace(stretch, where="", recording="")), where)
            elif stretch.start is not None:
                left_out.append(where)
    if not rows:
        raise InputError(f"The annotations in {source.path} hold no stretch with both a label and a length")

    guesses = []
    if left_out:
        guesses.append(f"Left out {counted(len(left_out), 'row')} without a label or a length, such as {left_out[0]}.")
    if source.path.is_dir() and (bare := len(set(audio) - used)):
        guesses.append(
            f"Left out {counted(bare, 'recording')} without annotations. If one has no events, give it an empty file."
        )
    reading = split_by_paths(_labelled(source, home, rows, missing), home)
    if source.rules > 1 and source.path.is_dir():  # as train.rttm and test.rttm do, or labels/dev/ and labels/test/
        files = {recording: file for (recording, _), file in claims.items()}
        reading = split_by_paths(reading, source.path, [files[entry.path] for entry in reading.entries])
    return reading.noting(*guesses, passed_over=source.unused(used, "has no annotations"))


def recordings_of(source: Source) -> tuple[Path, list[Path]]:
    """The folder in which the annotated recordings are looked for, and all its audio."""
    home = source.audio_root or (source.path if source.path.is_dir() else source.path.parent)
    return home, source.audio if home == source.path else list(filter(is_clip, all_files(home, depth=3)))


def recording_finder(audio: Sequence[Path]) -> Callable[..., Path | None]:
    """A function from a file of annotations, and a recording's name or path in it, to the nearest such recording.

    With `loosely`, dawn.flac may stand in for dawn.wav, and dawn.Mix-Headset.wav for dawn.
    """
    by_name, by_start = defaultdict(list), defaultdict(list)
    for file in audio:
        name, stem = composed(file.name).casefold(), composed(file.stem).casefold()
        for place in product([file.parent, None], {name, stem}):
            by_name[place].append(file)
        for start in {stem, re.sub(r"\.\D+$", "", stem)}:
            by_start[start].append(file)

    @cache
    def nearest(file: Path, named: str, loosely: bool = False) -> Path | None:
        path = Path(as_path(named))
        name = composed(path.name).casefold()
        matches = by_name.get((file.parent / path.parent, name)) or by_name.get((None, name), [])
        if loosely and not matches:
            matches = by_start.get(name.rpartition(".")[0] if path.suffix.lower() in AUDIO_SUFFIXES else name, [])
        words = {*file.parent.parts, *path.parent.parts}
        scores = {m: len(words.intersection(m.parent.parts)) for m in matches}
        top = max(scores.values(), default=None)
        best = [match for match in matches if scores[match] == top]
        if len(best) > 1:
            raise InputError(f"{file} could be about {best[0]} or {best[1]}; rename or move one of them")
        return best[0] if best else None

    return nearest


def _own_recordings(
    files: Sequence[Path], audio: Sequence[Path], find: Callable[[Path, str], Path | None]
) -> dict[Path, Path | None]:
    """The recording that each file is named for, with or without more words, or else the only one in its folder."""
    own = {file: find(file, file.stem) or find(file, _ENDING.sub("", file.stem)) for file in files}
    taken, neighbours = set(own.values()), Counter(file.parent for file in [*files, *audio])
    beside = {recording.parent: recording for recording in audio}
    for file in files:
        for name, after in () if own[file] else _shortened(_ENDING.sub("", file.stem)):
            # Beside dawn.txt, dawn.marks.txt is a second track, but dawn_east.txt is about another recording.
            if (recording := find(file, name)) and (recording not in taken or after.startswith(".")):
                own[file] = recording
                break
        if not own[file] and neighbours[file.parent] == 2 and beside.get(file.parent) not in taken:
            own[file] = beside.get(file.parent)
    return own


def _shortened(stem: str) -> list[tuple[str, str]]:
    """The name without some words at its ends, longest first, and what followed. Numbers tell recordings apart."""
    words = list(re.finditer(r"[^._ -]+", stem))
    spans = [(words[first].start(), words[last - 1].end()) for first, last in combinations(range(len(words) + 1), 2)]
    names = [(stem[start:end], stem[:start], stem[end:]) for start, end in spans]
    kept = [(name, after) for name, before, after in names if not re.search(r"\d", before + after.partition(".")[0])]
    return sorted(kept, key=lambda each: -len(each[0]))


def _labelled(
    source: Source, home: Path, rows: Mapping[tuple[Path, Stretch], str], problems: Mapping[Path, str]
) -> Reading:
    field = "text" if source.kind.field == "text" else "label"
    first, last = ("onset", "offset") if source.kind.reads_events else ("start", "end")
    cells = (
        {first: each.start, last: each.end, field: each.label} | ({"speaker": each.speaker} if each.speaker else {})
        for _, each in rows
    )
    columns = replace(source, given_columns={}).columns(table_of(source.path, enumerate(cells, 1)))
    names = {file: (file.relative_to(home) if file.is_relative_to(home) else file).as_posix() for file, _ in rows}
    entries = [
        Entry(Clip(names[file]), file, where, channel=stretch.channel, problem=problems.get(file, ""))
        for (file, stretch), where in rows.items()
    ]
    return Reading([replace(entry, maybe_whole=False) for entry in labelled(source, columns, entries).entries])
