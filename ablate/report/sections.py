"""The evidence behind the answer, section by section. A section with nothing to show is left out."""

import json
import math
import shlex
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from ablate.analysis import BASELINE, Comparison, Criteria, Effect
from ablate.report import cautions, figures, pairs, usage
from ablate.report.document import Block, Cell, Code, Note, Section, Table, sections_of
from ablate.report.findings import Findings
from ablate.report.wording import UNKNOWN, Units, count

MOST_CLASSES = 30
PHASES = {"pilot": "pilot", "search": "search", "confirm": "confirmation", "budget": "longer training"}


def sections(found: Findings, clips_of: usage.ClipsOf | None) -> list[Section]:
    judged = found.learnt and bool(found.ranked)
    return sections_of(
        {
            "Listen": usage.listen(clips_of, found.recipe, f"the recipe, {found.recipe}"),
            "Effects": _effects(found) if judged else (),
            "Pairs": pairs.section(found) if judged else (),
            "The path to the recipe": _path(found) if judged else (),
            "Confirmation": _confirmation(found),
            "Longer training": _longer(found) if judged else (),
            "What could mislead": cautions.further(found),
            "Learning curves": _curves(found),
            "Classes": _classes(found) if judged else (),
            "Parameters and runs": _runs(found),
            "Method": _method(found),
        }
    )


def _effects(found: Findings) -> Iterator[Block]:
    units = found.units
    yield Note(
        f"Each gain is {found.comparison.meaning}, and a positive one is better. A condition's {units.level} intervals "
        f"hold all at once. The shaded band is the margin, the smallest gain worth having: "
        f"{units.size(found.analysis.margin)} in {found.study.target}."
    )
    yield figures.effects(found)
    if found.comparison.plots_strength:
        yield figures.strength(found)
    columns = [{effect.arm: effect for effect in analysis.gains} for analysis in found.analyses.values()]
    rows: list[list[Cell | str]] = [
        [
            effect.arm,
            *(_gain(units, column[effect.arm]) if effect.arm in column else UNKNOWN for column in columns),
            str(effect.seeds),
            effect.why or cautions.more_seeds(effect),
        ]
        for effect in found.ranked
    ]
    baseline = [units.score(found.mean(BASELINE, condition=condition)) for condition in found.analyses]
    seeds = str(sum(map(math.isfinite, found.scores().get(BASELINE, {}).values())))
    header = ["arm", *found.analyses, "seeds", f"more seeds to settle {found.study.target}"]
    yield Table(header, [[BASELINE, *baseline, seeds, ""], *rows])


def _gain(units: Units, effect: Effect) -> Cell:
    return Cell(f"{units.gain(effect.gain)} {effect.verdict}", units.interval(effect.low, effect.high), effect.verdict)


def _path(found: Findings) -> Iterator[Block]:
    steps, units = found.study.conclusion.path, found.units
    if not steps:
        return
    source = f"{found.comparison.path_note} ".lstrip()
    yield Note(
        f"The best arm of each size is kept if it beats the recipe so far by more than the margin. {source}"
        "The best of several noisy scores is flattered, so these gains are not verdicts."
    )
    if found.comparison.plots_rounds:
        yield figures.path(found)
        yield Note("Small dots are the round's other arms. A hollow dot was not kept.")
    rows = [[step.arm, step.over, units.gain(step.gain) + units.suffix, "yes" if step.kept else "no"] for step in steps]
    yield Table(["best arm", "against", "gain", "kept"], rows)


def _confirmation(found: Findings) -> Iterator[Block]:
    units = found.units
    rows: list[list[Cell | str]] = [
        [condition, _gain(units, entry.effect), units.interval(entry.over_seeds.low, entry.over_seeds.high)]
        for condition, entry in found.confirmations.items()
        if entry.sampling
    ]
    if rows:
        yield Note(
            f"{found.recipe} against the baseline, on the test split and with seeds that the search never used. "
            "More seeds narrow only the part of the interval that comes from seeds; the rest takes more test data."
        )
        yield Table(["condition", "gain", "interval over seeds alone"], rows)


def _longer(found: Findings) -> Iterator[Block]:
    def holds(usual: Effect, longer: Effect) -> str:
        if "unclear" in (usual.verdict, longer.verdict):
            return "cannot tell"
        return "yes" if usual.verdict == longer.verdict else "no"

    if found.longer:
        units, multiple = found.units, found.study.epochs_multiple
        before, after = (units.amount(found.mean(BASELINE, phase)) for phase in ("search", "budget"))
        yield Note(f"Gains over the baseline, whose own {found.study.metric} went from {before} to {after}.")
        yield Table(
            ["arm", "usual epochs", f"{multiple}× the epochs" if multiple > 1 else "more epochs", "verdict holds"],
            [[a.arm, _gain(units, a), _gain(units, b), holds(a, b)] for a, b in found.longer],
        )


def _curves(found: Findings) -> Iterator[Block]:
    if not found.curves.empty and (figure := figures.curves(found)).panels:
        yield Note(f"{figure.description}. The dashed line is {found.comparison.reference}.")
        yield figure


def _classes(found: Findings) -> Iterator[Block]:
    if not found.class_effects:
        return
    units, arms = Units(Criteria(), percent=True), figures.extremes(found.ranked, 10)
    columns = {arm: {label: effects[arm] for label, effects in found.class_effects.items()} for arm in arms}
    if found.confirmed_class_effects:
        columns["recipe, on test"] = dict(found.confirmed_class_effects)
    scores, labels, metric = found.classes("search"), list(found.class_effects), found.study.class_metric
    text = (
        f"Change in each class's {metric} in {found.study.target}, in points. ▲ and ▼ mark the changes that are clear "
        "over seeds, allowing for the number of classes and arms; the rest may be noise."
    )
    if len(labels) > MOST_CLASSES:
        text += f" These are the {MOST_CLASSES} of {len(labels):,} classes that fell most under any arm."
        labels.sort(key=lambda label: min([0, *(e.gain for e in found.class_effects[label].values())]))

    def row(label: str) -> list[Cell | str]:
        effects = [column.get(label) for column in columns.values()]
        baseline = units.score(fmean(scores[label].get(BASELINE, {}).values() or [math.nan]))
        marks = {"helps": "helps", "hurts": "hurts"}
        return [
            label,
            baseline,
            *(Cell(units.gain(e.gain), verdict=marks.get(e.verdict, "")) if e else "" for e in effects),
        ]

    yield Note(text)
    yield Table(["class", f"baseline {metric}", *columns], [row(label) for label in labels[:MOST_CLASSES]])


def _runs(found: Findings) -> Iterator[Block]:
    study = found.study
    if study.parameters:
        rows = [
            [
                name,
                ", ".join(f"{key}={_value(value)}" for key, value in config.items()),
                f"{study.changed[name]:.0%}" if name in study.changed else UNKNOWN,
            ]
            for name, config in study.parameters.items()
        ]
        yield Table(["candidate", "parameters", "inputs changed"], rows)
    if not found.lost.empty:
        lost = found.lost.reindex(columns=["arm", "seed", "phase", "status", "error"]).itertuples(index=False)
        rows = [
            [arm, str(seed), PHASES[phase], status.replace("finished", "no score"), why if isinstance(why, str) else ""]
            for arm, seed, phase, status, why in lost
        ]
        yield Note("These runs are left out:")
        yield Table(["arm", "seed", "phase", "status", "error"], rows)

    links = defaultdict(list)
    for phase, arm, seed, link in found.runs.reindex(columns=["phase", "arm", "seed", "link"]).itertuples(index=False):
        links[phase, arm].append((str(seed), link if str(link).startswith(("http://", "https://")) else ""))
    means = [
        [
            arm,
            PHASES[phase],
            *(found.units.score(found.mean(arm, phase, condition)) for condition in found.conditions),
            Cell(links=seeds),
        ]
        for (phase, arm), seeds in links.items()
    ]
    yield Table(["arm", "phase", *found.conditions, "seeds"], means, f"Each arm's mean {study.metric}, and its seeds")
    if study.settings:
        settings = [[key, _value(value)] for key, value in study.settings.items()]
        yield Table(["setting", "value"], settings, folded="Settings that all runs share")
    if study.experiment:
        command = f"ablate ui {shlex.quote(study.experiment)}" * (not study.from_python)
        yield Note(f"The runs are in the MLflow experiment {study.experiment}, by their ids in runs.csv.", "", command)


def _value(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _method(found: Findings) -> Iterator[Block]:
    study, criteria = found.study, found.criteria
    if study.command and study.from_python:
        yield from (Note("", "Made with:"), Code(study.command, "python"))
    elif study.command:
        yield Note("", "Made with:", study.command)
    if study.data:
        yield Code("\n".join(study.data), "text")
    if study.model:
        yield Note("Arms differ in augmentation alone, and only the training split is augmented.", "Runs.")
    looks = f", and between {count(criteria.looks, 'look')} at the scores" if criteria.looks > 1 else ""
    method = found.comparison.method
    if criteria.paired and method == Comparison.method:
        method += " Where enough runs share their seeds, luck that a seed brings to all arms is taken out first."
    if criteria.folds > 1:
        method = (
            f"The search's runs rotate through {criteria.folds} validation folds, by their seed. A gain is a mean over "
            "the folds, and how much it varies between them gives its error, widened because their training sets "
            "overlap. The test split does not rotate."
        )
    yield Note(
        f"{method} The intervals are Student's t. "
        f"The {100 * (1 - criteria.level):g}% chance of any error in a table is "
        f"split between its intervals (Bonferroni){looks}.",
        "Intervals.",
    )
    yield Note(
        "An arm helps if its interval lies above 0 and hurts if it lies below. It has no effect if the interval holds "
        f"0 and lies inside the margin, {found.units.size(found.analysis.margin)}. Anything else is unclear.",
        "Verdicts.",
    )
    logs = " On the ratio scale their gains are natural logarithms of ratios." if found.units.ratio else ""
    yield Note(
        f"runs.csv, effects.csv and interactions.csv hold the numbers, in the metric's own units.{logs}", "Files."
    )
