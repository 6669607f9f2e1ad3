"""The sections on a design's gains: in each condition, on the way to the pick, in longer training and by class."""

import math
from collections.abc import Iterator

from ablate.analysis.arms import BASELINE, parts_of
from ablate.analysis.criteria import Criteria
from ablate.analysis.measurements import CONFIRM, LONGER, SEARCH
from ablate.analysis.verdicts import Effect
from ablate.report import answer, figures
from ablate.report.document import Block, Cell, Grid, Note
from ablate.report.hints import more_seeds
from ablate.report.study import Study
from ablate.report.wording import UNKNOWN, Units, listing

MOST_CLASSES = 30


def gains(study: Study) -> Iterator[Block]:
    found, units = study.found, study.units
    yield Note(
        f"Each gain is {found.comparison.meaning}, and a positive one is better. A condition's {units.level} intervals "
        f"hold all at once. The shaded band is the margin, the smallest gain worth having: "
        f"{units.size(found.margin)} in {found.target}."
    )
    yield figures.effects(study)
    if found.comparison.plots_strength:
        yield figures.strength(study)
    columns = [{effect.arm: effect for effect in analysis.gains} for analysis in found.analyses.values()]
    rows: list[list[Cell | str]] = [
        [
            effect.arm,
            *(units.cell(column[effect.arm], worded=True) if effect.arm in column else UNKNOWN for column in columns),
            str(effect.seeds),
            effect.why or more_seeds(effect),
        ]
        for effect in found.ranked
    ]
    if study.gains_are_over_baseline:  # otherwise its score would seem to be what the gains add to
        scores = [units.score(found.measured.mean(BASELINE, SEARCH, condition)) for condition in found.analyses]
        seeds = sum(map(math.isfinite, found.measured.scores().get(BASELINE, {}).values()))
        rows.insert(0, [BASELINE, *scores, str(seeds), ""])
    header = ["arm", *found.analyses, "seeds", f"more seeds to settle {found.target}"]
    width = len(header) if any(row[-1] for row in rows) else -1
    yield Grid(header[:width], [row[:width] for row in rows])


def path(study: Study) -> Iterator[Block]:
    found, units = study.found, study.units
    if not found.path:
        return
    if found.comparison.fitted:  # its steps would be further figures for gains that have one already
        steps = [sorted(set(parts_of(step.arm)) - set(parts_of(step.over))) for step in found.path if step.kept]
        added = ", then ".join(f"{listing(parts)}{' together' if parts[1:] else ''}" for parts in steps)
        yield Note(f"The fitted model adds what gains more than the margin: {added or 'nothing does'}.")
        return
    yield Note(
        "The best arm of each size is kept if it beats the pick so far by more than the margin. The best of several "
        "noisy scores is flattered, so these gains are not verdicts."
    )
    if found.comparison.plots_rounds:
        yield figures.path(study)
        yield Note("Small dots are the round's other arms. A hollow dot was not kept.")
    rows = [
        [step.arm, step.over, units.gain(step.gain) + units.suffix, "yes" if step.kept else "no"] for step in found.path
    ]
    yield Grid(["best arm", "against", "gain", "kept"], rows)


def longer(study: Study) -> Iterator[Block]:
    def holds(usual: Effect, longer: Effect) -> str:
        if "unclear" in (usual.verdict, longer.verdict):
            return "cannot tell"
        return "yes" if usual.verdict == longer.verdict else "no"

    if study.found.longer:
        units, multiple = study.units, study.epochs_multiple
        before, after = (units.amount(study.found.measured.mean(BASELINE, phase)) for phase in (SEARCH, LONGER))
        yield Note(f"Gains over the baseline, whose own {study.metric} went from {before} to {after}.")
        yield Grid(
            ["arm", "usual epochs", f"{multiple}× the epochs" if multiple > 1 else "more epochs", "verdict holds"],
            [
                [a.arm, units.cell(a, worded=True), units.cell(b, worded=True), holds(a, b)]
                for a, b in study.found.longer
            ],
        )


def curves(study: Study) -> Iterator[Block]:
    if not study.found.curves.empty and (figure := figures.curves(study)).panels:
        yield Note(f"{figure.description}. The dashed line is {study.found.comparison.reference}.")
        yield figure


def classes(study: Study) -> Iterator[Block]:
    """Each table has the baseline's scores on the very runs that its changes are set against."""
    found, advised = study.found, study.decision.advised or BASELINE
    if advised != BASELINE and found.confirmation.has_scores:
        yield from _class_table(study, CONFIRM, {advised: "the recipe"}, f"on {answer.scored_on(study)}")
    if found.ranked and study.gains_are_over_baseline:
        yield from _class_table(
            study, SEARCH, {arm: arm for arm in figures.extremes(found.ranked, 10)}, "on validation"
        )


def _class_table(study: Study, phase: str, titles: dict[str, str], where: str) -> Iterator[Block]:
    units, baselines = Units(Criteria(), percent=True), study.found.class_baselines(phase)
    changes = study.found.class_gains(phase, list(titles))
    labels = list(changes)
    text = (
        f"Change in each class's {study.class_metric} in {study.found.conditions[0]}, {where}, in points. ▲ and ▼ mark "
        "those that stand out from the luck of runs, allowing for their number."
    )
    if len(labels) > MOST_CLASSES:
        text += f" These are the {MOST_CLASSES} of {len(labels):,} classes that fell most."
        labels.sort(key=lambda label: min([0, *(effect.gain for effect in changes[label].values())]))

    def row(label: str) -> list[Cell | str]:
        baseline = baselines.get(label, math.nan)
        marks = (Cell(units.gain(e.gain), verdict=units.cell(e).verdict) for e in changes[label].values())
        return [label, units.score(baseline), *marks]

    if labels:
        header = ["class", f"baseline {study.class_metric}", *titles.values()]
        yield Grid(header, [row(label) for label in labels[:MOST_CLASSES]], caption=text)
