"""What a tune's search shows: each candidate's curve of strength, the trade between conditions, and the progress."""

import math
from collections.abc import Iterator
from itertools import accumulate
from statistics import fmean, median

import pandas as pd

from ablate.analysis.arms import BASELINE
from ablate.analysis.ladders import Levels
from ablate.analysis.verdicts import Effect
from ablate.report import answer
from ablate.report.document import Block, Cell, Figure, Grid, Note
from ablate.report.plots import Lines, Point, Series
from ablate.report.portable import without_folders
from ablate.report.study import Study
from ablate.report.wording import MARKS_MEAN, count

LEVELLED = " Some folds are easier than others, so each dot is corrected for its fold."


def costs(study: Study) -> pd.DataFrame:
    """What removing each part of the advised recipe would cost."""
    return study.found.ladders.parts(_advised_levels(study) or {})


def parts(study: Study) -> Iterator[Grid]:
    units = study.units
    rows: list[list[Cell | str]] = [
        [name, units.cell(Effect(name, cost, low, high, 0, 0)), Cell(verdict, verdict=verdict)]
        for name, _, cost, low, high, verdict in costs(study).itertuples(index=False)
    ]
    if rows:
        unit = f", in{units.suffix}" if units.suffix else ""
        scores = "short trials on validation" if study.has_short_trials else "validation scores"
        caption = f"What removing each part would cost{unit}, as the search estimates it from {scores}:"
        yield Grid(["part", "cost of removing it", "verdict on the part"], rows, caption=caption)


def strength(study: Study) -> Iterator[Block]:
    found, units, shown = study.found.ladders, study.units, study.units.shown_gain
    if not (recipe := _advised_levels(study)):
        return
    curves: dict[str, list[tuple[float, Point]]] = {}
    rows: list[list[Cell | str]] = []
    for name, rungs in found.ladders.items():
        curves[name] = [(0, Point(0))]
        for level, in_words in enumerate(
            without_folders(rungs.in_words)[: max(*found.runs_at[name], recipe[name])], start=1
        ):
            e = found.gain(recipe, name, level)
            curves[name].append((level, Point(shown(e.gain), shown(e.low), shown(e.high), in_words, e.verdict)))
            title = f"{name}, level {level}{' (advised)' if level == recipe[name] else ''}"
            rows.append([title, in_words, units.cell(e), str(e.seeds)])
    # Every axis covers the typical curve. One axis for all would flatten them beside a candidate that does great harm.
    extents = [
        [value for _, point in curve for value in point.extent if math.isfinite(value)] for curve in curves.values()
    ]
    span = [median(map(min, extents)), median(map(max, extents))]

    def panel(name: str, curve: list[tuple[float, Point]]) -> Lines:
        chosen = Point(curve[recipe[name]][1].value, label="advised")
        zero = Series("reference", [(level, Point(0)) for level, _ in curve])
        series = [zero, Series("main", curve), Series("advised", [(recipe[name], chosen)])]
        return Lines(name, "level", series, {level: f"{level}" if level else "off" for level, _ in curve}, span)

    yield Note(
        "What each candidate gains at each level, against leaving it off, while the rest of the advised recipe "
        "stays as it is. A ring marks the advised level. These are the search's estimates of "
        f"{study.objective} on validation. {units.gains_are}, and the axes differ. {MARKS_MEAN}"
    )
    panels = [panel(name, curve) for name, curve in curves.items()]
    yield Figure("strength", "Each candidate's gain at each level, with its interval", panels, columns=4)
    yield Grid(["candidate", "what it does", "gain", "runs"], rows, "What each level means")
    yield Note(
        "The search looks for a good whole and seldom proves each part, and the same scores chose its pick, so take "
        "these intervals as a guide. ablate study tests the parts one by one.",
        "Unclear does not mean useless.",
    )


def trade(study: Study) -> Iterator[Block]:
    """Each condition against clean audio, or against the first if a script names its own."""
    found, units, advised = study.found.ladders, study.units, study.decision.advised
    conditions = sorted(filter(found.is_modelled, study.found.conditions), key=lambda name: name != "clean")
    if len(conditions) < 2 or not _advised_levels(study):
        return
    (clean, *degraded), scores = conditions, {name: found.levelled_scores(name) for name in conditions}

    def mark(arm: str, condition: str) -> Series:
        x, y = (units.shown_score(found.expected(found.levels(arm) or {}, name)) for name in (clean, condition))
        style = "advised" if arm == advised else "baseline" if arm == BASELINE else "other"
        return Series(style, [(x, Point(y, label=study.titled(arm)))], study.titled(arm))

    def panel(condition: str) -> Lines:
        runs = zip(found.runs["arm"], scores[clean], scores[condition], strict=True)
        dots = [
            (units.shown_score(x), Point(units.shown_score(y), label=arm)) for arm, x, y in runs if math.isfinite(x)
        ]
        marks = [mark(arm, condition) for arm in study.found.confirmation.arms]
        title, unit = (units.titled(f"{name} {study.metric}") for name in (condition, clean))
        return Lines(title, unit, [Series("scatter", dots), *marks], width=340, height=290)

    best = "top right" if found.criteria.higher_is_better else "bottom left"
    yield Note(
        f"Each dot is a run of the search on validation, and the {best} is best. The larger marks are the search's "
        "estimates for the finalists, with a ring for the advised one. If the best runs in another condition are "
        f"not the best on {clean} audio, you must trade one for the other: tune with guard.{clean} to limit the loss, "
        f"or give target other weights.{LEVELLED if found.folds > 1 else ''}"
    )
    yield Figure("trade", f"Each run's score in the other conditions against {clean}", list(map(panel, degraded)))


def progress(study: Study) -> Iterator[Block]:
    found, units = study.found.ladders, study.units
    if not (found.ladders and answer.has_searched(study)):
        return
    numbered = enumerate(zip(found.runs["arm"], found.levelled_scores(), strict=True), start=1)
    dots = [(at, Point(units.shown_score(score), label=arm)) for at, (arm, score) in numbered if math.isfinite(score)]
    if not dots:
        return
    best = list(accumulate((dot.value for _, dot in dots), max if found.criteria.higher_is_better else min))
    split = f"{found.folds} validation folds in turn" if found.folds > 1 else "the validation split"
    yield Note(
        f"The search made {count(len(found.runs), 'run')}, and scored {study.objective} on {split}. Its best "
        f"score came at run {dots[best.index(best[-1])][0]}. Luck flatters that score, so its pick comes from a model "
        "of all the runs. If the line still moves near its end, a larger budget may find more."
        f"{LEVELLED if found.folds > 1 else ''}"
    )
    line = [(at, Point(value)) for (at, _), value in zip(dots, best, strict=True)]
    series = [Series("scatter", dots, "a run"), Series("main", line, "best so far")]
    if plain := [dot.value for _, dot in dots if dot.label == BASELINE]:
        series.append(Series("reference", [(at, Point(fmean(plain))) for at in (1, len(found.runs))], BASELINE))
    panel = Lines(
        f"validation {units.titled(study.objective)}", "runs of the budget spent", series, width=380, height=280
    )
    yield Figure("search", "The score of each run of the search, in order, and the best so far", [panel])


def _advised_levels(study: Study) -> Levels | None:
    """None where there is no advice, or no search to say anything of it."""
    found, advised = study.found.ladders, study.decision.advised
    return found.levels(advised) if advised and found.is_modelled() else None
