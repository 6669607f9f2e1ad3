"""What all designs share: seeds, the budget, and the confirmation that follows the search."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import ClassVar

import pandas as pd

from ablate.analysis import (
    BASELINE,
    Analysis,
    Comparison,
    Conclusion,
    arm_of,
    compare,
    conclude,
    group_of,
    parts_of,
    scores_of,
)
from ablate.analysis.comparisons import comparison_of
from ablate.designs.question import LOOKS, PlannedRun, Question
from ablate.errors import InputError

Rounds = Iterator[list[PlannedRun]]


@dataclass
class SearchState:
    """A search so far, for a design's `rounds`. It holds only the runs that were asked for, so no others steer it.

    Args:
        question: What the study asks.
        seeds: The runs that each arm starts with.
        spare_runs: How many runs are left for further seeds.
        scores: Each arm's score by seed, NaN for a run that failed.

    Example:
        >>> from ablate.designs import Question, SearchState
        >>> search = SearchState(Question(("noise",)), seeds=2, spare_runs=0)
        >>> [(run.arm, run.seed) for runs in search.measure(["noise"], unclear=list) for run in runs]
        [('noise', 0), ('noise', 1)]
    """

    question: Question
    seeds: int
    spare_runs: float
    scores: dict[str, dict[int, float]] = field(default_factory=dict)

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


Search = SearchState  # its earlier name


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
        >>> scores = {"baseline": 70.0, "noise": 75.0, "pitch": 60.0}
        >>> waiting, conclusion = FirstTwo().follow(Question(("noise", "pitch", "speed")), lambda run: scores[run.arm])
        >>> conclusion.recipe
        'noise'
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
        return compare(search.scores, search.question.criteria, self.comparison)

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

    def next_runs(self, question: Question, scores: pd.DataFrame) -> list[PlannedRun]:
        """The runs to train now, or none when the study is complete."""
        return self.follow(question, _lookup(scores))[0]

    def conclude(self, question: Question, scores: pd.DataFrame) -> Conclusion:
        return self.follow(question, _lookup(scores))[1]

    def most_runs(self, question: Question) -> int:
        if question.seeds != "auto":
            return self._needed_runs(question)
        extra = self.most_arms(question.candidates) * (question.looks[-1] - question.looks[0])
        most = self._needed_runs(question) + extra
        return min(most, question.max_runs or most)

    def follow(
        self, question: Question, score_of: Callable[[PlannedRun], float | None]
    ) -> tuple[list[PlannedRun], Conclusion]:
        """Replay the design as far as there are scores: the runs that it then waits for, and its conclusion so far."""
        spare = (question.max_runs or math.inf) - self._needed_runs(question)
        search = SearchState(question, question.in_whole_folds(self.search_seeds(question)), spare)
        waiting: list[PlannedRun] = []
        for runs in self.rounds(search):
            for run in runs:
                search.scores.setdefault(run.arm, {})
                if (score := score_of(run)) is None:
                    waiting.append(run)
                else:
                    search.scores[run.arm][run.seed] = score
            if waiting:
                break
        conclusion = conclude(
            search.scores,
            question.criteria,
            self.name,
            ended=not waiting,
            max_size=self.max_size,
            comparison=self.comparison,
        )
        if conclusion.recipe is not None:
            waiting = [run for run in self._closing_runs(question, conclusion.recipe) if score_of(run) is None]
        return waiting, conclusion

    def _closing_runs(self, question: Question, recipe: str) -> list[PlannedRun]:
        confirmed = [BASELINE, recipe] if recipe != BASELINE else []
        longer = [BASELINE, *(arm_of(parts_of(arm)) for arm in question.longer)] if question.longer else []
        seeds = self.closing_seeds(question)
        return question.runs(confirmed, seeds, "confirm") + question.runs(list(dict.fromkeys(longer)), seeds, "budget")

    def _needed_runs(self, question: Question) -> int:
        """The most that the design can need before any extra seeds."""
        if not question.candidates:
            raise InputError("a study needs at least one candidate: switch one on, as in noise=white")
        closing = self._closing_runs(question, question.candidates[0])
        seeds = question.in_whole_folds(self.search_seeds(question))
        needed = self.most_arms(question.candidates) * seeds + len(closing)
        if question.max_runs is not None and needed > question.max_runs:
            raise InputError(
                f"design={self.name} can need {needed} runs here, and max_runs is {question.max_runs}: "
                "raise max_runs, or use fewer candidates or seeds"
            )
        return needed


class Sweep:
    """Concludes for runs that no design chose, by setting every arm against the baseline.

    Example:
        >>> import pandas as pd
        >>> from ablate.designs import Question, Sweep
        >>> scores = pd.DataFrame({"arm": ["baseline", "noise"], "seed": 0, "phase": "search", "score": [70, 75]})
        >>> Sweep().conclude(Question(), scores).recipe
        'noise'
    """

    name = "sweep"

    def conclude(self, question: Question, scores: pd.DataFrame) -> Conclusion:
        return conclude(scores_of(scores[scores["phase"] == "search"], "score"), question.criteria, self.name)


def refuse_alternatives(candidates: Sequence[str], design: str) -> None:
    groups = [group_of(name) for name in candidates]
    if repeated := next((group for group in groups if groups.count(group) > 1), None):
        raise InputError(
            f"design={design} stacks all candidates, and alternatives of {repeated} cannot be stacked: "
            "keep one of them, or use design=forward"
        )


def _lookup(scores: pd.DataFrame) -> Callable[[PlannedRun], float | None]:
    rows = scores.reindex(columns=["arm", "seed", "phase", "score"]).itertuples(index=False)
    return {PlannedRun(arm, int(seed), phase): float(score) for arm, seed, phase, score in rows}.get
