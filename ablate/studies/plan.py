"""What a study or sweep stores beside its runs, so that its report can be rebuilt at any time."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from ablate.config.components import Component
from ablate.designs import Question
from ablate.errors import InputError, nearest
from ablate.records import PartRecord, RunRecord
from ablate.studies.script_scores import script_direction
from ablate.studies.tune_plan import TunePlan

if TYPE_CHECKING:
    from ablate.config.spec import StudySpec

LARGEST_MARGIN = 0.2


@dataclass(frozen=True)
class PlanEntry:
    """A run that was asked for, and the key under which its record is stored once it has ended."""

    arm: str
    seed: int
    phase: str
    key: str
    setup: str = ""  # in a sweep, which can have several
    levels: Mapping[str, int] = field(default_factory=dict, hash=False)  # in a tune


@dataclass(frozen=True)
class Plan:
    command: str = ""
    follow_up: str = ""  # its words apart from the setup's, the design and the seeds, for suggestions to build on
    metric: str | None = None  # None: the setup's own
    target: str = "clean"
    question: Question = field(default_factory=Question)
    design: Component | None = None  # None: a plain sweep, or a tune
    candidates: Mapping[str, PartRecord] = field(default_factory=dict)
    epochs_multiple: int = 1
    runs: tuple[PlanEntry, ...] = ()
    finished: bool = False
    tune: TunePlan | None = None

    @property
    def kind(self) -> str:
        """What to call it."""
        if self.tune:
            return "confirmation" if self.tune.confirms else "tune"
        return "study" if self.design else "sweep"

    @classmethod
    def of(cls, spec: "StudySpec") -> Self:
        question = Question(margin=spec.margin, level=spec.level, scale=spec.scale, folds=spec.folds)
        return cls(spec.commands.whole, spec.commands.study_words, spec.metric, spec.target, question)

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        asked = stored["question"].items()
        question: dict[str, Any] = {key: tuple(value) if isinstance(value, list) else value for key, value in asked}
        typed = {
            "question": Question(**question),
            "design": stored["design"] and Component.from_stored("design", stored["design"]),
            "runs": tuple(PlanEntry(**entry) for entry in stored["runs"]),
            "tune": stored.get("tune") and TunePlan.from_stored(stored["tune"]),
        }
        return cls(**{**stored, **typed})

    def to_stored(self) -> dict[str, Any]:
        return asdict(self) | {"design": self.design and self.design.to_config()}

    def deciding_metric(self, results: Mapping[str, RunRecord]) -> tuple[str, bool]:
        """Its name, and whether higher is better. A user's trainer tells only by its results."""
        run = next((run for run in results.values() if run.status == "finished"), None)
        if run is None:
            return self.metric or "score", True
        metric = self.metric or run.about["metric"] or next(iter(run.higher_is_better))
        check_choice("metric", metric, list(run.higher_is_better))
        check_choice("target", self.target_in(results), list(run.scores))
        if "directions" in run.about:
            check_choice("metric", metric, list(run.scores[self.target_in(results)]))
            return metric, script_direction(run, metric)
        return metric, run.higher_is_better[metric]

    def target_in(self, results: Mapping[str, RunRecord]) -> str:
        """A user's script may score no condition named clean. Then its first one stands in."""
        scored = next((run.scores for run in results.values() if run.scores), [self.target])
        return next(iter(scored)) if self.target == "clean" and "clean" not in scored else self.target

    def question_and_scores(self, results: Mapping[str, RunRecord]) -> tuple[Question, pd.DataFrame]:
        """As designs take them. A run that failed scores NaN, and one that waits has no row."""
        metric, higher_is_better = self.deciding_metric(results)
        target = self.target_in(results)
        rows = [
            (run.arm, run.seed, run.phase, results[run.key].scores.get(target, {}).get(metric, math.nan))
            for run in self.runs
            if run.key in results
        ]
        question = replace(self.question, higher_is_better=higher_is_better)
        return question, pd.DataFrame(rows, columns=["arm", "seed", "phase", "score"])


def check_choice(key: str, value: str, known: list[str]) -> None:
    if value not in known:
        raise InputError(f"there is no {key} {value} here; {nearest(str(value), known)}")


def check_margin(margin: float | None, *, percent: bool) -> None:
    """Reports show points, so that is what people type. Read as a fraction, it would make everything "no effect"."""
    if percent and margin is not None and margin > LARGEST_MARGIN:
        raise InputError(f"margin is a fraction, up to {LARGEST_MARGIN}: for {margin:g} points, give {margin / 100:g}")
