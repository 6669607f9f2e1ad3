"""A dry run: which runs a command begins with, and how long it will take."""

import statistics
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ablate.execution.runner import runs_at_once
from ablate.experiment.jobs import Request
from ablate.experiment.loop import Experiment
from ablate.experiment.setup import Setup
from ablate.records import PartRecord
from ablate.strategies.budget import Needs
from ablate.strategies.pilot import FEWEST_PILOT_RUNS, MULTIPLES
from ablate.tracking import Store
from ablate.training.reference import ReferenceTrainer


def describe_study(experiment: Experiment, requests: Sequence[Request], most_runs: int) -> str:
    first, stored = list(map(experiment.record_of, requests)), []
    with suppress(FileNotFoundError):
        store, keys = Store(create=False), {run.key for run in first}
        stored = [run for name in store.names() for run in store.runs(name, keys)]
    seconds = {run.key: run.seconds for run in stored if run.status == "finished"}
    lines = []
    for arm in dict.fromkeys(run.arm for run in first):
        seeds = [f"{run.seed}{' (done)' if run.key in seconds else ''}" for run in first if run.arm == arm]
        lines.append(f"  {arm}: seeds {', '.join(seeds)}")
    folds = f", on {experiment.spec.folds} folds in turn" if experiment.spec.folds > 1 else ""
    lines.append(f"\n{len(first)} runs to begin with{folds}; at most {most_runs} in all, as their scores decide.")
    typical = list({part["group"]: part for part in experiment.plan.candidates.values()}.values())[::3]
    each = statistics.mean(seconds.values()) if seconds else seconds_per_run(experiment.setup, typical)
    if each is None:
        return "\n".join([*lines, "Your trainer's time is unknown until a run of it has finished."])
    todo, at_once = sum(run.key not in seconds for run in first), runs_at_once(experiment.spec)
    least, most = (count * each / at_once / 60 for count in (todo, todo + most_runs - len(first)))
    lines.append(f"At about {each:.1f} s a run, {at_once} at a time: {least:.1f} to {most:.1f} minutes.")
    return "\n".join([*lines, *_of_pilot(experiment)])


def describe_tune(experiment: Experiment, needs: Needs, has_probe: bool) -> str:
    plan, has_pilot, lines = experiment.plan, experiment.spec.epochs_from == "pilot", []
    for group, ladder in plan.ladders.items():
        for level, rung in enumerate(ladder.rungs, 1):
            notes = {" (default)": level == ladder.default, " (if the one before wins)": level > ladder.first_rungs}
            note = "".join(text for text, holds in notes.items() if holds)
            if needs.searches:
                lines.append(f"  {group if level == 1 else '':12}level {level}: {plan.in_words[rung]}{note}")
            elif level == ladder.default:
                lines.append(f"  {group:12}{plan.in_words[rung]}")
    lines += ["A probe of one run may weaken the default."] if has_probe else []
    if needs.budget.seconds is None:
        shares = needs.share_out(needs.budget.runs - FEWEST_PILOT_RUNS * has_pilot - has_probe)
        joined = f", and {needs.fold_runs} runs on validation data" if shares.joined and needs.fold_runs else ""
        trials = "trials, each a sixth of a run," if needs.shared else "runs"
        most = f"Up to {shares.search_runs}" if needs.budget.is_auto else shares.search_runs
        search = f"{most} {trials} to search" if shares.search_runs else "No search"
        lines.append(f"\n{search}, then {shares.seeds} seeds for each arm to confirm{joined}.")
    if (each := seconds_per_run(experiment.setup, plan.arm_at(plan.default_levels).parts)) is not None:
        at_once = runs_at_once(experiment.spec)
        lines.append(f"At about {each:.1f} s a run, {at_once} at a time: {60 * at_once / each:.1f} runs a minute.")
    return "\n".join([*lines, *_of_pilot(experiment)])


def _of_pilot(experiment: Experiment) -> list[str]:
    text = (
        f"That is for {experiment.spec.setup.train.epochs} epochs. A pilot takes {FEWEST_PILOT_RUNS} more runs at the "
        f"least, and may train every arm up to {MULTIPLES[-1]} times as long; train.epochs=N leaves it out."
    )
    return [text] if experiment.spec.epochs_from == "pilot" else []


def seconds_per_run(setup: Setup, typical: Sequence[PartRecord]) -> float | None:
    """A run's time with our own trainer, from a few epochs. Nothing is stored."""
    if not isinstance(trainer := setup.trainer, ReferenceTrainer):
        return None
    seconds = {}
    for epochs in (1, 1, 3):  # the first warms the caches
        start, brief = time.perf_counter(), replace(trainer, settings=replace(trainer.settings, epochs=epochs))
        brief.train(setup.corpus, setup.conditions["valid"], setup.transforms(typical, seed=0), seed=0, split="valid")
        seconds[epochs] = time.perf_counter() - start
    return seconds[1] + max(seconds[3] - seconds[1], 0) / 2 * (trainer.settings.epochs - 1)
