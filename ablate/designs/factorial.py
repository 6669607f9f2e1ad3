"""Two-level factorials, full or of resolution V."""

from collections.abc import Sequence
from itertools import combinations, count
from math import comb

from ablate.analysis.arms import arm_of
from ablate.analysis.comparisons import OnAgainstOff
from ablate.analysis.criteria import check_flag
from ablate.designs.base import Design, SearchState, refuse_alternatives
from ablate.designs.question import Question
from ablate.errors import InputError

ENOUGH_RESIDUALS = 5  # degrees of freedom; with fewer, one seed gives intervals too wide to use
MOST_FACTORS = {"full": 10, "fraction": 17}  # 1,024 and 256 arms


class Factorial(Design):
    """Every combination of up to five candidates; beyond that, unless `full`, a fraction of them.

    In the fraction no effect or pair is mixed up with another effect or pair.

    Args:
        full: Run every combination, of up to 10 candidates. A fraction takes up to 17.
    """

    name = "factorial"
    comparison = OnAgainstOff()

    def __init__(self, full: bool = False) -> None:
        check_flag("design.full", full)
        self.full = full

    def arms(self, candidates: Sequence[str]) -> list[str]:
        refuse_alternatives(candidates, self.name)
        kind = "full" if self.full else "fraction"
        if len(candidates) > MOST_FACTORS[kind]:
            raise InputError(f"this factorial takes at most {MOST_FACTORS[kind]} candidates: use fewer")
        # Half of five factors would be resolution V too, but would leave no residual to give the error.
        whole = self.full or len(candidates) <= 5
        masks = [1 << bit for bit in range(len(candidates))] if whole else _resolution_five(len(candidates))
        columns = list(zip(sorted(candidates), masks, strict=True))
        rows = range(1 << max(masks).bit_length())
        return [arm_of(name for name, mask in columns if (row & mask).bit_count() % 2) for row in rows]

    def search_seeds(self, question: Question) -> int:
        factors = len(question.candidates)
        residuals = len(self.arms(question.candidates)) - 1 - factors - comb(factors, 2)
        if question.seeds is None and residuals >= ENOUGH_RESIDUALS:
            return question.folds  # one seed in each, so that every speaker is scored
        return super().search_seeds(question)

    def closing_seeds(self, question: Question) -> int:
        """Two arms have no residual to lean on, so they get the usual seeds even where the search had one."""
        return max(super().closing_seeds(question), question.usual_seeds)

    def unclear(self, search: SearchState) -> list[Sequence[str]]:
        gains = self.analyse(search).gains
        return [list(search.scores)] if any(effect.verdict == "unclear" for effect in gains) else []


def _resolution_five(factors: int) -> list[int]:
    """A bit mask per factor, which is on in the rows that share an odd number of bits with it.

    Each is the smallest that no three or fewer earlier masks combine to, so no four columns are dependent.
    """
    masks: list[int] = []
    while len(masks) < factors:
        taken = {a ^ b ^ c for a, b, c in combinations([0, 0, *masks], 3)}
        masks.append(next(mask for mask in count(1) if mask not in taken))
    return masks
