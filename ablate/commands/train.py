"""Runs that no design chose: a single one, a sweep over every combination, or the trials of another sweeper."""

import itertools
import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ablate.config.call import Call
from ablate.config.components import flatten
from ablate.config.composer import Composer
from ablate.config.launchers import run_sweeper
from ablate.config.reading import run_spec, shared_spec
from ablate.config.spec import PartSpec, Spec, SweepSpec
from ablate.errors import InputError, RunFailedError
from ablate.execution.runner import end_local_workers, trains_in_this_process
from ablate.experiment import names, preflight
from ablate.experiment.arms import Candidates, labels_of
from ablate.experiment.jobs import Request
from ablate.experiment.loop import Experiment
from ablate.experiment.plan import Plan
from ablate.experiment.records import direction_of, metric_of
from ablate.experiment.result import StudyResult
from ablate.experiment.setup import identify, load_setup
from ablate.records import PartRecord
from ablate.strategies.fixed import fixed
from ablate.usercode import objects

log = logging.getLogger(__name__)


def train_one(spec: Spec) -> StudyResult:
    spec = preflight.fitted_to_data(spec)
    parts = [identify(part) for part in spec.parts]
    experiment = Experiment(spec, Plan("run", goal=spec.goal))
    preflight.check_and_describe(experiment.spec, experiment.setup, parts)
    experiment.conduct_unpublished(
        [partial(fixed, [Request(Candidates(parts).arm_with(parts), spec.seed, role="run")])]
    )
    (run,) = experiment.results.values()
    if run.status != "finished":
        raise RunFailedError(f"{run.arm} with seed {run.seed} failed: {run.error}")
    metric = metric_of(spec.goal, run)
    if spec.launcher.direction:
        _check_direction(spec, metric, direction_of(run, metric))  # a user's trainer tells only now
    (target,) = spec.goal.weights_among([name for name, scores in run.scores.items() if metric in scores])
    return StudyResult.of_run(
        experiment.name, run, reused=experiment.runner.reused > 0, score=run.scores[target][metric]
    )


def train_sweep(sweeps: Sequence[SweepSpec]) -> StudyResult:
    choices = [[_identified(group, sweep.spec) for group in sweep.alternatives] for sweep in sweeps]
    candidates = Candidates(part for groups in choices for group in groups for part in group if part)
    specs = [preflight.fitted_to_data(sweep.spec) for sweep in sweeps]
    experiment = Experiment(specs[-1], Plan("sweep", goal=specs[-1].goal), others=specs[:-1])
    setups = list(map(experiment.jobs.setup, specs))
    if len({names.usual_name(spec, setup, "sweep") for spec, setup in zip(specs, setups, strict=True)}) > 1:
        raise InputError("a sweep over several corpora or tasks needs one name: add name=...")
    variants = labels_of({setup.fingerprint: flatten(setup.spec.to_config()) for setup in setups})

    requests: list[Request] = []
    for sweep, spec, setup, groups in zip(sweeps, specs, setups, choices, strict=True):
        preflight.check_and_describe(spec, setup, [part for group in groups for part in group if part])
        arms = [candidates.arm_with(filter(None, picks)) for picks in itertools.product(*groups)]
        remark = variants[setup.fingerprint]
        requests += [Request(arm, seed, spec=spec, role="sweep", remark=remark) for arm in arms for seed in sweep.seeds]
    return experiment.conduct([partial(fixed, requests)], len(requests))


def train_with_sweeper(composer: Composer) -> StudyResult:
    """A sweep by another of Hydra's sweepers, such as Optuna's."""
    spec = shared_spec(composer)
    setup = load_setup(spec.setup)
    metric, metrics = spec.goal.metric or setup.trainer.default_metric, setup.trainer.metrics or {}
    if metric and metric in metrics:
        _check_direction(spec, metric, metrics[metric])
    in_workers = not trains_in_this_process(spec)
    objects.save(needed=in_workers)
    best = spec.launcher.best_trial_file
    best.unlink(missing_ok=True)
    try:
        run_sweeper(composer, partial(_trial, composer.call, spec))
    finally:
        if in_workers and spec.launcher.engine == "joblib":
            end_local_workers()
    advice = "The best of many noisy runs is flattered: check it with `ablate study`."
    return StudyResult(names.usual_name(spec, setup, "run"), f"\n{best.read_text()}{advice}" if best.exists() else "")


def _identified(alternatives: Sequence[PartSpec | None], spec: Spec) -> list[PartRecord | None]:
    measured = (preflight.with_site_measured(replace(spec, parts=(part,) if part else ())) for part in alternatives)
    return [identify(each.parts[0]) if each.parts else None for each in measured]


def _trial(call: Call, shared: Spec, overrides: list[str]) -> float:
    spec = run_spec(Composer(replace(call, overrides=overrides, multirun=False)))
    result = train_one(replace(spec, launcher=shared.launcher))
    log.info(result.answer)
    return result.score  # type: ignore[return-value]


def _check_direction(spec: Spec, metric: str, higher_is_better: bool) -> None:
    """Optuna minimises unless told otherwise, and would find the worst accuracy without a word."""
    wanted = "maximize" if higher_is_better else "minimize"
    if spec.launcher.direction not in (None, wanted):
        raise InputError(f"the sweeper would make {metric} worse: add hydra.sweeper.direction={wanted}")
