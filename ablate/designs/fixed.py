"""Designs whose arms are all known before the first run."""

from collections.abc import Sequence
from itertools import combinations

from ablate.analysis.arms import BASELINE, arm_of, group_of
from ablate.analysis.comparisons import EachAlone, EachLeftOut, EachStrength
from ablate.designs.base import Design, Rounds, SearchState, refuse_alternatives
from ablate.errors import InputError


class Singles(Design):
    """Each candidate alone."""

    name = "singles"
    comparison = EachAlone()

    def arms(self, candidates: Sequence[str]) -> list[str]:
        return [BASELINE, *candidates]


class Strength(Design):
    """One augmentation at several values of a parameter."""

    name = "strength"
    comparison = EachStrength()

    def arms(self, candidates: Sequence[str]) -> list[str]:
        if len(candidates) < 2 or len({group_of(name) for name in candidates}) > 1:
            raise InputError("design=strength takes one augmentation at several values: noise=white noise.p=0.2,0.5,1")
        return [BASELINE, *candidates]


class Pairs(Design):
    """Each candidate alone, and every pair."""

    name = "pairs"
    comparison = EachAlone()

    def arms(self, candidates: Sequence[str]) -> list[str]:
        pairs = [arm_of((a, b)) for a, b in combinations(candidates, 2) if group_of(a) != group_of(b)]
        return [BASELINE, *candidates, *pairs]


class LeaveOneOut(Design):
    """All candidates together, and all but one. If several of them hurt, also the rest without any of those."""

    name = "leave_one_out"
    comparison = EachLeftOut()

    def arms(self, candidates: Sequence[str]) -> list[str]:
        refuse_alternatives(candidates, self.name)
        without = [arm_of(set(candidates) - {name}) for name in candidates]
        return list(dict.fromkeys([BASELINE, arm_of(candidates), *without]))

    def most_arms(self, candidates: Sequence[str]) -> int:
        return len(self.arms(candidates)) + (len(candidates) > 2)

    def rounds(self, search: SearchState) -> Rounds:
        yield from super().rounds(search)
        gains = self.analyse(search).gains
        yield search.question.runs([arm_of(effect.arm for effect in gains if effect.verdict != "hurts")], search.seeds)
