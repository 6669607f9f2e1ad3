"""Find audio that would be in two splits: copies of a clip, and segments of one recording that overlap."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ablate.data.bank import Bank
from ablate.data.corpus import SPLITS
from ablate.data.entries import Entry
from ablate.errors import InputError

_HARMLESS_OVERLAP = 0.25  # of the shorter segment: talkers interrupt each other, and segments are cut with margins


def held_out_copies(entries: Sequence[Entry], parts: Sequence[str], bank: Bank, sample_rate: int) -> set[int]:
    """The rows to leave out because our own split has parted them from their twin. In a given split it is an error."""
    copies, leaks = set(), {}
    for pair in (*_identical(parts, bank), *_overlapping(entries, (bank.lengths / sample_rate).tolist())):
        first, second = sorted(pair, key=lambda row: SPLITS.index(parts[row]))
        if parts[first] == parts[second]:
            continue
        given = [entries[row].split or "train" for row in (first, second)]
        if given[0] == given[1]:
            copies.add(second)
        else:
            leaks[first, second] = f"{entries[first]} ({given[0]}) and {entries[second]} ({given[1]})"
    if leaks:
        example, *others = leaks.values()
        more = f", and {len(others):,} more such pairs" if others else ""
        raise InputError(f"The same audio is in two splits: {example}{more}; keep each clip in one split")
    return copies


def _identical(parts: Sequence[str], bank: Bank) -> Iterator[tuple[int, int]]:
    originals: dict[str, int] = {}
    for row in sorted(range(len(parts)), key=lambda row: SPLITS.index(parts[row])):
        if bank.digests[row] and (original := originals.setdefault(bank.digests[row], row)) != row:
            yield original, row


def _overlapping(entries: Sequence[Entry], seconds: Sequence[float]) -> Iterator[tuple[int, int]]:
    ends = [entry.offset + length for entry, length in zip(entries, seconds, strict=True)]
    unfinished: dict[Path, list[int]] = defaultdict(list)
    for row in sorted(range(len(entries)), key=lambda row: entries[row].offset):
        start, earlier = entries[row].offset, unfinished[entries[row].path]
        earlier[:] = [other for other in earlier if ends[other] > start]
        for other in earlier:
            if min(ends[other], ends[row]) - start > _HARMLESS_OVERLAP * min(seconds[other], seconds[row]):
                yield other, row
        earlier.append(row)
