"""What a study's runs show, beyond the verdicts that steered its search."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import pandas as pd

from ablate.analysis import (
    BASELINE,
    Analysis,
    Counts,
    Criteria,
    Effect,
    Sampling,
    ScoresByArm,
    bootstrap,
    candidates_in,
    compare,
    gains_between,
    parts_of,
    scores_of,
)
from ablate.analysis.criteria import MOST_LOOKS
from ablate.analysis.sampling import ENOUGH_GROUPS
from ablate.errors import InputError
from ablate.report.study import Study
from ablate.report.wording import Units

LAST_STRETCH = 0.75  # "still improving" looks at training from this share of the epochs on
NOT_LEARNT = "the baseline does not beat a constant guess"


@dataclass(frozen=True)
class Confirmation:
    """The recipe against the baseline on the test split. `effect` is `over_seeds`, widened by `sampling`."""

    over_seeds: Effect
    sampling: Sampling | None

    @property
    def effect(self) -> Effect:
        return self.sampling.widen(self.over_seeds) if self.sampling else self.over_seeds


class Findings:
    def __init__(self, study: Study) -> None:
        self.study = study
        self.design = study.conclusion.design
        self.comparison = study.conclusion.comparison
        self.criteria = study.conclusion.analysis.criteria
        self.once_with_folds = replace(self.criteria, looks=1)  # for runs that are examined only at the end
        self.once = replace(self.criteria, looks=1, folds=1)  # the same on the test split, which never rotates
        self._scores = {
            key: scores_of(rows, study.metric) for key, rows in study.runs.groupby(["phase", "condition"], sort=False)
        }
        self.conditions = list(dict.fromkeys([study.target, *study.runs["condition"]]))
        self.candidates = candidates_in(self.scores())
        self.recipe = study.conclusion.recipe if self.learnt else None
        self.units = Units.of(self.criteria, study.percent, study.runs[study.metric], study.units.get(study.metric, ""))

    def scores(self, phase: str = "search", condition: str | None = None) -> ScoresByArm:
        return self._scores.get((phase, condition or self.study.target), {})

    def mean(self, arm: str, phase: str = "search", condition: str | None = None) -> float:
        finished = list(filter(math.isfinite, self.scores(phase, condition).get(arm, {}).values()))
        return fmean(finished) if finished else math.nan

    def sides(self, name: str) -> tuple[list[str], list[str]]:
        """The arms with and without an effect's augmentation, as this design compares them."""
        return self.comparison.sides(name, list(self.scores()))

    @cached_property
    def learnt(self) -> bool:
        """Whether the baseline beats a constant guess by more than the luck of its seeds."""
        scores = pd.Series(self.scores(condition="clean").get(BASELINE, {}), dtype=float).dropna()
        if self.study.trivial_score is None or scores.empty:
            return True
        luck = 2 * scores.sem() if len(scores) > 1 else 0
        return bool(self.criteria.sign * (scores.mean() - self.study.trivial_score) > luck + 1e-9)

    @cached_property
    def analyses(self) -> Mapping[str, Analysis]:
        """By condition, the target first."""
        analyses = {self.study.target: self.study.conclusion.analysis}
        for condition in self.conditions[1:]:
            with suppress(InputError):  # a score of 0 on the ratio scale; the cautions say so
                analyses[condition] = compare(self.scores(condition=condition), self.criteria, self.comparison)
        return analyses if self.learnt else {name: found.withheld(NOT_LEARNT) for name, found in analyses.items()}

    @property
    def analysis(self) -> Analysis:
        return self.analyses[self.study.target]

    @cached_property
    def ranked(self) -> list[Effect]:
        """The effects on the target, best first."""
        return sorted(self.analysis.gains, key=lambda effect: math.inf if math.isnan(effect.gain) else -effect.gain)

    @cached_property
    def confirmations(self) -> Mapping[str, Confirmation]:
        """By condition; none until both the recipe and the baseline have a score on the test split."""
        recipe, confirmations = self.recipe or BASELINE, {}
        for condition in self.analyses if recipe != BASELINE else ():
            [effect] = gains_between(self.scores("confirm", condition), {recipe: (recipe, BASELINE)}, self.once)
            if effect.seeds:
                confirmations[condition] = Confirmation(effect, self._sampling(recipe, condition))
        return confirmations

    @cached_property
    def validated(self) -> Mapping[str, Effect]:
        """The recipe's gain in the search, by condition. Its interval allows for all the arms that might have won."""
        recipe, effects = self.recipe or BASELINE, {}
        picked = replace(self.criteria, looks=min(self.criteria.looks * max(len(self.scores()) - 1, 1), MOST_LOOKS))
        for condition, analysis in self.analyses.items():
            listed = [e for e in analysis.gains if e.arm == recipe and self.sides(recipe) == ([recipe], [BASELINE])]
            scores = self.scores(condition=condition)
            effects[condition] = listed[0] if listed else self.comparison.over_baseline(recipe, scores, picked)
        return effects

    @cached_property
    def splits_disagree(self) -> bool:
        """Whether the recipe's plain intervals on validation and on the test split lie apart, by enough to matter."""
        if not (confirmation := self.confirmations.get(self.study.target)):
            return False
        test = confirmation.effect
        valid = self.comparison.over_baseline(test.arm, self.scores(), self.once_with_folds)
        return (test.low > valid.high or test.high < valid.low) and abs(test.gain - valid.gain) > test.margin

    @property
    def test_flatters(self) -> bool:
        """Whether they disagree, and the test split has the larger gain."""
        target = self.study.target
        return self.splits_disagree and self.confirmations[target].effect.gain > self.validated[target].gain > 0

    @property
    def test_groups(self) -> int:
        """How many speakers or groups the test split holds. In an early study only the per-example scores know."""
        confirmation = self.confirmations.get(self.study.target)
        return self.study.groups.get(
            "test", confirmation.sampling.groups if confirmation and confirmation.sampling else 0
        )

    @cached_property
    def gains_only_on_test(self) -> bool:
        """Whether validation does not bear out a confirmed gain, which may then be peculiar to the test recordings."""
        confirmation = self.confirmations.get(self.study.target)
        if not confirmation or confirmation.effect.verdict != "helps":
            return False
        helping = {effect.arm for effect in [*self.ranked, self.validated[self.study.target]] if effect.low > 0}
        borne_out = confirmation.effect.arm in helping or set(parts_of(confirmation.effect.arm)) <= helping
        return not borne_out and (self.splits_disagree or 0 < self.test_groups < ENOUGH_GROUPS)

    @property
    def advised(self) -> str | None:
        """The search's recipe, or the baseline if the recipe did not gain on the test split."""
        confirmation = self.confirmations.get(self.study.target)
        failed = confirmation and (confirmation.effect.gain <= 0 or confirmation.effect.verdict == "no effect")
        return BASELINE if failed else self.recipe

    def _sampling(self, recipe: str, condition: str) -> Sampling | None:
        examples, key = self.study.examples, f"{condition}/{self.study.metric}"

        def counts(arm: str) -> list[Counts]:
            runs = [arrays for (name, _), arrays in examples.items() if name == arm]
            return [(arrays[f"{key}/numerator"], arrays[f"{key}/denominator"]) for arrays in runs]

        if not examples:
            return None
        groups = next(iter(examples.values()))[f"{condition}/groups"]
        return bootstrap(counts(recipe), counts(BASELINE), groups, self.once)

    @cached_property
    def longer(self) -> list[tuple[Effect, Effect]]:
        """Each arm that was also trained for longer: its gain at the usual budget, and at the longer one."""
        sides = {arm: (arm, BASELINE) for arm in self.scores("budget") if arm != BASELINE}
        usual = {effect.arm: effect for effect in gains_between(self.scores(), sides, self.criteria)}
        usual |= {e.arm: e for e in self.ranked if e.arm in sides and self.sides(e.arm) == ([e.arm], [BASELINE])}
        longer = gains_between(self.scores("budget"), sides, self.once_with_folds)
        return [(usual[effect.arm], effect) for effect in longer]

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The search's clean scores, with a row per arm and seed and a column per measured epoch."""
        curves = self.study.curves
        if curves.empty:
            return pd.DataFrame()
        measured = curves[(curves["phase"] == "search") & curves["score"].notna()]
        return measured.pivot(index=["arm", "seed"], columns="epoch", values="score")

    def curves_of(self, arms: list[str]) -> pd.DataFrame:
        return self.curves[self.curves.index.isin(arms, level="arm")]

    @cached_property
    def still_improving(self) -> list[str]:
        """Arms whose score rose over the last stretch by more than both the margin and the luck of their seeds."""
        earlier = [epoch for epoch in self.curves if epoch <= LAST_STRETCH * self.curves.columns[-1]]
        if not earlier:
            return []
        rises = self.criteria.sign * (self.curves.iloc[:, -1] - self.curves[earlier[-1]])
        by_arm = {arm: runs.tolist() for arm, runs in rises.dropna().groupby(level="arm")}
        in_points = self.criteria if self.criteria.scale == "points" else Criteria(self.study.higher_is_better)
        margin, improving = in_points.least_gain(self.scores(condition="clean")), []
        for name in dict.fromkeys([BASELINE, *(effect.arm for effect in self.ranked), self.recipe or BASELINE]):
            rise = pd.Series([value for arm in self.sides(name)[0] for value in by_arm.get(arm, [])], dtype=float)
            if len(rise) > 1 and rise.mean() > max(margin, 2 * rise.sem()):
                improving.append(name)
        return improving

    def classes(self, phase: str) -> Mapping[str, ScoresByArm]:
        """Each class's score on the target."""
        table = self.study.per_class
        classes: dict[str, dict[str, dict[int, float]]] = {}
        if not table.empty:
            rows = table[(table["phase"] == phase) & (table["condition"] == self.study.target)]
            for label, arm, seed, score in zip(
                *(rows[key].tolist() for key in ("label", "arm", "seed", "score")), strict=True
            ):
                classes.setdefault(label, {}).setdefault(arm, {})[seed] = score
        return classes

    @cached_property
    def class_effects(self) -> Mapping[str, Mapping[str, Effect]]:
        """Changes in score by class and arm, with intervals that hold jointly over all of them."""
        classes = self.classes("search")
        criteria = _for_classes(self.criteria, len(classes))
        asked: ScoresByArm = {arm: {} for arm in self.scores()}
        return {
            label: {effect.arm: effect for effect in compare({**asked, **scores}, criteria, self.comparison).gains}
            for label, scores in classes.items()
        }

    @cached_property
    def confirmed_class_effects(self) -> Mapping[str, Effect]:
        """The recipe's change in each class's score on the test split."""
        classes, recipe = self.classes("confirm") if self.confirmations else {}, self.recipe or BASELINE
        criteria = _for_classes(self.once, len(classes))
        sides = {recipe: (recipe, BASELINE)}
        return {label: gains_between(scores, sides, criteria)[0] for label, scores in classes.items()}

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row per run."""
        return self.study.runs[self.study.runs["condition"] == self.study.target]

    @cached_property
    def lost(self) -> pd.DataFrame:
        """The runs that failed or are missing, in any condition."""
        runs = self.study.runs
        counted = (runs["status"] == "finished") & runs[self.study.metric].map(math.isfinite)
        return runs[~counted].drop_duplicates(["arm", "seed", "phase"])


def _for_classes(criteria: Criteria, classes: int) -> Criteria:
    """For F1 or AP in points, with the error rate split between the classes."""
    return replace(criteria, higher_is_better=True, margin=None, scale="points", looks=criteria.looks * max(classes, 1))
