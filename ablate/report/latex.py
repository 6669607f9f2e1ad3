"""The effects and the confirmation as booktabs tables, for a paper."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from ablate.analysis import BASELINE, Effect
from ablate.report import answer
from ablate.report.findings import Findings
from ablate.report.wording import Units, count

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
    "×": r"$\times$",
}


def tables(found: Findings) -> str:
    return "% Needs \\usepackage{booktabs}\n" + "\n".join([_effects(found), *_confirmation(found)])


def _effects(found: Findings) -> str:
    units, arms = found.units, [effect.arm for effect in found.ranked]
    groups = [
        [
            [condition, effect.arm, *_estimate(units, effect)]
            for effect in sorted(analysis.gains, key=lambda effect: arms.index(effect.arm) if effect.arm in arms else 0)
        ]
        for condition, analysis in found.analyses.items()
    ]
    caption = f"{answer.gains_heading(found)}. A condition's {units.level} intervals hold all at once."
    if not found.learnt:
        caption += " There are no verdicts, as the baseline does not beat a constant guess."
    if not found.study.finished:
        caption += " The study is unfinished."
    return _table(caption, "llrcl", ["condition", "arm", "gain", f"{units.level} interval", "verdict"], groups)


def _confirmation(found: Findings) -> Iterator[str]:
    if not found.confirmations:
        return
    units, rows = found.units, []
    for condition, entry in found.confirmations.items():
        means = [units.score(found.mean(arm, "confirm", condition)) for arm in (BASELINE, entry.effect.arm)]
        rows.append([condition, *means, *_estimate(units, entry.effect)])
    seeds = count(min(entry.effect.seeds for entry in found.confirmations.values()), "fresh seed")
    caption = f"The recipe, {found.recipe}, against the baseline: {found.study.metric} on the test split, with {seeds}."
    caption += f" Gains are in {units.suffix.strip()}." if units.suffix else ""
    header = ["condition", "baseline", "recipe", "gain", f"{units.level} interval", "verdict"]
    yield _table(caption, "lrrrcl", header, [rows])


def _estimate(units: Units, effect: Effect) -> list[str]:
    return [units.gain(effect.gain), units.interval(effect.low, effect.high), effect.verdict]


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
