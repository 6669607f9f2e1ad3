"""All that a decision is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from ablate.analysis.comparisons import Comparison
from ablate.analysis.measurements import Measurements


@dataclass(frozen=True)
class Rungs:
    """A tune's candidate: what each of its levels does, from 1 up, and how many of them the search began with."""

    in_words: Sequence[str]
    first: int


@dataclass(frozen=True, eq=False)
class Evidence:
    """What an experiment measured. All but `measured` is optional, and what rests on a missing part is left out."""

    measured: Measurements
    # The arm that each name of the confirmation stands for, with the search's pick last. Empty until there is a pick.
    finalists: Mapping[str, str] = field(default_factory=dict)
    design: str = "sweep"  # the name of what chose the runs
    comparison: Comparison | None = None  # of the design that chose the search's runs; a tune's search has none
    max_size: int | None = None  # of that design's pick
    ladders: Mapping[str, Rungs] = field(default_factory=dict)
    folds: int = 1
    finished: bool = True
    chance: Mapping[str, float] = field(default_factory=dict)  # by held-out set: the best clean score of a guess
    at_chance: bool = False  # as was found with per-example scores that are no longer at hand
    groups: Mapping[str, int] = field(default_factory=dict)  # by split: its speakers or other groups, where known
    test_uses: int = 0
    doubts: Mapping[str, str] = field(default_factory=dict)  # what the data or the trainer gives reason to doubt
    doubts_by_arm: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # what an arm's parts add to that
    changed: Mapping[str, float] = field(default_factory=dict)  # by candidate: the share of inputs that it changed
    curves: pd.DataFrame = field(default_factory=pd.DataFrame)  # arm, seed, phase, epoch, score
    per_class: pd.DataFrame = field(default_factory=pd.DataFrame)  # arm, seed, phase, held_out, label, score
