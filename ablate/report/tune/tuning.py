"""All that the report of a tune is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Self

import pandas as pd

from ablate.report.portable import portable_fields

PART_COLUMNS = ["name", "level", "cost", "low", "high", "verdict"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Tuning:
    """All that the report of a tune, or of a later confirmation, is made from. Scores are in the metric's own units.

    Args:
        name: The report's title.
        metric: The column of `runs` that was tuned.
        higher_is_better: False for an error or a loss.
        percent: Whether scores are fractions, to be shown as percentages.
        units: By metric, the unit of its scores, gains and guards, as in {"mae": "years"}.
        weights: The objective: each condition's share of the mean. They sum to 1.
        guards: The largest loss against the baseline that is allowed, by condition.
        runs: A row per run and condition: arm, seed, phase ("pilot", "search" or "confirm"), split, condition, status
            and the metric; perhaps error, run_id, link, seconds and `level.<group>`. The confirmation's arms are
            baseline, default and recipe, on the same seeds. Two of them may be the very same runs.
        recipe: What each augmentation of the recipe does, in words and units. None until the search has ended.
        default: The same for the recipe that needs no search.
        ladders: For each candidate, the words for its levels from 1 up.
        first_levels: For each candidate, how many of those levels the search began with; by default all.
        costs: What removing each part of the recipe costs on validation: name, level, cost, low, high, verdict.
        searched: False if the budget was too small for a search, so that the recipe is the default.
        has_base: Whether every arm, the baseline too, holds a recipe of the user's.
        preset: The preset from which the default comes.
        level: The chance that an interval holds.
        groups: How many speakers or groups each split holds.
        group_word: What to call them, as in "speakers".
        folds: Through how many validation folds the search rotated. The test split never rotates.
        test_uses: How many tunes and confirmations have used this test split, this one included.
        data: Lines that describe the data.
        warnings: Shown among what could mislead.
        alerts: What belongs beside the answer. The first sentence of each is its lead.
        cut_short: Why training may have been too short, if it may.
        has_test_split: False if the confirmation's fresh seeds could only be scored on validation.
        synthetic: Whether the data is made up.
        model: The model's name.
        command: The shell command or the Python call that made the runs.
        recipe_path: Where the recipe is saved. default.yaml lies beside it.
        confirms: For `ablate confirm`, the name of the tune whose recipe is tried again.
        changes: For `ablate confirm`, the settings that differ from that tune's.
        finished: Whether every run has ended.
        others: The tune and the other confirmations that trained the same recipe, as on other models.
        sample_rate: Of the audio, in Hz. None for a script, which has its own front end.
        mixing: The candidates that combine clips.
        experiment: The MLflow experiment that holds the runs.

    Example:
        >>> import pandas as pd
        >>> from ablate.report import Tuning
        >>> tuning = Tuning(name="digits", metric="wer", higher_is_better=False, weights={"clean": 1.0},
        ...                 runs=pd.DataFrame(), recipe=None, recipe_path="digits/recipe.yaml", finished=False)
        >>> tuning.default_path
        'digits/default.yaml'
    """

    name: str
    metric: str
    higher_is_better: bool
    percent: bool = False
    units: Mapping[str, str] = field(default_factory=dict)
    weights: Mapping[str, float]
    guards: Mapping[str, float] = field(default_factory=dict)
    runs: pd.DataFrame
    recipe: Mapping[str, str] | None
    default: Mapping[str, str] = field(default_factory=dict)
    ladders: Mapping[str, Sequence[str]] = field(default_factory=dict)
    first_levels: Mapping[str, int] = field(default_factory=dict)
    costs: pd.DataFrame = field(default_factory=pd.DataFrame)
    searched: bool = True
    has_base: bool = False
    preset: str = ""
    level: float = 0.95
    groups: Mapping[str, int] = field(default_factory=dict)
    group_word: str = "speakers"
    folds: int = 1
    test_uses: int = 0
    data: Sequence[str] = ()
    warnings: Sequence[str] = ()
    alerts: Sequence[str] = ()
    cut_short: str = ""
    has_test_split: bool = True
    synthetic: bool = False
    model: str = ""
    command: str = ""
    recipe_path: str = "recipe.yaml"
    confirms: str = ""
    changes: str = ""
    finished: bool = True
    others: Sequence["Tuning"] = ()
    sample_rate: int | None = None
    mixing: Sequence[str] = ()
    experiment: str = ""

    @property
    def final_split(self) -> str:
        return "test" if self.has_test_split else "validation"

    @property
    def default_path(self) -> str:
        return (PurePath(self.recipe_path).parent / "default.yaml").as_posix()

    def portable(self) -> Self:
        """The tune without this machine's folders."""
        prose = ("recipe", "default", "ladders", "data", "warnings", "model", "changes")
        return replace(self, **portable_fields(self, commands=("command", "recipe_path"), prose=prose))
