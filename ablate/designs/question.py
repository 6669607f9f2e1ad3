"""What a study asks, and the runs that answer it."""

from dataclasses import dataclass
from typing import Literal

from ablate.analysis import BASELINE, Criteria, group_of, parts_of

LOOKS = (3, 5, 10)  # with seeds="auto", the seed counts at which a comparison is examined
MOST_SEEDS = 1000  # also where the confirmation's seeds start, so that no search can reach them


@dataclass(frozen=True)
class PlannedRun:
    """`phase` is "search" (validation), "confirm" (test split, fresh seeds) or "budget" (validation, more epochs)."""

    arm: str
    seed: int
    phase: str = "search"


Run = PlannedRun  # its earlier name


@dataclass(frozen=True)
class Question:
    """With `seeds=None` the design chooses: one for a large factorial, else `usual_seeds`.

    `longer` are the arms to train again, beside the baseline, for more epochs.
    """

    candidates: tuple[str, ...] = ()
    seeds: int | Literal["auto"] | None = None
    higher_is_better: bool = True
    first_seed: int = 0
    margin: float | None = None
    level: float = 0.95
    scale: str = "points"
    max_runs: int | None = None
    longer: tuple[str, ...] = ()
    usual_seeds: int = 5

    def __post_init__(self) -> None:
        if self.seeds not in (None, "auto") and not (type(self.seeds) is int and 1 <= self.seeds <= MOST_SEEDS):
            raise ValueError(f"seeds must be auto or a whole number from 1 to {MOST_SEEDS}, not {self.seeds!r}")
        if self.max_runs is not None and not (type(self.max_runs) is int and self.max_runs > 0):
            raise ValueError(f"max_runs must be a whole number above 0, not {self.max_runs!r}")
        for name in self.candidates:
            if "+" in name or name in ("", BASELINE) or self.candidates.count(name) > 1:
                raise ValueError(f"each candidate needs a name of its own, without '+', and {name!r} is not one")
        for arm in self.longer:
            parts = parts_of(arm)
            if not set(parts) <= set(self.candidates) or len({group_of(part) for part in parts}) < len(parts):
                raise ValueError(f"cannot train {arm!r} for longer: it is no arm of {', '.join(self.candidates)}")
        _ = self.criteria  # checks margin, level and scale

    @property
    def criteria(self) -> Criteria:
        looks = len(LOOKS) if self.seeds == "auto" else 1
        return Criteria(self.higher_is_better, self.margin, self.level, self.scale, looks)

    def runs(self, arms: list[str], count: int, phase: str = "search") -> list[PlannedRun]:
        """Every design counts seeds from the same start, so designs share their runs."""
        first = self.first_seed + (MOST_SEEDS if phase == "confirm" else 0)
        return [PlannedRun(arm, seed, phase) for seed in range(first, first + count) for arm in arms]
