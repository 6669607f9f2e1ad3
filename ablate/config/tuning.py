"""The settings that only a tune has: its budget, its objective and its guards."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

from ablate.augment.pipelines.presets import ALIASES, STRENGTHS
from ablate.config.components import is_number, mapping, require
from ablate.config.spec import StudySpec
from ablate.errors import InputError, nearest

FEWEST_RUNS = 4  # two seeds each for the baseline and the default
MOST_RUNS = 2000
SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


@dataclass(frozen=True)
class Budget:
    runs: int = MOST_RUNS
    seconds: float | None = None

    @classmethod
    def of(cls, value: Any) -> Self:
        if type(value) is int and FEWEST_RUNS <= value <= MOST_RUNS:
            return cls(runs=value)
        piece = r"(\d+(?:\.\d+)?) ?(min|[smhd]) ?"
        text = value.strip().lower() if isinstance(value, str) else ""
        seconds = sum(float(count) * SECONDS[unit] for count, unit in re.findall(piece, text))
        what = f"{FEWEST_RUNS} to {MOST_RUNS:,} runs, or a time such as 20m or 2h"
        require(re.fullmatch(f"(?:{piece})+", text) and seconds > 0, "budget", what, value)
        return cls(seconds=seconds)


@dataclass(frozen=True)
class TuneSpec:
    study: StudySpec  # its parts are the candidates, and its seeds those of the confirmation
    budget: Budget
    weights: Mapping[str, float] | None  # by condition, summing to 1. None: all that are scored weigh the same.
    guards: Mapping[str, float]
    preset: str
    words: tuple[str, ...]  # those that `confirm` starts from
    config_dir: str | None
    auto_epochs: bool = False  # a pilot finds them, starting from those of the setup
    auto_folds: bool = False  # the data decides whether the search rotates its validation split

    def __post_init__(self) -> None:
        seeds = self.study.seeds
        require(seeds is None or (seeds != "auto" and 2 <= int(seeds) <= 100), "seeds", "2 to 100 in a tune", seeds)
        if "mean" in self.study.setup.conditions:
            raise InputError(
                "in a tune, `mean` stands for the mean of the conditions: give conditions.mean another name"
            )
        for condition, loss in self.guards.items():
            require(is_number(loss) and loss >= 0, f"guard.{condition}", "a loss of 0 or more, such as 0.01", loss)
        for condition in () if self.study.setup.runs_script else (*(self.weights or ()), *self.guards):
            if condition not in (known := ["clean", *self.study.setup.conditions]):
                raise InputError(f"there is no condition {condition} here; {nearest(condition, known)}")


def strengths_of(preset: Any) -> Mapping[str, float]:
    require(preset in [*STRENGTHS, *ALIASES], "preset", f"one of {', '.join(STRENGTHS)}", preset)
    return STRENGTHS[ALIASES.get(preset, preset)]


def weights_of(target: Any, conditions: Sequence[str]) -> dict[str, float] | None:
    """From `noisy`, `[clean,noisy]`, `clean,noisy`, `clean:1,noisy:2` or a mapping."""
    if target is None:
        return None
    if isinstance(target, str):
        target = [target] if target in conditions else target.strip("{}").split(",")
    if isinstance(target, list) and all(isinstance(item, str) for item in target):
        pairs = [(item, "", "") if item in conditions else item.partition(":") for item in target]
        target = {name.strip(): _number(weight) if colon else 1 for name, colon, weight in pairs}
    what = "conditions, as in target=[clean,noisy], or weights, as in target=clean:1,noisy:2"
    require(isinstance(target, Mapping), "target", what, target)
    weights = mapping("target", target)
    require(all(is_number(weight) and weight >= 0 for weight in weights.values()), "target", what, target)
    require(total := sum(weights.values()), "target", "at least one condition with a weight above 0", target)
    return {name: weight / total for name, weight in weights.items() if weight}


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
