"""What a design's gains are gains over, and the words in which a report says so."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from itertools import combinations

from ablate.analysis.arms import BASELINE, arm_of, candidates_in, parts_of
from ablate.analysis.criteria import Criteria
from ablate.analysis.estimator import Estimator
from ablate.analysis.factorial import FactorialFit
from ablate.analysis.scores import ScoresByArm
from ablate.analysis.verdicts import Analysis, Effect, estimate_gains, estimate_pairs
from ablate.errors import InputTypeError


class Comparison(ABC):
    """Which arms a design sets against which. A subclass gives `contrasts`, `meaning` and `reference`.

    The other attributes and methods have defaults that suit a comparison of arms' means.

    Example:
        >>> from ablate.analysis import Comparison, Criteria
        >>> class OverNoise(Comparison):
        ...     meaning = "over noise alone"
        ...     reference = "noise alone"
        ...     def contrasts(self, arms):
        ...         return {"speed": ("noise+speed", "noise")}
        >>> scores = {"noise": {0: 70, 1: 71, 2: 72}, "noise+speed": {0: 80, 1: 81, 2: 82}}
        >>> [(effect.arm, effect.gain, effect.verdict) for effect in OverNoise().analyse(scores, Criteria()).gains]
        [('speed', 10.0, 'helps')]
    """

    method = (
        "A gain is a difference of means over seeds. Its variance is the larger of its own arms' and that pooled "
        "over all arms, leaving out any far noisier than the rest."
    )
    pair_caveat = ""  # why the pairs are only exploratory, if they are
    needs_baseline = False  # whether there is no gain without the baseline's runs
    fitted = False  # whether one model of all the runs gives every gain, every pair and the recipe
    planned = True  # whether a design chose the runs, so that the same command can ask for more
    plots_rounds = False  # the report draws each round's arms, by their size
    plots_strength = False  # the report draws the gain against the parameter that varies

    @property
    @abstractmethod
    def meaning(self) -> str:
        """Ends the sentence "Each gain is ...", as "over the baseline" does."""

    @property
    @abstractmethod
    def reference(self) -> str:
        """What a gain is set against, as in "the baseline"."""

    @abstractmethod
    def contrasts(self, arms: Sequence[str]) -> Mapping[str, tuple[str, str]]:
        """Under each gain's name, the arm that gains and the arm that it gains over. `arms` are those run so far."""

    def sides(self, name: str, arms: Sequence[str]) -> tuple[list[str], list[str]]:
        """The arms on either side of a gain. Any other name is an arm, and is set against the baseline."""
        arm, reference = self.contrasts(arms).get(name, (name, BASELINE))
        return [arm], [reference]

    def pairs(self, arms: Sequence[str]) -> list[str]:
        """The arms of two parts whose interaction is reported: those whose parts were also run alone."""
        known = set(arms)
        return [arm for arm in arms if len(parts_of(arm)) == 2 and set(parts_of(arm)) <= known]

    def analyse(self, scores: ScoresByArm, criteria: Criteria) -> Analysis:
        """The gains and pairs, with their intervals."""
        arms = list(dict.fromkeys([BASELINE, *scores]))
        sides = self.contrasts(arms)
        named = [BASELINE, *(arm for both in sides.values() for arm in both)]
        estimator = Estimator(scores, criteria, arms=named, factorial=self.fitted)
        pairs = estimate_pairs(estimator, self.pairs(arms))
        return Analysis(estimate_gains(estimator, sides), pairs, estimator.margin, criteria)

    def over_baseline(self, arm: str, scores: ScoresByArm, criteria: Criteria) -> Effect:
        """One arm's gain over the baseline, whatever the design's own gains are over."""
        estimator = Estimator(scores, criteria, arms=[BASELINE, arm], factorial=self.fitted)
        return estimate_gains(estimator, {arm: (arm, BASELINE)}, among=candidates_in(scores))[0]

    def means(self, scores: ScoresByArm, criteria: Criteria) -> Mapping[str, float]:
        """The merit of the baseline and of each arm that may become the recipe."""
        # An arm that mostly fails is no recipe, however well its survivors did.
        return {
            arm: mean
            for arm, mean in Estimator(scores, criteria).means().items()
            if arm == BASELINE or 2 * sum(map(math.isfinite, scores[arm].values())) > len(scores[arm])
        }


class EachAlone(Comparison):
    """Each candidate alone against the baseline. Stacks get no gain: one picked for its score would look too good."""

    meaning = "over the baseline"
    reference = "the baseline"
    needs_baseline = True

    def contrasts(self, arms: Sequence[str]) -> Mapping[str, tuple[str, str]]:
        return {arm: (arm, BASELINE) for arm in arms if len(parts_of(arm)) == 1}


class EachAloneThenStacked(EachAlone):
    pair_caveat = "The search picked their common part for its high score, which tilts them towards overlap."
    plots_rounds = True


class EachStrength(EachAlone):
    plots_strength = True


class EveryArm(EachAlone):
    """For runs that no design chose."""

    planned = False

    def contrasts(self, arms: Sequence[str]) -> Mapping[str, tuple[str, str]]:
        return {arm: (arm, BASELINE) for arm in arms if arm != BASELINE}


class EachLeftOut(Comparison):
    meaning = "of the full recipe over the recipe without that part"
    reference = "the runs without it"

    def contrasts(self, arms: Sequence[str]) -> Mapping[str, tuple[str, str]]:
        full = candidates_in(arms)
        return {name: (arm_of(full), arm_of(set(full) - {name})) for name in full}

    def pairs(self, arms: Sequence[str]) -> list[str]:
        return []


class OnAgainstOff(Comparison):
    """A factorial's: all runs with a candidate against all runs without it."""

    meaning = "averaged over the other candidates being on and off, not over the baseline"
    reference = "the runs without it"
    method = (
        "Effects and pairs are fitted together by least squares. The error is what the fit leaves over, or the "
        "spread between folds where that is larger."
    )
    fitted = True

    def contrasts(self, arms: Sequence[str]) -> Mapping[str, tuple[str, str]]:
        return {name: (name, BASELINE) for name in candidates_in(arms)}

    def sides(self, name: str, arms: Sequence[str]) -> tuple[list[str], list[str]]:
        having = [arm for arm in arms if name in parts_of(arm)]
        return (having, [arm for arm in arms if name not in parts_of(arm)]) if having else ([name], [BASELINE])

    def pairs(self, arms: Sequence[str]) -> list[str]:
        return [arm_of(pair) for pair in combinations(sorted(candidates_in(arms)), 2)]

    def means(self, scores: ScoresByArm, criteria: Criteria) -> Mapping[str, float]:
        """The fit's scores along a greedy climb. They rest on all the runs, where an arm's own mean rests on one."""
        fit = FactorialFit(criteria.merits(scores))

        def fitted(parts: Sequence[str]) -> float:
            return fit.fitted(arm_of(parts))

        stack: list[str] = []
        means = {BASELINE: fitted(stack)}
        while rest := [factor for factor in fit.factors if factor not in stack]:
            stack = max(([*stack, factor] for factor in rest), key=fitted)
            means[arm_of(stack)] = fitted(stack)
        return {arm: mean for arm, mean in means.items() if math.isfinite(mean)}


# For callers and tables that know a design only by its name. A new design needs no entry.
BY_DESIGN_NAME: Mapping[str, Comparison] = {
    "sweep": EveryArm(),
    "singles": EachAlone(),
    "pairs": EachAlone(),
    "forward": EachAloneThenStacked(),
    "strength": EachStrength(),
    "leave_one_out": EachLeftOut(),
    "factorial": OnAgainstOff(),
}


def comparison_of(design: str | Comparison) -> Comparison:
    """The comparison of one of ablate's designs. Any other name gets each candidate alone against the baseline."""
    if isinstance(design, Comparison):
        return design
    if not isinstance(design, str):
        raise InputTypeError(f"give the name of a design, or an instance of a Comparison, not {design!r}")
    return BY_DESIGN_NAME.get(design) or EachAlone()
