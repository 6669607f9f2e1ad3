"""A dry run: which runs a study begins with, and how long it will take."""

import statistics
import time
from collections.abc import Sequence
from dataclasses import replace

from ablate import training
from ablate.config.spec import StudySpec
from ablate.execution.runner import runs_at_once
from ablate.records import PartRecord, RunRecord
from ablate.studies.plan import Plan
from ablate.studies.setup import Setup
from ablate.tracking import Store


def estimate(spec: StudySpec, setup: Setup, plan: Plan, first: Sequence[RunRecord], most_runs: int) -> str:
    setups = {run.setup for run in first}
    try:
        store = Store(create=False)
        stored = [run for name in store.names() for run in store.runs(name) if run.setup in setups]
    except FileNotFoundError:
        stored = []
    seconds = {run.key: run.seconds for run in stored if run.status == "finished"}
    lines = []
    for arm in dict.fromkeys(run.arm for run in first):
        seeds = [f"{run.seed}{' (done)' if run.key in seconds else ''}" for run in first if run.arm == arm]
        lines.append(f"  {arm}: seeds {', '.join(seeds)}")
    lines.append(f"\n{len(first)} runs to begin with; at most {most_runs} in all, as their scores decide.")
    typical = list({part["group"]: part for part in plan.candidates.values()}.values())[::3]
    each = statistics.mean(seconds.values()) if seconds else seconds_per_run(setup, typical)
    if each is None:
        return "\n".join([*lines, "Your trainer's time is unknown until a run of it has finished."])
    todo, at_once = sum(run.key not in seconds for run in first), runs_at_once(spec)
    least, most = (count * each / at_once / 60 for count in (todo, todo + most_runs - len(first)))
    return "\n".join([*lines, f"At about {each:.1f} s a run, {at_once} at a time: {least:.1f} to {most:.1f} minutes."])


def seconds_per_run(setup: Setup, typical: Sequence[PartRecord]) -> float | None:
    """For our own trainer, from a few epochs. Nothing is stored."""
    if not isinstance(trainer := setup.trainer, training.ReferenceTrainer):
        return None
    seconds = {}
    for epochs in (1, 1, 3):  # the first warms the caches
        start, brief = time.perf_counter(), replace(trainer, settings=replace(trainer.settings, epochs=epochs))
        brief.train(setup.corpus, setup.conditions["valid"], setup.transforms(typical, seed=0), seed=0, split="valid")
        seconds[epochs] = time.perf_counter() - start
    return seconds[1] + max(seconds[3] - seconds[1], 0) / 2 * (trainer.settings.epochs - 1)
