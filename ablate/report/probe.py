"""A probe's report: its weak points in physical units, what it says of the labels, and a first recipe."""

import math
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ablate.analysis.arms import RECIPE
from ablate.analysis.decision import Decision
from ablate.analysis.stresses import ENOUGH_GROUPS, Break, Measured, Scale, Stresses
from ablate.profiles import Profile
from ablate.records import About, RunRecord
from ablate.report import site
from ablate.report.cautions import DOUBTS
from ablate.report.document import Block, Bullets, Cell, Code, Figure, Grid, Note, Page, Sample, sections_of
from ablate.report.output import Report, csv_text
from ablate.report.plots import Lines, Point, Series
from ablate.report.portable import relative, without_folders
from ablate.report.usage import HOLDS_AUDIO, loading
from ablate.report.wording import Units, count, listing

ERRORS = {"wer": "word errors", "cer": "character errors"}
LESSONS = {"learnt": "yes", "changes labels": "no: labels change", "hides labels": "no: too little is left"}
MOST_NAMED = 3  # weak points in the answer's first sentence, and classes for each
FEW_CLIPS = 50
BAR_ROOM = 0.2  # as a share of the range of the scores


@dataclass(frozen=True, eq=False)
class Probe:
    """All that a probe's report is made from."""

    name: str
    found: Stresses
    scales: Mapping[str, Scale]
    metric: str
    baseline: RunRecord
    runs: Sequence[RunRecord]
    command: str
    advice: Mapping[str, str]  # what each part of the recipe does
    recipe: Mapping[str, Any] | None
    recipe_path: str
    finished: bool
    site: Profile | None
    flips: Sequence[Sample] | None  # None: they were not asked for

    @property
    def about(self) -> About:
        return self.baseline.about

    @property
    def is_own_model(self) -> bool:
        return "predictor" in self.baseline.config

    @property
    def is_labelled(self) -> bool:
        return self.about.get("labelled", True)

    @cached_property
    def units(self) -> Units:
        scores = pd.Series(
            [each.score for curve in [[self.found.clean], *self.found.curves.values()] for each in curve]
        )
        return Units.of(self.found.criteria, self.about["percent"], scores, self.about["units"].get(self.metric, ""))

    @property
    def weak_points(self) -> list[Break]:
        return [each for each in self.found.breaks if each.is_clear]

    def bounds(self, measured: Measured) -> tuple[float, float]:
        reach, has_ceiling = self.found.reach((1, measured)), self.units.percent and self.metric not in ERRORS
        if self.units.percent and not reach:  # clips that all agree leave room for three in as many more
            reach = 3 / len(measured.influence.values)
        floor = 0 if self.units.percent or not self.found.criteria.higher_is_better else -math.inf
        return max(measured.score - reach, floor), min(measured.score + reach, 1 if has_ceiling else math.inf)


def build(probe: Probe) -> Report:
    found, curves = probe.found, _curves(probe)
    blocks: dict[str, Iterator[Block]] = {
        "Curves": _charts(probe),
        "Classes": _classes(probe),
        "Clips that flipped": _flips(probe),
        "The site": site.section(probe.site) if probe.site else iter(()),
        "Method": _method(probe),
    }
    page = Page(
        probe.name,
        _facts(probe),
        _answer(probe),
        [*_labels(probe), *_conditions(probe)],
        list(_cautions(probe)),
        list(_recipe(probe)),
        list(_ranking(probe)),
        sections_of(blocks),
    )
    columns = ["arm", "seed", "status", "error", "run_id", "seconds"]
    runs = pd.DataFrame(
        [without_folders([getattr(run, key) for key in columns]) for run in probe.runs], columns=columns
    )
    files = page.files() | {"runs.csv": csv_text(runs), "curves.csv": csv_text(curves)}
    if not probe.finished or len(found.curves) < len(probe.scales):
        decision = Decision("failed" if probe.finished else "unfinished")
    else:
        decision = (
            Decision("unconfirmed", RECIPE if probe.recipe else None) if found.beats_chance else Decision("chance")
        )
    latex, none = curves.to_latex(index=False, escape=True, float_format="%.4f"), pd.DataFrame()
    return Report(page.as_terminal_text(), "", decision, files, runs, none, none, none, latex, curves)


def _curves(probe: Probe) -> pd.DataFrame:
    rows = [
        [
            group,
            level,
            probe.scales[group].settings[level - 1],
            each.score,
            *probe.bounds(each),
            probe.found.clean.score,
        ]
        for group, curve in probe.found.curves.items()
        for level, each in enumerate(curve, 1)
    ]
    return pd.DataFrame(rows, columns=["augmentation", "strength", "setting", "score", "low", "high", "clean"])


def _facts(probe: Probe) -> list[str]:
    direction = "higher" if probe.found.criteria.higher_is_better else "lower"
    model = without_folders(probe.about["model"]) if probe.is_own_model else "the reference model"
    return [f"{probe.metric}, {direction} is better", f"a probe of {model}", count(_clips(probe), "clip")]


def _clips(probe: Probe) -> int:
    return len(probe.found.clean.influence.values)


def _answer(probe: Probe) -> Note:
    found, units = probe.found, probe.units
    weak = sorted(probe.weak_points, key=lambda each: _cuts_words(probe, each))
    clean = f"On clean clips its {probe.metric} is {units.amount(found.clean.score)}"
    if not found.beats_chance:
        mend = "Check that its answers are spelt as the labels are, or add labels=false." * probe.is_own_model
        text = f"{clean}, and a guess reaches {units.amount(found.chance)}. So no weak point or recipe is claimed. "
        if not probe.is_labelled:
            return Note("Give clips on which they differ more, or labels.", "The model's answers are nearly all alike.")
        return Note(text + mend, "The model does not clearly beat a guess.")
    clean = f"{clean}." if probe.is_labelled else ""
    if not weak:
        return Note(f"At no strength that was tried is it clear that {_event(probe)}. {clean}", "No clear weak point.")
    first, *others = (_named_place(probe, each) for each in weak[:MOST_NAMED])
    also = f"Next {'are' if others[1:] else 'is'} {listing(others)}. " if others else ""
    mildest, strongest = (_setting(probe.scales[weak[0].group], end) for end in (weak[0].earliest, weak[0].latest))
    reach = f"The {units.level} interval runs from {mildest} to {strongest}. " * (weak[0].latest > 1)
    return Note(f"{reach}{also}{clean}", f"{_event(probe)[0].upper()}{_event(probe)[1:]} at {first}.")


def _cuts_words(probe: Probe, weak: Break) -> bool:
    return weak.group == "shift" and probe.metric in ERRORS


def _event(probe: Probe) -> str:
    """What it is for this model to break."""
    rule, bearable = probe.found.bearable
    if rule == "doubles":
        return f"{ERRORS.get(probe.metric, 'errors')} double"
    if rule == "halves":
        return "half of the lead over a guess is lost"
    if not probe.is_labelled and probe.metric in ("accuracy", *ERRORS):
        return f"{bearable:.0%} of the {ERRORS.get(probe.metric, 'answer').split()[0]}s change"
    return f"{probe.metric} worsens by {probe.units.size(bearable)}"


def _place(probe: Probe, weak: Break) -> str:
    setting = _setting(probe.scales[weak.group], weak.level)
    return f"{setting} or milder" if weak.level == 1 else setting


def _setting(scale: Scale, level: float) -> str:
    if not level:
        return "below the mildest strength"
    return scale.template.format(_value(scale, level)) if scale.template else scale.settings[math.ceil(level) - 1]


def _named_place(probe: Probe, weak: Break) -> str:
    place = _place(probe, weak)
    return place if weak.group in place.replace(" ", "") else f"{place} ({weak.group})"


def _value(scale: Scale, level: float) -> str:
    value = np.interp(level, np.arange(1, len(scale.values) + 1), scale.values)
    return f"{float(f'{value:.2g}'):g}".replace("-", "−")


def _interval(probe: Probe, weak: Break) -> str:
    scale = probe.scales[weak.group]
    first = _value(scale, weak.earliest) if weak.earliest else "milder"
    ends = f"{first} to {_value(scale, weak.latest) if weak.is_clear else 'never'}"
    return ends if scale.template else f"strength {ends}"


def _ranking(probe: Probe) -> Iterator[Block]:
    found, units = probe.found, probe.units
    broken = [each for each in found.breaks if math.isfinite(each.level)]
    rows: list[list[Cell | str]] = [
        [
            each.group,
            Cell(_place(probe, each), verdict="hurts" if each.is_clear else ""),
            _interval(probe, each),
            units.score(found.curves[each.group][-1].score),
            *([LESSONS.get(lesson, lesson) if (lesson := found.lesson(each.group)) else ""] if found.taught else []),
        ]
        for each in broken
    ]
    header = [
        "augmentation",
        "breaks at",
        f"{units.level} interval",
        "at the strongest",
        *["can be learnt"] * bool(found.taught),
    ]
    sturdy = [each.group for each in found.breaks if each not in broken]
    footnote = f"No break was found under {listing(sturdy, 20)}." if sturdy else ""
    if rows:
        caption = f"Where {_event(probe)}, the earliest first. Intervals are over {_unit_word(probe)}."
        yield Grid(header, rows, caption=caption, footnote=footnote)
    elif footnote:
        yield Note(footnote)


def _unit_word(probe: Probe) -> str:
    return f"{probe.found.groups} {probe.about['group_word']}" if probe.found.groups else "clips"


def _labels(probe: Probe) -> Iterator[Note]:
    found = probe.found
    for group, taught in found.taught.items():
        setting, lesson = probe.scales[group].settings[taught.level - 1], found.lesson(group)
        clean, changed = (probe.units.amount(each.score) for each in (taught.clean, taught.changed))
        evidence = f"Even when trained with it, the model reaches only {changed} at {setting}"
        if lesson == "changes labels":
            evidence = f"Trained on clips at {setting}, the model falls to {clean} on clean ones"
        if found.is_forbidden(group):
            yield Note(f"{evidence}.", f"{group} changes your labels: do not use it.")
        elif lesson in ("changes labels", "hides labels"):
            lost = probe.scales[group].settings[(found.lost_level(group) or taught.level) - 1]
            yield Note(f"{evidence}.", f"Keep {group} milder than {lost}.")


def _conditions(probe: Probe) -> Iterator[Note]:
    scores = {name: at[probe.metric] for name, at in probe.baseline.scores.items() if name != "clean"}
    metric = probe.metric if probe.is_labelled else f"{probe.metric} against its clean answers"
    for name, score in scores.items():
        where = "On these clips, made to sound like the site," if name == "site" else f"In the condition {name},"
        yield Note(f"{where} its {metric} is {probe.units.amount(score)}.")


def _cautions(probe: Probe) -> Iterator[Note]:
    about, found = probe.about, probe.found
    if missing := [group for group in probe.scales if group not in found.curves]:
        lead = "Some runs failed." if probe.finished else "This probe is unfinished."
        yield Note(f"There is no curve for {listing(missing)}. The same command goes on from here.", lead)
    if not probe.is_labelled:
        text = (
            "The score is the model's agreement with its own answers on the clean clips, which may be wrong themselves."
        )
        yield Note(text, "No labels were used.")
    for kind, detail in about["doubts"].items():
        lead, text = (each.format(detail=without_folders(detail)) for each in DOUBTS[kind])
        yield Note(text, lead)
    yield from (Note(without_folders(warning)) for warning in about["warnings"] if probe.is_own_model)
    if probe.is_own_model and (missed := [name for name, score in found.clean.per_class.items() if not score]):
        yield Note(
            "Check that it spells them as the labels do.", f"On clean clips it never gets {listing(missed)} right."
        )
    if any(_cuts_words(probe, each) for each in probe.weak_points):
        yield Note(
            "No model could hear those, so its break says little about this one.", "A shift cuts words off the clip."
        )
    if _clips(probe) < FEW_CLIPS:
        yield Note("On so few, the intervals may be too narrow.", f"Only {_clips(probe)} clips were scored.")
    if 0 < (groups := len(set(found.clean.influence.groups) - {""})) < ENOUGH_GROUPS:
        few = count(groups, about["group_word"].removesuffix("s"))
        yield Note("Others may break the model elsewhere, which the intervals leave out.", f"The clips are of {few}.")


def _recipe(probe: Probe) -> Iterator[Block]:
    left_out = [each.group for each in probe.weak_points if each.group not in probe.advice and probe.finished]
    why = "A first recipe takes only the worst weak points, and none that may change the labels."
    if not probe.recipe:
        yield from [Note(why, "There is no recipe.")] * bool(left_out)
        return
    parts = [Note(without_folders(words), f"{group}:") for group, words in probe.advice.items()]
    yield Bullets("A first recipe, unconfirmed: nothing was trained with it. A tune would confirm one.", parts)
    if left_out:
        yield Note(f"It leaves out {listing(left_out, 12)}. {why}")
    if probe.is_own_model:
        yield Note("Your model cannot show whether a change alters the label itself. Leave out any that does.")
    rate = (probe.recipe["tested_with"] or {}).get("sample_rate")
    call = f"features = recipe(clip, sample_rate={rate})" if rate else "augmented = recipe(clip, sample_rate=rate)"
    yield from loading(without_folders(probe.recipe), relative(probe.recipe_path), probe.site, call)


def _charts(probe: Probe) -> Iterator[Block]:
    found, shown = probe.found, probe.units.shown_score

    def point(measured: Measured, label: str) -> Point:
        low, high = probe.bounds(measured)
        return Point(shown(measured.score), shown(low), shown(high), label)

    limit = shown(found.clean.score - found.criteria.sign * found.bearable[1])
    groups = [each.group for each in found.breaks] or list(found.curves)
    lines = {
        group: list(
            enumerate(map(point, [found.clean, *found.curves[group]], ["clean", *probe.scales[group].settings]))
        )
        for group in groups
    }
    # One wild interval would flatten every chart, so bars end a little past the furthest score.
    scores, panels = [limit, *(each.value for line in lines.values() for _, each in line)], []
    span = min(scores) - BAR_ROOM * np.ptp(scores), max(scores) + BAR_ROOM * np.ptp(scores)
    drawn = {
        group: [(at, replace(each, low=max(each.low, span[0]), high=min(each.high, span[1]))) for at, each in line]
        for group, line in lines.items()
    }
    shared = [value for line in drawn.values() for _, each in line for value in each.extent]
    for group, line in drawn.items():
        scale = probe.scales[group]
        labels: dict[float, str] = dict(enumerate(["off", *(f"{value:g}".replace("-", "−") for value in scale.values)]))
        series = [Series("reference", [(at, Point(limit)) for at in labels])] * found.beats_chance
        unit = scale.template.format("x") or "strength"
        panels.append(Lines(group, unit, [*series, Series("main", line)], labels, shared))
    if panels:
        dashes = f" The dashed line is where {_event(probe)}." * found.beats_chance
        yield Note(
            f"Each chart gives {probe.metric}, with {probe.units.level} intervals over {_unit_word(probe)}.{dashes}"
        )
        yield Figure("curves", f"{probe.metric} under each augmentation, from clean to severe", panels, columns=4)
        rows: list[list[Cell | str]] = [
            [group, each.label, Cell(f"{each.value:.{probe.units.decimals}f}", _between(each, probe.units.decimals))]
            for group, line in lines.items()
            for _, each in line[1:]
        ]
        yield Grid(["augmentation", "setting", probe.units.titled(probe.metric)], rows, folded="The numbers")


def _between(point: Point, decimals: int) -> str:
    return f"{point.low:.{decimals}f} to {point.high:.{decimals}f}"


def _classes(probe: Probe) -> Iterator[Block]:
    found, rows = probe.found, []
    for weak in probe.weak_points:
        worst = list(found.worst_classes(weak.group, weak.next_level).items())[:MOST_NAMED]
        falls = [f"{name} ({found.clean.per_class[name]:.0%} to {score:.0%})" for name, score in worst]
        rows += [[weak.group, probe.scales[weak.group].settings[weak.next_level - 1], ", ".join(falls)]] * bool(falls)
    if rows:
        clips = _clips(probe) / len(found.clean.per_class)
        caption = f"The classes whose {probe.about['class_metric']} falls most, at the first strength past each break."
        footnote = f"With about {clips:.0f} clips to a class, their order is partly luck."
        yield Grid(["augmentation", "at", "classes"], rows, caption=caption, footnote=footnote)


def _flips(probe: Probe) -> Iterator[Block]:
    if probe.flips:
        yield Note("The clips that lose most, at the first strength past each break.", HOLDS_AUDIO)
        yield from probe.flips
    elif probe.flips is not None:
        yield Note("There are none, since there is no weak point.")


def _method(probe: Probe) -> Iterator[Block]:
    epochs = probe.baseline.config["train"]["epochs"]
    trained = (
        f"The reference model was trained once, for {count(epochs, 'epoch')}, and is scored on the validation split."
    )
    yield Note(
        "Your model was only called."
        if probe.is_own_model
        else f"{trained} Another seed would move its curves a little.",
        "The model.",
    )
    yield Note(
        "Each augmentation was applied to every clip, at strengths from hardly audible to severe. A model breaks where "
        "its error doubles, but no sooner than at a tenth of its lead over a guess, and no later than at half. Breaks "
        "are read between the strengths, and ranked by how far along them they lie.",
        "Breaks.",
    )
    if probe.found.taught:
        yield Note(
            "Where the model lost half of that lead, it was trained on briefly with the augmentation. What it then "
            "recovers, it had only not learnt. If it then fails on clean clips, the change alters the label.",
            "Labels.",
        )
    yield Bullets("The data:", [Note(without_folders(line)) for line in probe.about["data"]])
    yield from (Note(without_folders(warning)) for warning in probe.about["warnings"] if not probe.is_own_model)
    yield Code(relative(probe.command), "python" if probe.command.startswith("ablate.") else "sh")
    yield Note("To hear the clips that flipped:", command=f"ablate report {shlex.quote(probe.name)} --clips")
