"""Arithmetic for `Transform.at_strength`. Results are rounded, because they end up in recipes that people read."""

import math
from collections.abc import Callable

from ablate.augment.core.parameters import Choice, Parameter


def times(value: Parameter, factor: float, low: float, high: float) -> Parameter:
    """For an amount whose neutral value is 0, such as semitones."""
    return _each(value, lambda end: _significant(end * factor), low, high)


def whole_times(value: Parameter, factor: float, high: int) -> Parameter:
    """For a count of frames or bins. What was above 0 stays so."""
    return _each(value, lambda end: max(math.floor(end * factor + 0.5), int(end > 0)), 0, high)


def ratio_times(value: Parameter, factor: float, low: float, high: float) -> Parameter:
    """For a ratio whose neutral value is 1, such as a speed: its logarithm is scaled."""
    return _each(value, lambda end: round(end**factor, 3), low, high)


def louder(below_db: Parameter, factor: float, low: float, high: float) -> Parameter:
    """For how far an added sound lies below the clip: each doubling of its amplitude takes off 6 dB."""
    return _each(below_db, lambda end: round(end - 6 * math.log2(factor), 2), low, high)


def _significant(value: float) -> float:
    return float(f"{value:.3g}")


def _each(value: Parameter, change: Callable[[float], float], low: float, high: float) -> Parameter:
    def changed(end: float) -> float:
        limited = min(max(change(end), low), high)
        return int(limited) if isinstance(end, int) and limited == int(limited) else float(limited)

    if isinstance(value, Choice):
        return Choice(*map(changed, value.values))
    return (changed(value[0]), changed(value[1])) if isinstance(value, tuple) else changed(value)
