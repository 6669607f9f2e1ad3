"""Find audio that is there twice: copies of a clip, and segments of one recording."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ablate.data.audio.bank import Bank
from ablate.data.checks import counted, some
from ablate.data.corpus import SPLITS
from ablate.data.entries import Entry
from ablate.data.kinds import Kind

_HARMLESS_OVERLAP = 0.25  # of the shorter segment: talkers interrupt each other, and segments are cut with margins


def audio_in_two_splits(
    entries: Sequence[Entry], parts: Sequence[str], bank: Bank, sample_rate: int
) -> tuple[set[int], list[str]]:
    """The rows to leave out because our own split has parted them from their twin, and the pairs in given splits."""
    copies: set[int] = set()
    leaks: dict[int, str] = {}
    for pairs in (_identical(parts, bank), _overlapping(entries, parts, (bank.lengths / sample_rate).tolist())):
        for pair in pairs:
            first, second = sorted(pair, key=lambda row: SPLITS.index(parts[row]))
            if parts[first] == parts[second]:
                continue
            given = [entries[row].split or "train" for row in (first, second)]
            if given[0] == given[1]:
                copies.add(second)
            elif second not in leaks:
                leaks[second] = f"{entries[first]} ({given[0]}) and {entries[second]} ({given[1]})"
    return copies, list(leaks.values())


def recording_warnings(entries: Sequence[Entry], parts: Sequence[str]) -> list[str]:
    """Of recordings that are parted along with their speakers. The corpus itself warns of a group that is parted."""
    shared = [
        path.name
        for path, rows in _parted_recordings(entries, parts).items()
        if len({entries[row].clip.group for row in rows}) > 1
    ]
    if not shared:
        return []
    return [
        f"Segments of {counted(len(shared), 'recording')} ({some(shared)}) are in more than one split, so scores may "
        "be better than they would be in new rooms and through new microphones."
    ]


def format_warnings(entries: Sequence[Entry], parts: Sequence[str]) -> list[str]:
    """Of files such as `a.wav` beside `a.mp4`. A lossy copy has other samples, so only its name gives it away."""
    places = {entry.path: part for entry, part in zip(entries, parts, strict=True)}
    firsts: dict[tuple[Path, str], Path] = {}
    pairs = [(firsts.setdefault((path.parent, path.stem), path), path) for path in places]
    parted = [f"{one.name} and {other.name}" for one, other in pairs if places[one] != places[other]]
    if not parted:
        return []
    return [
        f"Files that differ only in their suffix are in different splits ({counted(len(parted), 'pair')}, such as "
        f"{parted[0]}). If they are copies, scores will be too good: keep one format."
    ]


def label_warnings(entries: Sequence[Entry], parts: Sequence[str], bank: Bank, kind: Kind) -> list[str]:
    """Equal audio under two labels is the mark of a table whose times or tags were not understood."""
    clashes = [
        (entries[first], entries[second])
        for first, second in _identical(parts, bank)
        if getattr(entries[first].clip, kind.field) != getattr(entries[second].clip, kind.field)
    ]
    if not clashes:
        return []
    return [
        f"The same audio has two different labels in {counted(len(clashes), 'pair')} of clips, such as "
        f"{clashes[0][0]} and {clashes[0][1]}. No model can get both right: check the labels, and any columns of times."
    ]


def _identical(parts: Sequence[str], bank: Bank) -> Iterator[tuple[int, int]]:
    originals: dict[str, int] = {}
    for row in sorted(range(len(parts)), key=lambda row: SPLITS.index(parts[row])):
        if bank.digests[row] and (original := originals.setdefault(bank.digests[row], row)) != row:
            yield original, row


def _overlapping(entries: Sequence[Entry], parts: Sequence[str], seconds: Sequence[float]) -> Iterator[tuple[int, int]]:
    ends = [entry.offset + length for entry, length in zip(entries, seconds, strict=True)]
    for rows in _parted_recordings(entries, parts).values():
        unfinished: list[int] = []
        for row in sorted(rows, key=lambda row: entries[row].offset):
            start = entries[row].offset
            unfinished = [other for other in unfinished if ends[other] > start]
            for other in unfinished:
                overlap = min(ends[other], ends[row]) - start
                channels = {entries[other].channel, entries[row].channel} - {None}
                if len(channels) < 2 and overlap > _HARMLESS_OVERLAP * min(seconds[other], seconds[row]):
                    yield other, row
            unfinished.append(row)


def _parted_recordings(entries: Sequence[Entry], parts: Sequence[str]) -> dict[Path, list[int]]:
    """The rows of each file that is in more than one split."""
    by_file = defaultdict(list)
    for row, entry in enumerate(entries):
        by_file[entry.path].append(row)
    return {path: rows for path, rows in by_file.items() if len({parts[row] for row in rows}) > 1}
