"""The geometry of the plots. A template draws them as SVG, which takes a fraction of matplotlib's import time."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

LETTER = 7  # pixels, of the labels' average letter
ROW = 24


@dataclass(frozen=True)
class Axis:
    """Maps values from `low` to `high` onto pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    @classmethod
    def around(cls, values: Iterable[float], start: float, end: float) -> "Axis":
        finite = [value for value in values if math.isfinite(value)] or [0]
        room = 0.06 * (max(finite) - min(finite)) or 0.05 * abs(finite[0]) or 1
        return cls(min(finite) - room, max(finite) + room, start, end)

    def __call__(self, value: float) -> float:
        share = min(max((value - self.low) / (self.high - self.low), 0), 1)
        return round(self.start + share * (self.end - self.start), 1)

    @property
    def ticks(self) -> dict[float, str]:
        """Round values; fewer where they need decimals, and so more room."""
        extent = self.high - self.low
        rough = extent / (6 if extent > 3 else 4)
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        multiples = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        return {multiple * step: f"{multiple * step:g}".replace("-", "−") for multiple in multiples}


@dataclass(frozen=True)
class Point:
    """In a forest plot, `label` names its row."""

    value: float
    low: float = math.nan
    high: float = math.nan
    label: str = ""
    verdict: str = ""

    @property
    def known(self) -> bool:
        return math.isfinite(self.value)

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.high - self.low)

    @property
    def extent(self) -> tuple[float, ...]:
        return self.value, self.low, self.high


@dataclass(frozen=True)
class Forest:
    """A row per effect. The band around 0 is the margin."""

    title: str
    unit: str
    points: Sequence[Point]
    band: tuple[float, float]
    row: int = ROW

    @property
    def letters(self) -> int:
        return min(max(len(point.label) for point in self.points), 30)

    @property
    def width(self) -> int:
        return max(340, round(self.letters * LETTER) + 284)

    @property
    def height(self) -> int:
        return self.row * len(self.points) + 76

    @property
    def x(self) -> Axis:
        values = [0, *self.band, *(value for point in self.points for value in point.extent)]
        return Axis.around(values, round(self.letters * LETTER) + 20, self.width - 80)


@dataclass(frozen=True)
class Series:
    """`style` is "main", "reference" (a dashed line) or "scatter" (no line)."""

    style: str
    points: Sequence[tuple[float, Point]]  # each with its x


@dataclass(frozen=True)
class Lines:
    """`span` holds further values that the y axis must cover, so that panels can share it."""

    title: str
    unit: str
    series: Sequence[Series]
    labels: Mapping[float, str] = field(default_factory=dict)  # of the x axis, in place of round numbers
    span: Sequence[float] = ()
    width: int = 255
    height: int = 180

    @property
    def x(self) -> Axis:
        inset = 24 if self.labels else 0
        places = [*self.labels, *(x for series in self.series for x, _ in series.points)]
        return Axis.around(places, 44 + inset, self.width - 10 - inset)

    @property
    def y(self) -> Axis:
        values = [value for series in self.series for _, point in series.points for value in point.extent]
        return Axis.around([*self.span, *values], self.height - 42, 32)
