"""How a tune shares its budget between the search and the confirmation."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from ablate.config.tuning import Budget
from ablate.errors import InputError
from ablate.records import RunRecord

USUAL_SEEDS, FEWER_SEEDS, FEWEST_SEEDS = 5, 3, 2
OPENING_RUNS = 20  # below this, or five for each candidate, a search cannot tell its candidates apart
OVERHEAD = 1.15  # wall time for each second of training: rounds wait for their slowest run


@dataclass(frozen=True)
class Shares:
    search_runs: int  # 0: too few for a search, so the default is confirmed
    seeds: int  # for each arm of the confirmation


def share_out(runs: int, candidates: int, seeds: int | None) -> Shares:
    """The confirmation trains three arms after a search, and two without one."""
    for count in [seeds] if seeds else (USUAL_SEEDS, FEWER_SEEDS):
        if runs - 3 * count >= _fewest_search_runs(candidates):
            return Shares(runs - 3 * count, count)
    return Shares(0, seeds or max(FEWEST_SEEDS, min(USUAL_SEEDS, runs // 2)))


def affords_pilot_run(
    budget: Budget, earlier: Sequence[RunRecord], candidates: int, seeds: int | None, at_once: int
) -> bool:
    """A budget of runs must leave enough to confirm. A time must leave enough to search too, at the doubled length."""
    if budget.seconds is None:
        return max(len(earlier) + 1, 2) + 2 * (seeds or FEWEST_SEEDS) <= budget.runs  # one run alone shows nothing
    if not earlier:
        return True
    runs = _fewest_search_runs(candidates) + 3 * (seeds or FEWER_SEEDS)
    needed = 2 * earlier[-1].seconds * (1 + runs / at_once)
    return OVERHEAD * (sum(run.seconds for run in earlier) + needed) <= budget.seconds


def seeds_within(runs: int) -> int:
    """For each of three arms, with the runs that a search has left over."""
    return max(FEWER_SEEDS, min(USUAL_SEEDS, runs // 3))


def check_affordable(runs: int, seeds: int | None) -> None:
    if seeds and 2 * seeds > runs:
        raise InputError(f"seeds={seeds} needs {2 * seeds} runs to confirm the default, and the budget is {runs}")


def runs_within(seconds: float, finished: Sequence[RunRecord], at_once: int) -> int:
    """How many more runs fit into this time, at the pace of those that have augmentation."""
    timed = [run for run in finished if run.parts] or finished
    each = statistics.fmean(run.seconds for run in timed) if timed else 0
    return int(seconds * at_once / (max(each, 0.1) * OVERHEAD))


def _fewest_search_runs(candidates: int) -> int:
    return min(OPENING_RUNS, 5 * candidates)
