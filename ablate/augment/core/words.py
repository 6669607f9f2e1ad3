"""Phrases for `Transform.in_words`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from ablate.augment.core.parameters import Choice, Parameter, brief

LONGEST_LIST = 3
COMMON = ("p", "seed", "name", "time_axis")


def amount(value: Parameter, unit: float = 1, sign: str = "") -> str:
    """As in "5", "5 to 20" or "0.9, 1 or 1.1". A `unit` of 100 gives percent, and a `sign` of "+" shows both signs."""
    ends = value.values if isinstance(value, Choice) else value if isinstance(value, tuple) else (value,)
    written = (end if isinstance(end, str) else f"{end * unit:{sign}g}" if end else "0" for end in ends)
    texts = list(dict.fromkeys(written))
    return listed(texts, "or") if isinstance(value, Choice) else " to ".join(texts)


def listed(texts: Sequence[str], last_joint: str = "and") -> str:
    return f"{', '.join(texts[:-1])} {last_joint} {texts[-1]}" if len(texts) > 1 else "".join(texts)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def share_of_clips(p: float) -> str:
    return "every clip" if p == 1 else f"{amount(p, 100)}% of clips"


def settings(arguments: Mapping[str, Any]) -> str:
    """Any transform's own arguments, as in " (depth 2 to 4, mode soft)". Nothing where it has none."""
    own = {key: value for key, value in arguments.items() if key not in COMMON and value is not None}
    return f" ({', '.join(f'{key} {_value(value)}' for key, value in own.items())})" if own else ""


def _value(value: Any) -> str:
    if isinstance(value, os.PathLike | str):
        return PurePath(os.fspath(value)).name  # an answer is shared, so it names no folders
    if isinstance(value, Choice | float):
        return amount(value)
    if isinstance(value, tuple) and len(value) == 2 and all(isinstance(end, int | float) for end in value):
        return amount(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value, value[:LONGEST_LIST]))}{', ...' if len(value) > LONGEST_LIST else ''}]"
    if hasattr(value, "in_words"):
        return f"[{value.in_words()}]"
    return brief(value) if isinstance(value, int | None) else getattr(value, "__name__", type(value).__name__)
