"""`ablate study`: ask the design for runs, round after round, until it has its answer."""

import statistics
import time
from collections.abc import Sequence
from dataclasses import asdict, replace

from hydra.types import HydraContext
from omegaconf import DictConfig

from ablate import training
from ablate.cli import commands, reports
from ablate.cli.arms import Part, parts_of
from ablate.cli.candidates import candidates
from ablate.cli.configs import Request, build, resolve
from ablate.cli.jobs import check_seed, new_run
from ablate.cli.launch import Runner, workers
from ablate.cli.setup import Setup, load_setup, settings_of
from ablate.designs import Run
from ablate.records import RunRecord, StudyRecord
from ablate.tracking import Store


def study(request: Request, context: HydraContext, composed: DictConfig) -> int:
    config = resolve(composed, leave_out=request.groups)
    check_seed(config["seed"])
    parts = candidates(request, composed, config)
    design = build(config["design"])
    setup = load_setup(settings_of(config))
    name = commands.name_of(config, composed, setup)
    commands.protect_base(name, config)
    longer, multiple = config["longer"]["arms"], config["longer"]["multiple"]
    if not isinstance(multiple, int) or multiple < 2:
        raise ValueError(f"longer.multiple must be a whole number from 2 up, not {multiple!r}")
    if longer and setup.trainer:
        raise ValueError("longer.arms cannot lengthen your own trainer: run the study again with its setting raised")
    plan, typed = commands.new_plan(request, "study", config), commands.Typed.of(request, request.fixed, composed)
    question = plan.question | {
        "candidates": list(parts),
        "seeds": config["seeds"],
        "usual_seeds": 3 if setup.corpus.synthetic else 5,
        "first_seed": config["seed"],
        "max_runs": config["max_runs"],
        "longer": [longer] if isinstance(longer, str) else longer,
    }
    known = {candidate: asdict(part) for candidate, part in parts.items()}
    plan = replace(plan, question=question, design=config["design"], candidates=known, epochs_multiple=multiple)
    runs = design.next_runs(*plan.asked({}))
    most_runs = design.most_runs(plan.asked({})[0])
    commands.introduce(setup, list(parts.values()), composed)
    print(f"Candidates: {', '.join(parts)}\n", flush=True)

    def job(run: Run) -> RunRecord:
        held, split = parts_of(run.arm, parts), "test" if run.phase == "confirm" else "valid"
        if run.phase != "budget":
            return new_run(setup, held, typed, arm=run.arm, seed=run.seed, split=split)
        epochs = setup.train_settings.epochs * multiple
        for_longer = load_setup({**setup.settings, "train": {**setup.settings["train"], "epochs": epochs}})
        record = new_run(for_longer, held, typed, arm=run.arm, seed=run.seed)
        return replace(record, about={**record.about, "longer": epochs})

    if config["dry_run"]:
        _dry_run([job(run) for run in runs], most_runs, setup, parts, workers(composed))
        return 0
    store = Store()
    runner = Runner(name, store, context, composed)
    with runner.session(most_runs):
        while runs:
            jobs = [job(run) for run in runs]
            asked = [{**asdict(run), "key": record.key} for run, record in zip(runs, jobs, strict=True)]
            plan = replace(plan, runs=plan.runs + asked)
            store.save_study(StudyRecord(name, asdict(plan), {"data": setup.corpus.name}))
            runner.finish(jobs)
            runs = design.next_runs(*plan.asked(runner.results))
    return reports.publish(store, name, replace(plan, finished=True), list(runner.results.values()))


def _dry_run(first: Sequence[RunRecord], most_runs: int, setup: Setup, parts: dict[str, Part], at_once: int) -> None:
    try:
        store = Store(create=False)
        stored = [run for name in store.names() for run in store.runs(name) if run.setup == setup.fingerprint]
    except FileNotFoundError:
        stored = []
    seconds = {run.key: run.seconds for run in stored if run.status == "finished"}
    for arm in dict.fromkeys(run.arm for run in first):
        seeds = [f"{run.seed}{' (done)' if run.key in seconds else ''}" for run in first if run.arm == arm]
        print(f"  {arm}: seeds {', '.join(seeds)}")
    print(f"\n{len(first)} runs to begin with; at most {most_runs} in all, as their scores decide.")
    if not seconds and setup.trainer:
        print("Your trainer's time is unknown until a run of it has finished.")
        return
    each = statistics.mean(seconds.values()) if seconds else _probe(setup, parts)
    todo = sum(run.key not in seconds for run in first)
    least, most = (count * each / at_once / 60 for count in (todo, todo + most_runs - len(first)))
    print(f"At about {each:.1f} s a run, {at_once} at a time: {least:.1f} to {most:.1f} minutes.")


def _probe(setup: Setup, parts: dict[str, Part]) -> float:
    """Seconds for a typical run, from a few epochs with a few of the candidates. Nothing is stored."""
    typical = list({part.group: part for part in parts.values()}.values())[::3]
    seconds = {}
    for epochs in (1, 1, 3):  # the first warms the caches
        start = time.perf_counter()
        training.train(
            setup.task,
            setup.corpus,
            setup.conditions["valid"],
            setup.transforms(typical, seed=0),
            encoder=setup.encoder,
            seed=0,
            settings=replace(setup.train_settings, epochs=epochs),
        )
        seconds[epochs] = time.perf_counter() - start
    return seconds[1] + max(seconds[3] - seconds[1], 0) / 2 * (setup.train_settings.epochs - 1)
