"""The evidence behind a tune's answer, section by section. A section with nothing to show is left out."""

from collections.abc import Iterator

from ablate.analysis import BASELINE
from ablate.report import cautions, usage
from ablate.report import sections as study_sections
from ablate.report.document import Block, Cell, Code, Figure, Note, Section, Table, sections_of
from ablate.report.plots import Forest, Point
from ablate.report.tune import answer, search
from ablate.report.tune.findings import ARMS, DEFAULT, RECIPE, TuneFindings
from ablate.report.wording import few_validation_groups

FIGURE_NAMES = ("gains", "strength", "trade", "search")


def sections(found: TuneFindings, clips_of: usage.ClipsOf | None) -> list[Section]:
    arm = found.featured
    return sections_of(
        {
            "Listen": usage.listen(clips_of, arm if found.words(arm) else None, found.names[arm]),
            f"Gains on the {found.tuning.final_split} split": _gains(found) if found.tested else (),
            "Other models and settings": _others(found),
            "How strong each candidate should be": search.strength(found),
            "Clean against degraded audio": search.trade(found),
            "The search": search.progress(found),
            "What could mislead": _further_cautions(found),
            "Runs": study_sections._runs(found.as_study) if len(found.runs) else (),
            "Method": _method(found),
        }
    )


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
    units, panels = found.units, []
    for arm, over in found.comparisons:
        effects = {condition: found.gain(arm, over, condition) for condition in found.rows}
        shown = units.shown_gain
        points = [Point(shown(e.gain), shown(e.low), shown(e.high), name, e.verdict) for name, e in effects.items()]
        panels.append(Forest(f"{arm} over {over}", units.labelled(f"gain in {found.tuning.metric}"), points))
    if panels:
        split = found.tuning.final_split
        yield Figure("gains", f"Each gain on the {split} split with its interval and verdict, by condition", panels)
    if len(panels) > 1:
        yield answer.gains(found, found.comparisons, with_scores=False)
    if found.featured != DEFAULT and found.tuning.default and not found.same(DEFAULT, RECIPE):
        yield answer.in_words(found, DEFAULT)


def _others(found: TuneFindings) -> Iterator[Block]:
    def row(one: TuneFindings) -> list[Cell | str]:
        effects = [one.gain(RECIPE, over) for over in (BASELINE, DEFAULT)]
        return [
            answer.trained_with(one) + " (this report)" * (one is found),
            f"{one.tuning.final_split} {answer.metric_of(one)}",
            *(one.units.score(one.score(arm)) for arm in ARMS),
            *(one.units.cell(e.gain, e.low, e.high, e.verdict) for e in effects),
        ]

    if found.others:
        yield Note("The same three arms, trained again by ablate confirm. Each row has a report of its own.")
        header = ["settings", "score", *ARMS, "recipe over baseline", "recipe over default"]
        yield Table(header, [row(one) for one in [found, *found.others]])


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
            "Costs and curves of strength come from the search's model of the validation scores. Their intervals are "
            "widened for the number of candidates, but the same scores chose the recipe, so take them as a guide: "
            "one of them may well miss.",
            "Parts.",
        )
    yield Note(
        "confirmation.csv, parts.csv and runs.csv hold the numbers, in the metric's own units. A positive gain is "
        "better, also for an error rate.",
        "Files.",
    )
