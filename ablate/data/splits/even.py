"""Splits and folds that follow their shares as closely as can be, so that one more clip may change them all.

They serve `data.rules=1`, and the folds of a corpus that was not read from files.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain

from ablate.data.clip import Clip
from ablate.data.kinds import Kind
from ablate.data.splits.subset import shuffled_groups


def divide_evenly(
    clips: Sequence[Clip], shares: Mapping[str, float], kind: Kind, seed: int, *units: Sequence[str | None]
) -> list[str]:
    """The part that each clip goes to, so that every class is spread over the parts by their shares.

    Groups are parted if they are too few. Clips then stay together by the first of the `units` that has enough
    different entries, or else by the last.
    """
    fewest = kind.groups_per_split
    strata = [kind.strata(clip) for clip in clips]
    groups = shuffled_groups(clips, seed)
    shuffled = list(chain(*groups))
    for unit in units:
        groups_per_stratum = Counter(name for group in groups for name in {n for row in group for n in strata[row]})
        if max(groups_per_stratum.values(), default=0) >= len(shares):
            break
        # Whole groups cannot give every part an example. The corpus warns of the groups that its splits then share.
        smaller: dict[str | int, list[int]] = defaultdict(list)
        for row in shuffled:
            smaller[unit[row] or row].append(row)
        groups = list(smaller.values())
    # The largest group goes first, and so to training, if it would swamp a held-out part.
    groups.sort(key=lambda group: -max(len(group), 2 * min(shares.values()) * len(clips)))

    totals = Counter(name for names in strata for name in names)
    held: dict[str, Counter[str]] = {part: Counter() for part in shares}
    group_counts: Counter[str] = Counter()
    parts = [""] * len(clips)
    for group in groups:
        counts = Counter(name for row in group for name in strata[row])
        filled = {
            part: sum(count * held[part][name] / totals[name] ** 2 for name, count in counts.items()) / shares[part]
            for part in shares
        }
        lacking = [part for part in shares if group_counts[part] < fewest]
        chosen = min(lacking or shares, key=filled.__getitem__)
        held[chosen] += counts
        group_counts[chosen] += 1
        for row in group:
            parts[row] = chosen
    return parts


def deal_evenly(clips: Sequence[Clip], folds: int, kind: Kind) -> list[int]:
    """Each clip's fold. Groups stay whole, and the folds get about as much of each class as one another."""
    fewest = max(kind.groups_per_split, 1)
    groups = sorted(shuffled_groups(clips, seed=0), key=len, reverse=True)
    totals = Counter(name for clip in clips for name in kind.strata(clip))
    held: list[Counter[str]] = [Counter() for _ in range(folds)]
    group_counts, sizes, parts = [0] * folds, [0] * folds, [0] * len(clips)
    for group in groups:
        counts = Counter(name for row in group for name in kind.strata(clips[row]))
        filled = [sum(count * fold[name] / totals[name] ** 2 for name, count in counts.items()) for fold in held]
        *_, chosen = min((group_counts[fold] >= fewest, filled[fold], sizes[fold], fold) for fold in range(folds))
        held[chosen] += counts
        group_counts[chosen] += 1
        sizes[chosen] += len(group)
        for row in group:
            parts[row] = chosen
    return parts
