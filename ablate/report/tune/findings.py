"""What a tune's confirmation shows, and which arm to use."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, stdev

import pandas as pd
from scipy import special

from ablate.analysis import BASELINE, Analysis, Conclusion, Criteria, Effect, ScoresByArm, tidy
from ablate.analysis.models import ROUNDING
from ablate.errors import InputError
from ablate.report.findings import Findings
from ablate.report.study import Study
from ablate.report.tune.tuning import PART_COLUMNS, Tuning
from ablate.search.estimates import Estimates

DEFAULT, RECIPE = "default", "recipe"
ARMS = (BASELINE, DEFAULT, RECIPE)
MEAN = "mean"  # the objective, listed like one more condition
RUN_COLUMNS = ["arm", "seed", "phase", "split", "condition", "status"]


@dataclass(frozen=True)
class Guard:
    """An arm's gain over the baseline in one condition, and the largest loss that is allowed there."""

    condition: str
    limit: float
    effect: Effect

    @property
    def held(self) -> bool:
        return self.effect.low >= -self.limit

    @property
    def exceeded(self) -> bool:
        """As measured, which may be luck."""
        return self.effect.gain < -self.limit * (1 + ROUNDING) - ROUNDING**2

    @property
    def broken(self) -> bool:
        return self.effect.high < -self.limit


class TuneFindings:
    """`as_study` reads the same runs as a study's, which gives their scores, units and common cautions."""

    def __init__(self, tuning: Tuning) -> None:
        self.tuning = tuning
        self.criteria = Criteria(tuning.higher_is_better, level=tuning.level)
        columns = list(dict.fromkeys([*tuning.runs.columns, *RUN_COLUMNS, tuning.metric]))
        self.runs = tuning.runs.reindex(columns=columns).astype({tuning.metric: float})
        self.conditions = list(dict.fromkeys([*self.runs["condition"], *tuning.weights, *tuning.guards]))
        if MEAN in self.conditions:
            raise InputError(f"a tune calls its objective {MEAN!r}: give that condition another name")
        self.weights = {condition: weight for condition, weight in tuning.weights.items() if weight}
        self.as_study = Findings(self._study())
        self.units = self.as_study.units
        baseline = "your base alone" if tuning.has_base else "no augmentation"
        self.names = {BASELINE: baseline, DEFAULT: "the default", RECIPE: "the recipe"}

    def _study(self) -> Study:
        tuning = self.tuning
        return Study(
            tuning.name,
            tuning.metric,
            tuning.higher_is_better,
            self.conditions[0],
            Conclusion("tune", Analysis([], [], math.nan, self.criteria), [], None),
            self.runs.drop_duplicates(["arm", "seed", "phase", "condition"]),  # a search may ask twice for one run
            warnings=tuning.warnings,
            alerts=tuning.alerts,
            synthetic=tuning.synthetic,
            model=tuning.model,
            percent=tuning.percent,
            units=tuning.units,
            command=tuning.command,
            study_command="" if tuning.command.startswith("ablate.") else tuning.command,
            finished=tuning.finished,
            experiment=tuning.experiment,
        )

    def scores(self, condition: str = MEAN, phase: str = "confirm") -> ScoresByArm:
        """By arm and seed. A run has no mean unless it has a score in each condition of the objective."""
        if condition != MEAN:
            return self.as_study.scores(phase, condition)
        tables = [(weight, self.scores(name, phase)) for name, weight in self.weights.items()]

        def mean(arm: str, seed: int) -> float:
            return sum(weight * table.get(arm, {}).get(seed, math.nan) for weight, table in tables)

        return {arm: {seed: mean(arm, seed) for seed in runs} for arm, runs in tables[0][1].items()}

    def score(self, arm: str, condition: str = MEAN) -> float:
        return fmean(list(filter(math.isfinite, self.scores(condition).get(arm, {}).values())) or [math.nan])

    @cached_property
    def search_runs(self) -> pd.DataFrame:
        """A row per run of the search."""
        return self.runs[self.runs["phase"] == "search"].drop_duplicates(["arm", "seed"])

    @cached_property
    def seeds(self) -> list[int]:
        """Those of the confirmation."""
        return self.runs.loc[self.runs["phase"] == "confirm", "seed"].unique().tolist()

    @cached_property
    def tested(self) -> bool:
        return self.tuning.recipe is not None and any(math.isfinite(self.score(arm)) for arm in ARMS)

    def words(self, arm: str) -> Mapping[str, str] | None:
        return {BASELINE: {}, DEFAULT: self.tuning.default, RECIPE: self.tuning.recipe}[arm]

    def same(self, arm: str, other: str) -> bool:
        """Whether two arms are one recipe."""
        first, second = self._run_ids[arm], self._run_ids[other]
        return first == second if first and second else self.words(arm) == self.words(other)

    @cached_property
    def _run_ids(self) -> Mapping[str, set[str]]:
        runs = self.runs[self.runs["phase"] == "confirm"].reindex(columns=["arm", "run_id"]).dropna()
        return {arm: set(runs.loc[runs["arm"] == arm, "run_id"]) - {""} for arm in ARMS}

    @cached_property
    def arms(self) -> list[str]:
        """Those that differ. Of two that are the same, the baseline stands for the other, or else the recipe."""
        twins = {BASELINE: [], DEFAULT: [BASELINE, RECIPE], RECIPE: [BASELINE]}
        return [arm for arm in ARMS if not any(self.same(arm, other) for other in twins[arm])]

    @property
    def comparisons(self) -> list[tuple[str, str]]:
        """Each arm that gains, with the arm that it gains over."""
        every = [(RECIPE, BASELINE), (RECIPE, DEFAULT), (DEFAULT, BASELINE)]
        return [both for both in every if set(both) <= set(self.arms)]

    @property
    def rows(self) -> list[str]:
        """The conditions and the objective, as a table shows them: the mean of a sole condition would repeat it."""
        return [*self.conditions, MEAN] if self.conditions[1:] else self.conditions

    def gain(self, arm: str, over: str = BASELINE, condition: str = MEAN) -> Effect:
        """Paired by seed. The objective has a plain t interval; the conditions share one error rate between them."""
        scores = self.scores(condition)
        merits = {arm: {}, over: {}, **self.criteria.merits(scores)}
        gains = [merit - merits[over][seed] for seed, merit in merits[arm].items() if seed in merits[over]]
        gain, margin = fmean(gains or [math.nan]), self.criteria.least_gain(scores)
        if self.same(arm, over):
            return Effect(arm, 0.0, 0.0, 0.0, margin, len(gains))
        if why := self._why_unbounded(gains, size=max(map(abs, merits[arm].values()), default=0)):
            return Effect(arm, gain, -math.inf, math.inf, margin, len(gains), why)
        tail = self.criteria.alpha / (2 if condition == MEAN else 2 * len(self.conditions))
        reach = float(-special.stdtrit(len(gains) - 1, tail)) * stdev(gains) / math.sqrt(len(gains))
        return Effect(arm, gain, gain - reach, gain + reach, margin, len(gains))

    def _why_unbounded(self, gains: list[float], size: float) -> str:
        if not self.tuning.finished:
            return "runs are still to come"
        if not gains:
            return "no seed has a finished run of both arms"
        if len(gains) < len(self.seeds):
            return "runs failed or are missing, and the rest may flatter an arm"
        if len(gains) == 1:
            return "one seed cannot show how much runs vary"
        return "" if stdev(gains) > ROUNDING * size else "every seed gave the same gain, so the noise is unknown"

    def guards(self, arm: str) -> list[Guard]:
        return [Guard(name, limit, self.gain(arm, BASELINE, name)) for name, limit in self.tuning.guards.items()]

    def breaks_guard(self, arm: str) -> bool:
        return any(guard.broken for guard in self.guards(arm))

    def exceeds_guard(self, arm: str) -> bool:
        return any(guard.exceeded for guard in self.guards(arm))

    @cached_property
    def lost(self) -> bool:
        """Whether the recipe is clearly worse than the default."""
        return DEFAULT in self.arms and self.gain(RECIPE, DEFAULT).verdict == "hurts"

    @cached_property
    def ties(self) -> bool:
        """Whether the recipe and the default differ, but their scores do not do so clearly."""
        effect = self.gain(RECIPE, DEFAULT)
        return self.arms == list(ARMS) and not effect.why and effect.low <= 0 <= effect.high

    @cached_property
    def close(self) -> bool:
        """Whether they tie, and were also measured within the margin of each other."""
        effect = self.gain(RECIPE, DEFAULT)
        return self.ties and abs(effect.gain) <= effect.margin

    @cached_property
    def advised(self) -> str | None:
        """The arm to use; None where the runs cannot say."""
        if not (self.tuning.finished and self.tested):
            return None
        recipe, default = self.gain(RECIPE), self.gain(DEFAULT)
        recipe_gains = recipe.verdict == "helps" and not self.breaks_guard(RECIPE)
        # A search gives up some of the objective to keep a guard, so a default that ignores the guard has not won.
        allowed = not self.breaks_guard(DEFAULT) and self.exceeds_guard(DEFAULT) <= self.exceeds_guard(RECIPE)
        safer = self.ties and self.exceeds_guard(DEFAULT) < self.exceeds_guard(RECIPE)
        ahead = self.ties and not self.close and default.gain > recipe.gain
        if allowed and self.lost and (recipe_gains or (default.gain > 0 and default.verdict != "no effect")):
            return DEFAULT
        if allowed and default.verdict == "helps" and (safer or ahead or not recipe_gains):
            return DEFAULT
        if recipe_gains:
            return RECIPE
        if allowed and not default.why and default.gain > default.margin:  # a wide interval is no case against it
            return RECIPE if self.same(DEFAULT, RECIPE) else DEFAULT
        return None if (recipe if RECIPE in self.arms else default).why else BASELINE

    @property
    def featured(self) -> str:
        """The arm that the answer describes: the one to use, or else the recipe that was tried."""
        return DEFAULT if self.advised == DEFAULT else RECIPE

    @cached_property
    def others(self) -> list["TuneFindings"]:
        return [found for other in self.tuning.others if (found := TuneFindings(other.portable())).tested]

    def levels(self, arm: str) -> dict[str, int] | None:
        """Those of an arm of the confirmation, once it has begun."""
        runs = self.runs[(self.runs["phase"] == "confirm") & (self.runs["arm"] == arm)]
        return next(iter(self._levels_of(runs)), None)

    def _levels_of(self, runs: pd.DataFrame) -> list[dict[str, int]]:
        names = list(self.tuning.ladders)
        levels = runs.reindex(columns=[f"level.{name}" for name in names]).dropna().astype(int)
        return [dict(zip(names, row, strict=True)) for row in levels.to_numpy().tolist()]

    def search_scores(self, condition: str = MEAN) -> list[float]:
        """Of each of `search_runs`, and NaN for one that failed."""
        scores, runs = self.scores(condition, "search"), self.search_runs
        return [
            scores.get(tidy(arm), {}).get(seed, math.nan) for arm, seed in zip(runs["arm"], runs["seed"], strict=True)
        ]

    def levelled_scores(self, condition: str = MEAN) -> list[float]:
        """`search_scores` as if on one fold. Otherwise the best runs would be those of the easiest."""
        scores, runs = self.search_scores(condition), self.search_runs
        if self.tuning.folds == 1 or not any(map(math.isfinite, scores)):
            return scores
        model = self.estimates(condition)
        ease = pd.Series(scores) - [self.criteria.sign * model.score(levels) for levels in self._levels_of(runs)]
        return (scores - ease.groupby(runs["seed"].to_numpy() % self.tuning.folds).transform("median")).tolist()

    def estimates(self, condition: str = MEAN) -> Estimates:
        """The search's model of its validation scores, fitted again."""
        ladders, first = self.tuning.ladders, self.tuning.first_levels
        return Estimates(
            self._levels_of(self.search_runs),
            self.search_runs["seed"].tolist(),
            [self.criteria.sign * score for score in self.search_scores(condition)],
            levels={name: first.get(name, len(ladder)) for name, ladder in ladders.items()},
            growing=[name for name, ladder in ladders.items() if len(ladder) > first.get(name, len(ladder))],
            folds=self.tuning.folds,
        )

    @cached_property
    def parts(self) -> pd.DataFrame:
        """What removing each part of the recipe costs, the dearest first."""
        parts = self.tuning.costs.reindex(columns=PART_COLUMNS)
        return parts.sort_values("cost", ascending=False, ignore_index=True) if self.tuning.recipe else parts.head(0)

    @cached_property
    def confirmation(self) -> pd.DataFrame:
        rows = [
            [arm, condition, self.score(arm, condition), effect.gain, effect.low, effect.high]
            for arm in (ARMS if self.tested else ())
            for condition in [*self.conditions, MEAN]
            for effect in [self.gain(arm, BASELINE, condition)]
        ]
        return pd.DataFrame(rows, columns=["arm", "condition", "score", "gain", "low", "high"])
