"""A tune's search over its ladders, for as many runs as the budget allows, and the confirmation of what it finds."""

import logging
import math
import time
from collections.abc import Generator, Sequence
from dataclasses import replace

from ablate.analysis.arms import BASELINE, DEFAULT, RECIPE
from ablate.analysis.criteria import fold_of
from ablate.analysis.measurements import CONFIRM, PILOT, PROBED, SEARCH, SHARED, TIMING_RUNS
from ablate.config.tuning import MOST_RUNS
from ablate.experiment.jobs import Request
from ablate.experiment.length import going_on
from ablate.experiment.loop import Experiment, Rounds
from ablate.records import RunRecord
from ablate.search import Search, Trial
from ablate.strategies.budget import OVERHEAD, USUAL_SEEDS, Needs, Shares
from ablate.strategies.confirmation import confirmation

log = logging.getLogger(__name__)


def search_and_confirm(needs: Needs, experiment: Experiment) -> Rounds:
    if needs.budget.seconds:
        shares = yield from _shares_of_time(needs, needs.budget.seconds, experiment)
    else:
        spent = _count(experiment, PILOT) + min(_count(experiment, PROBED), 1)  # the probe's other runs only score
        shares = needs.share_out(needs.budget.runs - spent)
        most = shares.search_runs + needs.shared + needs.confirming_runs(shares.seeds)
        experiment.runner.expect(
            len(experiment.results) + (most if shares.search_runs else needs.runs_for_default(shares))
        )
    plan, best = experiment.plan, experiment.plan.default_levels
    if shares.search_runs:
        best = (yield from search(shares.search_runs, needs, experiment)).best
    elif not needs.searches:
        experiment.revise(search_ended="unneeded")
    arms = {BASELINE: {}, DEFAULT: plan.default_levels, RECIPE: best}
    experiment.revise(finalists={name: plan.arm_at(levels).name for name, levels in arms.items()})
    yield from confirmation(shares.seeds, experiment, joined=shares.joined)


def search(runs: int, needs: Needs, experiment: Experiment) -> Generator[Sequence[Request], list[RunRecord], Search]:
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
    while not (needs.budget.is_auto and found.is_settled) and (trials := found.ask()):
        known = len(experiment.plan.runs)
        requests = [
            Request(plan.arm_at(trial.levels), trial.seed, fold=fold_of(trial.seed, spec.folds)) for trial in trials
        ]
        if needs.shared:
            requests = yield from _from_shared_models(requests, experiment)
        records = yield requests
        _tell(found, trials, records, experiment)
        if len(experiment.plan.runs) > known and _count(experiment, SEARCH) > TIMING_RUNS:
            best = plan.arm_at(found.best).name if found.best != plan.default_levels else "still the default"
            log.info("After %d trials the best is %s.", _count(experiment, SEARCH), best)
    if _count(experiment, SEARCH) < runs:
        log.info("More trials are unlikely to pay, so the search ends here.")
        experiment.revise(search_ended="settled")
    return found


def _from_shared_models(
    requests: Sequence[Request], experiment: Experiment
) -> Generator[Sequence[Request], list[RunRecord], list[Request]]:
    """Return the trials as runs that each go on from a model which has not trained on their fold.

    That model had no augmentation. One that had would stay robust without it, and make every part look useless.
    """
    spec, plan, further = experiment.spec, experiment.plan, going_on(experiment.spec)
    plain = Request(plan.arm_named(BASELINE), spec.seed, SHARED, keeps_model=True, spec=spec)
    shared = {each.fold: replace(plain, fold=each.fold) for each in requests}
    experiment.revise(trial_epochs=further.setup.train.epochs)
    yield list(shared.values())
    return [replace(each, parent=shared[each.fold], spec=further) for each in requests]


def _tell(found: Search, trials: Sequence[Trial], records: Sequence[RunRecord], experiment: Experiment) -> None:
    objective = experiment.objective
    sign, metric = objective.criteria.sign, objective.metric
    guarded = [
        {name: sign * run.scores.get(name, {}).get(metric, math.nan) for name in objective.guards} for run in records
    ]
    found.tell(trials, [sign * objective.score_of(run.scores) for run in records], guarded)


def _shares_of_time(
    needs: Needs, seconds: float, experiment: Experiment
) -> Generator[Sequence[Request], list[RunRecord], Shares]:
    """Search in growing steps, and after each work out from the runs so far how many the time allows in all."""
    yield from search(runs := TIMING_RUNS, needs, experiment)
    if repeated := _shares_of_earlier(experiment):
        return repeated
    while True:
        affordable = min(runs + _runs_left(needs, seconds, experiment), MOST_RUNS)
        shares = needs.share_out(affordable)
        if shares.search_runs <= runs:
            return shares if runs == TIMING_RUNS else Shares(runs, needs.seeds_within(affordable - runs))
        experiment.runner.expect(shares.search_runs + needs.shared + needs.confirming_runs(shares.seeds))
        runs = min(shares.search_runs, 10 * (math.ceil(runs * 1.3 / 10) + (runs == TIMING_RUNS)))
        yield from search(runs, needs, experiment)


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
    alone = {entry.key for entry in experiment.plan.runs if entry.phase in (PROBED, PILOT)}
    finished = [run for run in experiment.results.values() if run.status == "finished"]
    taken = sum(run.seconds / (1 if run.key in alone else needs.at_once) for run in finished)
    spent = max(time.monotonic() - experiment.started, taken * OVERHEAD)
    trained = [run for run in finished if run.trains]
    full = needs.runs_within(
        seconds - spent, [run for run in trained if run.config["train"]["epochs"] == experiment.spec.setup.train.epochs]
    )
    # What the confirmation and the other shared models leave is spent on trials, which are shorter.
    reserved = needs.confirming_runs(needs.seeds or USUAL_SEEDS) + needs.shared - _count(experiment, SHARED)
    trials = needs.runs_within(seconds - spent, [run for run in trained if run.parent])
    return reserved + trials * (full - reserved) // full if needs.shared and full > reserved else full


def _count(experiment: Experiment, phase: str) -> int:
    return sum(entry.phase == phase for entry in experiment.plan.runs)
