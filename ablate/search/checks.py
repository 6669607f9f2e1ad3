"""Checks of what a caller hands to a search."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

from ablate.errors import InputError, nearest

MOST_CANDIDATES = 64
MOST_LEVELS = 8
MOST_RUNS = 100_000
MOST_FOLDS = 100
LARGEST_SEED = 2**32 - 1


def whole_number(what: str, value: Any, least: int, most: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise InputError(f"{what} must be a whole number from {least} to {most:,}, not {value!r}")
    return int(value)


def is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


def as_list(what: str, values: Any) -> list[Any]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"{what} must be a list, not {values!r}")
    return list(values)


def candidate_names(candidates: Any) -> list[str]:
    names = as_list("candidates", candidates)
    if not 1 <= len(names) <= MOST_CANDIDATES:
        raise InputError(f"a search takes 1 to {MOST_CANDIDATES} candidates, not {len(names)}")
    for name in names:
        if not isinstance(name, str):
            raise InputError(f"candidates must be names, not {name!r}")
        if names.count(name) > 1:
            raise InputError(f"candidates holds {name} twice")
    return names


def known_names(what: str, names: Any, candidates: Sequence[str]) -> list[str]:
    names = as_list(what, names)
    for name in names:
        if name not in candidates:
            raise InputError(f"{what} names {name}, which is no candidate; {nearest(str(name), candidates)}")
    return names


def by_candidate(what: str, values: Any, candidates: Sequence[str]) -> Mapping[str, Any]:
    if not isinstance(values, Mapping):
        raise InputError(f"{what} must map candidates to whole numbers, like {{{candidates[0]!r}: 2}}, not {values!r}")
    known_names(what, list(values), candidates)
    return values


def allowed_losses(guards: Any) -> dict[str, float]:
    if not isinstance(guards, Mapping) or not all(isinstance(name, str) for name in guards):
        raise InputError(f"guards must map names to the largest allowed loss, like {{'clean': 0.01}}, not {guards!r}")
    for name, loss in guards.items():
        if not is_number(loss) or not 0 <= loss < math.inf:
            raise InputError(f"guards[{name!r}] is the largest allowed loss: a number of 0 or more, not {loss!r}")
    return {name: float(guards[name]) for name in sorted(guards)}


def one_per_trial(what: str, values: Any, count: int) -> list[Any]:
    values = as_list(what, values)
    if len(values) != count:
        raise InputError(f"{what} must have one entry for each of the {count} trials, not {len(values)}")
    return values


def told_score(value: Any) -> float:
    """The score as a float, which is NaN for a failed run."""
    if value is None:
        return math.nan
    try:
        score = None if isinstance(value, str | bytes | bool) else float(value)  # takes a tensor of one number too
    except (TypeError, ValueError, OverflowError):
        score = None
    if score is None:
        raise InputError(f"a score must be a number, or None for a failed run, not {value!r}")
    return score if math.isfinite(score) else math.nan


def guarded_scores(told: Any, guards: Sequence[str], failed: bool) -> list[float]:
    if failed or not guards:
        return [math.nan] * len(guards)
    if not isinstance(told, Mapping) or not all(name in told for name in guards):
        raise InputError(f"guarded must give each finished trial's score for {', '.join(guards)}, not {told!r}")
    return [told_score(told[name]) for name in guards]
