"""What one run hands back."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Result:
    """What a trainer measured in one run.

    Args:
        scores: by condition, then by metric.
        higher_is_better: by metric.
        curves: the loss and each metric in every epoch; NaN where it was not measured.
        per_class: F1 by condition, then by class.
        changed: for each augmentation, the share of the model's inputs that it changed.
        notes: what the user should know about the run.
        files: the content of each file to store with the run, by name.
    """

    scores: dict[str, dict[str, float]]
    higher_is_better: dict[str, bool]
    curves: dict[str, list[float]] = field(default_factory=dict)
    per_class: dict[str, dict[str, float]] = field(default_factory=dict)
    changed: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
