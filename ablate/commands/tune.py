"""`ablate tune`: a probe that fits the preset, a pilot, a search where one may pay, and the confirmation."""

import logging
from functools import partial

from ablate.commands.estimate import describe_tune
from ablate.config.matched import SITE
from ablate.config.spec import Spec
from ablate.config.tuning import Budget
from ablate.documents import YAML_ENDINGS
from ablate.execution.runner import runs_at_once
from ablate.experiment import names, preflight
from ablate.experiment.length import can_go_on
from ablate.experiment.loop import Experiment, Strategy
from ablate.experiment.plan import Origin, Plan
from ablate.experiment.result import StudyResult
from ablate.experiment.rotation import deciding_conditions, with_auto_folds
from ablate.experiment.setup import load_setup
from ablate.search.beliefs import ROUND_RUNS
from ablate.strategies.budget import Needs
from ablate.strategies.confirmation import joining_folds
from ablate.strategies.fitting import fitting, risky_rungs
from ablate.strategies.ladders import with_ladders
from ablate.strategies.pilot import pilot
from ablate.strategies.tuning import search_and_confirm

log = logging.getLogger(__name__)

REFERENCE_MODELS = ("ablate.models.ConvEncoder", "ablate.models.Conv2dEncoder")
FOLD_COUNTS = (4, 3)  # more would not each get a round of the usual budget, and two would halve the training split


def run_tune(spec: Spec) -> StudyResult:
    assert spec.tuning
    tuning, spec = spec.tuning, preflight.fitted_to_data(spec)
    origin = Origin(tuning.preset, tuning.overrides, tuning.config_dir, spec.setup.base, matched=spec.matched)
    default = spec.default_strengths
    plan = with_ladders(Plan("tune", goal=spec.goal, origin=origin), preflight.candidates_of(spec), default)
    experiment = Experiment(with_auto_folds(spec, load_setup(spec.setup), FOLD_COUNTS), plan)
    needs = needs_of(experiment, tuning.budget)
    weakest = plan.arm_at(dict.fromkeys(plan.ladders, 1))
    preflight.check_and_describe(experiment.spec, experiment.setup, weakest.parts)
    log.info("Candidates: %s\n", ", ".join(group for group in plan.ladders if needs.searches or group in default))
    rungs = risky_rungs(experiment) if needs.affords_probe else {}
    if spec.dry_run:
        name = names.usual_name(spec, experiment.setup, plan.kind)
        answer = describe_tune(experiment, needs, has_probe=bool(rungs))
        return StudyResult(name, answer, site=experiment.setup.site_profile)
    affords = partial(needs.affords_pilot_run, spent=bool(rungs))
    strategies: list[Strategy] = [
        *([partial(fitting, rungs)] if rungs else []),
        partial(pilot, affords=affords, is_timed=bool(tuning.budget.seconds)),
        partial(search_and_confirm, needs),
    ]
    return experiment.conduct(strategies, 0 if tuning.budget.seconds or tuning.budget.is_auto else tuning.budget.runs)


def needs_of(experiment: Experiment, budget: Budget) -> Needs:
    spec, setup = experiment.spec, experiment.setup
    return Needs(
        budget,
        candidates=len(experiment.plan.ladders),
        seeds=spec.seeds if isinstance(spec.seeds, int) else None,
        fold_runs=len(joining_folds(spec, setup)),
        at_once=min(runs_at_once(spec), ROUND_RUNS),  # more workers than a round has runs stand idle
        shared=spec.folds if setup.scores_examples and can_go_on(spec, setup.corpus) else 0,
        searches=not (budget.is_auto and _suits_preset(experiment)),
    )


def _suits_preset(experiment: Experiment) -> bool:
    """Whether the question is the one that the presets were made for. There, a search seldom adds to the probe."""
    spec, setup = experiment.spec, experiment.spec.setup
    if setup.trainer or setup.base or spec.goal.guards or setup.model.target not in REFERENCE_MODELS:
        return False
    has_own_strengths = any("." in override.partition("=")[0] for part in spec.parts for override in part.overrides)
    if has_own_strengths or not spec.usual_candidates or (spec.tuning and spec.tuning.preset.endswith(YAML_ENDINGS)):
        return False
    deciding = set(deciding_conditions(spec))
    return SITE in deciding or {"noisy", "reverberant"} <= deciding
