"""Runs that no design chose: a single one, a sweep over every combination, or the trials of another sweeper."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ablate.config.call import Call
from ablate.config.components import flatten
from ablate.config.composer import Composer
from ablate.config.launchers import run_sweeper
from ablate.config.reading import run_spec, shared_spec
from ablate.config.spec import PartSpec, StudySpec, SweepSpec
from ablate.errors import InputError, RunFailedError
from ablate.execution.runner import Runner, end_local_workers, finish_here, trains_in_this_process
from ablate.records import PartRecord, RunRecord, StudyRecord
from ablate.studies import jobs, preflight, reports
from ablate.studies.arms import Candidates, labels_of
from ablate.studies.plan import Plan, PlanEntry
from ablate.studies.result import StudyResult
from ablate.studies.setup import identify, load_setup
from ablate.tracking import Store
from ablate.usercode import objects

SUFFIX = "-train"  # of the usual name, which a study on the same data has without


def train_one(spec: StudySpec) -> StudyResult:
    parts = [identify(part) for part in spec.parts]
    setup, arm = load_setup(spec.setup), Candidates(parts).arm_with(parts)
    preflight.check_and_describe(spec, setup, parts)
    (job,) = jobs.waiting_runs(spec, setup, arm, jobs.describe_environment(), [spec.seed], "valid")
    store = Store()
    name = preflight.choose_name(spec, [setup], store, SUFFIX)
    run, reused = finish_here(name, store, partial(jobs.train_run, name), job)
    if run.status != "finished":
        raise RunFailedError(f"{run.arm} with seed {run.seed} failed: {run.error}")
    metric, higher_is_better = Plan.of(spec).deciding_metric({run.key: run})
    _check_direction(spec, metric, higher_is_better)  # a user's trainer tells only now
    score = run.scores[Plan.of(spec).target_in({run.key: run})][metric]
    return StudyResult.of_run(name, run, reused=reused, score=score)


def train_sweep(sweeps: Sequence[SweepSpec]) -> StudyResult:
    spec, setups = sweeps[-1].spec, [load_setup(sweep.spec.setup) for sweep in sweeps]
    if len({preflight.usual_name(sweep.spec, setup) for sweep, setup in zip(sweeps, setups, strict=True)}) > 1:
        raise InputError("a sweep over several corpora or tasks needs one name: add name=...")
    choices = [[_identified(group) for group in sweep.alternatives] for sweep in sweeps]
    candidates = Candidates(part for groups in choices for group in groups for part in group if part)
    variants = labels_of({setup.fingerprint: flatten(setup.spec.to_config()) for setup in setups})

    runs: list[RunRecord] = []
    environment = jobs.describe_environment()
    for sweep, setup, groups in zip(sweeps, setups, choices, strict=True):
        preflight.check_and_describe(sweep.spec, setup, [part for group in groups for part in group if part])
        for picks in itertools.product(*groups):
            arm = candidates.arm_with(filter(None, picks))
            runs += jobs.waiting_runs(sweep.spec, setup, arm, environment, sweep.seeds, "valid")
    runs = [
        replace(run, about={**run.about, "variant": variants[run.setup]}) if variants[run.setup] else run
        for run in runs
    ]
    plan = replace(
        Plan.of(spec), runs=tuple(PlanEntry(run.arm, run.seed, "search", run.key, run.setup) for run in runs)
    )

    store = Store()
    name = preflight.choose_name(spec, setups, store, SUFFIX)
    preflight.check_replaceable(store, name, plan)
    for sweep in sweeps:
        preflight.check_results_folder(sweep.spec, name)
    runner = Runner(name, store, partial(jobs.train_run, name), spec)
    with runner.session(len(runs)):
        preflight.check_name_is_still_free(spec, setups, store, name)
        store.save_study(StudyRecord(name, plan.to_stored(), {"data": setups[-1].corpus.name}))
        runner.finish(runs)
    return reports.publish(store, name, replace(plan, finished=True), store.runs(name))


def train_with_sweeper(composer: Composer) -> StudyResult:
    """A sweep by another of Hydra's sweepers, such as Optuna's."""
    spec = shared_spec(composer)
    setup = load_setup(spec.setup)
    metric, metrics = spec.metric or setup.trainer.default_metric, setup.trainer.metrics or {}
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
    return StudyResult(
        preflight.usual_name(spec, setup, SUFFIX), f"\n{best.read_text()}{advice}" if best.exists() else ""
    )


def _identified(alternatives: Sequence[PartSpec | None]) -> list[PartRecord | None]:
    return [identify(part) if part else None for part in alternatives]


def _trial(call: Call, shared: StudySpec, words: list[str]) -> float:
    spec = run_spec(Composer(replace(call, words=words, multirun=False)))
    result = train_one(replace(spec, launcher=shared.launcher))
    print(result.answer)
    return result.score  # type: ignore[return-value]


def _check_direction(spec: StudySpec, metric: str, higher_is_better: bool) -> None:
    """Optuna minimises unless told otherwise, and would find the worst accuracy without a word."""
    wanted = "maximize" if higher_is_better else "minimize"
    if spec.launcher.direction not in (None, wanted):
        raise InputError(f"the sweeper would make {metric} worse: add hydra.sweeper.direction={wanted}")
