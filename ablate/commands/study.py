"""`ablate study`: a pilot, a design's rounds, the confirmation of its pick, and any longer training."""

import logging
from dataclasses import replace
from functools import partial

from ablate.commands.estimate import describe_study
from ablate.config.spec import Spec
from ablate.designs import Design, Question
from ablate.errors import InputTypeError
from ablate.experiment import names, preflight
from ablate.experiment.arms import Candidates
from ablate.experiment.loop import Experiment, Strategy
from ablate.experiment.plan import Plan
from ablate.experiment.result import StudyResult
from ablate.experiment.rotation import with_auto_folds
from ablate.experiment.setup import Setup, identify, load_setup, transform_of
from ablate.strategies.confirmation import confirmation, joining_folds
from ablate.strategies.designed import designed, longer
from ablate.strategies.pilot import FEWEST_PILOT_RUNS, pilot

log = logging.getLogger(__name__)

FOLD_COUNTS = (5, 4, 3)  # one for each of the usual seeds, if the data allows; two would halve the training split


def run_study(spec: Spec) -> StudyResult:
    design = spec.design.build()
    if not isinstance(design, Design):
        raise InputTypeError(f"design must be a subclass of ablate.designs.Design, and {spec.design.target} is not")
    spec = preflight.fitted_to_data(spec)
    candidates = Candidates(map(identify, preflight.candidates_of(spec))).by_name
    setup = load_setup(spec.setup)
    spec = with_auto_folds(spec, setup, FOLD_COUNTS)
    question = _question(spec, setup, tuple(candidates))
    most_runs, seeds = design.most_runs(question), design.closing_seeds(question)
    plan = Plan(
        "study",
        goal=replace(spec.goal, looks=question.criteria.looks),
        candidates=candidates,
        in_words={name: transform_of(part).in_words() for name, part in candidates.items()},
        design=spec.design,
        epochs_multiple=spec.longer_multiple,
    )
    experiment = Experiment(spec, plan)
    preflight.check_and_describe(spec, setup, list(candidates.values()))
    log.info("Candidates: %s\n", ", ".join(candidates))
    strategies: list[Strategy] = [
        pilot,
        partial(designed, design, question),
        partial(confirmation, seeds),
        partial(longer, question, seeds),
    ]
    if spec.dry_run:
        first = next(designed(design, question, experiment))
        name, answer = names.usual_name(spec, setup, plan.kind), describe_study(experiment, first, most_runs)
        return StudyResult(name, answer, site=setup.site_profile)
    return experiment.conduct(strategies, most_runs + (FEWEST_PILOT_RUNS if spec.epochs_from == "pilot" else 0))


def _question(spec: Spec, setup: Setup, candidates: tuple[str, ...]) -> Question:
    return Question(
        candidates,
        spec.seeds,
        first_seed=spec.seed,
        margin=spec.goal.margin,
        level=spec.goal.level,
        scale=spec.goal.scale,
        max_runs=spec.max_runs,
        longer=spec.longer_arms,
        usual_seeds=3 if setup.corpus.synthetic else 5,
        folds=spec.folds,
        whole_folds=not spec.auto_folds,
        fold_runs=len(joining_folds(spec, setup)),
    )
