"""`ablate report`, and the last step of a study: from stored runs to results/<name>/."""

import sys
from argparse import Namespace
from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict, replace
from pathlib import Path

from ablate import report as reporting
from ablate.cli.arguments import nearest
from ablate.cli.evidence import comparisons, gather
from ablate.cli.plan import Plan, check_margin
from ablate.cli.words import command_line
from ablate.files import write_atomically
from ablate.records import RunRecord, StudyRecord
from ablate.tracking import Outbox, Store


def report(arguments: Namespace) -> int:
    given = {key: value for key in ("margin", "level", "scale") if (value := getattr(arguments, key)) is not None}
    if arguments.scores:
        return _report_table(arguments, given)
    if arguments.higher_is_better is not None or arguments.baseline != "baseline":
        raise ValueError("--lower-is-better and --baseline describe a table: give it with --scores")
    store, name = Store(create=False), arguments.name
    if name is None:
        return _list_studies(store)
    if name not in store.names():
        raise ValueError(f"{store.location} has no study named {name}; {nearest(name, store.names())}")
    Outbox(name).deliver(store)
    stored = store.study(name)
    plan = Plan(**stored.plan) if stored else Plan("", "", None, "clean", {}, finished=True)
    if not (given or arguments.metric or arguments.target):
        return publish(store, name, plan, store.runs(name), arguments.out)
    if plan.design:
        # Another question would have led to other runs, so this recipe and its confirmation would not answer it.
        raise ValueError("a study's question steers its runs: run it again with the new setting, which reuses them")
    runs = store.runs(name)
    check_margin(arguments.margin, percent=any(run.about["percent"] for run in runs))
    plan = replace(plan, metric=arguments.metric or plan.metric, target=arguments.target or plan.target)
    return publish(store, name, replace(plan, question=plan.question | given), runs, arguments.out)


def publish(store: Store, name: str, plan: Plan, runs: Sequence[RunRecord], out: Path | None = None) -> int:
    """Write and log the report, print the answer, and return the exit status."""
    results = {run.key: run for run in runs}
    folder = out or Path("results", name)
    headline, files, failed = {}, [], []
    for label, comparison in [("", plan)] if plan.design else comparisons(plan, runs):
        own = {run["key"]: results[run["key"]] for run in comparison.runs if run["key"] in results}
        failed += [run for run in own.values() if run.status != "finished"]
        if not any(run.status == "finished" for run in own.values()):
            continue
        where = folder.with_name(folder.name + label)
        summary = reporting.write(gather(store, name + label, comparison, own, where), where)
        files = summary.files + _write_recipe(summary.recipe, comparison, own, where / "recipe.yaml")
        print(summary.text, f"\nReport: {where / 'report.html'}    Runs: ablate ui {command_line([name])}\n", sep="\n")
        corpus = next(iter(own.values())).about["corpus"]
        headline = {"data": corpus, "recipe": summary.recipe or "", "gain": summary.gain}
    if files and files[0].parent != folder and (folder / "report.html").exists():
        print(f"{folder} is out of date: it is from before {name} held several setups.")
    store.save_study(StudyRecord(name, asdict(plan), headline), files)
    _list_failures(failed)
    if not files:
        print(f"No run of {name} has finished, so there is no report.", file=sys.stderr)
    return 1 if failed or not files else 0


def _write_recipe(arm: str | None, plan: Plan, results: Mapping[str, RunRecord], path: Path) -> list[Path]:
    from ablate.augment.pipelines import recipes  # late: it brings in torch, which the list of studies can do without

    runs = [results.get(run["key"]) for run in plan.runs if run["arm"] == arm]
    if run := next((run for run in runs if run), None):
        write_atomically(path, recipes.to_yaml(deepcopy(run.recipe), path.parent))
        return [path]
    path.unlink(missing_ok=True)  # an earlier study's answer must not pass for this one's
    return []


def _list_failures(failed: Sequence[RunRecord]) -> None:
    by_error = defaultdict(list)
    for run in failed:
        by_error[run.error].append(f"{run.arm} seed {run.seed}")
    for error, runs in by_error.items():
        print(f"Failed: {', '.join(runs)}\n  {error}", file=sys.stderr)
    if failed:
        print("Failed runs are left out. The same command tries them again.", file=sys.stderr)


def _list_studies(store: Store) -> int:
    studies = {study.name: study for study in store.studies()}
    rows = []
    for name in store.names():
        study = studies.get(name)
        state = "single runs" if study is None else "finished" if study.plan["finished"] else "unfinished"
        rows.append(
            {"name": name, "data": "", "recipe": "", "gain": "", **(study.headline if study else {}), "state": state}
        )
    if not rows:
        print(f"{store.location} holds no studies yet: run `ablate study`.")
        return 0
    table = [{key: key for key in rows[0]}, *rows]
    widths = {key: max(len(row[key]) for row in table) for key in rows[0]}
    for row in table:
        print("  ".join(row[key].ljust(width) for key, width in widths.items()).rstrip())
    return 0


def _report_table(arguments: Namespace, given: dict) -> int:
    if not arguments.metric:
        raise ValueError("--scores needs --metric, the column that decides (and --lower-is-better for an error)")
    study = reporting.study_from_table(
        arguments.scores,
        arguments.metric,
        arguments.higher_is_better,
        baseline=arguments.baseline,
        target=arguments.target,
        **given,
    )
    folder = arguments.out or Path("results", arguments.name or f"{arguments.scores.stem}-report")
    if (folder / "runs.csv").resolve() == arguments.scores.resolve():
        raise ValueError(f"the report would overwrite {arguments.scores}: choose another folder with --out")
    print(reporting.write(study, folder).text, f"\nReport: {folder / 'report.html'}", sep="\n")
    return 0
