"""From a whole study's scores to its recipe."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from ablate.analysis.arms import BASELINE, parts_of
from ablate.analysis.comparisons import Comparison, compare, comparison_of
from ablate.analysis.criteria import Criteria, ScoresByArm
from ablate.analysis.verdicts import Analysis


@dataclass(frozen=True)
class Step:
    """One step on the path to the recipe.

    Args:
        arm: The best arm of its size.
        over: The recipe so far.
        gain: The arm's mean gain over that recipe.
        kept: Whether the arm became the recipe.

    Example:
        >>> from ablate.analysis import Criteria, best_path
        >>> best_path({"baseline": {0: 70}, "noise": {0: 75}}, Criteria(), "singles")
        [Step(arm='noise', over='baseline', gain=5.0, kept=True)]
    """

    arm: str
    over: str
    gain: float
    kept: bool


@dataclass(frozen=True)
class Conclusion:
    """What the search found on the target condition.

    Args:
        design: The name of the design that chose the runs.
        analysis: The gains and pairs, with their verdicts.
        path: The best arm of each size.
        recipe: The arm to use; None until the search has ended well.
        compared_by: The design's comparison. Without it, `comparison` goes by the design's name.

    Example:
        >>> from ablate.analysis import Criteria, conclude
        >>> conclusion = conclude({"baseline": {0: 70}, "noise": {0: 75}}, Criteria(), "singles")
        >>> conclusion.recipe, conclusion.comparison.meaning
        ('noise', 'over the baseline')
    """

    design: str
    analysis: Analysis
    path: Sequence[Step]
    recipe: str | None
    compared_by: Comparison | None = field(default=None, compare=False, repr=False)

    @property
    def comparison(self) -> Comparison:
        return comparison_of(self.compared_by or self.design)


def conclude(
    scores: ScoresByArm,
    criteria: Criteria,
    design: str,
    *,
    ended: bool = True,
    max_size: int | None = None,
    comparison: Comparison | None = None,
) -> Conclusion:
    """Analyse the search's scores and choose the recipe.

    Args:
        scores: Each arm's score by seed, NaN for a run that failed.
        criteria: What counts as better.
        design: The name of the design that chose the runs.
        ended: Whether the search is over. If not, there is no recipe yet.
        max_size: The most augmentations in the recipe.
        comparison: The design's comparison, if it has one of its own.

    Example:
        >>> from ablate.analysis import Criteria, conclude
        >>> conclude({"baseline": {0: 70}, "noise": {0: 75}, "pitch": {0: 60}}, Criteria(), "singles").recipe
        'noise'
    """
    path = best_path(scores, criteria, comparison or design, max_size)
    kept = [BASELINE, *(step.arm for step in path if step.kept)]
    analysis = compare(scores, criteria, comparison or design)
    return Conclusion(design, analysis, path, kept[-1] if ended and path else None, comparison)


def best_path(
    scores: ScoresByArm, criteria: Criteria, design: str | Comparison, max_size: int | None = None
) -> list[Step]:
    """Go through the best arm of each size, keeping it if it beats the recipe so far by more than the margin.

    Args:
        scores: Each arm's score by seed, NaN for a run that failed.
        criteria: What counts as better, and the margin.
        design: The name of one of ablate's designs, or a comparison.
        max_size: No arm of more augmentations is kept.

    Example:
        >>> from ablate.analysis import Criteria, best_path
        >>> scores = {"baseline": {0: 70}, "noise": {0: 75}, "noise+pitch": {0: 75.1}}
        >>> [(step.arm, step.kept) for step in best_path(scores, Criteria(), "forward")]
        [('noise', True), ('noise+pitch', False)]
    """
    means = comparison_of(design).means(scores, criteria)
    if BASELINE not in means:
        return []
    margin, recipe, path = criteria.least_gain(scores), BASELINE, []
    for size in sorted({len(parts_of(arm)) for arm in means} - {0}):
        best = max((arm for arm in sorted(means) if len(parts_of(arm)) == size), key=means.__getitem__)
        gain = means[best] - means[recipe]
        path.append(Step(best, recipe, gain, kept=gain > margin and size <= (max_size or math.inf)))
        recipe = best if path[-1].kept else recipe
    return path
