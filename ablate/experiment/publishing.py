"""From stored runs to a result and, on request, to its files under results/<name>/."""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ablate import outputs
from ablate.analysis.arms import DEFAULT
from ablate.analysis.measurements import CONFIRM, PROBED
from ablate.errors import RunFailedError
from ablate.experiment import probes
from ablate.experiment.evidence import gather, gather_relatives, run_of, sweep_parts
from ablate.experiment.plan import Plan
from ablate.experiment.records import StoredRuns
from ablate.experiment.result import DEFAULT_FILE, RECIPE_FILE, SEARCHED_FILE, StudyResult, describe_failures
from ablate.records import RunRecord, StudyRecord
from ablate.report.document import Sample
from ablate.report.output import FILE_NAMES, build
from ablate.report.study import Study
from ablate.usercode import objects

log = logging.getLogger(__name__)

RESULT_FILES = (*FILE_NAMES, RECIPE_FILE, DEFAULT_FILE, SEARCHED_FILE)


@dataclass(frozen=True)
class Listening:
    """How to add `count` clips to a report. Both functions read audio, which only a command can."""

    count: int
    samples: Callable[[RunRecord, int], Sequence[Sample]]  # from a run to so many clips that its augmentations change
    player: probes.Player


def nothing_finished(name: str, runs: Sequence[RunRecord]) -> RunFailedError:
    return RunFailedError(f"No run of {name} has finished, so there is no report.\n{describe_failures(runs)}".strip())


def save_progress(stored: StoredRuns, plan: Plan, example: RunRecord) -> None:
    record = StudyRecord(stored.name, plan.to_stored(), {"data": example.about["corpus"]})
    stored.store.save_study(record, params=None if stored.store.study(stored.name) else _report_params(example))


def offer_default(name: str, run: RunRecord) -> Path | None:
    """Write a tune's default ahead of its result, unless that would mix it with an earlier one."""
    folder = Path("results", name)
    if (folder / "runs.csv").exists():
        return None
    return outputs.write(folder, {DEFAULT_FILE: _recipe_text(run, folder)})[0]


def summarise(
    stored: StoredRuns, plan: Plan, runs: Sequence[RunRecord], folder: Path, listening: Listening | None = None
) -> StudyResult:
    """The result, with nothing written. Its reports speak of `folder` as the place of the recipe."""
    runs = stored.store.runs(stored.name) if plan.kind == "sweep" else runs
    results, reports, recipes, records = {run.key: run for run in runs}, {}, {}, list[RunRecord]()
    if plan.kind == "probe":
        if not probes.has_baseline(plan, results):
            raise nothing_finished(stored.name, runs)
        playing = (listening.player, listening.count) if listening else (None, 0)
        return probes.result_of(stored, plan, results, folder, *playing)
    for setup, part in sweep_parts(plan, runs) if plan.kind == "sweep" else [("", plan)]:
        own = {entry.key: results[entry.key] for entry in part.runs if entry.key in results}
        records += own.values()
        part = replace(part, runs=tuple(entry for entry in part.runs if entry.phase != PROBED))  # they score no arm
        if not any(own[entry.key].status == "finished" for entry in part.runs if entry.key in own):
            continue
        study = gather(stored, part, own, _of_setup(stored.name, setup), _folder(folder, setup))
        recipes[setup] = _recipes(study, part, own)
        heard = recipes[setup].get(RECIPE_FILE)
        samples = None if listening is None else listening.samples(heard, listening.count) if heard else []
        reports[setup] = build(replace(study, relatives=list(gather_relatives(stored, plan)), samples=samples))
    if not reports:
        raise nothing_finished(stored.name, records)
    texts = (f"With {setup}:\n{report.text}" if setup else report.text for setup, report in reports.items())
    return StudyResult(
        stored.name,
        "\n\n".join(texts),
        reports,
        tuple(records),
        recipes,
        site=study.site if len(reports) == 1 else None,
    )


def publish(
    stored: StoredRuns,
    plan: Plan,
    runs: Sequence[RunRecord],
    *,
    earlier: Plan | None = None,
    out: Path | None = None,
    listening: Listening | None = None,
) -> StudyResult:
    """Write the reports and recipes, and log them to the store. Only a whole result replaces a finished one."""
    folder = out or Path("results", stored.name)
    result = summarise(stored, plan, runs, folder, listening)
    failed = {run.key for run in result.failed}
    is_whole = not any(report.decision.reason in ("unfinished", "failed") for report in result.reports.values())
    is_whole = plan.finished if plan.kind == "sweep" else is_whole
    is_whole = is_whole and not any(entry.phase == CONFIRM and entry.key in failed for entry in plan.runs)
    if gives_way := not is_whole and _holds_other_result(folder, result):
        log.info("This result is not whole, so the one in %s stays.", folder)
        folder = folder.with_name(f"{folder.name}.unfinished")
        result = summarise(stored, plan, runs, folder, listening)

    files = []
    for setup, report in result.reports.items():
        where = _folder(folder, setup)
        new = {**report.files, **{file: _recipe_text(run, where) for file, run in result.recipes[setup].items()}}
        if not gives_way:
            _keep_earlier(where, new)
        files += outputs.write(where, new, remove=RESULT_FILES)  # an earlier recipe must not pass for this one's
    if "" not in result.reports and (folder / "report.html").exists():
        log.info("%s is out of date: it is from before %s held several setups.", folder, stored.name)
    if is_whole or not (earlier and earlier.finished):
        shown = result.recipes[setup].get(RECIPE_FILE)
        headline = {
            "data": result.records[-1].about["corpus"],
            "recipe": shown.arm if shown else "",
            "gain": report.gain,
        }
        stored.store.save_study(
            StudyRecord(stored.name, plan.to_stored(), headline),
            files,
            _report_params(shown or result.records[0]),
            keep_earlier=earlier is not None and earlier.finished and not set(earlier.runs) <= set(plan.runs),
        )
    return replace(result, files=tuple(files))


def _recipes(study: Study, plan: Plan, results: Mapping[str, RunRecord]) -> dict[str, RunRecord]:
    """A run for each recipe file. The search's pick has a file of its own only where it is not what is advised."""
    advised, pick, finalists = study.decision.advised, study.found.pick, study.evidence.finalists
    names = {RECIPE_FILE: advised, DEFAULT_FILE: DEFAULT if plan.ladders and finalists else None}
    if pick and study.found.learnt and finalists[pick] != finalists.get(advised or ""):
        names[SEARCHED_FILE] = pick
    return {file: run for file, name in names.items() if name and (run := run_of(name, plan, results))}


def _holds_other_result(folder: Path, result: StudyResult) -> bool:
    """Whether the folder has a recipe that rests on runs which this result lacks."""
    known = {run.run_id for run in result.records}
    return (folder / RECIPE_FILE).is_file() and not _run_ids(_text(folder / "runs.csv")) <= known


def _keep_earlier(folder: Path, new: Mapping[str, str]) -> None:
    """Copy the folder's result to one beside it, if the new files would lose its recipe or one of its runs."""
    outputs.check(folder, new)
    recipe = _text(folder / RECIPE_FILE)
    if not recipe or (
        recipe == new.get(RECIPE_FILE) and _run_ids(_text(folder / "runs.csv")) <= _run_ids(new["runs.csv"])
    ):
        return
    if (folder / outputs.LEDGER).exists():  # otherwise writing keeps it
        log.info("The result before is kept in %s.", outputs.copy_aside(folder, RESULT_FILES)[0])


def _run_ids(table: str) -> set[str]:
    return set(re.findall(r",finished,.*?,([0-9a-f]{32}),", table))


def _text(file: Path) -> str:
    return file.read_text("utf-8", "replace") if file.is_file() else ""


def _report_params(run: RunRecord) -> dict[str, object]:
    """The report's row in MLflow shows the settings of the arm to use, so that no table has a row without any."""
    return {key: value for key, value in run.params.items() if key not in ("seed", "fold", "folds")} | {
        "role": "report"
    }


def _of_setup(name: str, setup: str) -> str:
    return f"{name}@{setup}" if setup else name


def _folder(folder: Path, setup: str) -> Path:
    return Path(_of_setup(str(folder), setup))


def _recipe_text(run: RunRecord, folder: Path) -> str:
    from ablate.augment.pipelines import recipes  # late, as it brings in torch

    return recipes.to_yaml(objects.by_name_only(run.recipe), folder)
