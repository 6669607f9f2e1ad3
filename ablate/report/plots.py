"""The geometry of the plots. A template draws them as SVG, which takes a fraction of matplotlib's import time."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

LETTER = 7  # pixels, of the labels' average letter
LONGEST_NAME_BESIDE = 15  # letters; longer names of rows stand above them, so that the plot fits a phone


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
        """Round values, at least two; fewer on a short axis, or where they need decimals."""
        extent = self.high - self.low
        rough = extent / min(6 if extent > 3 else 4, max(abs(self.end - self.start) / 32, 4))
        power = 10 ** math.floor(math.log10(rough))
        steps = [power * factor for factor in (1, 2, 5, 10)]
        steps = [step for step in steps if self.high // step - self.low // step >= 2] or steps
        step = next((step for step in steps if step >= rough), steps[-1])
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
    band: tuple[float, float] = (0, 0)
    width: int = 340

    @property
    def letters(self) -> int:
        return max((len(point.label) for point in self.points), default=0)

    @property
    def names_above(self) -> bool:
        return self.letters > LONGEST_NAME_BESIDE

    @property
    def row(self) -> int:
        return 38 if self.names_above else 22

    @property
    def height(self) -> int:
        return self.row * len(self.points) + 76

    @property
    def x(self) -> Axis:
        values = [0, *self.band, *(value for point in self.points for value in point.extent)]
        return Axis.around(values, 18 + LETTER * self.letters * (not self.names_above), self.width - 74)


@dataclass(frozen=True)
class Series:
    """`style` is "main" or "reference" for a line, or else names a mark. With a `name`, it is in the legend."""

    style: str
    points: Sequence[tuple[float, Point]]  # each with its x
    name: str = ""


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
    def legend(self) -> list[tuple[int, Series]]:
        """The named series, each with its left edge."""
        named = [series for series in self.series if series.name]
        return list(zip(accumulate((28 + LETTER * len(each.name) for each in named), initial=8), named, strict=False))

    @property
    def x(self) -> Axis:
        inset = 24 if self.labels else 0
        places = [*self.labels, *(x for series in self.series for x, _ in series.points)]
        return Axis.around(places, 44 + inset, self.width - 10 - inset)

    @property
    def y(self) -> Axis:
        values = [value for series in self.series for _, point in series.points for value in point.extent]
        return Axis.around([*self.span, *values], self.height - 42, 54 if self.legend else 32)
