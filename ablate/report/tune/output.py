"""Put a tune's report together."""

from collections.abc import Iterator

import pandas as pd

from ablate.analysis import Analysis
from ablate.report import latex
from ablate.report.document import Page, Table
from ablate.report.output import PAGES, Report, csv_text
from ablate.report.tune import answer
from ablate.report.tune.findings import TuneFindings
from ablate.report.tune.sections import FIGURE_NAMES, sections, urgent
from ablate.report.tune.tuning import Tuning
from ablate.report.usage import ClipsOf
from ablate.report.wording import MARKS_MEAN, count

TUNE_FILE_NAMES = (*PAGES, *(f"{name}.svg" for name in FIGURE_NAMES), "runs.csv", "parts.csv", "confirmation.csv")


def build_tune(tuning: Tuning, clips_of: ClipsOf | None = None) -> Report:
    """Make the report of a tune or of a later confirmation, and write nothing.

    In the result, `recipe` names the arm to train with, if one can be advised, and `effects` is the table of parts.
    `confirmation` has a row per arm and condition, and for each arm one more, `mean`, for the objective: the score,
    and the gain over the baseline with its interval, which is infinite where the runs cannot give one.

    Args:
        tuning: What to report.
        clips_of: Given "recipe" or "default", it returns clips to listen to. Without it, the report holds no audio.

    Example:
        >>> import pandas as pd
        >>> from ablate.report import Tuning, build_tune
        >>> runs = pd.DataFrame({"arm": ["baseline", "default", "recipe"] * 3, "seed": sorted([0, 1, 2] * 3)})
        >>> runs["wer"] = [25, 20, 15, 26, 22, 17, 24, 19, 14]
        >>> runs = runs.assign(phase="confirm", split="test", condition="clean", status="finished")
        >>> tuning = Tuning(name="digits", metric="wer", higher_is_better=False, weights={"clean": 1.0}, runs=runs,
        ...                 recipe={"noise": "at 0 to 20 dB"}, default={"noise": "at 10 to 30 dB"})
        >>> build_tune(tuning).gain
        'wer +9.7 (+8.2 to +11.1), helps'
    """
    found = TuneFindings(tuning.portable())
    facts = [
        f"{tuning.metric}, {'higher' if tuning.higher_is_better else 'lower'} is better",
        f"a confirmation of {tuning.confirms}" if tuning.confirms else "a tune",
        count(_trainings(found.runs), "run"),
    ]
    summary = answer.advice(found), list(answer.answer(found)), urgent(found), list(answer.findings(found))
    page = Page(tuning.name, facts, *summary, sections(found, clips_of))
    runs = found.runs.drop(columns="link", errors="ignore").reset_index(drop=True)
    tables = {"runs": runs, "parts": found.parts, "confirmation": found.confirmation}
    return Report(
        text=page.as_terminal_text(),
        gain=answer.headline_gain(found),
        recipe=found.advised,
        files=page.files() | {f"{name}.csv": csv_text(table) for name, table in tables.items()},
        runs=runs,
        effects=found.parts,
        interactions=Analysis([], [], 0, found.criteria).interactions,
        confirmation=found.confirmation,
        latex="% Needs \\usepackage{booktabs}\n" + "\n".join(_latex_tables(found)),
    )


def _trainings(runs: pd.DataFrame) -> int:
    """Runs that two arms share count once."""
    runs = runs.reindex(columns=["arm", "seed", "phase", "run_id"]).drop_duplicates(["arm", "seed", "phase"])
    shared = runs.duplicated(["run_id", "phase"]) & runs["run_id"].notna() & (runs["run_id"] != "")
    return int((~shared).sum())


def _latex_tables(found: TuneFindings) -> Iterator[str]:
    def typeset(table: Table, remark: str = "") -> str:
        caption = f"{table.caption.removesuffix(':')}. {table.footnote.replace(MARKS_MEAN, '')} {remark}"
        rows = [[cell.text + f" ({cell.detail})" * bool(cell.detail) for cell in row] for row in table.cells]
        return latex._table(caption, "l" + "r" * (len(table.header) - 1), list(table.header), [rows])

    if found.tested:
        yield typeset(
            answer.gains(found, found.comparisons[:2]), "The tune is unfinished." * (not found.tuning.finished)
        )
    if len(found.parts):
        yield typeset(answer.parts(found))
