"""What is to decide, as the user asked for it. Under their own trainer, only its first result can settle the rest."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ablate.analysis import Criteria
from ablate.config.components import is_number, mapping, require
from ablate.errors import InputError, nearest

LARGEST_MARGIN = 0.2  # of a score that is a fraction


@dataclass(frozen=True)
class Goal:
    metric: str | None = None  # None: the task's own, or the first that a user's trainer gives
    # By condition, summing to 1. "all" weighs every condition alike, and "first" is clean, or else the first.
    weights: Mapping[str, float] | Literal["all", "first"] = "first"
    guards: Mapping[str, float] = field(default_factory=dict)
    margin: float | None = None
    level: float = 0.95
    scale: str = "points"
    looks: int = 1

    def __post_init__(self) -> None:
        require(isinstance(self.metric, str | None), "metric", "the name of a metric", self.metric)
        require(self.margin is None or is_number(self.margin), "margin", "a number", self.margin)
        self.criteria(higher_is_better=True)
        for condition, loss in self.guards.items():
            require(is_number(loss) and loss >= 0, f"guard.{condition}", "a loss of 0 or more, such as 0.01", loss)

    @property
    def named_conditions(self) -> list[str]:
        return [*(() if isinstance(self.weights, str) else self.weights), *self.guards]

    def criteria(self, higher_is_better: bool) -> Criteria:
        return Criteria(higher_is_better, self.margin, self.level, self.scale, self.looks)

    def weights_among(self, conditions: Sequence[str]) -> Mapping[str, float]:
        for condition in self.named_conditions:
            check_choice("condition", condition, conditions)
        if self.weights == "all":
            return dict.fromkeys(conditions, 1 / len(conditions))
        return {"clean" if "clean" in conditions else conditions[0]: 1.0} if self.weights == "first" else self.weights

    def check_fractions(self) -> None:
        """For scores that are fractions. Reports show points, so that is what people type."""
        if self.margin is not None and self.margin > LARGEST_MARGIN:
            meant = f"for {self.margin:g} points, give {self.margin / 100:g}"
            raise InputError(f"margin is a fraction, up to {LARGEST_MARGIN}: {meant}")
        for condition, loss in self.guards.items():
            if loss >= 1:
                raise InputError(f"guard.{condition} is a fraction: for {loss:g} points, give {loss / 100:g}")


def check_choice(key: str, value: str, known: Sequence[str]) -> None:
    if value not in known:
        raise InputError(f"there is no {key} {value} here; {nearest(str(value), known)}")


def target_of(target: Any) -> Mapping[str, float] | Literal["first"]:
    """The weights of a study or a sweep, which one condition decides."""
    require(isinstance(target, str), "target", "the name of a condition", target)
    return "first" if target == "clean" else {target: 1.0}


def weights_of(target: Any, conditions: Sequence[str]) -> Mapping[str, float] | Literal["all"]:
    """The weights of a tune, from `noisy`, `[clean,noisy]`, `clean,noisy`, `clean:1,noisy:2` or a mapping."""
    if target is None:
        return "all"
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
