"""Build a report, and write its files."""

import html
import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ablate import outputs
from ablate.analysis.arms import BASELINE
from ablate.analysis.decision import Decision
from ablate.analysis.measurements import MEAN, RUN
from ablate.analysis.verdicts import Analysis
from ablate.report import answer, cautions, figures, ladders, latex
from ablate.report.document import Page
from ablate.report.outcome import outcome
from ablate.report.portable import portable, without_folders
from ablate.report.sections import sections
from ablate.report.study import Study
from ablate.report.table import question_of
from ablate.report.usage import usage
from ablate.report.wording import count

TABLES = ("runs", "effects", "interactions", "parts", "confirmation", "curves")
FILE_NAMES = (
    "report.html",
    "report.md",
    *(f"{name}.svg" for name in figures.NAMES),
    *(f"{name}.csv" for name in TABLES),
)


@dataclass(frozen=True, eq=False)
class Report:
    """An answer with its tables and files, in memory. Numbers are in the units of the CSV files."""

    text: str  # the answer, for the terminal
    gain: str  # for the list of studies
    decision: Decision
    files: Mapping[str, str] = field(repr=False)
    runs: pd.DataFrame = field(repr=False)
    effects: pd.DataFrame = field(repr=False)
    interactions: pd.DataFrame = field(repr=False)
    confirmation: pd.DataFrame = field(repr=False)
    latex: str = field(repr=False)
    curves: pd.DataFrame = field(default_factory=pd.DataFrame, repr=False)

    @property
    def recipe(self) -> str | None:
        """The arm that the answer advises."""
        return self.decision.advised

    def to_latex(self) -> str:
        """The scores, the effects and the confirmation as tables that need only the booktabs package."""
        return self.latex

    def notebook_html(self) -> str:
        """The page in a frame of its own, so that its styles stay out of the notebook."""
        # In such a frame a link to a section would load the notebook's own address.
        page = self.files["report.html"].replace("<head>", '<head>\n<base href="about:srcdoc">', 1)
        style = "width: 100%; height: 40rem; border: 1px solid #dde2e8; resize: vertical"
        return f'<iframe title="ablate report" style="{style}" srcdoc="{html.escape(page)}"></iframe>'


def write(study: Study, folder: str | Path) -> Report:
    r"""Make a report, and write report.html, report.md with its plots, and its tables as CSV files.

    Args:
        study: What to report.
        folder: Where to write. If that would replace a file that ablate did not write, nothing is written and
            OccupiedError is raised.

    Example:
        >>> from pathlib import Path
        >>> from ablate.report import study_from_table, write
        >>> rows = ["arm,seed,accuracy", "baseline,0,70", "baseline,1,71", "noise,0,80", "noise,1,81"]
        >>> _ = Path("scores.csv").write_text("\n".join(rows))
        >>> study = study_from_table("scores.csv", "accuracy")
        >>> list(write(study, "out").files)
        ['report.html', 'report.md', 'effects.svg', 'runs.csv', 'effects.csv', 'interactions.csv']
    """
    report = build(study)
    outputs.write(Path(folder), report.files, remove=FILE_NAMES)
    return report


def build(study: Study) -> Report:
    r"""Make a report, and write nothing.

    Args:
        study: What to report.

    Example:
        >>> from pathlib import Path
        >>> from ablate.report import build, study_from_table
        >>> rows = ["arm,seed,accuracy", "baseline,0,70", "baseline,1,71", "noise,0,80", "noise,1,81"]
        >>> _ = Path("scores.csv").write_text("\n".join(rows))
        >>> study = study_from_table("scores.csv", "accuracy")
        >>> build(study).effects[["arm", "gain", "verdict"]]
             arm  gain verdict
        0  noise  10.0   helps
    """
    study = portable(study)
    found = study.found
    page = Page(
        study.name,
        _facts(study),
        answer.advice(study),
        list(answer.brief(study)),
        [cautions.in_words(study, caution) for caution in study.decision.cautions],
        list(usage(study)),
        list(outcome(study)),
        sections(study),
    )
    tables = {"runs": _runs(study), "confirmation": _confirmation(study)}
    tables |= {name: _by_condition(study, name) for name in ("effects", "interactions")}
    written = {name: tables[name] for name in ("runs", "effects", "interactions")}
    if not found.analyses:  # a tune has no verdicts on single candidates, but the costs of its parts
        tables["effects"] = ladders.costs(study)
        written = {"runs": tables["runs"], "parts": tables["effects"], "confirmation": tables["confirmation"]}
    return Report(
        page.as_terminal_text(),
        answer.headline(study),
        study.decision,
        page.files() | {f"{name}.csv": csv_text(table) for name, table in written.items()},
        **{name: table.reset_index(drop=True) for name, table in tables.items()},
        latex=latex.tables(study),
    )


def _facts(study: Study) -> list[str]:
    evidence, runs = study.evidence, study.evidence.measured.by_run
    direction = "higher" if study.found.criteria.higher_is_better else "lower"
    kind = f"a confirmation of {study.confirms}" if study.confirms else "a tune"
    # Two finalists may be one arm, with the same runs.
    arms = runs["arm"].where(~runs["arm"].isin(list(evidence.finalists)), runs["arm"].map(dict(evidence.finalists)))
    trained = len(runs.assign(arm=arms).drop_duplicates(RUN))
    return [
        f"{study.metric}, {direction} is better",
        f"design: {evidence.design}" if evidence.comparison else kind,
        count(trained, "run"),
    ]


def _runs(study: Study) -> pd.DataFrame:
    runs = study.evidence.measured.runs
    runs = runs.drop(columns=["link", *(["fold"] if runs["fold"].isna().all() else [])], errors="ignore")
    runs = runs.assign(error=without_folders(runs["error"].tolist())) if "error" in runs else runs
    return runs.assign(design=study.evidence.design, looks=study.found.criteria.looks, question=question_of(study))


def _confirmation(study: Study) -> pd.DataFrame:
    """A tune's has every finalist, and the objective as the condition `mean`. A design's has only its pick."""
    found, rows = study.found, []
    confirmation, names = found.confirmation, list(study.evidence.finalists)
    conditions = {name: name for name in found.conditions} | ({MEAN: found.target} if study.has_default else {})
    for arm in (names if study.has_default else names[1:]) if confirmation.has_scores else ():
        for shown, condition in conditions.items():
            effect = confirmation.gain(arm, BASELINE, condition)
            effect = effect if found.learnt else replace(effect, low=-math.inf, high=math.inf)
            score, baseline = (confirmation.score(name, condition) for name in (arm, BASELINE))
            rows.append(
                [arm, shown, score, effect.gain, effect.low, effect.high, effect.verdict, effect.seeds, baseline]
            )
    table = pd.DataFrame(
        rows, columns=["arm", "condition", "score", "gain", "low", "high", "verdict", "seeds", "baseline"]
    )
    return table.iloc[:, :6] if study.has_default else table.assign(recipe=table["score"])


def _by_condition(study: Study, table: str) -> pd.DataFrame:
    analyses = study.found.analyses or {"": Analysis([], [], 0, study.found.criteria)}
    frames = [getattr(analysis, table).assign(condition=name) for name, analysis in analyses.items()]
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1])


def csv_text(frame: pd.DataFrame) -> str:
    return (
        frame.astype({name: object for name in frame if frame[name].dtype == "Int64"})
        .map(_as_text)
        .rename(columns=_as_text)
        .to_csv(index=False, lineterminator="\n", float_format="%.10g")
    )


def _as_text(cell: Any) -> Any:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+@-]", cell) else cell
