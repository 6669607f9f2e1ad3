"""Put a tune's report together."""

from collections.abc import Iterator, Sequence

import pandas as pd

from ablate.analysis import Analysis
from ablate.report import latex
from ablate.report.document import Cell, Figure, Note, Table, as_terminal_text, render
from ablate.report.output import PAGES, Report, csv_text
from ablate.report.tune import answer
from ablate.report.tune.findings import TuneFindings
from ablate.report.tune.sections import FIGURE_NAMES, MARKS_MEAN, sections, urgent
from ablate.report.tune.tuning import Tuning
from ablate.report.wording import count

TUNE_FILE_NAMES = (*PAGES, *(f"{name}.svg" for name in FIGURE_NAMES), "runs.csv", "parts.csv", "confirmation.csv")


def build_tune(tuning: Tuning) -> Report:
    """Make the report of a tune or of a later confirmation, and write nothing.

    In the result, `recipe` is "recipe", or None before the search has ended, and `effects` is the table of parts.
    `confirmation` has a row per arm and condition, and for each arm one more, `mean`, for the objective: the score,
    and the gain over the baseline with its interval, which is infinite where the runs cannot give one.

    Args:
        tuning: What to report.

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
    advice, cautions, evidence = answer.advice(found), urgent(found), sections(found)
    facts = [
        f"{tuning.metric}, {'higher' if tuning.higher_is_better else 'lower'} is better",
        f"a confirmation of {tuning.confirms}" if tuning.confirms else "a tune",
        count(_trainings(found.runs), "run"),
    ]
    page = {"name": tuning.name, "facts": facts, "advice": advice, "verdicts": answer.recipe(found), "urgent": cautions}
    drawn = [block for section in evidence for block in section.blocks if isinstance(block, Figure)]
    runs = found.runs.drop(columns="link", errors="ignore").reset_index(drop=True)
    tables = {"runs": runs, "parts": found.parts, "confirmation": found.confirmation}
    files = {
        **{name: render(name, **page, sections=evidence) for name in PAGES},
        **{f"{figure.name}.svg": render("figure.svg", figure=figure) for figure in drawn},
        **{f"{name}.csv": csv_text(table) for name, table in tables.items()},
    }
    paragraphs = [*_terminal_paragraphs(found), cautions, [advice]]
    return Report(
        text="\n\n".join(as_terminal_text(notes) for notes in paragraphs if notes),
        gain=answer.headline_gain(found),
        recipe=None if tuning.recipe is None else "recipe",
        files=files,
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


def _terminal_paragraphs(found: TuneFindings) -> Iterator[list[Note]]:
    if recipe := answer.recipe(found):
        yield [recipe[0], *(Note(part.text, f"- {part.lead}".strip()) for part in recipe[1:])]
    if found.tested:
        heading = answer.gains_heading(found) + f" {MARKS_MEAN}" * bool(found.comparisons)
        yield [Note(heading), *_aligned(answer.gains(found, found.comparisons[:2]))]
        yield list(answer.guards(found))
    if len(found.parts):
        yield [Note(answer.parts_heading(found)), *_aligned(answer.parts(found))]


def _aligned(table: Table) -> list[Note]:
    """A table's lines, as commands so that they are not wrapped. Numbers line up on the right, all else on the left."""

    def column(title: str, cells: Sequence[Cell]) -> list[str]:
        texts = [" ".join(cell.text.split()) for cell in cells]
        if any(cell.detail for cell in cells):
            widest = max(map(len, texts))
            marks = [cell.marked.removesuffix(cell.text) for cell in cells]
            texts = [f"{t:>{widest}} ({c.detail}) {m}".rstrip() for t, c, m in zip(texts, cells, marks, strict=True)]
        return [text.ljust(max(map(len, [title, *texts]))) for text in [title, *texts]]

    columns = map(column, table.header, zip(*table.cells, strict=True))
    return [Note("", command="  ".join(line).rstrip()) for line in zip(*columns, strict=True)]


def _latex_tables(found: TuneFindings) -> Iterator[str]:
    def typeset(caption: str, table: Table) -> str:
        rows = [[cell.text + f" ({cell.detail})" * bool(cell.detail) for cell in row] for row in table.cells]
        return latex._table(caption, "l" + "r" * (len(table.header) - 1), list(table.header), [rows])

    if found.tested:
        caption = answer.gains_heading(found) + " The tune is unfinished." * (not found.tuning.finished)
        yield typeset(caption, answer.gains(found, found.comparisons[:2]))
    if len(found.parts):
        yield typeset(answer.parts_heading(found).removesuffix(":") + ".", answer.parts(found))
