"""From a whole study's scores to its recipe."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from ablate.analysis.arms import BASELINE, arm_of, parts_of
from ablate.analysis.criteria import Criteria, ScoresByArm
from ablate.analysis.models import FactorialFit
from ablate.analysis.verdicts import Analysis, compare


@dataclass(frozen=True)
class Step:
    """The best arm of its size, and its mean gain over the recipe so far (`over`)."""

    arm: str
    over: str
    gain: float
    kept: bool


@dataclass(frozen=True)
class Conclusion:
    """What the search found on the target condition. `recipe` is None until the search has ended well."""

    design: str
    analysis: Analysis
    path: Sequence[Step]
    recipe: str | None


def conclude(
    scores: ScoresByArm, criteria: Criteria, design: str, *, ended: bool = True, max_size: int | None = None
) -> Conclusion:
    """Analyse the search's scores and choose the recipe."""
    path = best_path(scores, criteria, design, max_size)
    kept = [BASELINE, *(step.arm for step in path if step.kept)]
    return Conclusion(design, compare(scores, criteria, design), path, kept[-1] if ended and path else None)


def best_path(scores: ScoresByArm, criteria: Criteria, design: str, max_size: int | None = None) -> list[Step]:
    """Go through the best arm of each size, keeping it if it beats the recipe so far by more than the margin."""
    merits = criteria.merits(scores)
    if design == "factorial":
        means = _fitted_means(merits)
    else:
        # An arm that mostly fails is no recipe, however well its survivors did.
        means = {
            arm: fmean(runs.values())
            for arm, runs in merits.items()
            if runs and (arm == BASELINE or 2 * len(runs) > len(scores[arm]))
        }
    if BASELINE not in means:
        return []
    margin, recipe, path = criteria.least_gain(scores), BASELINE, []
    for size in sorted({len(parts_of(arm)) for arm in means} - {0}):
        best = max((arm for arm in sorted(means) if len(parts_of(arm)) == size), key=means.__getitem__)
        gain = means[best] - means[recipe]
        path.append(Step(best, recipe, gain, kept=gain > margin and size <= (max_size or math.inf)))
        recipe = best if path[-1].kept else recipe
    return path


def _fitted_means(merits: ScoresByArm) -> Mapping[str, float]:
    """The model's scores along a greedy climb. They rest on all the runs, where an arm's own mean rests on one."""
    model = FactorialFit(merits)

    def fitted(parts: Sequence[str]) -> float:
        return model.fitted(arm_of(parts))

    stack: list[str] = []
    means = {BASELINE: fitted(stack)}
    while rest := [factor for factor in model.factors if factor not in stack]:
        stack = max(([*stack, factor] for factor in rest), key=fitted)
        means[arm_of(stack)] = fitted(stack)
    return {arm: mean for arm, mean in means.items() if math.isfinite(mean)}
