"""What a study or sweep stores beside its runs, so that its report can be rebuilt at any time."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ablate.cli.arguments import nearest
from ablate.designs import Question
from ablate.records import RunRecord

LARGEST_MARGIN = 0.2


@dataclass(frozen=True)
class Plan:
    command: str
    follow_up: str  # its words apart from the setup's, the design and the seeds, for suggestions to build on
    metric: str | None  # None: the setup's own
    target: str
    question: dict[str, Any]  # arguments of designs.Question
    design: dict[str, Any] | None = None  # None: a plain sweep
    candidates: dict[str, dict[str, Any]] = field(default_factory=dict)
    epochs_multiple: int = 1
    runs: list[dict[str, Any]] = field(default_factory=list)  # arm, seed, phase and key of each run asked for so far
    finished: bool = False

    def decider(self, results: Mapping[str, RunRecord]) -> tuple[str, bool]:
        """The metric that decides, and whether higher is better. A user's trainer tells only by its results."""
        run = next((run for run in results.values() if run.status == "finished"), None)
        if run is None:
            return self.metric or "score", True
        metric = self.metric or run.about["metric"] or next(iter(run.higher_is_better))
        check_choice("metric", metric, list(run.higher_is_better))
        check_choice("target", self.target, list(run.scores))
        return metric, run.higher_is_better[metric]

    def asked(self, results: Mapping[str, RunRecord]) -> tuple[Question, pd.DataFrame]:
        """The question and the scores so far, as designs take them."""
        metric, higher_is_better = self.decider(results)
        rows = [
            (
                run["arm"],
                run["seed"],
                run["phase"],
                results[run["key"]].scores.get(self.target, {}).get(metric, math.nan),
            )
            for run in self.runs
            if run["key"] in results
        ]
        lists = {key: tuple(value) for key, value in self.question.items() if isinstance(value, list)}
        question = Question(**{**self.question, **lists}, higher_is_better=higher_is_better)
        return question, pd.DataFrame(rows, columns=["arm", "seed", "phase", "score"])


def check_choice(key: str, value: str, known: list[str]) -> None:
    if value not in known:
        raise ValueError(f"there is no {key} {value} here; {nearest(str(value), known)}")


def check_margin(margin: object, *, percent: bool) -> None:
    """Reports show points, so that is what people type. Read as a fraction, it would make everything "no effect"."""
    if percent and isinstance(margin, int | float) and margin > LARGEST_MARGIN:
        raise ValueError(f"margin is a fraction, up to {LARGEST_MARGIN}: for {margin:g} points, give {margin / 100:g}")
