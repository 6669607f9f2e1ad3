"""A seeded subset that keeps groups whole and classes in proportion."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence

from ablate.data.clip import Clip
from ablate.data.kinds import Kind


def subset(clips: Sequence[Clip], seconds: Sequence[float], budget: float, kind: Kind, seed: int) -> list[int]:
    """Rows that fit in `budget` seconds: whole groups, taken from each class in turn, and part of the last one."""
    strata = [kind.strata(clip)[0] for clip in clips]
    groups = [
        [group[place] for place in _in_turn([strata[row] for row in group])] for group in shuffled_groups(clips, seed)
    ]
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


def shuffled_groups(clips: Sequence[Clip], seed: int) -> list[list[int]]:
    """The rows of each group, shuffled by name so that the order of a table's rows does not matter."""
    groups = defaultdict(list)
    for row in _shuffled_rows(clips, seed):
        groups[(clips[row].group or "").casefold() or clips[row].name].append(row)
    return [groups[name] for name in sorted(groups, key=lambda name: _rank(name, seed))]


def shuffled_in_proportion(clips: Sequence[Clip], kind: Kind, seed: int) -> list[int]:
    """An order of rows whose every beginning holds the classes in proportion."""
    rows = _shuffled_rows(clips, seed)
    return [rows[place] for place in _in_turn([kind.strata(clips[row])[0] for row in rows])]


def _shuffled_rows(clips: Sequence[Clip], seed: int) -> list[int]:
    return sorted(range(len(clips)), key=lambda row: _rank(clips[row].name, seed))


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
