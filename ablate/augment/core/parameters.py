"""What a transform's strength can be: a number, a (low, high) range or a Choice."""

import math
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import islice
from numbers import Real
from typing import Any

from ablate.errors import InputError

_BRIEF = reprlib.Repr()
_BRIEF.maxlevel, _BRIEF.maxstring, _BRIEF.maxother = 3, 200, 200


@dataclass(frozen=True, init=False, repr=False)
class Choice:
    """One of a few numbers or names, each as likely. In YAML and on the command line it is written `a|b|c`.

    Args:
        *values: The numbers, or the names where a transform takes those.

    Example:
        >>> from ablate.augment import Choice, Speed
        >>> Speed(factor=Choice(0.9, 1.0, 1.1)).to_config()["factor"]
        '0.9|1.0|1.1'
    """

    values: tuple[Any, ...]

    def __init__(self, *values: float | str) -> None:
        are_names = all(isinstance(value, str) and "|" not in value for value in values)
        if not values or not (are_names or all(map(_is_number, values))):
            raise InputError(
                f"Choice takes one or more numbers, as in Choice(0.9, 1.0, 1.1), or names, not {brief(values)}"
            )
        object.__setattr__(self, "values", values if are_names else tuple(map(_plain, values)))

    def __repr__(self) -> str:
        return f"Choice({', '.join(map(repr, self.values))})"

    def __str__(self) -> str:
        return "|".join(map(str, self.values))


Parameter = float | tuple[float, float] | Choice


def parameter(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> Parameter:
    """Check a strength that your own transform takes, and return it as a number, a range or a Choice.

    Args:
        name: The argument's name, for the error message.
        value: A number, a (low, high) range or a Choice, or their YAML forms `[a, b]` and `"a|b|c"`.
        low, high: The least and the greatest value allowed.

    Example:
        >>> from ablate.augment import parameter
        >>> parameter("depth", [0.2, 0.8], 0, 1), parameter("depth", "0.2|0.8", 0, 1)
        ((0.2, 0.8), Choice(0.2, 0.8))
    """
    parsed = _parse(value)
    if parsed is None:
        raise InputError(f"{name} must be a number, a range [low, high] or a choice 'a|b|c', not {brief(value)}")
    least, most = bounds(parsed)
    if least > most:
        raise InputError(f"{name} has its bounds reversed: write [{most}, {least}]")
    if least < low or most > high:
        limits = f"be at least {low}" if high == math.inf else f"lie between {low} and {high}"
        raise InputError(f"{name} must {limits}, not {value}")
    return parsed


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """Check a setting that is not drawn."""
    parsed = _parse(value)
    if not isinstance(parsed, int | float):
        raise InputError(f"{name} must be a single number, not {brief(value)}")
    parameter(name, parsed, low, high)
    return parsed


def whole_number(name: str, value: Any, low: float = 0, high: float = math.inf) -> int:
    checked = number(name, value, low, high)
    if checked != int(checked):
        raise InputError(f"{name} must be a whole number, not {value}")
    return int(checked)


def whole_parameter(name: str, value: Any, low: float = 0, high: float = math.inf) -> Parameter:
    """Check a count that is drawn."""
    checked = parameter(name, value, low, high)
    if any(end % 1 for end in (checked.values if isinstance(checked, Choice) else bounds(checked))):
        raise InputError(f"{name} takes whole numbers, not {value}")
    return checked


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be true or false, not {brief(value)}")
    return value


def one_of(name: str, value: Any, options: Iterable[str]) -> str:
    options = list(options)
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{name} must be one of {', '.join(options)}, not {brief(value)}")
    return value


def bounds(value: Parameter) -> tuple[float, float]:
    """The least and the greatest value that can be drawn."""
    if isinstance(value, Choice):
        return min(value.values), max(value.values)
    return value if isinstance(value, tuple) else (value, value)


def brief(value: Any) -> str:
    """A value for an error message, which stays one short line however large the value is."""
    return _BRIEF.repr(value)


def _parse(value: Any) -> Parameter | None:
    if isinstance(value, Choice):
        return value if _is_number(value.values[0]) else None
    if isinstance(value, str):
        try:
            choice = Choice(*(float(part) for part in value.split("|")))
        except ValueError:
            return None
        return choice if "|" in value else choice.values[0]
    if isinstance(value, Iterable) and not isinstance(value, Mapping) and getattr(value, "ndim", None) != 0:
        ends = list(islice(value, 3))
        return (_plain(ends[0]), _plain(ends[1])) if len(ends) == 2 and all(map(_is_number, ends)) else None
    return _plain(value) if _is_number(value) else None


def _is_number(value: Any) -> bool:
    try:
        return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    except OverflowError:  # an integer beyond the floats
        return False


def _plain(value: Any) -> float:
    """Numpy's scalars would not survive a trip through YAML."""
    return value if type(value) is int else float(value)
