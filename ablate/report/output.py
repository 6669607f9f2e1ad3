"""Build a report, and write its files."""

import html
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from ablate import outputs
from ablate.analysis import BASELINE
from ablate.report import answer, cautions, figures, latex
from ablate.report.document import Page
from ablate.report.findings import Findings
from ablate.report.sections import sections
from ablate.report.study import Study
from ablate.report.table import question_of
from ablate.report.usage import ClipsOf
from ablate.report.wording import count

PAGES = ("report.html", "report.md")
FILE_NAMES = (*PAGES, *(f"{name}.svg" for name in figures.NAMES), "runs.csv", "effects.csv", "interactions.csv")
CONFIRMATION_COLUMNS = ["condition", "arm", "baseline", "recipe", "gain", "low", "high", "verdict", "seeds"]


@dataclass(frozen=True, eq=False)
class Report:
    r"""A study's answer, tables and files, in memory. Numbers are in the units of the CSV files.

    Args:
        text: The short answer, for the terminal.
        gain: The recipe's confirmed gain, for the list of studies.
        recipe: The arm that the answer advises, if there is one.
        files: Each file's content, by its name.
        runs: A row per run and condition.
        effects: A row per gain and condition, with its interval and verdict.
        interactions: A row per pair and condition.
        confirmation: The recipe (`arm`) against the baseline on the test split: a row per condition, with both means
            (`baseline`, `recipe`), the gain, its interval and its verdict. Empty if nothing was confirmed.
        latex: What `to_latex` gives.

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

    text: str
    gain: str
    recipe: str | None
    files: Mapping[str, str] = field(repr=False)
    runs: pd.DataFrame = field(repr=False)
    effects: pd.DataFrame = field(repr=False)
    interactions: pd.DataFrame = field(repr=False)
    confirmation: pd.DataFrame = field(repr=False)
    latex: str = field(repr=False)

    def to_latex(self) -> str:
        """The effects and the confirmation as tables that need only the booktabs package."""
        return self.latex

    def notebook_html(self) -> str:
        """The page in a frame of its own, so that its styles stay out of the notebook."""
        # In such a frame a link to a section would load the notebook's own address.
        page = self.files["report.html"].replace("<head>", '<head>\n<base href="about:srcdoc">', 1)
        style = "width: 100%; height: 40rem; border: 1px solid #dde2e8; resize: vertical"
        return f'<iframe title="ablate report" style="{style}" srcdoc="{html.escape(page)}"></iframe>'


@dataclass(frozen=True)
class Summary:
    r"""The answer of a report that has been written.

    Args:
        text: The short answer, for the terminal.
        gain: The recipe's confirmed gain, for the list of studies.
        recipe: The arm that the answer advises, if there is one.
        files: The files that were written.

    Example:
        >>> from pathlib import Path
        >>> from ablate.report import study_from_table, write
        >>> rows = ["arm,seed,accuracy", "baseline,0,70", "baseline,1,71", "noise,0,80", "noise,1,81"]
        >>> _ = Path("scores.csv").write_text("\n".join(rows))
        >>> study = study_from_table("scores.csv", "accuracy")
        >>> summary = write(study, Path("out"))
        >>> summary.recipe, summary.gain
        ('noise', 'not confirmed')
    """

    text: str
    gain: str
    recipe: str | None
    files: list[Path]


def write(study: Study, folder: Path) -> Summary:
    r"""Write report.html, report.md with its plots, runs.csv, effects.csv and interactions.csv.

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
        >>> [path.name for path in write(study, Path("out")).files]
        ['report.html', 'report.md', 'effects.svg', 'runs.csv', 'effects.csv', 'interactions.csv']
    """
    report = build(study)
    return Summary(report.text, report.gain, report.recipe, outputs.write(folder, report.files, remove=FILE_NAMES))


def build(study: Study, clips_of: ClipsOf | None = None) -> Report:
    r"""Make a study's report, and write nothing.

    Args:
        study: What to report.
        clips_of: Given the recipe's arm, it returns clips to listen to. Without it, the report holds no audio.

    Example:
        >>> from pathlib import Path
        >>> from ablate.report import build, study_from_table
        >>> rows = ["arm,seed,accuracy", "baseline,0,70", "baseline,1,71", "noise,0,80", "noise,1,81"]
        >>> _ = Path("scores.csv").write_text("\n".join(rows))
        >>> study = study_from_table("scores.csv", "accuracy")
        >>> print(build(study).text)
        Gains in clean accuracy (higher is better), over the baseline:
        - Helps: noise (+10.0).
        ...
    """
    found = Findings(study.portable())
    direction = "higher" if study.higher_is_better else "lower"
    page = Page(
        study.name,
        [f"{study.metric}, {direction} is better", f"design: {found.design}", count(len(found.runs), "run")],
        answer.advice(found),
        list(answer.recipe(found)),
        cautions.urgent(found),
        list(answer.verdicts(found)),
        sections(found, clips_of),
    )
    runs = found.study.runs.drop(columns="link", errors="ignore")
    tables = {
        "runs": runs.assign(design=found.design, looks=found.criteria.looks, question=question_of(study)),
        "effects": _by_condition(found, "effects"),
        "interactions": _by_condition(found, "interactions"),
    }
    return Report(
        page.as_terminal_text(),
        answer.headline_gain(found),
        found.advised,
        page.files() | {f"{name}.csv": csv_text(table) for name, table in tables.items()},
        **{name: table.reset_index(drop=True) for name, table in tables.items()},
        confirmation=_confirmation(found),
        latex=latex.tables(found),
    )


def _confirmation(found: Findings) -> pd.DataFrame:
    rows = []
    for condition, entry in found.confirmations.items():
        effect = entry.effect
        means = [found.mean(arm, "confirm", condition) for arm in (BASELINE, effect.arm)]
        rows.append([condition, effect.arm, *means, effect.gain, effect.low, effect.high, effect.verdict, effect.seeds])
    return pd.DataFrame(rows, columns=CONFIRMATION_COLUMNS)


def _by_condition(found: Findings, table: str) -> pd.DataFrame:
    frames = [getattr(analysis, table).assign(condition=name) for name, analysis in found.analyses.items()]
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1])


def csv_text(frame: pd.DataFrame) -> str:
    return frame.map(_as_text).rename(columns=_as_text).to_csv(index=False, lineterminator="\n", float_format="%.10g")


def _as_text(cell: Any) -> Any:
    """Keep a spreadsheet from running a name as a formula."""
    return f"'{cell}" if isinstance(cell, str) and re.match(r"\s*[=+@-]", cell) else cell
