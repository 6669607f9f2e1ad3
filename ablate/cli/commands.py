"""A function for each command. One that returns nothing has succeeded."""

import shlex
import sys
from argparse import Namespace
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from ablate import api
from ablate.errors import InputError
from ablate.tracking import Store, serve

if TYPE_CHECKING:
    from ablate.config.composer import Composer
    from ablate.experiment.result import StudyResult


def data(arguments: Namespace) -> int:
    from ablate.commands.survey import survey
    from ablate.config.call import Call

    if arguments.cfg:
        return _show_config(arguments)
    text, usable = survey(Call("data", arguments.overrides, arguments.config_dir))
    print(text)
    return 0 if usable else 2


def probe(arguments: Namespace) -> int | None:
    if arguments.cfg:
        return _show_config(arguments)
    return _show(api.probe(*arguments.overrides, config_dir=arguments.config_dir))


def study(arguments: Namespace) -> int | None:
    if arguments.cfg:
        return _show_config(arguments)
    return _show(api.study(*arguments.overrides, config_dir=arguments.config_dir))


def tune(arguments: Namespace) -> int | None:
    if arguments.cfg:
        return _show_config(arguments)
    return _show(api.tune(*arguments.overrides, config_dir=arguments.config_dir))


def confirm(arguments: Namespace) -> int:
    return _show(api.confirm(arguments.name, *arguments.overrides, config_dir=arguments.config_dir))


def train(arguments: Namespace) -> int | None:
    if arguments.cfg:
        return _show_config(arguments)
    return _show(api.train(*arguments.overrides, config_dir=arguments.config_dir, multirun=arguments.multirun))


def report(arguments: Namespace) -> int | None:
    question = {key: value for key in api.QUESTION_KEYS if (value := getattr(arguments, key)) is not None}
    if arguments.clips and (arguments.scores or arguments.name is None):
        raise InputError("--clips plays the audio of a stored study: give its name, and no --scores")
    if arguments.scores:
        return _report_table(arguments, question)
    if arguments.higher_is_better is not None or arguments.baseline != "baseline":
        raise InputError("--lower-is-better and --baseline describe a table: give it with --scores")
    if arguments.name is None:
        return _list_studies(Store(create=False))
    out = arguments.out or Path("results", arguments.name)
    clips = {"clips": arguments.clips} if arguments.clips else {}
    return _show(api.load(arguments.name, question, clips, out=out, config_dir=arguments.config_dir))


def preview(arguments: Namespace) -> int | None:
    from ablate.commands import listen
    from ablate.config.reading import run_spec

    if arguments.cfg:
        return _show_config(arguments)
    with _composing(arguments) as composer:
        listen.preview(run_spec(composer), arguments.out)
    print(f"Open {arguments.out} in a browser.")
    return None


def export(arguments: Namespace) -> int | None:
    from ablate.commands import listen
    from ablate.config.reading import run_spec

    if arguments.cfg:
        return _show_config(arguments)
    with _composing(arguments) as composer:
        how = {"copies": arguments.copies, "three_speeds": arguments.three_speeds}
        count = listen.export(run_spec(composer), arguments.out, **how)
    print(f"Wrote {count:,} files, listed in {arguments.out / 'manifest.jsonl'}.")
    return None


def replay(arguments: Namespace) -> None:
    from ablate.commands import listen

    with _composing(arguments):
        which = {key: getattr(arguments, key) for key in ("seed", "epoch", "example")}
        audio, features = listen.replay(arguments.name, arguments.arm, arguments.out, **which)
    print(f"Wrote {audio}, and the model's input to {features}.")


def ui(arguments: Namespace) -> None:
    serve(Store(create=False), port=arguments.port, name=arguments.name)


def _composing(arguments: Namespace) -> AbstractContextManager["Composer"]:
    from ablate.commands.calls import engine_call

    flags = {"config_dir": arguments.config_dir, "multirun": getattr(arguments, "multirun", False)}
    return engine_call(arguments.command, getattr(arguments, "overrides", []), flags)


def _show_config(arguments: Namespace) -> int:
    with _composing(arguments) as composer:
        print(composer.show(arguments.cfg), end="")
    return 0


def _show(result: "StudyResult") -> int:
    from ablate.experiment.result import describe_failures

    print(result.answer, end="\n\n" if result.files else "\n")
    for page in (file for file in result.files if file.name == "report.html"):
        print(f"Report: {page}" + f"    Runs: ablate ui {shlex.quote(result.name)}" * bool(result.records))
    if failures := describe_failures(result.failed):
        print(f"{failures}Failed runs are left out. The same command tries them again.", file=sys.stderr)
    return 1 if failures else 0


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
        print(f"{store.location} holds no studies yet: run `ablate tune` or `ablate study`.")
        return 0
    table = [{key: key for key in rows[0]}, *rows]
    widths = {key: max(len(row[key]) for row in table) for key in rows[0]}
    for row in table:
        print("  ".join(row[key].ljust(width) for key, width in widths.items()).rstrip())
    return 0


def _report_table(arguments: Namespace, question: dict) -> int:
    from ablate import report as reporting

    if not arguments.metric:
        raise InputError("--scores needs --metric, the column that decides (and --lower-is-better for an error)")
    direction, baseline = arguments.higher_is_better, arguments.baseline
    study = reporting.study_from_table(arguments.scores, higher_is_better=direction, baseline=baseline, **question)
    folder = arguments.out or Path("results", arguments.name or f"{arguments.scores.stem}-report")
    if (folder / "runs.csv").resolve() == arguments.scores.resolve():
        raise InputError(f"the report would overwrite {arguments.scores}: choose another folder with --out")
    print(reporting.write(study, folder).text, f"\nReport: {folder / 'report.html'}", sep="\n")
    return 0
