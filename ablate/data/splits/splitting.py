"""Seeded splits and subsets that keep groups whole and classes in proportion."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import chain

from ablate.data.clip import Clip
from ablate.data.kinds import Kind
from ablate.errors import InputError


def divide(
    clips: Sequence[Clip], shares: Mapping[str, float], kind: Kind, seed: int, *units: Sequence[Hashable]
) -> list[str]:
    """The part that each clip goes to, so that every class is spread over the parts by their shares.

    Groups are parted if they are too few. Clips then stay together by the first of the `units` that has enough
    different entries, or else by the last.
    """
    fewest = kind.groups_per_split
    strata = [kind.strata(clip) for clip in clips]
    groups = _groups(clips, seed)
    if len(groups) < fewest * len(shares):
        raise InputError(f"{len(groups)} {kind}s are too few for {', '.join(shares)}: each needs {fewest} of its own")
    shuffled = list(chain(*groups))
    for unit in units or [range(len(clips))]:
        groups_per_stratum = Counter(name for group in groups for name in {n for row in group for n in strata[row]})
        if max(groups_per_stratum.values(), default=0) >= len(shares):
            break
        # Whole groups cannot give every part an example. The corpus warns of the groups that its splits then share.
        smaller = defaultdict(list)
        for row in shuffled:
            smaller[unit[row]].append(row)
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


def deal(clips: Sequence[Clip], folds: int, kind: Kind, group_word: str) -> list[int]:
    """Each clip's fold. Groups stay whole, and the folds get about as much of each class as one another."""
    fewest = max(kind.groups_per_split, 1)
    groups = sorted(_groups(clips, seed=0), key=len, reverse=True)
    if len(groups) < fewest * folds:
        most = len(groups) // fewest
        raise InputError(
            f"folds={folds} needs {fewest * folds} {group_word} outside the test split, and this data has "
            f"{len(groups)}; {f'use folds={most} or fewer' if most > 1 else 'leave out folds'}"
        )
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


def subset(clips: Sequence[Clip], seconds: Sequence[float], budget: float, kind: Kind, seed: int) -> list[int]:
    """Rows that fit in `budget` seconds: whole groups, taken from each class in turn, and part of the last one."""
    strata = [kind.strata(clip)[0] for clip in clips]
    groups = [[group[place] for place in _in_turn([strata[row] for row in group])] for group in _groups(clips, seed)]
    # No group may use up the budget before the classes, or a second speaker, have had their turn.
    turns = kind.groups_per_split or (len({strata[group[0]] for group in groups}) if _nested(groups, strata) else 1)

    rows: list[int] = []
    left = budget
    for place in _in_turn([strata[group[0]] for group in groups]):
        allowance = min(left, budget / turns)
        for row in groups[place]:
            if seconds[row] > allowance:
                break
            rows.append(row)
            allowance -= seconds[row]
            left -= seconds[row]
    return sorted(rows)


def _nested(groups: list[list[int]], strata: list[str]) -> bool:
    return all(strata[row] == strata[group[0]] for group in groups for row in group)


def _groups(clips: Sequence[Clip], seed: int) -> list[list[int]]:
    """The rows of each group, shuffled by name so that the order of a table's rows does not matter."""
    groups = defaultdict(list)
    for row in sorted(range(len(clips)), key=lambda row: _rank(clips[row].name, seed)):
        groups[(clips[row].group or "").casefold() or clips[row].name].append(row)
    return [groups[name] for name in sorted(groups, key=lambda name: _rank(name, seed))]


def _rank(name: str, seed: int) -> bytes:
    return hashlib.sha256(f"{seed} {name}".encode(errors="replace")).digest()


def _in_turn(strata: Sequence[str]) -> list[int]:
    """An order of places whose every beginning holds the strata in proportion, and the first of each comes first."""
    totals = Counter(strata)
    seen: Counter[str] = Counter()
    positions = []
    for name in strata:
        positions.append(seen[name] / totals[name])
        seen[name] += 1
    return sorted(range(len(strata)), key=positions.__getitem__)
