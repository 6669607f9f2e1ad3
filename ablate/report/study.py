"""All that a report is made from."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ablate.analysis.arms import BASELINE, DEFAULT, RECIPE, group_of, parts_of
from ablate.analysis.decision import Decision, decide
from ablate.analysis.evidence import Evidence
from ablate.analysis.findings import Findings
from ablate.analysis.measurements import SHARED
from ablate.profiles import Profile
from ablate.report.document import Sample
from ablate.report.wording import Units, listing

Config = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Study:
    """The evidence of a study, tune, confirmation, sweep or table, and what is known of how it came about."""

    name: str
    evidence: Evidence
    experiment: str = ""  # in MLflow
    command: str = ""  # the shell command or the Python call that made it
    study_command: str = ""  # the same as a study, without its design and seeds; empty where none can be typed
    train_commands: Mapping[str, str] = field(default_factory=dict)  # by finalist
    recipe_path: str = ""  # empty where ablate did not train the runs
    recipes: Mapping[str, Config] = field(default_factory=dict)  # by finalist
    parameters: Mapping[str, Config] = field(default_factory=dict)  # by candidate
    in_words: Mapping[str, str] = field(default_factory=dict)  # what each candidate does
    conditions: Mapping[str, Config] = field(default_factory=dict)  # their settings
    settings: Config = field(default_factory=dict)  # what all runs share
    data: Sequence[str] = ()  # lines that describe it
    site: Profile | None = None
    model: str = ""
    percent: bool = False  # whether scores are fractions, to be shown as percentages
    unit: str = ""
    class_metric: str = "F1"
    group_word: str = "groups"
    warnings: Sequence[str] = ()
    epochs: int = 0  # as a pilot chose them
    pilot_errors: Mapping[int, float] = field(default_factory=dict)  # by epochs
    fitted: Mapping[str, str] = field(default_factory=dict)  # what a tune's probe did to the preset's groups
    trial_epochs: int = 0  # for which each trial continued a shared model
    search_ended: str = ""  # as in the plan
    epochs_multiple: int = 1  # of the runs that were trained for longer
    has_base: bool = False  # whether every arm, the baseline too, holds a recipe of the user's
    preset: str = ""
    matched: Sequence[str] = ()  # the groups that the default has from the conditions
    confirms: str = ""  # the tune whose finalists are tried again, under `changes`
    changes: str = ""
    relatives: Sequence["Study"] = ()  # that tune and its other confirmations
    samples: Sequence[Sample] | None = None  # clips before and after the advised recipe, if they were asked for

    @cached_property
    def found(self) -> Findings:
        return Findings(self.evidence)

    @cached_property
    def decision(self) -> Decision:
        return decide(self.found)

    @cached_property
    def units(self) -> Units:
        measured = self.evidence.measured
        return Units.of(measured.objective.criteria, self.percent, measured.runs[self.metric], self.unit)

    @property
    def metric(self) -> str:
        return self.evidence.measured.objective.metric

    @property
    def objective(self) -> str:
        """What decides, as in "mean accuracy" or "noisy accuracy"."""
        return f"{self.found.target} {self.metric}" if len(self.found.conditions) > 1 else self.metric

    @property
    def has_default(self) -> bool:
        return DEFAULT in self.evidence.finalists

    @property
    def has_short_trials(self) -> bool:
        return bool((self.evidence.measured.runs["phase"] == SHARED).any())

    @property
    def gains_are_over_baseline(self) -> bool:
        found = self.found
        return not found.comparison.fitted and all(found.is_over_baseline(effect.arm) for effect in found.ranked)

    def called(self, finalist: str) -> str:
        """A finalist in a sentence."""
        if finalist == BASELINE:
            return "your base alone" if self.has_base else "no augmentation"
        return {DEFAULT: "the default", RECIPE: "the search's pick"}[finalist] if self.has_default else finalist

    def titled(self, finalist: str) -> str:
        """A finalist in a heading. The word recipe is kept for what is advised."""
        return "searched" if finalist == RECIPE and self.has_default else finalist

    def parts(self, finalist: str) -> str:
        """Its augmentations, as in "noise, reverb and speed"."""
        parts = parts_of(self.evidence.finalists[finalist])
        return listing(map(group_of, parts) if self.has_default else parts)

    @property
    def from_python(self) -> bool:
        """Whether it came from a call that no shell command can repeat."""
        return self.command.startswith("ablate.")

    def option(self, key: str, value: str) -> str:
        """A setting as its user would give it: as an override, as a keyword, or as a flag for a table of scores."""
        return f'{key}="{value}"' if self.from_python else f"{key}={value}" if self.recipe_path else f"--{key} {value}"

    def rerun(self, key: str, value: object) -> str:
        """The command with one setting changed; empty where there is no shell command."""
        if not self.study_command:
            return ""
        afresh = key == "design" or not self.found.comparison.planned
        changes = {key: value}
        if key == "design":  # or its report would replace this one
            changes["name"] = f"{self.name}-{value}"
        typed = shlex.split(self.study_command if afresh else self.command)
        kept = [each for each in typed if each.partition("=")[0] not in changes]
        return shlex.join([*kept, *(f"{key}={value}" for key, value in changes.items())])
