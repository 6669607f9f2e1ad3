"""All that a report is made from."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from ablate.analysis import Conclusion
from ablate.report.portable import portable_fields


@dataclass(frozen=True)
class Study:
    """All that a report is made from. Everything after `runs` is optional, and the report shows what it is given.

    Args:
        name: The report's title.
        metric: The column of `runs` by which recipes are ranked.
        higher_is_better: False for an error or a loss.
        target: The condition in which they are ranked.
        conclusion: What the design concluded.
        runs: A row per run and condition: arm, seed, phase, split, condition, status, the metric; perhaps error, link.
        curves: A row per run and epoch: arm, seed, phase, epoch, score.
        per_class: A row per run, condition and class: arm, seed, phase, condition, label, score.
        changed: For each candidate, the share of the model's inputs that it changed.
        examples: The per-example scores of each confirmation run, by arm and seed.
        parameters: Each candidate's config.
        settings: What all runs share.
        trivial_score: The score of a constant guess.
        data: Lines that describe the data.
        warnings: Shown among what could mislead.
        alerts: What belongs beside the answer. The first sentence of each is its lead.
        synthetic: Whether the data is made up.
        model: The model's name.
        percent: Whether scores are fractions, to be shown as percentages.
        command: The shell command or the Python call that made the study.
        train_commands: The shell command that trains each arm, or "" where none can.
        sample_rate: Of the audio, in Hz.
        recipe_path: Where the recipe is saved.
        study_command: `command` as a study, without its design and seeds. If empty, no shell command is suggested.
        recipes_tested: How many recipes any study in the store has tried on this test split.
        epochs_multiple: How many times the usual epochs the longer runs had.
        finished: Whether every run has ended.
        unknown_design: The design that chose the runs, if `conclusion` had to do without its comparison.
        groups: How many speakers or other groups each split holds, by its name; 0 or absent where that is unknown.
        group_word: What to call them, as in "speakers".
        test_uses: How often this test split has been used, over all studies, tunes and confirmations.
        units: By metric, the unit of its scores and gains, as in {"mae": "years"}.
        class_metric: What the scores of `per_class` are.
        experiment: The MLflow experiment that holds the runs.

    Example:
        >>> import pandas as pd
        >>> from ablate.analysis import Criteria, conclude, scores_of
        >>> from ablate.report import Study, build
        >>> runs = pd.DataFrame({"arm": ["baseline", "noise"], "seed": 0, "wer": [25.0, 21.0]})
        >>> runs = runs.assign(phase="search", split="valid", condition="clean", status="finished")
        >>> conclusion = conclude(scores_of(runs, "wer"), Criteria(higher_is_better=False), "singles")
        >>> build(Study("digits", "wer", False, "clean", conclusion, runs)).recipe
        'noise'
    """

    name: str
    metric: str
    higher_is_better: bool
    target: str
    conclusion: Conclusion
    runs: pd.DataFrame
    curves: pd.DataFrame = field(default_factory=pd.DataFrame)
    per_class: pd.DataFrame = field(default_factory=pd.DataFrame)
    changed: Mapping[str, float] = field(default_factory=dict)
    examples: Mapping[tuple[str, int], Mapping[str, np.ndarray]] = field(default_factory=dict)
    parameters: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    trivial_score: float | None = None
    data: Sequence[str] = ()
    warnings: Sequence[str] = ()
    synthetic: bool = False
    model: str = ""
    percent: bool = False
    command: str = ""
    train_commands: Mapping[str, str] = field(default_factory=dict)
    sample_rate: int | None = None
    recipe_path: str = ""
    study_command: str = ""
    recipes_tested: int = 0
    epochs_multiple: int = 1
    finished: bool = True
    unknown_design: str = ""
    groups: Mapping[str, int] = field(default_factory=dict)
    group_word: str = "speakers"
    test_uses: int = 0
    units: Mapping[str, str] = field(default_factory=dict)
    class_metric: str = "F1"
    alerts: Sequence[str] = ()
    experiment: str = ""

    @property
    def from_python(self) -> bool:
        """Whether ablate trained the runs for a call that no shell command can repeat."""
        return not self.study_command and bool(self.command or self.settings or self.recipe_path)

    @property
    def trained_here(self) -> bool:
        return bool(self.study_command) or self.from_python

    def option(self, key: str, value: str) -> str:
        """A setting as this study's user would give it: as a word, as a keyword, or as a flag for a table of scores."""
        return (
            f"{key}={value}" if self.study_command else f'{key}="{value}"' if self.from_python else f"--{key} {value}"
        )

    def rerun(self, key: str, value: object) -> str:
        """The command with one setting changed; empty where the study has no shell command."""
        if not self.study_command:
            return ""
        afresh = key == "design" or not self.conclusion.comparison.planned
        words = shlex.split(self.study_command if afresh else self.command)
        changes = {key: value}
        if key == "design":  # or its report would replace this one
            changes["name"] = f"{self.name}-{value}"
        kept = [word for word in words if word.partition("=")[0] not in changes]
        return shlex.join([*kept, *(f"{key}={value}" for key, value in changes.items())])

    def portable(self) -> Self:
        """The study without this machine's folders."""
        commands = ("command", "train_commands", "recipe_path", "study_command")
        prose = ("parameters", "settings", "data", "warnings")
        return replace(self, **portable_fields(self, commands=commands, prose=prose))
