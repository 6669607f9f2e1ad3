"""A tune: search for the best recipe that the budget allows, then confirm it beside the baseline and the default."""

import itertools
import math
import time
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial

from ablate.config.tuning import MOST_RUNS, Budget, TuneSpec, strengths_of
from ablate.designs.question import MOST_SEEDS
from ablate.errors import InputError
from ablate.execution.runner import Runner, runs_at_once
from ablate.records import RunRecord, StudyRecord
from ablate.search import Search, Trial
from ablate.search.evidence import ROUND_RUNS
from ablate.studies import jobs, preflight, reports
from ablate.studies.budget import (
    OVERHEAD,
    USUAL_SEEDS,
    Shares,
    affords_pilot_run,
    check_affordable,
    runs_within,
    seeds_within,
    share_out,
)
from ablate.studies.estimate import seconds_per_run
from ablate.studies.ladders import build_ladders, refreshed
from ablate.studies.pilot import USUAL_PILOT_RUNS, Pilot
from ablate.studies.plan import Plan, PlanEntry, check_choice
from ablate.studies.result import StudyResult
from ablate.studies.rotation import with_auto_folds
from ablate.studies.setup import load_setup
from ablate.studies.tune_plan import Levels, TunePlan
from ablate.tracking import Store

SUFFIX = "-tune"  # of the usual name


def run_tune(spec: TuneSpec) -> StudyResult:
    ladders = build_ladders(spec.study.parts, strengths_of(spec.preset))
    base = spec.study.setup.base
    tuner = _Tuner(spec, TunePlan(ladders, spec.weights, spec.guards, spec.preset, spec.words, spec.config_dir, base))
    check_affordable(spec.budget.runs, tuner.seeds)
    print(f"Candidates: {', '.join(ladders)}\n", flush=True)
    if spec.study.dry_run:
        return StudyResult(preflight.usual_name(spec.study, tuner.setup, SUFFIX), tuner.describe(spec))

    store = Store()
    name = preflight.choose_name(spec.study, [tuner.setup], store, SUFFIX)
    with tuner.session(store, name, 0 if spec.budget.seconds else spec.budget.runs):
        pilot_runs = tuner.choose_epochs(spec.budget) if spec.auto_epochs else 0
        if spec.budget.seconds:
            shares = tuner.plan_for_time(spec.budget.seconds)
        else:
            shares = share_out(spec.budget.runs - pilot_runs, len(ladders), tuner.seeds)
        tuner.choose_recipe(shares.search_runs)
        tuner.confirm(shares.seeds)
    return tuner.publish()


def run_confirm(spec: TuneSpec, store: Store, name: str, tuned: TunePlan, seen: Container[str]) -> StudyResult:
    """The three arms of a finished tune again, under the setup and the objective of `spec`, in runs not yet `seen`."""
    ladders = {group: refreshed(ladder) for group, ladder in tuned.ladders.items()}
    tuner = _Tuner(
        spec, replace(tuned, ladders=ladders, weights=spec.weights, guards=spec.guards, costs=(), pilot=None)
    )
    seeds = tuner.seeds or USUAL_SEEDS
    with tuner.session(store, name, 3 * seeds):
        if spec.auto_epochs:
            tuner.choose_epochs(Budget())
        tuner.confirm(seeds, seen)
    return tuner.publish()


class _Tuner:
    """Turns levels into runs, and keeps the stored plan up to date with them."""

    def __init__(self, spec: TuneSpec, tune: TunePlan) -> None:
        self.started = time.monotonic()
        self.seeds = None if spec.study.seeds is None else int(spec.study.seeds)
        self.setup, self.environment = load_setup(spec.study.setup), jobs.describe_environment()
        deciding = tune.weights or spec.study.setup.conditions
        self.spec = with_auto_folds(spec.study, self.setup, deciding) if spec.auto_folds else spec.study
        self.tune, self.plan = tune, Plan.of(self.spec)
        self.entries: dict[tuple[str, int, str], PlanEntry] = {}
        named = {*(tune.weights or ()), *tune.guards} - {"clean"}
        if named and not self.setup.trainer.scores_conditions:
            raise InputError(f"{min(named)} needs a trainer that takes `conditions` and scores them")
        for condition, loss in tune.guards.items():
            if self.setup.about["percent"] and loss >= 1:
                raise InputError(f"guard.{condition} is a fraction: for {loss:g} points, give {loss / 100:g}")
        preflight.check_rotates(self.spec, deciding)
        if tune.recipe is None:
            parts = [ladder.rungs[0].part for ladder in tune.ladders.values()]
        else:
            parts = [*tune.arm_at(tune.default).parts, *tune.arm_at(tune.recipe).parts]
        preflight.check_and_describe(self.spec, self.setup, parts)

    @contextmanager
    def session(self, store: Store, name: str, most_runs: int) -> Iterator[None]:
        self.store, self.name = store, name
        self.earlier = preflight.check_replaceable(store, name, replace(self.plan, tune=self.tune))
        preflight.check_results_folder(self.spec, name, reports.TUNE_FILES)
        if self.earlier and self.earlier.finished and self.earlier.command != self.plan.command:
            print(f"When this ends, it replaces the result of {name}. To keep that, stop and add name=...", flush=True)
        self.runner = Runner(name, store, partial(jobs.train_run, name), self.spec)
        with self.runner.session(most_runs):
            if not self.tune.confirms:
                preflight.check_name_is_still_free(self.spec, [self.setup], store, name)
            yield

    def choose_epochs(self, budget: Budget) -> int:
        """Run the pilot, train every later run as long as it says, and return how many runs it took."""
        usual, settings = self.setup, self.spec.setup.train
        steps = math.ceil(len(usual.corpus.splits["train"]) / settings.batch_size)
        levels = self.tune.default if any(self.tune.default.values()) else dict.fromkeys(self.tune.ladders, 1)
        pilot, runs = Pilot(chosen=settings.epochs), list[RunRecord]()
        while not (pilot.is_settled or pilot.stopped_by):
            if runs and not pilot.may_double(steps):
                pilot = replace(pilot, stopped_by="limit")
            elif not affords_pilot_run(budget, runs, len(self.tune.ladders), self.seeds, self._runs_at_once()):
                pilot = replace(pilot, stopped_by="budget")
            else:
                epochs = settings.epochs * 2 ** len(runs)
                self.setup = usual.with_epochs(epochs)
                runs += self._train([(f"pilot of {epochs} epochs", levels, self.spec.seed)], "pilot")
                if math.isnan(error := self._error(runs[-1])):
                    pilot = replace(pilot, stopped_by="failure")
                else:
                    pilot = pilot.with_run(
                        epochs, error, percent=usual.about["percent"], guessing=self._guessing_error()
                    )
        self.setup = usual.with_epochs(pilot.chosen)
        words = [word for word in self.tune.words if not word.lstrip("+").startswith("train.epochs=")]
        self.tune = replace(self.tune, pilot=pilot, words=(*words, f"train.epochs={pilot.chosen}"))
        self.runner.say(f"Every arm will train for {pilot.chosen} epochs.")
        return len(runs)

    def plan_for_time(self, seconds: float) -> Shares:
        """Search in growing steps, and after each work out from the runs so far how many the time allows in all."""
        share = partial(share_out, candidates=len(self.tune.ladders), seeds=self.seeds)
        earlier = self.earlier
        if earlier and earlier.tune and earlier.finished and earlier.command == self.plan.command:
            self._search(2)
            if {entry.key for entry in self.entries.values()} <= {entry.key for entry in earlier.runs}:
                # The clock would allow more, now that these runs cost nothing. The same command gives the same answer.
                return Shares(earlier.tune.search_runs, sum(entry.arm == "recipe" for entry in earlier.runs))
        runs, at_once = 2, self._runs_at_once()
        pilots = {entry.key for entry in self.entries.values() if entry.phase == "pilot"}
        while True:
            self._search(runs)
            finished = [run for run in self.runner.results.values() if run.status == "finished"]
            # Stored runs count with the time that they took, so that a tune that was stopped gets no second budget.
            taken = sum(run.seconds / (1 if run.key in pilots else at_once) for run in finished)
            spent = max(time.monotonic() - self.started, taken * OVERHEAD)
            typical = [run for run in finished if run.config["train"]["epochs"] == self.setup.spec.train.epochs]
            affordable = min(runs + runs_within(seconds - spent, typical, at_once), MOST_RUNS)
            shares = share(affordable)
            if shares.search_runs <= runs:
                return shares if runs == 2 else Shares(runs, self.seeds or seeds_within(affordable - runs))
            self.runner.expect(shares.search_runs + 3 * shares.seeds)
            runs = min(shares.search_runs, 10 * (math.ceil(runs * 1.3 / 10) + (runs == 2)))

    def choose_recipe(self, search_runs: int) -> None:
        if not search_runs:
            self.tune = replace(self.tune, recipe=self.tune.default)
            return
        search = self._search(search_runs)
        costs = tuple(map(asdict, search.removal_costs(self.spec.level)))
        self.tune = replace(self.tune, recipe=dict(search.best), costs=costs, search_runs=search_runs)

    def confirm(self, seeds: int, seen: Container[str] = ()) -> None:
        arms = {"baseline": {}, "default": self.tune.default, "recipe": self.tune.recipe or {}}
        unseen = (seed for seed in itertools.count(self.spec.seed + MOST_SEEDS) if self._test_key(seed) not in seen)
        fresh = itertools.islice(unseen, seeds)
        self._train([(role, levels, seed) for seed in fresh for role, levels in arms.items()], "confirm")

    def publish(self) -> StudyResult:
        plan = replace(self._plan(), finished=True)
        return reports.publish(self.store, self.name, plan, list(self.runner.results.values()))

    def describe(self, spec: TuneSpec) -> str:
        lines, budget = [], spec.budget
        for group, ladder in self.tune.ladders.items():
            for level, rung in enumerate(ladder.rungs, 1):
                note = (
                    " (default)"
                    if level == ladder.default
                    else " (if the one before wins)" * (level > ladder.first_rungs)
                )
                lines.append(f"  {group if level == 1 else '':10}{level}: {rung.in_words}{note}")
        each = seconds_per_run(self.setup, self.tune.arm_at(self.tune.default).parts)
        at_once = runs_at_once(self.spec)
        if budget.seconds is None:
            shares = share_out(budget.runs - USUAL_PILOT_RUNS * spec.auto_epochs, len(self.tune.ladders), self.seeds)
            lines.append(f"\n{shares.search_runs} runs to search, then {shares.seeds} seeds for each arm to confirm.")
        if each is not None:
            lines.append(f"At about {each:.1f} s a run, {at_once} at a time: {60 * at_once / each:.1f} runs a minute.")
        if spec.auto_epochs:
            lines.append(
                f"That is for {self.spec.setup.train.epochs} epochs. A pilot takes about {USUAL_PILOT_RUNS} more runs, "
                "and may train every arm several times as long; train.epochs=N leaves it out."
            )
        return "\n".join(lines)

    def _runs_at_once(self) -> int:
        return min(runs_at_once(self.spec), ROUND_RUNS)  # more workers than a round has runs stand idle

    def _test_key(self, seed: int) -> str:
        """Of the baseline's run, which every confirmation has."""
        baseline, split = self.tune.arm_at({}), self.setup.final_split
        (run,) = jobs.waiting_runs(self.spec, self.setup, baseline, self.environment, [seed], split)
        return run.key

    def _search(self, runs: int) -> Search:
        """From the start, each time: runs that have ended cost nothing, and a round follows from their scores alone."""
        ladders = self.tune.ladders
        search = Search(
            list(ladders),
            runs,
            default=self.tune.default,
            levels={group: ladder.first_rungs for group, ladder in ladders.items()},
            growing=[group for group, ladder in ladders.items() if len(ladder.rungs) > ladder.first_rungs],
            guards=self.tune.guards,
            seed=self.spec.seed,
            folds=self.spec.folds,
        )
        while trials := search.ask():
            known = len(self.entries)
            self._tell(search, trials, self._train([("", trial.levels, trial.seed) for trial in trials], "search"))
            if len(self.entries) > max(known, 2):
                self._show_best(search)
        return search

    def _tell(self, search: Search, trials: Sequence[Trial], runs: Sequence[RunRecord]) -> None:
        if all(run.status != "finished" for run in self.runner.results.values()):
            raise reports.nothing_finished(self.name, runs)
        merits = [self._merits(run) for run in runs]
        guarded = [{name: each.get(name, math.nan) for name in self.tune.guards} for each in merits]
        search.tell(trials, [self._objective(each) for each in merits], guarded if self.tune.guards else None)

    def _merits(self, run: RunRecord) -> dict[str, float]:
        """Its score in each condition, with higher always better. A failed run has none."""
        metric, higher_is_better = self.plan.deciding_metric(self.runner.results)
        return {name: at[metric] * (1 if higher_is_better else -1) for name, at in run.scores.items() if metric in at}

    def _objective(self, merits: dict[str, float]) -> float:
        if not merits:
            return math.nan
        weights = self.tune.weights_for(merits)
        for condition in (*weights, *self.tune.guards):
            check_choice("condition", condition, list(merits))  # a user's trainer may leave one out
        return sum(weight * merits[name] for name, weight in weights.items())

    def _error(self, run: RunRecord) -> float:
        """How far it is from a perfect score, which is 1 where higher is better."""
        _, higher_is_better = self.plan.deciding_metric(self.runner.results)
        return higher_is_better - self._objective(self._merits(run))

    def _guessing_error(self) -> float:
        metric, higher_is_better = self.plan.deciding_metric(self.runner.results)
        pilot_fold = self.setup.fold(self.spec.seed % self.spec.folds, self.spec.folds)
        score = pilot_fold.about["trivial"].get(metric, math.nan)
        return 1 - score if higher_is_better else score

    def _show_best(self, search: Search) -> None:
        unit = self.setup.about.get("units", {}).get(self.plan.deciding_metric(self.runner.results)[0], "")
        plain = f"{search.gain:+.3g} {unit}".rstrip()
        gain = f"{100 * search.gain:+.1f} points" if self.setup.about["percent"] else plain
        best = self.tune.arm_at(search.best).name
        self.runner.say(f"After {len(self.entries)} runs the best is {best}, at about {gain} on validation.")

    def _train(self, wanted: Sequence[tuple[str, Levels, int]], phase: str) -> list[RunRecord]:
        """Each is given as its role in the confirmation, its levels and its seed."""
        runs, split = [], self.setup.final_split if phase == "confirm" else "valid"
        for role, levels, seed in wanted:
            arm, every_level = self.tune.arm_at(levels), {group: levels.get(group, 0) for group in self.tune.ladders}
            (run,) = jobs.waiting_runs(self.spec, self.setup, arm, self.environment, [seed], split)
            runs.append(replace(run, params=run.params | {f"level.{group}": at for group, at in every_level.items()}))
            entry = PlanEntry(role or arm.name, seed, phase, run.key, levels=every_level)
            self.entries[entry.arm, seed, phase] = entry
        if any(run.key not in self.runner.results for run in runs):
            if not (self.earlier and self.earlier.finished):  # a finished result stands until the next is complete
                record = StudyRecord(self.name, self._plan().to_stored(), {"data": self.setup.corpus.name})
                self.store.save_study(record)
            self.runner.finish(runs)
        return [self.runner.results[run.key] for run in runs]

    def _plan(self) -> Plan:
        return replace(self.plan, tune=self.tune, runs=tuple(self.entries.values()))
