"""Find audio that is there twice: copies of a clip, and segments of one recording."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ablate.data.audio.bank import Bank
from ablate.data.checks import counted, some
from ablate.data.corpus import SPLITS
from ablate.data.entries import Entry
from ablate.data.kinds import Kind
from ablate.files import short_names

_HARMLESS_OVERLAP = 0.25  # of the shorter segment: talkers interrupt each other, and segments are cut with margins


def audio_in_two_splits(
    entries: Sequence[Entry], parts: Sequence[str], bank: Bank, sample_rate: int
) -> tuple[set[int], list[str]]:
    """The held-out rows to leave out as copies, and the pairs of clips that put the same samples in given splits."""
    keys = [entry.clip.key for entry in entries]
    copies = {second for first, second in _identical(parts, keys) if parts[first] != parts[second]}
    leaks: dict[int, str] = {}
    seconds = (bank.lengths / sample_rate).tolist()
    for pairs in (_identical(parts, bank.digests), _overlapping(entries, parts, seconds)):
        for pair in pairs:
            first, second = sorted(pair, key=lambda row: SPLITS.index(parts[row]))
            if parts[first] == parts[second]:
                continue
            given = [entries[row].split or "train" for row in (first, second)]
            if given[0] == given[1]:
                copies.add(second)
            elif second not in leaks:
                leaks[second] = f"{entries[first]} ({given[0]}) and {entries[second]} ({given[1]})"
    return copies - set(leaks), list(leaks.values())


def with_keys(entries: Sequence[Entry], originals: Sequence[int] | None = None) -> list[Entry]:
    """Give each clip its key. Those of one original share their shortest name, as a copy's is often longer."""
    # Splits that were given apart often number their files alike.
    names = [e.folder + e.clip.name + (f"@{e.split}" if e.split in SPLITS[1:] else "") for e in entries]
    uses = Counter(names)
    files = short_names(entry.path for entry, name in zip(entries, names, strict=True) if uses[name] > 1)
    for row, entry in enumerate(entries):
        if uses[names[row]] > 1:
            names[row] += f"@{files[entry.path]} {entry.offset} {entry.duration} {entry.channel}"
    originals = originals or range(len(entries))
    keys: dict[int, str] = {}
    for name, original in sorted(zip(names, originals, strict=True), key=lambda pair: (len(pair[0]), pair[0])):
        keys.setdefault(original, name)
    return [replace(e, clip=replace(e.clip, key=keys[first])) for e, first in zip(entries, originals, strict=True)]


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


def label_warnings(entries: Sequence[Entry], parts: Sequence[str], bank: Bank, kind: Kind) -> list[str]:
    """Equal audio under two labels is the mark of a table whose times or tags were not understood."""
    clashes = [
        (entries[first], entries[second])
        for first, second in _identical(parts, bank.digests)
        if getattr(entries[first].clip, kind.field) != getattr(entries[second].clip, kind.field)
    ]
    if not clashes:
        return []
    return [
        f"The same audio has two different labels in {counted(len(clashes), 'pair')} of clips, such as "
        f"{clashes[0][0]} and {clashes[0][1]}. No model can get both right: check the labels, and any columns of times."
    ]


def _identical(parts: Sequence[str], marks: Sequence[str | None]) -> Iterator[tuple[int, int]]:
    """Each row whose mark another has, after the first such row of the earliest split."""
    originals: dict[str, int] = {}
    for row in sorted(range(len(parts)), key=lambda row: SPLITS.index(parts[row])):
        if (mark := marks[row]) and (original := originals.setdefault(mark, row)) != row:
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
