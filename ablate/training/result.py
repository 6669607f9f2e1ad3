"""What one run hands back."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Result:
    scores: dict[str, dict[str, float]]  # condition, metric
    higher_is_better: dict[str, bool]  # metric
    curves: dict[str, list[float]] = field(default_factory=dict)  # a value per epoch, NaN where not measured
    per_class: dict[str, dict[str, float]] = field(default_factory=dict)  # condition, class
    changed: dict[str, float] = field(default_factory=dict)  # per transform: share of model inputs that it changed
    notes: list[str] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
