"""All that an experiment's runs show, worked out as it is asked for."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import pandas as pd

from ablate.analysis.arms import BASELINE, candidates_in
from ablate.analysis.chance import beats_chance
from ablate.analysis.comparisons import EveryArm
from ablate.analysis.confirmation import Confirmation
from ablate.analysis.criteria import MOST_LOOKS, Criteria
from ablate.analysis.estimator import Cover, Estimator
from ablate.analysis.evidence import Evidence
from ablate.analysis.ladders import LadderFindings
from ablate.analysis.measurements import CONFIRM, LONGER, SEARCH
from ablate.analysis.path import Step, best_path
from ablate.analysis.scores import Scores
from ablate.analysis.verdicts import Analysis, Effect, gains_between
from ablate.errors import InputError

LAST_STRETCH = 0.75  # "still improving" looks at training from this share of the epochs on
AT_CHANCE = "the model does not beat chance"


class Findings:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.measured = evidence, evidence.measured
        self.objective, self.criteria = self.measured.objective, self.measured.objective.criteria
        self.target, self.conditions = self.objective.name, self.measured.conditions
        self.comparison = evidence.comparison or EveryArm()
        self.confirmation, self.ladders = Confirmation(evidence), LadderFindings(evidence)
        self.pick = next(reversed(list(evidence.finalists)), None)

    @cached_property
    def learnt(self) -> bool:
        return not self.evidence.at_chance and beats_chance(self.evidence)

    @cached_property
    def candidates(self) -> list[str]:
        return candidates_in(self.measured.scores())

    @cached_property
    def analyses(self) -> Mapping[str, Analysis]:
        """The design's verdicts by condition, the target first. A tune's search gives none."""
        if self.evidence.comparison is None:
            return {}
        analyses = {self.target: self.comparison.analyse(self.measured.scores(), self.criteria)}
        for condition in [name for name in self.conditions if name != self.target]:
            with suppress(InputError):  # a score of 0 on the ratio scale
                analyses[condition] = self.comparison.analyse(self.measured.scores(SEARCH, condition), self.criteria)
        return analyses if self.learnt else {name: found.withheld(AT_CHANCE) for name, found in analyses.items()}

    @cached_property
    def ranked(self) -> list[Effect]:
        """The design's gains on the target, best first."""
        gains = self.analyses[self.target].gains if self.analyses else []
        return sorted(gains, key=lambda effect: math.inf if math.isnan(effect.gain) else -effect.gain)

    @cached_property
    def cover(self) -> Cover:
        """What the intervals of the design's gains cover."""
        return Estimator(self.measured.scores(), self.criteria).cover

    @cached_property
    def margin(self) -> float:
        return self.criteria.least_gain(self.measured.scores() or self.measured.scores(CONFIRM))

    @cached_property
    def path(self) -> list[Step]:
        return best_path(self.measured.scores(), self.criteria, self.comparison, self.evidence.max_size)

    def sides(self, name: str) -> tuple[list[str], list[str]]:
        """The arms with and without an effect's augmentation, as the design compares them."""
        return self.comparison.sides(name, list(self.measured.scores()))

    def is_over_baseline(self, name: str) -> bool:
        return self.sides(name) == ([name], [BASELINE])

    @cached_property
    def validated(self) -> Mapping[str, Effect]:
        """The gain of a design's pick in its search, by condition. Its interval allows for all that might have won."""
        pick, rivals = self.pick or BASELINE, max(len(self.measured.scores()) - 1, 1)
        picked = replace(self.criteria, looks=min(self.criteria.looks * rivals, MOST_LOOKS))
        effects = {}
        for condition, analysis in self.analyses.items() if pick != BASELINE else ():
            listed = [effect for effect in analysis.gains if effect.arm == pick and self.is_over_baseline(pick)]
            scores = self.measured.scores(SEARCH, condition)
            effects[condition] = listed[0] if listed else self.comparison.over_baseline(pick, scores, picked)
        return effects

    @cached_property
    def longer(self) -> list[tuple[Effect, Effect]]:
        """For each arm that was also trained for longer: its gain at the usual length, and at the longer one."""
        sides = {arm: (arm, BASELINE) for arm in self.measured.scores(LONGER) if arm != BASELINE}
        if not sides:
            return []
        usual = {effect.arm: effect for effect in gains_between(self.measured.scores(), sides, self.criteria)}
        usual |= {effect.arm: effect for effect in self.ranked if self.is_over_baseline(effect.arm)}
        longer = gains_between(self.measured.scores(LONGER), sides, replace(self.criteria, looks=1))
        return [(usual[effect.arm], effect) for effect in longer]

    @cached_property
    def curves(self) -> pd.DataFrame:
        """The clean scores of a design's search, with a row per arm and seed and a column per measured epoch."""
        curves = self.evidence.curves
        if curves.empty or not self.analyses:
            return pd.DataFrame()
        return curves[curves["phase"] == SEARCH].pivot(index=["arm", "seed"], columns="epoch", values="score")

    @cached_property
    def still_improving(self) -> list[str]:
        """The arms whose score rose over the last stretch by more than both the margin and the luck of their seeds."""
        earlier = [epoch for epoch in self.curves if epoch <= LAST_STRETCH * self.curves.columns[-1]]
        if not earlier:
            return []
        rises = self.criteria.sign * (self.curves.iloc[:, -1] - self.curves[earlier[-1]])
        by_arm = {arm: runs.tolist() for arm, runs in rises.dropna().groupby(level="arm")}
        in_points = self.criteria if self.criteria.scale == "points" else Criteria(self.criteria.higher_is_better)
        margin, improving = in_points.least_gain(self.measured.scores(SEARCH, "clean")), []
        for name in dict.fromkeys([BASELINE, *(effect.arm for effect in self.ranked), self.pick or BASELINE]):
            rise = pd.Series([value for arm in self.sides(name)[0] for value in by_arm.get(arm, [])], dtype=float)
            if len(rise) > 1 and rise.mean() > max(margin, 2 * rise.sem()):
                improving.append(name)
        return improving

    def classes(self, phase: str) -> Mapping[str, Scores]:
        """Each class's scores in the first condition of the objective."""
        if (table := self.evidence.per_class).empty:
            return {}
        rows = table.loc[table["phase"] == phase, ["label", "arm", "seed", "held_out", "score"]]
        return {
            str(label): Scores.of_runs([tuple(row[1:]) for row in runs.to_numpy().tolist()])
            for label, runs in rows.groupby("label", sort=False)
        }

    def class_baselines(self, phase: str) -> Mapping[str, float]:
        means = {label: Estimator(scores, Criteria()).means() for label, scores in self.classes(phase).items()}
        return {label: each[BASELINE] for label, each in means.items() if BASELINE in each}

    def class_gains(self, phase: str, arms: list[str]) -> Mapping[str, Mapping[str, Effect]]:
        """Each class's change under each arm against the baseline, with intervals that hold jointly over all."""
        classes, sides = self.classes(phase), {arm: (arm, BASELINE) for arm in arms}
        criteria = Criteria(level=self.criteria.level, looks=max(len(classes), 1))
        return {
            label: {effect.arm: effect for effect in gains_between(scores, sides, criteria)}
            for label, scores in classes.items()
        }

    @cached_property
    def lost(self) -> pd.DataFrame:
        """The runs that failed or are missing."""
        return self.measured.by_run[self.measured.by_run["status"] != "finished"]
