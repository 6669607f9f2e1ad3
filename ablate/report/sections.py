"""The evidence behind the answer, section by section. A section with nothing to show is left out."""

import json
import math
import shlex
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from ablate.analysis.arms import BASELINE, DEFAULT
from ablate.analysis.comparisons import Comparison
from ablate.analysis.measurements import CONFIRM, LONGER, PILOT, SEARCH, SHARED
from ablate.report import answer, effects, figures, ladders, outcome, pairs, site
from ablate.report.document import Block, Cell, Code, Figure, Grid, Note, Section, sections_of
from ablate.report.hints import hints
from ablate.report.plots import Forest
from ablate.report.portable import without_folders
from ablate.report.study import Study
from ablate.report.usage import listen
from ablate.report.wording import UNKNOWN, count

PHASES = {PILOT: "pilot", SHARED: "shared models", SEARCH: "search", CONFIRM: "confirmation", LONGER: "longer training"}
LONGEST_LIST = 20  # a split's share of a folder of rooms can be hundreds of files, which the stored runs list


def sections(study: Study) -> list[Section]:
    found = study.found
    judged = found.learnt and bool(found.ranked)
    return sections_of(
        {
            "Listen": listen(study),
            "The site": site.section(study.site) if study.site else (),
            "Effects": effects.gains(study) if judged else (),
            "Pairs": pairs.section(study) if judged else (),
            "The path to the pick": effects.path(study) if judged else (),
            "The finalists": _finalists(study) if found.learnt and found.confirmation.has_scores else (),
            "Other models and settings": _relatives(study),
            "How strong each candidate should be": ladders.strength(study),
            "Clean against degraded audio": ladders.trade(study),
            "The search": ladders.progress(study),
            "Longer training": effects.longer(study) if judged else (),
            "What could mislead": hints(study),
            "Learning curves": effects.curves(study),
            "Classes": effects.classes(study) if found.learnt else (),
            "Parameters and runs": _runs(study),
            "Method": _method(study),
        }
    )


def _finalists(study: Study) -> Iterator[Block]:
    """Each against each. Two alone need no more than the table below the answer."""
    confirmation, units = study.found.confirmation, study.units
    sides = [(arm, over) for place, arm in enumerate(confirmation.arms) for over in confirmation.arms[:place]]
    if not (study.has_default and sides):
        return
    sides.sort(key=lambda both: study.decision.advised not in both)
    titles = [f"{study.titled(arm)} over {study.titled(over)}" for arm, over in sides]
    gains = {name: [confirmation.gain(*both, name) for both in sides] for name in outcome.rows_of(study)}
    panels = [
        Forest(
            title,
            units.labelled(f"gain in {study.metric}"),
            [figures.point_of(study, each[column], name) for name, each in gains.items()],
        )
        for column, title in enumerate(titles)
    ]
    yield Figure("gains", f"Each gain on {answer.scored_on(study)} with its interval and verdict, by condition", panels)
    if len(sides) > 1:
        yield Grid(["condition", *titles], [[name, *map(units.cell, each)] for name, each in gains.items()])
    levels = {arm: study.found.ladders.levels(arm) or {} for arm in confirmation.arms[1:]}
    rows = [
        [
            name,
            *(
                f"level {at[name]}: {without_folders(rungs.in_words[at[name] - 1])}" if at.get(name) else "off"
                for at in levels.values()
            ),
        ]
        for name, rungs in study.evidence.ladders.items()
    ]
    if rows and len(levels) > 1:
        yield Grid(["candidate", *map(study.titled, levels)], rows, "What each finalist holds")


def _relatives(study: Study) -> Iterator[Block]:
    names = list(study.evidence.finalists)

    def row(one: Study) -> list[Cell | str]:
        confirmation = one.found.confirmation
        return [
            f"{outcome.trained_with(one)}{' (this report)' if one is study else ''}",
            f"{one.objective} on {answer.scored_on(one)}",
            *(one.units.score(confirmation.score(arm)) for arm in names),
            *(one.units.cell(confirmation.gain(arm)) if one.found.learnt else "at chance" for arm in names[1:]),
        ]

    if study.relatives and DEFAULT in names and study.found.confirmation.has_scores:
        yield Note("The same finalists, trained again by ablate confirm. Each row has a report of its own.")
        header = [
            "settings",
            "score",
            *map(study.titled, names),
            *(f"gain of {study.titled(arm)}" for arm in names[1:]),
        ]
        yield Grid(header, [row(one) for one in [study, *study.relatives]])


def _runs(study: Study) -> Iterator[Block]:
    found, changed = study.found, study.evidence.changed
    if study.parameters and found.analyses:
        rows = [
            [
                name,
                study.in_words.get(name, ""),
                ", ".join(f"{key}={_value(value)}" for key, value in config.items()),
                f"{changed[name]:.0%}" if name in changed else UNKNOWN,
            ]
            for name, config in study.parameters.items()
        ]
        yield Grid(["candidate", "what it does", "parameters", "inputs changed"], rows)
    if not found.lost.empty:
        lost = found.lost.reindex(columns=["arm", "seed", "phase", "status", "error"]).itertuples(index=False)
        rows = [
            [arm, str(seed), PHASES[phase], status, without_folders(why) if isinstance(why, str) else ""]
            for arm, seed, phase, status, why in lost
        ]
        yield Note("These runs are left out:")
        yield Grid(["arm", "seed", "phase", "status", "error"], rows)

    links = defaultdict(list)
    runs = found.measured.by_run.reindex(columns=["phase", "arm", "held_out", "seed", "link"])
    for phase, arm, held_out, seed, link in runs.itertuples(index=False):
        label = f"{seed} ({held_out})" if phase == CONFIRM and held_out != "test" else str(seed)
        links[phase, arm].append((label, link if str(link).startswith(("http://", "https://")) else ""))
    means = [
        [
            arm,
            PHASES[phase],
            *(study.units.score(found.measured.mean(arm, phase, condition)) for condition in found.conditions),
            Cell(links=seeds),
        ]
        for (phase, arm), seeds in links.items()
    ]
    yield Grid(["arm", "phase", *found.conditions, "seeds"], means, f"Each arm's mean {study.metric}, and its seeds")
    if study.settings:
        settings = [[key, _value(value)] for key, value in study.settings.items()]
        yield Grid(["setting", "value"], settings, folded="Settings that all runs share")
    if (advised := study.decision.advised) != BASELINE and (command := study.train_commands.get(advised or "")):
        yield Note("To train with the recipe here:", command=command)
    if study.experiment:
        command = "" if study.from_python else f"ablate ui {shlex.quote(study.experiment)}"
        yield Note(f"The runs are in the MLflow experiment {study.experiment}, by their ids in runs.csv.", "", command)


def _value(value: Any) -> str:
    if isinstance(value, list | tuple) and len(value) > LONGEST_LIST:
        return f"{_value(value[:2])} and {len(value) - 2:,} more"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _method(study: Study) -> Iterator[Block]:
    found, units = study.found, study.units
    if study.command and study.from_python:
        yield from (Note("", "Made with:"), Code(study.command, "python"))
    elif study.command:
        yield Note("", "Made with:", study.command)
    if study.data:
        yield Code("\n".join(study.data), "text")
    if study.model:
        yield Note(
            f"Arms differ in augmentation alone, and only the training split is augmented.{_pilot(study)}", "Runs."
        )
    split = f"the {100 * (1 - found.criteria.level):g}% chance of any error"
    if found.analyses:
        method = found.comparison.method
        if found.cover == "folds" and method == Comparison.method:
            method = "A gain is a mean over the folds, and how much it varies between them gives its error."
        looks = f", and between {count(found.criteria.looks, 'look')} at the scores" if found.criteria.looks > 1 else ""
        cover = f"The intervals are Student's t, and cover {outcome.covered(study, found.cover)}."
        yield Note(f"{method} {cover} A table splits {split} between them (Bonferroni){looks}.", "Gains.")
    if found.confirmation.has_scores:
        is_flattered = found.confirmation.sets[1:] and (not study.has_default or answer.follows_search(study))
        joined = " The validation data also chose the pick, which flatters it a little." if is_flattered else ""
        yield Note(
            f"The finalists are trained on the same fresh seeds, and scored on "
            f"{answer.scored_on(study)}.{joined} What decides has a plain {units.level} interval, and the other "
            f"conditions split {split} between them.",
            "Confirmation.",
        )
    margin = f", {units.size(found.margin)}" if math.isfinite(found.margin) else ""
    yield Note(
        "An arm helps if its interval lies above 0 and hurts if it lies below. It has no effect if the interval holds "
        f"0 and lies inside the margin{margin}. Anything else is unclear.",
        "Verdicts.",
    )
    logs = " On the ratio scale gains are natural logarithms of ratios." if units.ratio else ""
    yield Note(f"The CSV files hold the numbers, in the metric's own units. A positive gain is better.{logs}", "Files.")


def _pilot(study: Study) -> str:
    shown = "{:.1%}" if study.percent else "{:.3g}"
    tried = ", ".join(f"{shown.format(error)} after {epochs}" for epochs, error in study.pilot_errors.items())
    evidence = f" An augmented pilot's validation error was {tried}." if tried else ""
    trials = f" The search's trials only continued an unaugmented model, for {count(study.trial_epochs, 'epoch')}."
    length = f" Every arm trained for {study.epochs} epochs.{evidence}" if study.epochs else ""
    return length + trials if study.trial_epochs else length
