"""How a tune shares its budget between the probe, the pilot, the search and the confirmation."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from ablate.config.tuning import Budget
from ablate.errors import InputError
from ablate.experiment.length import FURTHER_EPOCHS
from ablate.records import RunRecord

USUAL_SEEDS, FEWER_SEEDS, FEWEST_SEEDS = 5, 3, 2
OPENING_RUNS = 20  # below this, or five for each candidate, a search cannot tell its candidates apart
OVERHEAD = 1.15  # wall time for each second of training: rounds wait for their slowest run


@dataclass(frozen=True)
class Shares:
    search_runs: int  # 0: too few for a search, so the default is confirmed
    seeds: int  # for each arm of the confirmation
    joined: bool = True  # whether the confirmation's runs on validation data are afforded


@dataclass(frozen=True)
class Needs:
    """What a tune has to pay for."""

    budget: Budget
    candidates: int
    seeds: int | None  # of the confirmation, where the user chose them
    fold_runs: int  # each finalist's further runs on validation data
    at_once: int
    shared: int = 0  # the models that trials go on from; with none, each trial is a full run
    searches: bool = True

    def __post_init__(self) -> None:
        if self.seeds and 2 * self.seeds > self.budget.runs:
            needed = f"seeds={self.seeds} needs {2 * self.seeds} runs to confirm the default"
            raise InputError(f"{needed}, and the budget is {self.budget.runs}")

    def share_out(self, runs: int) -> Shares:
        """The confirmation trains three arms after a search, and two without one."""
        # Beside folds, the test split is one held-out set among several, and more seeds on it add little.
        usual = FEWER_SEEDS if self.budget.is_auto and self.fold_runs else USUAL_SEEDS
        for seeds in [self.seeds] if self.seeds else (usual, self._fewer_seeds):
            if (left := runs - self.shared - self.confirming_runs(seeds)) >= self._fewest_search_runs and self.searches:
                return Shares(left, seeds)
        joined = runs >= 2 * ((self.seeds or FEWEST_SEEDS) + self.fold_runs)
        seeds = self.seeds or max(FEWEST_SEEDS, min(usual, runs // 2 - self.fold_runs * joined))
        return Shares(0, seeds, joined)

    def confirming_runs(self, seeds: int) -> int:
        return 3 * (seeds + self.fold_runs)

    def runs_for_default(self, shares: Shares) -> int:
        """Return the runs that confirm it without a search."""
        return 2 * (shares.seeds + self.fold_runs * shares.joined)

    def seeds_within(self, runs: int) -> int:
        """For each of three arms, with the runs that a search has left over."""
        return self.seeds or max(self._fewer_seeds, min(USUAL_SEEDS, runs // 3 - self.fold_runs))

    @property
    def affords_probe(self) -> bool:
        return self.budget.runs > 2 * (self.seeds or FEWEST_SEEDS)

    def affords_pilot_run(self, earlier: Sequence[RunRecord], spent: int = 0) -> bool:
        """The budget must leave enough to confirm, and a time to search too. `spent` are the runs before the pilot."""
        confirming = 2 * (self.seeds or FEWEST_SEEDS)
        if self.budget.seconds is None:
            return spent + max(len(earlier) + 1, 2) + confirming <= self.budget.runs  # one run alone shows nothing
        if not earlier:
            return True
        searching = self.shared + FURTHER_EPOCHS * self._fewest_search_runs if self.shared else self._fewest_search_runs
        runs = searching + self.confirming_runs(self.seeds or self._fewer_seeds)
        needed = 2 * earlier[-1].seconds * (1 + runs / self.at_once)
        return OVERHEAD * (sum(run.seconds for run in earlier) + needed) <= self.budget.seconds

    def runs_within(self, seconds: float, finished: Sequence[RunRecord]) -> int:
        """How many more runs fit into this time, at the pace of those that have augmentation."""
        timed = [run for run in finished if run.parts] or finished
        each = statistics.fmean(run.seconds for run in timed) if timed else 0
        return int(seconds * self.at_once / (max(each, 0.1) * OVERHEAD))

    @property
    def _fewer_seeds(self) -> int:
        return FEWEST_SEEDS if self.fold_runs else FEWER_SEEDS

    @property
    def _fewest_search_runs(self) -> int:
        return min(OPENING_RUNS, 5 * self.candidates)
