"""The loop that every command runs."""

import logging
import time
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from ablate.analysis.measurements import PILOT, Measurements, Objective
from ablate.config.spec import Spec
from ablate.execution.runner import LoneRunner, Runner, trains_in_this_process
from ablate.experiment import names, publishing, work
from ablate.experiment.jobs import Jobs, Request
from ablate.experiment.plan import Plan, PlanEntry
from ablate.experiment.records import StoredRuns, objective_of
from ablate.experiment.result import StudyResult
from ablate.experiment.setup import Setup
from ablate.records import RunRecord
from ablate.tracking import Store
from ablate.tracking.late import LateStore

log = logging.getLogger(__name__)

Rounds = Generator[Sequence[Request], list[RunRecord], None]
Strategy = Callable[["Experiment"], Rounds]


class Experiment:
    """A spec and its plan so far. A strategy reads the results, and may revise the plan or replace the spec."""

    def __init__(self, spec: Spec, plan: Plan, others: Sequence[Spec] = ()) -> None:
        """`others` are the further specs that its requests will name."""
        self.started, self.jobs = time.monotonic(), Jobs()
        self.spec, self.others = spec, others
        self.plan = replace(plan, command=spec.commands.whole, follow_up=spec.commands.follow_up, folds=spec.folds)
        self.earlier: Plan | None = None  # what was stored under its name

    @property
    def setup(self) -> Setup:
        return self.jobs.setup(self.spec)

    @property
    def results(self) -> dict[str, RunRecord]:
        """The runs that have ended, by key."""
        return self.runner.results

    @property
    def objective(self) -> Objective:
        """What decides. It is known once a run has finished. A probe's stresses are no part of it."""
        return objective_of(self.plan.goal, (run for run in self.results.values() if not run.stresses))

    def measured(self) -> Measurements:
        return self.stored.measurements(self.plan, self.results)

    def revise(self, **changes: Any) -> None:
        self.plan = replace(self.plan, **changes)

    def record_of(self, request: Request) -> RunRecord:
        return self.jobs.record(request, self.spec, self.plan.levels_of(request.arm))

    def conduct(self, strategies: Iterable[Strategy], most_runs: int) -> StudyResult:
        """Follow each strategy to its end, and publish the result. `most_runs` is for the progress bar."""
        self._open(Runner)
        self._claim()  # at once, and again when the name's lock is ours, as another command may have ended meanwhile
        with self.runner.session(most_runs):
            self.earlier = self._claim()
            if self.earlier and self.earlier.finished and self.earlier.command != self.plan.command:
                log.info("When this ends, it replaces the result of %s, which is then kept beside it.", self.name)
            self._follow(strategies)
            self.revise(finished=True)
            return publishing.publish(self.stored, self.plan, list(self.results.values()), earlier=self.earlier)

    def conduct_unpublished(self, strategies: Iterable[Strategy]) -> None:
        """Only get the runs into `results` and the store."""
        self._open(LoneRunner)
        with self.runner.session(0):
            self._follow(strategies)

    def _open(self, runner: type[Runner]) -> None:
        # While a script runs, this process is idle. Our own training would share its generators with MLflow's import.
        is_idle = runner is Runner and self.spec.setup.runs_script and trains_in_this_process(self.spec)
        self.store = LateStore() if is_idle else Store()
        self.name = names.choose_name(self.spec, self._setups(), self.store, self.plan.kind)
        self.stored = StoredRuns(self.store, self.name)
        self.runner = runner(self.name, self.store, partial(work.perform, self.name), self.spec)

    def _setups(self) -> list[Setup]:
        return [self.jobs.setup(spec) for spec in (self.spec, *self.others)]

    def _claim(self) -> Plan | None:
        for spec in (self.spec, *self.others):
            names.check_folder(spec, self.name)
        return names.claim(self.spec, self._setups(), self.store, self.name, self.plan)

    def _follow(self, strategies: Iterable[Strategy]) -> None:
        for strategy in strategies:
            rounds = strategy(self)
            with suppress(StopIteration):
                requests = next(rounds)
                while True:
                    requests = rounds.send(self._run(requests))

    def _run(self, requests: Sequence[Request]) -> list[RunRecord]:
        """Get one round's runs finished or failed."""
        records = list(map(self.record_of, requests))
        self._announce_folds(requests)
        entries = [
            PlanEntry(each.label or run.arm, run.seed, each.phase, run.key, run.split, run.fold, run.setup, levels)
            for each, run in zip(requests, records, strict=True)
            for levels in [self.plan.levels_of(each.arm)]
        ]
        self.revise(runs=tuple(dict.fromkeys([*self.plan.runs, *entries])))
        # Of two requests for one run, the first names it.
        first = {run.key: run for run in reversed(records)}
        if not (new := [run for run in records if run is first[run.key] and run.key not in self.results]):
            return [self.results[run.key] for run in records]

        is_published = self.plan.kind != "run"
        if is_published and not (self.earlier and self.earlier.finished):  # that stands until this one is whole
            publishing.save_progress(self.stored, self.plan, records[0])
        self.store.note_test_use(self.name, records)
        # A script's first result may show that the user has more to say, which should not cost a whole round.
        is_first_look = not self.results and not self.setup.knows_direction(self.plan.goal.metric)
        # Nor should a script start while MLflow's import has changed the environment.
        for some in (new[:1], new[1:]) if is_first_look or self.store.is_missing() else (new,):
            self.runner.finish(some)
            if is_published and self._has_finished_run():
                _ = self.objective
        if is_published and not self._has_finished_run() and requests[0].phase != PILOT:
            raise publishing.nothing_finished(self.name, list(self.results.values()))
        return [self.results[run.key] for run in records]

    def _has_finished_run(self) -> bool:
        return any(run.status == "finished" for run in self.results.values())

    def _announce_folds(self, requests: Sequence[Request]) -> None:
        """Say that the validation split rotates when it first does."""
        before = {entry.fold for entry in self.plan.runs} - {None}
        if len(before) < 2 <= len(before | {request.fold for request in requests} - {None}) and self.spec.auto_folds:
            note = (
                "The validation split is small, so it rotates with the training split, in %d folds. folds=1 keeps it."
            )
            log.info(note, self.spec.folds)
