"""What all designs share: their seeds, their budget and their pick."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import ClassVar

from ablate.analysis.arms import BASELINE, arm_of, group_of
from ablate.analysis.comparisons import Comparison, comparison_of
from ablate.analysis.path import best_path, pick_of
from ablate.analysis.scores import ScoresByArm
from ablate.analysis.verdicts import Analysis
from ablate.designs.question import LOOKS, PlannedRun, Question
from ablate.errors import InputError

Rounds = Iterator[list[PlannedRun]]


@dataclass
class SearchState:
    """A search so far, for a design's `rounds`. After each round, `scores` holds those of all runs asked for.

    Args:
        question: What the study asks.
        seeds: The runs that each arm starts with.
        spare_runs: How many runs are left for further seeds.
        scores: Each arm's score by seed, NaN for a run that failed.
    """

    question: Question
    seeds: int
    spare_runs: float
    scores: ScoresByArm = field(default_factory=dict)

    def measure(self, arms: list[str], unclear: Callable[[], Iterable[Sequence[str]]]) -> Rounds:
        """Run the arms. With seeds="auto", go on giving seeds to the arms of each comparison that is unclear."""
        yield self.question.runs(arms, self.seeds)
        while self.question.seeds == "auto" and (runs := self._next_look(unclear())):
            yield runs

    def _next_look(self, comparisons: Iterable[Sequence[str]]) -> list[PlannedRun]:
        runs: dict[PlannedRun, None] = {}  # in order, and quick to search
        for arms in comparisons:
            if not all(any(map(math.isfinite, self.scores.get(arm, {}).values())) for arm in arms):
                continue  # an arm that has only failed will go on failing
            fewest = min(len(self.scores[arm]) for arm in arms)
            look = next((count for count in self.question.looks if count > fewest), 0)
            wanted = self.question.runs(list(arms), look)
            extra = [run for run in wanted if run.seed not in self.scores[run.arm] and run not in runs]
            if len(extra) <= self.spare_runs:
                self.spare_runs -= len(extra)
                runs |= dict.fromkeys(extra)
        return list(runs)


class Design(ABC):
    """Chooses a study's runs. A subclass has a `name` and lists its `arms`.

    One that picks arms by their scores overrides `rounds` and `most_arms`. One whose gains are not those of each
    candidate alone over the baseline sets `comparison` to an `ablate.analysis.Comparison` of its own.

    Example:
        >>> from ablate.designs import Design, Question
        >>> class FirstTwo(Design):
        ...     name = "first_two"
        ...     def arms(self, candidates):
        ...         return ["baseline", *candidates[:2]]
        >>> FirstTwo().most_runs(Question(("noise", "pitch", "speed"), seeds=2))  # three arms, and two to confirm
        10
    """

    name: ClassVar[str]
    max_size: int | None = None

    @property
    def comparison(self) -> Comparison:
        """Which arms are set against which. A subclass may set its own as a class attribute."""
        return comparison_of(self.name)

    @abstractmethod
    def arms(self, candidates: Sequence[str]) -> list[str]:
        """The arms of the first round. Raises InputError for candidates that do not suit the design."""

    def most_arms(self, candidates: Sequence[str]) -> int:
        return len(self.arms(candidates))

    def rounds(self, search: SearchState) -> Rounds:
        yield from search.measure(self.arms(search.question.candidates), lambda: self.unclear(search))

    def analyse(self, search: SearchState) -> Analysis:
        """The verdicts so far."""
        return self.comparison.analyse(search.scores, search.question.criteria)

    def unclear(self, search: SearchState) -> list[Sequence[str]]:
        """The arms of each comparison that has no verdict yet."""
        analysis = self.analyse(search)
        pairs = [(pair.first, pair.second) for pair in analysis.pairs if pair.verdict == "unclear" or pair.suggestive]
        names = [effect.arm for effect in analysis.gains if effect.verdict == "unclear"]
        return [
            *(tuple(chain(*self.comparison.sides(name, list(search.scores)))) for name in names),
            *((arm_of(pair), *pair, BASELINE) for pair in pairs),
        ]

    def search_seeds(self, question: Question) -> int:
        return LOOKS[0] if question.seeds == "auto" else question.seeds or question.usual_seeds

    def closing_seeds(self, question: Question) -> int:
        """Seeds per arm for confirmation and longer training. Each is examined once, also with seeds="auto"."""
        return LOOKS[1] if question.seeds == "auto" else question.seeds or question.usual_seeds

    def start(self, question: Question) -> SearchState:
        spare = (question.max_runs or math.inf) - self._needed_runs(question)
        return SearchState(question, question.rounded(self.search_seeds(question)), spare)

    def pick(self, search: SearchState) -> str | None:
        """The arm to confirm once the rounds have ended. None if there was nothing to compare."""
        return pick_of(best_path(search.scores, search.question.criteria, self.comparison, self.max_size))

    def most_runs(self, question: Question) -> int:
        if question.seeds != "auto":
            return self._needed_runs(question)
        extra = self.most_arms(question.candidates) * (question.looks[-1] - question.looks[0])
        most = self._needed_runs(question) + extra
        return min(most, question.max_runs or most)

    def _needed_runs(self, question: Question) -> int:
        """The most that the design can need before any extra seeds."""
        if not question.candidates:
            raise InputError("a study needs at least one candidate: switch one on, as in noise=white")
        searching = self.most_arms(question.candidates) * question.rounded(self.search_seeds(question))
        closing = self.closing_seeds(question)
        needed = searching + 2 * (closing + question.fold_runs) + len(question.longer_arms) * question.rounded(closing)
        if question.max_runs is not None and needed > question.max_runs:
            raise InputError(
                f"design={self.name} can need {needed} runs here, and max_runs is {question.max_runs}: "
                "raise max_runs, or use fewer candidates or seeds"
            )
        return needed


def refuse_alternatives(candidates: Sequence[str], design: str) -> None:
    groups = [group_of(name) for name in candidates]
    if repeated := next((group for group in groups if groups.count(group) > 1), None):
        raise InputError(
            f"design={design} stacks all candidates, and alternatives of {repeated} cannot be stacked: "
            "keep one of them, or use design=forward"
        )
