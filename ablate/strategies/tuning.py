"""A tune's search over its ladders, for as many runs as the budget allows, and the confirmation of what it finds."""

import logging
import math
import time
from collections.abc import Generator, Sequence

from ablate.analysis.arms import BASELINE, DEFAULT, RECIPE
from ablate.analysis.measurements import CONFIRM, PILOT, SEARCH
from ablate.config.tuning import MOST_RUNS
from ablate.experiment.jobs import Request
from ablate.experiment.loop import Experiment, Rounds
from ablate.records import RunRecord
from ablate.search import Search, Trial
from ablate.strategies.budget import OVERHEAD, Needs, Shares
from ablate.strategies.confirmation import confirmation

log = logging.getLogger(__name__)

TIMING_RUNS = 2  # the baseline and the default, by whose pace a time is turned into runs


def search_and_confirm(needs: Needs, experiment: Experiment) -> Rounds:
    if needs.budget.seconds:
        shares = yield from _shares_of_time(needs, needs.budget.seconds, experiment)
    else:
        shares = needs.share_out(needs.budget.runs - len(experiment.plan.runs))
    plan = experiment.plan
    best = (yield from search(shares.search_runs, experiment)).best if shares.search_runs else plan.default_levels
    arms = {BASELINE: {}, DEFAULT: plan.default_levels, RECIPE: best}
    experiment.revise(finalists={name: plan.arm_at(levels).name for name, levels in arms.items()})
    yield from confirmation(shares.seeds, experiment, joined=shares.joined)


def search(runs: int, experiment: Experiment) -> Generator[Sequence[Request], list[RunRecord], Search]:
    """From the start, each time: runs that have ended cost nothing, and a round follows from their scores alone."""
    spec, plan = experiment.spec, experiment.plan
    found = Search(
        list(plan.ladders),
        runs,
        default=plan.default_levels,
        levels={group: ladder.first_rungs for group, ladder in plan.ladders.items()},
        growing=[group for group, ladder in plan.ladders.items() if len(ladder.rungs) > ladder.first_rungs],
        guards=plan.goal.guards,
        seed=spec.seed,
        folds=spec.folds,
    )
    while trials := found.ask():
        known = len(experiment.plan.runs)
        records = yield [
            Request(plan.arm_at(trial.levels), trial.seed, fold=trial.seed % spec.folds if spec.folds > 1 else None)
            for trial in trials
        ]
        _tell(found, trials, records, experiment)
        if len(experiment.plan.runs) > known and _count(experiment, SEARCH) > TIMING_RUNS:
            _show_best(found, experiment)
    return found


def _tell(found: Search, trials: Sequence[Trial], records: Sequence[RunRecord], experiment: Experiment) -> None:
    objective = experiment.objective
    sign, metric = objective.criteria.sign, objective.metric
    guarded = [
        {name: sign * run.scores.get(name, {}).get(metric, math.nan) for name in objective.guards} for run in records
    ]
    found.tell(trials, [sign * objective.score_of(run.scores) for run in records], guarded)


def _show_best(found: Search, experiment: Experiment) -> None:
    about = experiment.setup.about
    plain = f"{found.gain:+.3g} {about['units'].get(experiment.objective.metric, '')}".rstrip()
    gain = f"{100 * found.gain:+.1f} points" if about["percent"] else plain
    best = experiment.plan.arm_at(found.best).name
    log.info("After %d runs the best is %s, at about %s on validation.", len(experiment.plan.runs), best, gain)


def _shares_of_time(
    needs: Needs, seconds: float, experiment: Experiment
) -> Generator[Sequence[Request], list[RunRecord], Shares]:
    """Search in growing steps, and after each work out from the runs so far how many the time allows in all."""
    yield from search(runs := TIMING_RUNS, experiment)
    if repeated := _shares_of_earlier(experiment):
        return repeated
    while True:
        affordable = min(runs + _runs_left(needs, seconds, experiment), MOST_RUNS)
        shares = needs.share_out(affordable)
        if shares.search_runs <= runs:
            return shares if runs == TIMING_RUNS else Shares(runs, needs.seeds_within(affordable - runs))
        experiment.runner.expect(shares.search_runs + needs.confirming_runs(shares.seeds))
        runs = min(shares.search_runs, 10 * (math.ceil(runs * 1.3 / 10) + (runs == TIMING_RUNS)))
        yield from search(runs, experiment)


def _shares_of_earlier(experiment: Experiment) -> Shares | None:
    """The clock would allow a repeated command more, as its runs now cost nothing. It is to give the same answer."""
    earlier, plan = experiment.earlier, experiment.plan
    if not (earlier and earlier.finished and earlier.command == plan.command):
        return None
    if not {entry.key for entry in plan.runs} <= {entry.key for entry in earlier.runs}:
        return None
    searched = sum(entry.phase == SEARCH for entry in earlier.runs)
    splits = [entry.split for entry in earlier.runs if entry.phase == CONFIRM and entry.arm == RECIPE]
    seeds = splits.count(experiment.setup.final_split)
    return Shares(searched if searched > TIMING_RUNS else 0, seeds, joined=len(splits) > seeds)


def _runs_left(needs: Needs, seconds: float, experiment: Experiment) -> int:
    """Stored runs count with the time that they took, so that a tune that was stopped gets no second budget."""
    pilots = {entry.key for entry in experiment.plan.runs if entry.phase == PILOT}
    finished = [run for run in experiment.results.values() if run.status == "finished"]
    taken = sum(run.seconds / (1 if run.key in pilots else needs.at_once) for run in finished)
    spent = max(time.monotonic() - experiment.started, taken * OVERHEAD)
    typical = [run for run in finished if run.config["train"]["epochs"] == experiment.spec.setup.train.epochs]
    return needs.runs_within(seconds - spent, typical)


def _count(experiment: Experiment, phase: str) -> int:
    return sum(entry.phase == phase for entry in experiment.plan.runs)
