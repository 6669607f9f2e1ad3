"""Find the epochs: if halving them costs an augmented run dearly, double them for as long as that pays."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from ablate.analysis.arms import arm_of
from ablate.analysis.criteria import fold_of
from ablate.analysis.measurements import PILOT
from ablate.experiment.arms import Arm
from ablate.experiment.jobs import Request
from ablate.experiment.loop import Experiment, Rounds
from ablate.experiment.plan import Pilot
from ablate.records import RunRecord

log = logging.getLogger(__name__)

# Twice the epochs must remove this share of the error, and of a fraction this much. Less is one run's luck.
WORTHWHILE, NEGLIGIBLE_ERROR = 0.2, 0.02
UNLEARNT = 0.9  # of a guess's error
MULTIPLES = (0.5, 1, 2, 4)  # of the epochs that the data calls for
FEWEST_PILOT_RUNS = 2

Allowance = Callable[[Sequence[RunRecord]], bool]  # whether one more run may follow these


def pilot(experiment: Experiment, affords: Allowance = lambda runs: True, *, is_timed: bool = False) -> Rounds:
    """Find the epochs for every later run. They are never fewer than the spec's."""
    spec, arm = experiment.spec, _typical_arm(experiment)
    if spec.epochs_from != "pilot":
        return
    lengths = list(dict.fromkeys(math.ceil(multiple * spec.setup.train.epochs) for multiple in MULTIPLES))

    def request(epochs: int) -> Request:
        run = Request(arm, spec.seed, PILOT, fold_of(spec.seed, spec.folds))
        return replace(run, spec=spec.with_epochs(epochs), label=f"pilot of {epochs} epochs", remark=f"{epochs} epochs")

    found, runs, goes_on = Pilot(chosen=spec.setup.train.epochs), list[RunRecord](), True
    while goes_on and not found.stopped_by:
        if len(runs) == len(lengths):
            found, goes_on = replace(found, stopped_by="limit" if found.chosen == lengths[-1] else ""), False
        elif not affords(runs):
            found, goes_on = replace(found, stopped_by="budget" if runs[1:] else ""), False
        else:
            # The second run is sure to follow the first, unless a budget of time has to see its pace.
            wanted = lengths[len(runs) :][: 1 if runs or is_timed else FEWEST_PILOT_RUNS]
            records = yield list(map(request, wanted))
            runs += records
            if any(run.status != "finished" for run in records):
                found = replace(found, stopped_by="failure")
                break
            for epochs, run in zip(wanted, records, strict=True):
                found, goes_on = with_run(found, epochs, *_errors(run, experiment), percent=run.about["percent"])
    if found.chosen != spec.setup.train.epochs:
        experiment.spec = replace(spec.with_epochs(found.chosen), commands=spec.commands.with_epochs(found.chosen))
    experiment.revise(pilot=found)
    log.info("Every arm will train for %d epochs.", found.chosen)


def with_run(found: Pilot, epochs: int, error: float, guessing: float, *, percent: bool) -> tuple[Pilot, bool]:
    """Return what is then known, and whether to train longer. A model as bad as a guess may have yet to start."""
    least = max(WORTHWHILE * abs(found.errors[-1]), NEGLIGIBLE_ERROR * percent) if found.errors else 0
    pays = not found.errors or found.errors[-1] - error > least or found.errors[-1] > UNLEARNT * guessing >= error
    chosen = max(epochs, found.chosen) if pays else found.chosen
    return Pilot((*found.epochs, epochs), (*found.errors, error), chosen), pays or error > UNLEARNT * guessing


def _typical_arm(experiment: Experiment) -> Arm:
    """Return the preset as far as the candidates hold it, or else one of each group."""
    plan = experiment.plan
    if plan.ladders:
        return plan.arm_at(plan.default_levels if any(plan.default_levels.values()) else dict.fromkeys(plan.ladders, 1))
    by_group = {part["group"]: name for name, part in plan.candidates.items()}
    of_preset = [name for group, name in by_group.items() if group in experiment.spec.preset]
    return plan.arm_named(arm_of(of_preset or by_group.values()))


def _errors(run: RunRecord, experiment: Experiment) -> tuple[float, float]:
    """Return the run's error on validation, and that of a guess."""
    objective = experiment.objective
    score, guess = objective.score_of(run.scores), run.about["chance"].get(objective.metric, math.nan)
    return (1 - score, 1 - guess) if objective.criteria.higher_is_better else (score, guess)
