"""The forward search: each candidate alone, then stacked on the best."""

from collections.abc import Sequence
from functools import partial

from ablate.analysis.arms import BASELINE, arm_of, group_of, parts_of
from ablate.analysis.comparisons import EachAloneThenStacked
from ablate.analysis.path import best_path
from ablate.analysis.verdicts import gains_between
from ablate.designs.base import Design, Rounds, SearchState
from ablate.errors import InputError


class Forward(Design):
    """Try each candidate alone, then stack the others on the best while the best addition gains more than the margin.

    Pairs are always tried: two candidates can help together although neither does alone.

    Args:
        max_size: The most augmentations in the recipe.
    """

    name = "forward"
    comparison = EachAloneThenStacked()

    def __init__(self, max_size: int | None = None) -> None:
        if max_size is not None and not (type(max_size) is int and max_size >= 1):
            raise InputError(f"design.max_size must be a whole number above 0, not {max_size!r}")
        self.max_size = max_size

    def arms(self, candidates: Sequence[str]) -> list[str]:
        return [BASELINE, *candidates]

    def most_arms(self, candidates: Sequence[str]) -> int:
        groups = [group_of(name) for name in candidates]
        sizes = sorted(groups.count(group) for group in set(groups))
        return 1 + sum(sum(sizes[stacked:]) for stacked in range(self._largest_stack(candidates)))

    def rounds(self, search: SearchState) -> Rounds:
        yield from super().rounds(search)
        candidates = search.question.candidates
        for size in range(1, self._largest_stack(candidates)):
            path = best_path(search.scores, search.question.criteria, self.comparison)
            if len(path) < size or not (size == 1 or path[-1].kept):
                return
            leader = parts_of(path[-1].arm)
            taken = {group_of(part) for part in leader}
            stacks = [arm_of([*leader, name]) for name in candidates if group_of(name) not in taken]
            yield from search.measure(stacks, partial(self._unclear_additions, search, stacks, path[-1].arm))

    def _largest_stack(self, candidates: Sequence[str]) -> int:
        groups = len({group_of(name) for name in candidates})
        return min(groups, max(2, self.max_size or groups))

    def _unclear_additions(self, search: SearchState, stacks: list[str], leader: str) -> list[Sequence[str]]:
        criteria = search.question.criteria
        gains = gains_between(search.scores, {stack: (stack, leader) for stack in stacks}, criteria)
        unclear = [effect for effect in gains if effect.verdict == "unclear"]
        if len(parts_of(leader)) > 1:
            # Larger stacks get no verdict, so only those that might be chosen are worth more seeds.
            return [(effect.arm, leader) for effect in unclear if effect.gain > 0]
        pairs = [(pair.first, pair.second) for pair in self.analyse(search).pairs if pair.suggestive]
        return [*((effect.arm, leader) for effect in unclear), *((arm_of(pair), *pair, BASELINE) for pair in pairs)]
