"""From a design's scores to the arm that it picks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ablate.analysis.arms import BASELINE, parts_of
from ablate.analysis.comparisons import Comparison
from ablate.analysis.criteria import Criteria
from ablate.analysis.scores import ScoresByArm


@dataclass(frozen=True)
class Step:
    """The best arm of one size, its mean gain over the pick so far, and whether it became the pick."""

    arm: str
    over: str
    gain: float
    kept: bool


def best_path(
    scores: ScoresByArm, criteria: Criteria, comparison: Comparison, max_size: int | None = None
) -> list[Step]:
    """Go through the best arm of each size, keeping it if it beats the pick so far by more than the margin."""
    means = comparison.means(scores, criteria)
    if BASELINE not in means:
        return []
    margin, pick, path = criteria.least_gain(scores), BASELINE, []
    for size in sorted({len(parts_of(arm)) for arm in means} - {0}):
        best = max((arm for arm in sorted(means) if len(parts_of(arm)) == size), key=means.__getitem__)
        gain = means[best] - means[pick]
        path.append(Step(best, pick, gain, kept=gain > margin and size <= (max_size or math.inf)))
        pick = best if path[-1].kept else pick
    return path


def pick_of(path: Sequence[Step]) -> str | None:
    """The last arm that was kept, or the baseline. None where there was nothing to compare."""
    return [BASELINE, *(step.arm for step in path if step.kept)][-1] if path else None
