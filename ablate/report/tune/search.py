"""What the search's runs show: each candidate's curve of strength, the trade between conditions, and the progress."""

import math
from collections.abc import Iterator
from itertools import accumulate
from statistics import fmean, median

from ablate.analysis import BASELINE, Effect
from ablate.report.document import Block, Cell, Figure, Note, Table
from ablate.report.plots import Lines, Point, Series
from ablate.report.tune import answer
from ablate.report.tune.findings import RECIPE, TuneFindings
from ablate.report.wording import MARKS_MEAN, count

FEWEST_RUNS = 4  # that finished, for a model worth drawing
LEVELLED = " Some folds are easier than others, so each dot is corrected for its fold."


def _is_modelled(found: TuneFindings) -> bool:
    finished = sum(map(math.isfinite, found.search_scores()))
    return found.tuning.searched and finished >= FEWEST_RUNS and bool(found.levels(RECIPE))


def strength(found: TuneFindings) -> Iterator[Block]:
    if not _is_modelled(found):
        return
    tuning, units, shown = found.tuning, found.units, found.units.shown_gain
    estimates, recipe = found.estimates(), found.levels(RECIPE) or {}
    curves: dict[str, list[tuple[float, Point]]] = {}
    rows: list[list[Cell | str]] = []
    for name, ladder in tuning.ladders.items():
        tried = found.search_runs[f"level.{name}"].value_counts()
        curves[name] = [(0, Point(0))]
        for level, words in enumerate(ladder[: max(int(tried.index.max()), recipe[name])], start=1):
            e = Effect(name, *estimates.gain({**recipe, name: level}, {**recipe, name: 0}, tuning.level), 0, 0)
            curves[name].append((level, Point(shown(e.gain), shown(e.low), shown(e.high), words, e.verdict)))
            title = f"{name} at level {level}" + ", in the recipe" * (level == recipe[name])
            rows.append([title, words, units.cell(e.gain, e.low, e.high, e.verdict), str(tried.get(level, 0))])
    # Every axis covers the typical curve. One axis for all would flatten them beside a candidate that does great harm.
    extents = [
        [value for _, point in curve for value in point.extent if math.isfinite(value)] for curve in curves.values()
    ]
    span = [median(map(min, extents)), median(map(max, extents))]

    def panel(name: str, curve: list[tuple[float, Point]]) -> Lines:
        chosen = Point(curve[recipe[name]][1].value, label="in the recipe")
        zero = Series("reference", [(level, Point(0)) for level, _ in curve])
        series = [zero, Series("main", curve), Series(RECIPE, [(recipe[name], chosen)])]
        return Lines(
            name, "level of strength", series, {level: f"{level}" if level else "off" for level, _ in curve}, span
        )

    yield Note(
        f"What each candidate gains at each strength, against leaving it off, while the rest of the recipe stays as it "
        f"is. A ring marks the recipe's choice. These are the search's estimates of {answer.metric_of(found)} on "
        f"validation. {units.gains_are}, and the axes differ. {MARKS_MEAN}"
    )
    panels = [panel(name, curve) for name, curve in curves.items()]
    yield Figure("strength", "Each candidate's gain at each strength, with its interval", panels, columns=4)
    yield Table(["candidate", "what it does", "gain", "runs"], rows, "What each level means")
    yield Note(
        "The search looks for a good whole and seldom proves each part. ablate study tests the parts one by one.",
        "Unclear does not mean useless.",
    )


def trade(found: TuneFindings) -> Iterator[Block]:
    """Each condition against clean audio, or against the first if a script names its own."""
    tuning, units = found.tuning, found.units
    scores = {name: found.levelled_scores(name) for name in sorted(found.conditions, key=lambda name: name != "clean")}
    scores = {name: each for name, each in scores.items() if sum(map(math.isfinite, each)) >= FEWEST_RUNS}
    if len(scores) < 2 or not _is_modelled(found):
        return
    (clean, *degraded), models = scores, {name: found.estimates(name) for name in scores}

    def estimate(arm: str, condition: str) -> float:
        return units.shown_score(found.criteria.sign * models[condition].score(found.levels(arm) or {}))

    def panel(condition: str) -> Lines:
        runs = zip(found.search_runs["arm"], scores[clean], scores[condition], strict=True)
        dots = [
            (units.shown_score(x), Point(units.shown_score(y), label=arm)) for arm, x, y in runs if math.isfinite(x)
        ]
        arms = [arm for arm in found.arms if found.levels(arm)]
        marks = [Series(arm, [(estimate(arm, clean), Point(estimate(arm, condition), label=arm))], arm) for arm in arms]
        title, unit = (units.titled(f"{name} {tuning.metric}") for name in (condition, clean))
        return Lines(title, unit, [Series("scatter", dots), *marks], width=340, height=290)

    best = "top right" if tuning.higher_is_better else "bottom left"
    yield Note(
        f"Each dot is a run of the search on validation, and the {best} is best. The larger marks are the search's "
        f"estimates for the confirmed arms. If the best runs in another condition are not the best on {clean} audio, "
        f"you must trade one for the other: tune with guard.{clean} to limit the loss, or give target other weights."
        + LEVELLED
        * (tuning.folds > 1)
    )
    yield Figure("trade", f"Each run's score in the other conditions against {clean}", list(map(panel, degraded)))


def progress(found: TuneFindings) -> Iterator[Block]:
    tuning, units, runs = found.tuning, found.units, found.search_runs
    numbered = enumerate(zip(runs["arm"], found.levelled_scores(), strict=True), start=1)
    dots = [(at, Point(units.shown_score(score), label=arm)) for at, (arm, score) in numbered if math.isfinite(score)]
    if not dots:
        return
    best = list(accumulate((dot.value for _, dot in dots), max if tuning.higher_is_better else min))
    split = f"{tuning.folds} validation folds in turn" if tuning.folds > 1 else "the validation split"
    minutes = runs["seconds"].sum() / 60 if "seconds" in runs else 0
    spent = count(len(runs), "run") + f" in {minutes:,.0f} minutes of training" * bool(minutes >= 2)
    yield Note(
        f"The search made {spent}, and "
        f"scored {tuning.metric} on {split}, taking {answer.objective(found)}. Its best score came at run "
        f"{dots[best.index(best[-1])][0]}. Luck flatters that score, so the recipe is picked by a model of all the "
        "runs. If the line still moves near its end, a larger budget may find more." + LEVELLED * (tuning.folds > 1)
    )
    line = [(at, Point(value)) for (at, _), value in zip(dots, best, strict=True)]
    series = [Series("scatter", dots, "a run"), Series("main", line, "best so far")]
    if plain := [dot.value for _, dot in dots if dot.label == BASELINE]:
        series.append(Series("reference", [(at, Point(fmean(plain))) for at in (1, len(runs))], BASELINE))
    title = f"validation {units.titled(answer.metric_of(found))}"
    panel = Lines(title, "runs of the budget spent", series, width=380, height=280)
    yield Figure("search", "The score of each run of the search, in order, and the best so far", [panel])
