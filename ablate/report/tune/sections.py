"""The evidence behind a tune's answer, section by section. A section with nothing to show is left out."""

import json
import math
from collections.abc import Iterator
from itertools import accumulate

from ablate.analysis import BASELINE, tidy
from ablate.report import cautions
from ablate.report import sections as study_sections
from ablate.report.document import Block, Cell, Code, Figure, Note, Section, Table
from ablate.report.plots import Forest, Lines, Point, Series
from ablate.report.tune import answer
from ablate.report.tune.findings import DEFAULT, RECIPE, TuneFindings
from ablate.report.wording import count, few_validation_groups

FIGURE_NAMES = ("gains", "parts", "search")
MARKS_MEAN = "▲ marks a clear gain and ▼ a clear loss."


def sections(found: TuneFindings) -> list[Section]:
    blocks = {
        f"Gains on the {found.tuning.final_split} split": _gains(found) if found.tested else (),
        "Parts": _parts(found) if len(found.parts) else (),
        "Use it": _use(found),
        "The default": _default(found),
        "The search": _search(found),
        "What could mislead": _further_cautions(found),
        "Runs": study_sections._runs(found.as_study) if len(found.runs) else (),
        "Method": _method(found),
    }
    return [section for title, some in blocks.items() if (section := Section(title, list(some))).blocks]


def urgent(found: TuneFindings) -> list[Note]:
    """The cautions that belong beside the answer, also in the terminal."""
    checks = [cautions._alerts, cautions._unfinished, cautions._lost_runs, cautions._synthetic]
    notes = [note for check in checks for note in check(found.as_study)]
    return notes + [Note(found.tuning.cut_short)] * bool(found.tuning.cut_short)


def _further_cautions(found: TuneFindings) -> Iterator[Note]:
    tuning = found.tuning
    if found.tested and tuning.has_test_split:
        yield Note(
            "The intervals cover the luck of training seeds, not the choice of test examples or speakers. "
            "On other recordings the gain may differ by more than they show.",
            "The test split is a sample too.",
        )
    if len(found.parts) and (text := few_validation_groups(tuning.groups, tuning.group_word, tuning.folds)):
        yield Note(text, f"The recipe and its parts were chosen on these {tuning.group_word}.")
    yield from cautions._model(found.as_study)
    yield from cautions._warnings(found.as_study)


def _gains(found: TuneFindings) -> Iterator[Block]:
    yield Note(answer.gains_heading(found) + f" {MARKS_MEAN}" * bool(found.comparisons))
    yield answer.gains(found, found.comparisons)
    yield from answer.guards(found)
    panels = []
    for arm, over in found.comparisons:
        effects = {condition: found.gain(arm, over, condition) for condition in found.rows}
        points = [_point(found, name, e.gain, e.low, e.high, e.verdict) for name, e in effects.items()]
        panels.append(Forest(f"{arm} over {over}", _unit(found, "gain"), points, (0, 0)))
    if panels:
        split = found.tuning.final_split
        yield Figure("gains", f"Each gain on the {split} split with its interval and verdict, by condition", panels)


def _parts(found: TuneFindings) -> Iterator[Block]:
    yield Note(answer.parts_heading(found))
    yield answer.parts(found)
    points = [_point(found, str(name), *rest) for name, _, *rest in found.parts.itertuples(index=False)]
    panel = Forest("removing each part", _unit(found, "cost"), points, (0, 0))
    yield Figure("parts", "What removing each part would cost, with its interval and verdict", [panel])
    yield Note(
        "The search looks for a good whole and seldom proves each part. A negative cost means that the recipe may do "
        "better without the part. To test the parts one by one, run ablate study.",
        "Unclear does not mean useless.",
    )


def _use(found: TuneFindings) -> Iterator[Block]:
    paths = {RECIPE: found.tuning.recipe_path, DEFAULT: found.tuning.default_path}
    if found.advised in paths:
        yield Note(f"Load {answer.NAMES[found.advised]} in your own code:")
        load = f"recipe = Compose.load({json.dumps(paths[found.advised], ensure_ascii=False)})"
        yield Code(f"from ablate.augment import Compose\n{load}", "python")


def _default(found: TuneFindings) -> Iterator[Block]:
    tuning = found.tuning
    if tuning.default and not found.same(DEFAULT, RECIPE):
        preset = f"{tuning.preset} preset".strip()
        yield Note(f"What you get without a search: the {preset}, limited to the candidates. It is in default.yaml.")
        yield Table(["part", "what it does"], list(tuning.default.items()))


def _search(found: TuneFindings) -> Iterator[Block]:
    tuning, runs, scores = found.tuning, found.search_runs, found.scores(phase="search")
    if runs.empty:
        return
    split = f"{tuning.folds} validation folds in turn" if tuning.folds > 1 else "the validation split"
    yield Note(
        f"The search made {count(len(runs), 'run')}, and scored {tuning.metric} on {split}, taking "
        f"{answer.objective(found)}. The recipe is the pick of a model of all the runs. It need not be the best run, "
        "whose score is flattered by luck."
    )
    dots = [
        (number, Point(found.units.shown_score(score), label=arm))
        for number, (arm, seed) in enumerate(zip(runs["arm"], runs["seed"], strict=True), start=1)
        if math.isfinite(score := scores.get(tidy(arm), {}).get(seed, math.nan))
    ]
    if dots:
        best = accumulate((dot.value for _, dot in dots), max if tuning.higher_is_better else min)
        line = [(number, Point(value)) for (number, _), value in zip(dots, best, strict=True)]
        title = f"validation {found.units.titled(tuning.metric)}, and the best so far"
        panel = Lines(title, "run", [Series("scatter", dots), Series("main", line)], width=520, height=260)
        yield Figure("search", "The score of each run of the search, in order, and the best so far", [panel])
    if tuning.ladders:
        yield _ladders(found)


def _ladders(found: TuneFindings) -> Table:
    runs, recipe = found.search_runs, found.tuning.recipe
    chosen = dict(zip(found.parts["name"], found.parts["level"], strict=True))
    rows: list[list[Cell | str]] = []
    for name, ladder in found.tuning.ladders.items():
        tried = runs[f"level.{name}"].value_counts() if f"level.{name}" in runs else {}
        for level, words in enumerate(["off", *ladder]):
            picked = recipe is not None and level == chosen.get(name, None if name in recipe else 0)
            rows.append([name * (level == 0), str(level), words, str(tried.get(level, 0)), "yes" * picked])
    return Table(["candidate", "level", "what it does", "runs", "in the recipe"], rows, "The strengths on offer")


def _method(found: TuneFindings) -> Iterator[Block]:
    tuning, units = found.tuning, found.units
    if tuning.command and found.as_study.study.from_python:
        yield from (Note("", "Made with:"), Code(tuning.command, "python"))
    elif tuning.command:
        yield Note("", "Made with:", tuning.command)
    if tuning.data:
        yield Code("\n".join(tuning.data), "text")
    yield Note(
        f"The {BASELINE}, the default and the recipe are trained on the same seeds, which the search never used, and "
        f"a gain is the mean of their differences, seed by seed. The objective has a plain {units.level} paired t "
        f"interval, and decides. In each comparison the conditions split the {100 * (1 - tuning.level):g}% chance of "
        "an error between them (Bonferroni), and a guard is judged by its condition's interval.",
        "Intervals.",
    )
    if len(found.parts):
        yield Note(
            "Costs come from the search's model of the validation scores. Their intervals are widened for the number "
            "of parts, but the same scores chose the parts, so take them as a guide: one of them may well miss.",
            "Parts.",
        )
    yield Note(
        "confirmation.csv, parts.csv and runs.csv hold the numbers, in the metric's own units. A positive gain is "
        "better, also for an error rate.",
        "Files.",
    )


def _point(found: TuneFindings, label: str, value: float, low: float, high: float, verdict: str) -> Point:
    shown = found.units.shown_gain
    return Point(shown(value), shown(low), shown(high), label, verdict)


def _unit(found: TuneFindings, what: str) -> str:
    return ", ".join(filter(None, [f"{what} in {found.tuning.metric}", found.units.suffix.strip()]))
