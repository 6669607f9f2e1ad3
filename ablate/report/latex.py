"""The scores, the effects and the confirmation as booktabs tables, for a paper."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from statistics import fmean, stdev

from ablate.analysis.measurements import CONFIRM, SEARCH
from ablate.report import answer, ladders, outcome
from ablate.report.document import Grid
from ablate.report.study import Study
from ablate.report.wording import MARKS_MEAN, UNKNOWN

ESCAPES = {
    **{mark: f"\\{mark}" for mark in "&%$#_{}"},
    **{mark: f"{{{mark}}}" for mark in "[]*`"},  # after \\ they would be read as its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "−": "$-$",
    "±": r"$\pm$",
    "×": r"$\times$",
}


def tables(study: Study) -> str:
    found = study.found
    typeset = [*_scores(study, SEARCH), *_effects(study)] if found.analyses else []
    if found.confirmation.has_scores:
        typeset += [*_scores(study, CONFIRM), *([_of_block(outcome.finalists(study))] if found.learnt else [])]
    return "\n".join(["% Needs \\usepackage{booktabs}", *typeset, *map(_of_block, ladders.parts(study))])


def _scores(study: Study, phase: str) -> Iterator[str]:
    """A table of arms by conditions. A confirmation's has the scores on the test split alone, if there is one."""
    found, units = study.found, study.units
    conditions, every = outcome.rows_of(study), found.measured.scores(phase)
    first = found.confirmation.sets[0] if phase == CONFIRM else None

    def finished(arm: str, condition: str) -> list[float]:
        scores = found.measured.scores(phase, condition)
        runs = (score for repeat, score in scores[arm].items() if first in (None, scores.held_out[repeat]))
        return [units.shown_score(score) for score in runs if math.isfinite(score)]

    def cell(scores: list[float]) -> str:
        spread = f" ± {stdev(scores):.{units.decimals}f}" if len(scores) > 1 else ""
        return f"{fmean(scores):.{units.decimals}f}{spread}" if scores else UNKNOWN

    rows = [
        [study.titled(arm), *(cell(finished(arm, name)) for name in conditions), str(len(finished(arm, found.target)))]
        for arm in (found.confirmation.arms if first else every)
    ]
    folds = len(set(every.held_out.values()))
    where = "the test split" if first == "test" else f"{folds} validation folds" if folds > 1 else "validation"
    where = f" on {where}" if study.recipe_path or first else ""
    caption = f"{units.titled(study.metric)}{where}: the mean ± the standard deviation over seeds."
    yield _table(caption, "l" + "r" * (len(conditions) + 1), ["arm", *conditions, "seeds"], [rows])


def _effects(study: Study) -> Iterator[str]:
    found, units, arms = study.found, study.units, [effect.arm for effect in study.found.ranked]
    groups = [
        [
            [condition, effect.arm, units.gain(effect.gain), units.interval(effect.low, effect.high), effect.verdict]
            for effect in sorted(analysis.gains, key=lambda effect: arms.index(effect.arm) if effect.arm in arms else 0)
        ]
        for condition, analysis in found.analyses.items()
    ]
    caption = f"{outcome.gains_heading(study)}. A condition's {units.level} intervals hold all at once."
    if study.decision.reason in ("chance", "unfinished"):
        caption += f" {answer.advice(study).lead}"
    yield _table(caption, "llrcl", ["condition", "arm", "gain", f"{units.level} interval", "verdict"], groups)


def _of_block(table: Grid) -> str:
    caption = f"{table.caption.removesuffix(':')}. {table.footnote.replace(MARKS_MEAN, '')}"
    rows = [[f"{cell.text} ({cell.detail})" if cell.detail else cell.text for cell in row] for row in table.cells]
    return _table(caption, "l" + "r" * (len(table.header) - 1), list(table.header), [rows])


def _table(caption: str, columns: str, header: list[str], groups: Sequence[Sequence[list[str]]]) -> str:
    def row(cells: list[str]) -> str:
        return " & ".join(map(_escaped, cells)) + r" \\"

    lines = [r"\begin{table}", r"\centering", rf"\caption{{{_escaped(caption)}}}"]
    lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", row(header)]
    for rows in filter(None, groups):
        lines += [r"\midrule", *map(row, rows)]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])


def _escaped(text: str) -> str:
    letters = unicodedata.normalize("NFC", " ".join(text.split()))
    return "".join(ESCAPES.get(letter) or _typesettable(letter) for letter in letters)


def _typesettable(letter: str) -> str:
    """pdflatex stops at a letter that its default font lacks, so such a letter is given by its number."""
    known = re.fullmatch("[ -~]|[ßæÆøØœŒłŁ]|[A-Za-z][\u0300-\u0308\u030a-\u030c\u0327]", _decomposed(letter))
    return letter if known and ord(letter) < 0x180 else f"(U+{ord(letter):04X})"


def _decomposed(letter: str) -> str:
    return unicodedata.normalize("NFD", letter)
