"""The settings that only a tune has."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from ablate import augment
from ablate.config.components import require

FEWEST_RUNS = 4  # two seeds each for the baseline and the default
MOST_RUNS = 2000
AUTO_RUNS = 75
SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


@dataclass(frozen=True)
class Budget:
    runs: int = MOST_RUNS
    seconds: float | None = None
    is_auto: bool = False  # the runs are then a limit, and are spent only while they are likely to pay

    @classmethod
    def of(cls, value: Any) -> Self:
        if value == "auto":
            return cls(runs=AUTO_RUNS, is_auto=True)
        if type(value) is int and FEWEST_RUNS <= value <= MOST_RUNS:
            return cls(runs=value)
        piece = r"(\d+(?:\.\d+)?) ?(min|[smhd]) ?"
        text = value.strip().lower() if isinstance(value, str) else ""
        seconds = sum(float(count) * SECONDS[unit] for count, unit in re.findall(piece, text))
        what = f"auto, {FEWEST_RUNS} to {MOST_RUNS:,} runs, or a time such as 20m or 2h"
        require(re.fullmatch(f"(?:{piece})+", text) and seconds > 0, "budget", what, value)
        return cls(seconds=seconds)


@dataclass(frozen=True)
class TuningSpec:
    budget: Budget
    preset: str
    overrides: tuple[str, ...]  # those of the setup and the goal, which `confirm` composes again with its own
    config_dir: str | None


def strengths_of(preset: Any) -> Mapping[str, float]:
    strengths, aliases = augment.presets.STRENGTHS, augment.presets.ALIASES
    require(preset in [*strengths, *aliases], "preset", f"one of {', '.join(strengths)}, or a recipe's file", preset)
    return strengths[aliases.get(preset, preset)]
