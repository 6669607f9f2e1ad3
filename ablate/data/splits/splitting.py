"""Splits and folds that stay put when clips are added.

A bundle is a group, or else one clip, together with its copies. Its name alone gives it a place from 0 to 1, and each
part has a stretch of those places. Only where that leaves a part short does it borrow the nearest bundles.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from ablate.data.clip import Clip
from ablate.data.kinds import Kind
from ablate.data.splits.copies import Sets

Groups = Sequence[str | None]  # each clip's, if it has one

# Multiples of these fall evenly between 0 and 1, so numbered names fill the parts more evenly than chance would.
_STEPS = (0.6180339887, 0.7548776662)
_RUN = 32  # numbers. Each run starts anew, or a class that has every 55th number would creep through a single part.
_LEAST_OF_A_SHARE, _LEAST_OF_A_FOLD, _MOST_SHORTFALL = 0.5, 0.75, 0.17


@dataclass(eq=False)
class _Bundle:
    rows: list[int]
    strata: set[str]
    place: float
    part: int = 0


def divide(clips: Sequence[Clip], shares: Mapping[str, float], kind: Kind, seed: int, *smaller: Groups) -> list[str]:
    """The part that each clip goes to. The first part has first claim on every class.

    If no class has a group for each part, clips stay together by the first of the `smaller` groupings that has enough.
    """
    groupings = [[clip.group for clip in clips], *(smaller or [[None] * len(clips)])]
    for groups in groupings:
        bundles = _bundles(clips, groups, kind, str(seed))
        if max(Counter(name for bundle in bundles for name in bundle.strata).values(), default=0) >= len(shares):
            break
    least = [max(_LEAST_OF_A_SHARE * share, share - _MOST_SHORTFALL) for share in shares.values()]
    placed = _Parts(bundles, list(shares.values()), least, kind)
    placed.claim_for_the_first()
    parts = placed.filled(len(clips))

    # Where every group has a class of its own, some must still be held out. They give up the clips of that class.
    if untrained := set(placed.holders) - set(+placed.strata[0]):
        sizes = Counter(parts)
        for bundle in _bundles(clips, groupings[-1], kind, str(seed)):
            if bundle.strata & untrained and sizes[part := parts[bundle.rows[0]]] > len(bundle.rows):
                sizes[part] -= len(bundle.rows)
                for row in bundle.rows:
                    parts[row] = 0
    names = list(shares)
    return [names[part] for part in parts]


def deal(clips: Sequence[Clip], folds: int, kind: Kind) -> list[int]:
    """Each clip's fold, or -1 for a bundle that must always train, as no other has one of its classes."""
    bundles = _bundles(clips, [clip.group for clip in clips], kind, "folds")
    counts = Counter(name for bundle in bundles for name in bundle.strata)
    free = [bundle for bundle in bundles if all(counts[name] > 1 for name in bundle.strata - {""})]
    return _Parts(free, [1 / folds] * folds, [_LEAST_OF_A_FOLD / folds] * folds, kind).filled(len(clips))


class _Parts:
    """Bundles in numbered parts. Each part is to have its `least` share of the clips, and some of every class."""

    def __init__(self, bundles: list[_Bundle], shares: list[float], least: list[float], kind: Kind) -> None:
        self.bundles, self.fewest = bundles, max(kind.groups_per_split, 1)
        self.total = sum(len(bundle.rows) for bundle in bundles)
        self.least = [share * self.total for share in least]
        self.middles = [end - share / 2 for end, share in zip(accumulate(shares), shares, strict=True)]
        self.counts, self.sizes = [0] * len(shares), [0] * len(shares)
        self.strata: list[Counter[str]] = [Counter() for _ in shares]
        self.holders: dict[str, list[_Bundle]] = defaultdict(list)
        for bundle in bundles:
            bundle.part = sum(bundle.place >= end for end in accumulate(shares[:-1]))
            self._count(bundle, 1)
            for name in bundle.strata:
                self.holders[name].append(bundle)

    def claim_for_the_first(self) -> None:
        self._borrow(0, filter(self._is_huge, self.bundles), lambda: False)
        for name in sorted(self.holders):
            self._borrow(0, self.holders[name], self._has(0, name))
        self._borrow(0, self.bundles, self._is_full(0))

    def filled(self, rows: int) -> list[int]:
        """Each row's part, once every part has borrowed what it lacks and the others can spare."""
        parts = range(len(self.counts))
        for part in parts:
            for may_go in (self._is_surplus, self._is_spare, self._is_not_needed_first, self._is_one_of_many):
                self._borrow(part, self.bundles, self._has_enough(part), may_go)
        for name in sorted(self.holders):
            for part in parts:
                self._borrow(part, self.holders[name], self._has(part, name), self._may_stand_for_its_class)
        for part in parts:
            self._borrow(part, self.bundles, self._is_full(part), self._is_surplus)
        by_row = {row: bundle.part for bundle in self.bundles for row in bundle.rows}
        return [by_row.get(row, -1) for row in range(rows)]

    def _borrow(
        self,
        part: int,
        bundles: Iterable[_Bundle],
        is_done: Callable[[], bool],
        may_go: Callable[[_Bundle], bool] = lambda _: True,
    ) -> None:
        if is_done():
            return
        for bundle in sorted(bundles, key=lambda bundle: abs((bundle.place - self.middles[part] + 0.5) % 1 - 0.5)):
            if bundle.part != part and may_go(bundle):
                self._count(bundle, -1)
                bundle.part = part
                self._count(bundle, 1)
                if is_done():
                    return

    def _count(self, bundle: _Bundle, change: int) -> None:
        self.counts[bundle.part] += change
        self.sizes[bundle.part] += change * len(bundle.rows)
        for name in bundle.strata:
            self.strata[bundle.part][name] += change

    def _has(self, part: int, name: str) -> Callable[[], bool]:
        return lambda: self.strata[part][name] > 0

    def _has_enough(self, part: int) -> Callable[[], bool]:
        return lambda: self.counts[part] >= self.fewest

    def _is_full(self, part: int) -> Callable[[], bool]:
        return lambda: self.sizes[part] >= self.least[part]

    def _is_huge(self, bundle: _Bundle) -> bool:
        return 2 * len(bundle.rows) > self.total

    def _is_one_of_many(self, bundle: _Bundle) -> bool:
        return self.counts[bundle.part] > self.fewest and not self._is_huge(bundle)

    def _is_not_needed_first(self, bundle: _Bundle) -> bool:
        return self._is_one_of_many(bundle) and bundle.part > 0

    def _is_spare(self, bundle: _Bundle) -> bool:
        return self._is_one_of_many(bundle) and all(self.strata[bundle.part][name] > 1 for name in bundle.strata)

    def _is_surplus(self, bundle: _Bundle) -> bool:
        return self._is_spare(bundle) and self.sizes[bundle.part] - len(bundle.rows) >= self.least[bundle.part]

    def _may_stand_for_its_class(self, bundle: _Bundle) -> bool:
        """Bundles of many classes could drain a part, one rare class after another."""
        return self._is_surplus(bundle) if len(bundle.strata) > 1 else self._is_spare(bundle)


def _bundles(clips: Sequence[Clip], groups: Groups, kind: Kind, seed: str) -> list[_Bundle]:
    """Two groups are one bundle if half of the smaller is copies of the other. One shared clip must not chain them."""
    # Of the names in a bundle, the first in this order stands for it.
    names = [
        (not group, (group or "").casefold() or clip.key or clip.name)
        for clip, group in zip(clips, groups, strict=True)
    ]
    ordered = sorted(set(names), key=lambda name: (name[0], len(name[1]), name[1]))
    numbers = {name: number for number, name in enumerate(ordered)}
    units = [numbers[name] for name in names]
    firsts: dict[str, int] = {}
    links = Counter(
        (firsts.setdefault(clips[row].key or clips[row].name, units[row]), units[row])
        for row in sorted(range(len(clips)), key=units.__getitem__)
    )
    sets, sizes = Sets(len(ordered)), Counter(units)
    for (one, other), shared in links.items():
        if 2 * shared >= min(sizes[one], sizes[other]):
            sets.join(one, other)
    members = defaultdict(list)
    for row, unit in enumerate(units):
        members[sets[unit]].append(row)
    bundles = []
    for unit, rows in sorted(members.items()):
        strata = {name for row in rows for name in kind.strata(clips[row])}
        bundles.append(_Bundle(rows, strata, _place(ordered[unit][1], strata, seed)))
    return bundles


def _place(name: str, classes: set[str], seed: str) -> float:
    """From 0 to 1. Neither the suffix nor the folder of its class counts, so a clip may be converted or relabelled."""
    *folders, file = re.sub(r"\.[^\W\d]\w{1,3}(?=@|$)", "", name).split("/")
    pieces = re.split("([0-9]{1,18})", "/".join([*(folder for folder in folders if folder not in classes), file]))
    place = 0.0
    for index, step in zip(range(len(pieces) - 2, 0, -2), _STEPS, strict=False):  # the last two numbers
        run, number = divmod(int(pieces[index]), _RUN)
        pieces[index], place = str(run), place + number * step
    hashed = hashlib.sha256(" ".join([seed, *pieces]).encode(errors="replace")).digest()
    return (place + int.from_bytes(hashed[:6]) / 2**48) % 1
