"""What a transform's strength can be: a number, a (low, high) range or a Choice."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any


@dataclass(frozen=True, init=False, repr=False)
class Choice:
    """One of a few numbers, each as likely. In YAML and on the command line it is written `a|b|c`."""

    values: tuple[float, ...]

    def __init__(self, *values: float) -> None:
        if not values or not all(map(_is_number, values)):
            raise ValueError(f"Choice takes one or more numbers, as in Choice(0.9, 1.0, 1.1), not {values}")
        object.__setattr__(self, "values", tuple(map(_plain, values)))

    def __repr__(self) -> str:
        return f"Choice({', '.join(map(str, self.values))})"

    def __str__(self) -> str:
        return "|".join(map(str, self.values))


Parameter = float | tuple[float, float] | Choice


def parameter(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> Parameter:
    """Check a parameter against its limits (both allowed). It may be in its YAML form, `[a, b]` or `"a|b|c"`."""
    parsed = _parse(value)
    if parsed is None:
        raise ValueError(f"{name} must be a number, a range [low, high] or a choice 'a|b|c', not {value!r}")
    least, most = bounds(parsed)
    if least > most:
        raise ValueError(f"{name} has its bounds reversed: write [{most}, {least}]")
    if least < low or most > high:
        limits = f"be at least {low}" if high == math.inf else f"lie between {low} and {high}"
        raise ValueError(f"{name} must {limits}, not {value}")
    return parsed


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """Check a setting that is not drawn."""
    parsed = _parse(value)
    if not isinstance(parsed, int | float):
        raise ValueError(f"{name} must be a single number, not {value!r}")
    parameter(name, parsed, low, high)
    return parsed


def whole_number(name: str, value: Any, low: float = 0, high: float = math.inf) -> int:
    checked = number(name, value, low, high)
    if checked != int(checked):
        raise ValueError(f"{name} must be a whole number, not {value}")
    return int(checked)


def one_of(name: str, value: Any, options: Iterable[str]) -> str:
    options = list(options)
    if value not in options:
        raise ValueError(f"{name} must be one of {', '.join(options)}, not {value!r}")
    return value


def bounds(value: Parameter) -> tuple[float, float]:
    """The least and the greatest value that can be drawn."""
    if isinstance(value, Choice):
        return min(value.values), max(value.values)
    return value if isinstance(value, tuple) else (value, value)


def _parse(value: Any) -> Parameter | None:
    if isinstance(value, Choice):
        return value
    if isinstance(value, str):
        try:
            choice = Choice(*(float(part) for part in value.split("|")))
        except ValueError:
            return None
        return choice if "|" in value else choice.values[0]
    if isinstance(value, Iterable) and not isinstance(value, Mapping):
        ends = list(value)
        return (_plain(ends[0]), _plain(ends[1])) if len(ends) == 2 and all(map(_is_number, ends)) else None
    return _plain(value) if _is_number(value) else None


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _plain(value: Any) -> float:
    """Numpy's scalars would not survive a trip through YAML."""
    return value if type(value) is int else float(value)
