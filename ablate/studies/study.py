"""A study: ask the design for runs, round after round, until it has its answer."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ablate.config.spec import StudySpec
from ablate.designs import Design, PlannedRun
from ablate.errors import InputTypeError
from ablate.execution.runner import Runner
from ablate.records import RunRecord, StudyRecord
from ablate.studies import jobs, preflight, reports
from ablate.studies.arms import Candidates
from ablate.studies.estimate import estimate
from ablate.studies.plan import Plan, PlanEntry
from ablate.studies.result import StudyResult
from ablate.studies.setup import identify, load_setup
from ablate.tracking import Store


def run_study(spec: StudySpec) -> StudyResult:
    study = _Study(spec)
    design, plan, setup = study.design, study.plan, study.setup
    question, scores = plan.question_and_scores({})
    wanted, most_runs = design.next_runs(question, scores), design.most_runs(question)
    preflight.check_and_describe(spec, setup, list(plan.candidates.values()))
    print(f"Candidates: {', '.join(plan.candidates)}\n", flush=True)
    if spec.dry_run:
        return StudyResult(
            preflight.usual_name(spec, setup), estimate(spec, setup, plan, study.jobs(wanted), most_runs)
        )

    store = Store()
    name = preflight.choose_name(spec, [setup], store)
    preflight.check_replaceable(store, name, plan)
    preflight.check_results_folder(spec, name)
    runner = Runner(name, store, partial(jobs.train_run, name), spec)
    with runner.session(most_runs):
        preflight.check_name_is_still_free(spec, [setup], store, name)
        while wanted:
            records = study.jobs(wanted)
            entries = [
                PlanEntry(run.arm, run.seed, run.phase, job.key) for run, job in zip(wanted, records, strict=True)
            ]
            planned = set(plan.runs)
            if not (new := tuple(entry for entry in entries if entry not in planned)):
                raise RuntimeError(f"design={design.name} asks again for runs that it has, so it would never end")
            plan = replace(plan, runs=plan.runs + new)
            store.save_study(StudyRecord(name, plan.to_stored(), {"data": setup.corpus.name}))
            runner.finish(records)
            wanted = design.next_runs(*plan.question_and_scores(runner.results))
            wanted = [run for run in wanted if run.phase != "confirm" or setup.final_split == "test"]
    return reports.publish(store, name, replace(plan, finished=True), list(runner.results.values()))


class _Study:
    """A spec with its design, data and candidates loaded, and the plan before its first run."""

    def __init__(self, spec: StudySpec) -> None:
        self.spec, self.candidates = spec, Candidates(map(identify, spec.parts))
        self.design: Design = spec.design.build()
        if not all(hasattr(self.design, method) for method in ("next_runs", "most_runs", "conclude")):
            raise InputTypeError(f"design must be a subclass of ablate.designs.Design, and {spec.design.target} is not")
        self.setup, self.environment = load_setup(spec.setup), jobs.describe_environment()
        plan = Plan.of(spec)
        question = replace(
            plan.question,
            candidates=tuple(self.candidates.by_name),
            seeds=spec.seeds,
            usual_seeds=3 if self.setup.corpus.synthetic else 5,
            first_seed=spec.seed,
            max_runs=spec.max_runs,
            longer=spec.longer_arms,
        )
        self.plan = replace(
            plan,
            question=question,
            design=spec.design,
            candidates=self.candidates.by_name,
            epochs_multiple=spec.longer_multiple,
        )

    def jobs(self, wanted: Sequence[PlannedRun]) -> list[RunRecord]:
        seeds = defaultdict(list)
        for run in wanted:
            seeds[run.arm, run.phase].append(run.seed)
        made = {(arm, phase, job.seed): job for (arm, phase), at in seeds.items() for job in self._arm(arm, phase, at)}
        return [made[run.arm, run.phase, run.seed] for run in wanted]

    def _arm(self, name: str, phase: str, seeds: list[int]) -> list[RunRecord]:
        epochs = self.spec.setup.train.epochs * self.spec.longer_multiple
        setup = self.setup.with_epochs(epochs) if phase == "budget" else self.setup
        arm, split = self.candidates.arm_named(name), "test" if phase == "confirm" else "valid"
        runs = jobs.waiting_runs(self.spec, setup, arm, self.environment, seeds, split)
        return [replace(run, about={**run.about, "longer": epochs}) for run in runs] if phase == "budget" else runs
