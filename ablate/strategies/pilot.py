"""`train.epochs=auto`: train an augmented run twice as long, and again, for as long as that pays."""

import logging
import math
from dataclasses import replace

from ablate.analysis.measurements import PILOT
from ablate.experiment.jobs import Request
from ablate.experiment.loop import Experiment, Rounds
from ablate.experiment.plan import Pilot
from ablate.records import RunRecord
from ablate.strategies.budget import Needs

log = logging.getLogger(__name__)

WORTHWHILE = 0.1  # the share of the error that twice the epochs must remove
NEGLIGIBLE_ERROR = 0.005  # of a fraction: what is left is within the noise of one run
USUAL_PILOT_RUNS = 3
MOST_TIMES = 4  # the usual epochs
FEW_STEPS, MOST_TIMES_FOR_FEW_STEPS = 1000, 16  # little data needs more epochs, and they cost little


def pilot(needs: Needs, experiment: Experiment) -> Rounds:
    """Find the epochs for every later run."""
    spec, plan, usual = experiment.spec, experiment.plan, experiment.spec.setup.train
    steps = math.ceil(len(experiment.setup.corpus.splits["train"]) / usual.batch_size)
    arm = plan.arm_at(plan.default_levels if any(plan.default_levels.values()) else dict.fromkeys(plan.ladders, 1))
    fold = spec.seed % spec.folds if spec.folds > 1 else None

    def request(epochs: int) -> Request:
        label, remark = f"pilot of {epochs} epochs", f"{epochs} epochs"
        return Request(arm, spec.seed, PILOT, fold, spec=spec.with_epochs(epochs), label=label, remark=remark)

    found, runs = Pilot(chosen=usual.epochs), list[RunRecord]()
    while not (is_settled(found) or found.stopped_by):
        if runs and not may_double(found, steps):
            found = replace(found, stopped_by="limit")
        elif not needs.affords_pilot_run(runs):
            found = replace(found, stopped_by="budget")
        else:
            epochs = usual.epochs * 2 ** len(runs)
            # The second run is sure to follow the first, unless a budget of time has to see its pace.
            lengths = [epochs] if runs or needs.budget.seconds else [epochs, 2 * epochs]
            records = yield list(map(request, lengths))
            runs += records
            for length, run in zip(lengths, records, strict=True):
                found = found if found.stopped_by else _after(found, length, run, experiment)
    experiment.spec = spec.with_epochs(found.chosen)
    experiment.revise(pilot=found)
    log.info("Every arm will train for %d epochs.", found.chosen)


def with_run(found: Pilot, epochs: int, error: float, *, percent: bool, guessing: float) -> Pilot:
    """`guessing` is the error of a guess. A model that is still that bad has not begun to learn."""
    least = max(WORTHWHILE * abs(found.errors[-1]), NEGLIGIBLE_ERROR * percent) if found.errors else 0
    pays = not found.errors or found.errors[-1] - error > least or error > (1 - WORTHWHILE) * guessing
    return Pilot((*found.epochs, epochs), (*found.errors, error), epochs if pays else found.chosen)


def is_settled(found: Pilot) -> bool:
    return bool(found.epochs) and found.chosen != found.epochs[-1]


def may_double(found: Pilot, steps_per_epoch: int) -> bool:
    has_few_steps = found.chosen * steps_per_epoch < FEW_STEPS
    return found.chosen < found.epochs[0] * (MOST_TIMES_FOR_FEW_STEPS if has_few_steps else MOST_TIMES)


def _after(found: Pilot, epochs: int, run: RunRecord, experiment: Experiment) -> Pilot:
    if run.status != "finished":
        return replace(found, stopped_by="failure")
    objective = experiment.objective
    scores = objective.score_of(run.scores), run.about["chance"].get(objective.metric, math.nan)
    error, guessing = (1 - score if objective.criteria.higher_is_better else score for score in scores)
    return with_run(found, epochs, error, percent=run.about["percent"], guessing=guessing)
