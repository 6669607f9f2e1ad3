"""What the plots of a design show."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from ablate.analysis.arms import BASELINE, parts_of
from ablate.analysis.verdicts import Effect
from ablate.report.document import Figure
from ablate.report.plots import Forest, Lines, Point, Series
from ablate.report.study import Study

NAMES = ("effects", "pairs", "strength", "path", "curves", "gains", "trade", "search", "site")


def extremes(effects: Sequence[Effect], most: int) -> list[str]:
    """The arms of ranked effects, less the middle ones where they are too many to draw."""
    arms = [effect.arm for effect in effects]
    return arms if len(arms) <= most else arms[: most // 2] + arms[-most // 2 :]


def effects(study: Study) -> Figure:
    arms, units, panels = extremes(study.found.ranked, 24), study.units, []
    for condition, analysis in study.found.analyses.items():
        points = {effect.arm: point_of(study, effect) for effect in analysis.gains}
        title = (
            f"{condition} (decides)" if condition == study.found.target and len(study.found.analyses) > 1 else condition
        )
        band = units.shown_gain(-analysis.margin), units.shown_gain(analysis.margin)
        rows = [points.get(arm, Point(float("nan"), label=arm)) for arm in arms]
        panels.append(Forest(title, _gain_unit(study), rows, band))
    return Figure("effects", "Each gain with its interval and verdict, by condition", panels)


def strength(study: Study) -> Figure:
    """The gain at each value of the parameter, the values evenly spaced in rising order."""
    configs = study.parameters
    keys = dict.fromkeys(key for config in configs.values() for key in config)
    varied = [key for key in keys if len({str(config.get(key)) for config in configs.values()}) > 1]
    doses = {arm: ", ".join(str(config.get(key)) for key in varied) for arm, config in configs.items()}
    arms = sorted(doses, key=lambda arm: _numbers(doses[arm]))
    labels: dict[float, str] = {place: doses[arm] for place, arm in enumerate(arms)}
    panels = []
    for condition, analysis in study.found.analyses.items():
        gains = [(arms.index(effect.arm), point_of(study, effect)) for effect in analysis.gains]
        series = [Series("reference", [(x, Point(0)) for x in labels]), Series("main", sorted(gains, key=_place))]
        panels.append(Lines(f"{condition}: {_gain_unit(study)}", ", ".join(varied), series, labels, (), 340, 230))
    return Figure("strength", "The gain at each strength, by condition", panels)


def path(study: Study) -> Figure:
    def point(arm: str, verdict: str = "") -> tuple[float, Point]:
        return len(parts_of(arm)), Point(
            study.units.shown_score(study.found.measured.mean(arm)), label=arm, verdict=verdict
        )

    steps = study.found.path
    labels: dict[float, str] = {0: BASELINE}
    for before, step in zip([BASELINE, *(step.arm for step in steps)], steps, strict=False):
        labels[len(parts_of(step.arm))] = "+" + "+".join(sorted(set(parts_of(step.arm)) - set(parts_of(before))))
    best = [point(BASELINE), *(point(step.arm, "" if step.kept else "unclear") for step in steps)]
    series = [Series("scatter", [point(arm) for arm in study.found.measured.scores()]), Series("main", best)]
    title, width = study.units.titled(study.metric), min(max(340, 80 * len(labels) + 60), 520)
    panel = Lines(title, "the best addition of each round", series, labels, (), width, 240)
    return Figure("path", "The mean score of each arm that the search tried, round by round", [panel])


def curves(study: Study) -> Figure:
    def of(arms: list[str]) -> pd.DataFrame:
        return study.found.curves[study.found.curves.index.isin(arms, level="arm")]

    def series(style: str, arms: list[str]) -> Series:
        means = of(arms).mean().dropna()
        return Series(style, [(epoch, Point(study.units.shown_score(mean))) for epoch, mean in means.items()])

    lines = {}
    for name in [*filter(None, [study.found.pick]), *extremes(study.found.ranked, 10)]:
        having, lacking = study.found.sides(name)
        if name != BASELINE and not of(having).empty:
            lines[name] = [series("reference", lacking), series("main", having)]
    span = [point.value for both in lines.values() for line in both for _, point in line.points]
    panels = [Lines(name, "epoch", both, span=span) for name, both in lines.items()]
    return Figure("curves", f"Mean clean {study.metric} on validation, as training went on", panels, columns=4)


def point_of(study: Study, effect: Effect, label: str = "") -> Point:
    gain, low, high = map(study.units.shown_gain, (effect.gain, effect.low, effect.high))
    return Point(gain, low, high, label or effect.arm, effect.verdict)


def _gain_unit(study: Study) -> str:
    return study.units.labelled(f"gain in {study.metric}")


def _numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(r"-?\d+\.?\d*(?:e[-+]?\d+)?", text)]


def _place(entry: tuple[float, Any]) -> float:
    return entry[0]
