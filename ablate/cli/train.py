"""`ablate train`: one run, or with -m every combination of the alternatives."""

import itertools
import math
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from ablate.cli import commands, reports, worker
from ablate.cli.arms import Part, name_arm, name_parts
from ablate.cli.candidates import alternatives, switched_on
from ablate.cli.configs import Request, resolve
from ablate.cli.jobs import new_run
from ablate.cli.launch import Runner
from ablate.cli.setup import Setup, load_setup, settings_of
from ablate.cli.words import combinations
from ablate.records import StudyRecord
from ablate.tracking import Outbox, Store

MOST_RUNS = 100_000


def train_one(request: Request, composed: DictConfig) -> float:
    """Returns the validation metric, for sweepers such as Optuna's."""
    config = resolve(composed, leave_out=request.groups)
    parts = switched_on(request, composed)
    setup = load_setup(settings_of(config))
    name = commands.name_of(config, composed, setup, "-train")
    typed = commands.Typed.of(request, request.fixed, request.compose(request.fixed))
    job = new_run(setup, parts, typed, arm=name_arm(parts, name_parts(parts)), seed=config["seed"])
    commands.introduce(setup, parts, composed)

    store, outbox = Store(), Outbox(name)
    outbox.deliver(store)
    stored = store.reuse(name, [job])
    if not stored:
        print(f"Training {job.arm} with seed {job.seed}.", flush=True)
        worker.train(name, job)
        outbox.deliver(store)
    run = stored.get(job.key) or next(run for run in store.runs(name) if run.key == job.key)
    if run.status != "finished":
        raise ChildProcessError(f"{run.arm} with seed {run.seed} failed: {run.error}")
    print(f"\n{run.arm}, seed {run.seed}, on validation ({'reused' if stored else f'{run.seconds:.1f} s'}):")
    for condition, scores in run.scores.items():
        print(f"  {condition:14}" + "  ".join(f"{metric} {score:.4f}" for metric, score in scores.items()))
    print(*run.notes, "One run is noise: `ablate study` compares over seeds. `ablate ui` shows the runs.", sep="\n")
    metric, higher_is_better = commands.new_plan(request, "train", config).decider({run.key: run})
    _check_direction(composed, metric, higher_is_better)  # a user's trainer tells only now
    return run.scores[config["target"]][metric]


def tune(request: Request, multirun: Callable[..., object]) -> int:
    """A sweep by another of Hydra's sweepers, such as Optuna's."""
    composed = request.compose(request.fixed)
    setup = load_setup(settings_of(resolve(composed, leave_out=request.groups)))
    if setup.trainer is None and (metric := composed.metric or setup.task.default_metric) in setup.task.metrics:
        _check_direction(composed, metric, setup.task.metrics[metric])
    best = Path(composed.hydra.sweep.dir, "optimization_results.yaml")  # Optuna's, which Hydra would only log
    best.unlink(missing_ok=True)

    def trial(config: DictConfig) -> float:
        picked = Request(HydraConfig.get().overrides.task, request.config_dir)
        return train_one(picked, OmegaConf.create({**config, "hydra": HydraConfig.get()}))

    multirun("config", trial, request.overrides(request.words))
    if best.exists():
        print(f"\n{best.read_text()}The best of many noisy runs is flattered: check it with `ablate study`.")
    return 0


def _check_direction(composed: DictConfig, metric: str, higher_is_better: bool) -> None:
    """Optuna minimises unless told otherwise, and would find the worst accuracy without a word."""
    wanted = "maximize" if higher_is_better else "minimize"
    direction = composed.hydra.sweeper.get("direction", wanted)
    if getattr(direction, "name", direction) != wanted:
        raise ValueError(f"the sweeper would make {metric} worse: add hydra.sweeper.direction={wanted}")


def sweep(request: Request, context: HydraContext, composed: DictConfig) -> int:
    seed_words = [word for word in request.shared if word.key == "seed"]
    grid: list[tuple[Setup, list[Part], commands.Typed, Any]] = []
    names = set()
    for shared in combinations([word for word in request.shared if word.key != "seed"]):
        one = request.compose(shared)
        config = resolve(one, leave_out=request.groups)
        groups = [group for group in request.groups if request.words_for(group) or one.get(group)]
        choices = [alternatives(request, shared, group, request.words_for(group)) for group in groups]
        seeds = [int(seed) if seed.isdecimal() else seed for word in seed_words for seed in word.values]
        setup = load_setup(settings_of(config))
        name = commands.name_of(config, one, setup, "-train")
        names.add(name)
        commands.protect_base(name, config)
        typed = commands.Typed.of(request, shared, one)
        commands.introduce(setup, [part for parts in choices for part in parts if part], one)
        if len(grid) + math.prod(map(len, choices)) * max(len(seeds), 1) > MOST_RUNS:
            raise ValueError(f"this sweep has more than {MOST_RUNS:,} runs: split it")
        for picks, seed in itertools.product(itertools.product(*choices), seeds or [config["seed"]]):
            grid.append((setup, list(filter(None, picks)), typed, seed))
    if len(names) > 1:
        raise ValueError("a sweep over several corpora or tasks needs one name: add name=...")

    named = name_parts(part for _, parts, _, _ in grid for part in parts)
    jobs = [new_run(setup, parts, typed, arm=name_arm(parts, named), seed=seed) for setup, parts, typed, seed in grid]
    asked = [{"arm": job.arm, "seed": job.seed, "phase": "search", "key": job.key, "setup": job.setup} for job in jobs]
    plan = replace(commands.new_plan(request, "train -m", config), runs=asked)
    plan.asked({})  # checks margin, level and scale
    store = Store()
    if (earlier := store.study(name)) and earlier.plan["design"]:
        raise ValueError(f"{name} is a study, whose report this sweep would replace: give the sweep another name")
    runner = Runner(name, store, context, composed)
    with runner.session(len(jobs)):
        store.save_study(StudyRecord(name, asdict(plan), {"data": setup.corpus.name}))
        runner.finish(jobs)
    return reports.publish(store, name, replace(plan, finished=True), store.runs(name))
