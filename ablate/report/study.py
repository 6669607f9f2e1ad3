"""All that a report is made from."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from ablate.analysis import Conclusion

_FOLDERS_OF_ABSOLUTE_PATH = re.compile(r"""(?<![^\s='"(\[,])/(?:[^\s/'",]+/)+""")


@dataclass(frozen=True)
class Study:
    """`runs` has a row per run and condition: arm, seed, phase, split, condition, status and the metric.

    It may also have error and link. Everything after it is optional, and the report shows what it is given.
    """

    name: str
    metric: str
    higher_is_better: bool
    target: str
    conclusion: Conclusion
    runs: pd.DataFrame
    curves: pd.DataFrame = field(default_factory=pd.DataFrame)  # arm, seed, phase, epoch, score
    per_class: pd.DataFrame = field(default_factory=pd.DataFrame)  # arm, seed, phase, condition, label, score
    changed: Mapping[str, float] = field(default_factory=dict)  # per candidate: share of model inputs that it changed
    examples: Mapping[tuple[str, int], Mapping[str, np.ndarray]] = field(default_factory=dict)  # of confirmation runs
    parameters: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # per candidate
    settings: Mapping[str, Any] = field(default_factory=dict)  # what all runs share
    trivial_score: float | None = None  # of a constant guess
    data: Sequence[str] = ()
    warnings: Sequence[str] = ()
    synthetic: bool = False
    model: str = ""
    percent: bool = False  # whether scores are fractions, to be shown as percentages
    command: str = ""
    train_commands: Mapping[str, str] = field(default_factory=dict)  # per trained arm; empty where none can be told
    sample_rate: int | None = None
    recipe_path: str = ""
    study_command: str = ""  # `command` as a study, without its design and seeds
    recipes_tested: int = 0  # on this data's test split, by any study in the store
    epochs_multiple: int = 1
    finished: bool = True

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
        afresh = key == "design" or self.conclusion.design == "sweep"
        words = shlex.split(self.study_command if afresh else self.command)
        changes = {key: value}
        if key == "design":  # or its report would replace this one
            changes["name"] = f"{self.name}-{value}"
        kept = [word for word in words if word.partition("=")[0] not in changes]
        return shlex.join([*kept, *(f"{key}={value}" for key, value in changes.items())])

    def portable(self) -> Self:
        """The study without this machine's folders, since reports get committed and sent around.

        Commands must still run, so in them a path outside the working and home folders stays as it was typed.
        """
        commands = ("command", "train_commands", "recipe_path", "study_command")
        cleaned = {name: _each_text(getattr(self, name), _relative) for name in commands}
        for name in ("parameters", "settings", "data", "warnings"):
            cleaned[name] = _each_text(getattr(self, name), _without_folders)
        errors = {"error": _each_text(self.runs["error"].tolist(), _without_folders)} if "error" in self.runs else {}
        return replace(self, **cleaned, runs=self.runs.assign(**errors))


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _each_text(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) and "/" in value else value


def _relative(text: str) -> str:
    for folder, short in ((Path.cwd(), ""), (Path.home(), "~/")):
        text = re.sub(rf"(?<![\w./~-]){re.escape(str(folder))}/", short, text)
    return text


def _without_folders(text: str) -> str:
    return _FOLDERS_OF_ABSOLUTE_PATH.sub(".../", _relative(text))
