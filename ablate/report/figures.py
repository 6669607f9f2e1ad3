"""What each plot shows."""

import re
from collections.abc import Sequence
from typing import Any

from ablate.analysis import BASELINE, Effect, parts_of
from ablate.report.document import Figure
from ablate.report.findings import Findings
from ablate.report.plots import Forest, Lines, Point, Series

NAMES = ("effects", "pairs", "strength", "path", "curves")


def extremes(effects: Sequence[Effect], most: int) -> list[str]:
    """The arms of ranked effects, less the middle ones where they are too many to draw."""
    arms = [effect.arm for effect in effects]
    return arms if len(arms) <= most else arms[: most // 2] + arms[-most // 2 :]


def effects(found: Findings) -> Figure:
    arms, units, panels = extremes(found.ranked, 24), found.units, []
    for condition, analysis in found.analyses.items():
        points = {effect.arm: _point(found, effect) for effect in analysis.gains}
        title = f"{condition} (decides)" if condition == found.study.target and len(found.analyses) > 1 else condition
        band = units.shown_gain(-analysis.margin), units.shown_gain(analysis.margin)
        rows = [points.get(arm, Point(float("nan"), label=arm)) for arm in arms]
        panels.append(Forest(title, _gain_unit(found), rows, band))
    return Figure("effects", "Each gain with its interval and verdict, by condition", panels)


def strength(found: Findings) -> Figure:
    """The gain at each value of the parameter, the values evenly spaced in rising order."""
    configs = found.study.parameters
    keys = dict.fromkeys(key for config in configs.values() for key in config)
    varied = [key for key in keys if len({str(config.get(key)) for config in configs.values()}) > 1]
    doses = {arm: ", ".join(str(config.get(key)) for key in varied) for arm, config in configs.items()}
    arms = sorted(doses, key=lambda arm: _numbers(doses[arm]))
    labels: dict[float, str] = {place: doses[arm] for place, arm in enumerate(arms)}
    panels = []
    for condition, analysis in found.analyses.items():
        gains = [(arms.index(effect.arm), _point(found, effect)) for effect in analysis.gains]
        series = [Series("reference", [(x, Point(0)) for x in labels]), Series("main", sorted(gains, key=_place))]
        panels.append(Lines(f"{condition}: {_gain_unit(found)}", ", ".join(varied), series, labels, (), 340, 230))
    return Figure("strength", "The gain at each strength, by condition", panels)


def path(found: Findings) -> Figure:
    def point(arm: str, verdict: str = "") -> tuple[float, Point]:
        return len(parts_of(arm)), Point(found.units.shown_score(found.mean(arm)), label=arm, verdict=verdict)

    steps = found.study.conclusion.path
    labels: dict[float, str] = {0: BASELINE}
    for before, step in zip([BASELINE, *(step.arm for step in steps)], steps, strict=False):
        labels[len(parts_of(step.arm))] = "+" + "+".join(sorted(set(parts_of(step.arm)) - set(parts_of(before))))
    best = [point(BASELINE), *(point(step.arm, "" if step.kept else "unclear") for step in steps)]
    series = [Series("scatter", [point(arm) for arm in found.scores()]), Series("main", best)]
    title, width = found.units.titled(found.study.metric), min(max(340, 80 * len(labels) + 60), 520)
    panel = Lines(title, "the best addition of each round", series, labels, (), width, 240)
    return Figure("path", "The mean score of each arm that the search tried, round by round", [panel])


def curves(found: Findings) -> Figure:
    def series(style: str, arms: list[str]) -> Series:
        means = found.curves_of(arms).mean().dropna()
        return Series(style, [(epoch, Point(found.units.shown_score(mean))) for epoch, mean in means.items()])

    lines = {}
    for name in [*filter(None, [found.recipe]), *extremes(found.ranked, 10)]:
        having, lacking = found.sides(name)
        if name != BASELINE and not found.curves_of(having).empty:
            lines[name] = [series("reference", lacking), series("main", having)]
    span = [point.value for both in lines.values() for line in both for _, point in line.points]
    panels = [Lines(name, "epoch", both, span=span) for name, both in lines.items()]
    return Figure("curves", f"Mean clean {found.study.metric} on validation, as training went on", panels, columns=4)


def _point(found: Findings, effect: Effect) -> Point:
    gain, low, high = map(found.units.shown_gain, (effect.gain, effect.low, effect.high))
    return Point(gain, low, high, effect.arm, effect.verdict)


def _gain_unit(found: Findings) -> str:
    return found.units.labelled(f"gain in {found.study.metric}")


def _numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(r"-?\d+\.?\d*(?:e[-+]?\d+)?", text)]


def _place(entry: tuple[float, Any]) -> float:
    return entry[0]
