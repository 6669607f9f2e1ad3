"""Write a report's files."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ablate.analysis import BASELINE
from ablate.files import write_atomically
from ablate.report import answer, cautions, figures
from ablate.report.document import Figure, as_terminal_text, render
from ablate.report.findings import Findings
from ablate.report.sections import sections
from ablate.report.study import Study
from ablate.report.table import question_of
from ablate.report.wording import count


@dataclass(frozen=True)
class Summary:
    text: str  # the short answer, for the terminal
    gain: str  # the recipe's confirmed gain, for the list of studies
    recipe: str | None  # the arm that the answer advises
    files: list[Path]


def write(study: Study, folder: Path) -> Summary:
    """Write report.html, report.md with its plots, runs.csv, effects.csv and interactions.csv."""
    found = Findings(study.portable())
    advice, verdicts, urgent = answer.advice(found), list(answer.verdicts(found)), cautions.urgent(found)
    evidence = sections(found)
    direction = "higher" if study.higher_is_better else "lower"
    facts = [f"{study.metric}, {direction} is better", f"design: {found.design}", count(len(found.runs), "run")]
    page = {"name": study.name, "facts": facts, "advice": advice, "verdicts": verdicts, "urgent": urgent}
    drawn = [block for section in evidence for block in section.blocks if isinstance(block, Figure)]
    runs = found.study.runs.drop(columns="link", errors="ignore")
    files = {
        **{name: render(name, **page, sections=evidence) for name in ("report.html", "report.md")},
        **{f"{figure.name}.svg": render("figure.svg", figure=figure) for figure in drawn},
        "runs.csv": _csv(runs.assign(design=found.design, looks=found.criteria.looks, question=question_of(study))),
        "effects.csv": _csv(_by_condition(found, "effects")),
        "interactions.csv": _csv(_by_condition(found, "interactions")),
    }
    for name, content in files.items():
        write_atomically(folder / name, content)
    for stale in {f"{name}.svg" for name in figures.NAMES} - set(files):
        (folder / stale).unlink(missing_ok=True)
    if found.advised and found.advised != BASELINE:
        advice = replace(advice, command=study.train_commands.get(found.advised, ""))
    text = "\n\n".join(as_terminal_text(notes) for notes in (verdicts, urgent, [advice]) if notes)
    return Summary(text, answer.headline_gain(found), found.advised, [folder / name for name in files])


def _by_condition(found: Findings, table: str) -> pd.DataFrame:
    frames = [getattr(analysis, table).assign(condition=name) for name, analysis in found.analyses.items()]
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1])


def _csv(frame: pd.DataFrame) -> str:
    return frame.map(_as_text).rename(columns=_as_text).to_csv(index=False, lineterminator="\n", float_format="%.10g")


def _as_text(cell: Any) -> Any:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+@-]", cell) else cell
