"""What a study asks, and the runs that answer it."""

from dataclasses import dataclass
from typing import Literal

from ablate.analysis.arms import BASELINE, arm_of, group_of, parts_of
from ablate.analysis.criteria import MOST_FOLDS, Criteria, check_whole, fold_of
from ablate.errors import InputError

LOOKS = (3, 5, 10)  # with seeds="auto", the seed counts at which a comparison is examined
MOST_SEEDS = 1000  # also where the confirmation's seeds start, so that no search can reach them
MOST_CANDIDATES = 1000
LAST_FIRST_SEED = 2**31 - 1


@dataclass(frozen=True)
class PlannedRun:
    """A run that a design asks for, and the fold that validates it. With None, the validation split does."""

    arm: str
    seed: int
    fold: int | None = None


@dataclass(frozen=True)
class Question:
    """What a study asks.

    Args:
        candidates: The names of the augmentations to try, up to 1,000.
        seeds: Runs per arm, up to 1,000. "auto" adds seeds where a verdict is unclear. With None the design chooses:
            fewer for a large factorial, else `usual_seeds`.
        first_seed: Where the seeds start.
        higher_is_better: False for an error or a loss.
        margin: The smallest gain worth having, in the metric's units, or as a fraction on the ratio scale.
            By default 1% of the baseline's score, or 5% of its error.
        level: The chance that all the intervals of a table hold.
        scale: "points" for differences of scores, "ratio" for their ratios.
        max_runs: The most runs that the study may train.
        longer: Arms to train again for more epochs, as the baseline then is too.
        usual_seeds: Runs per arm where `seeds` is None.
        folds: Above 1, an arm's runs take turns at this many validation folds, up to 100.
        whole_folds: Whether each arm's seeds are rounded up to a multiple of `folds`.
        fold_runs: How many runs on validation data join each arm's runs on the test split.

    Example:
        >>> from ablate.designs import Question, Singles
        >>> Singles().most_runs(Question(("noise", "speed"), seeds=3))  # three arms, and two to confirm
        15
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
    folds: int = 1
    whole_folds: bool = True
    fold_runs: int = 0

    def __post_init__(self) -> None:
        if self.seeds not in (None, "auto") and not (type(self.seeds) is int and 1 <= self.seeds <= MOST_SEEDS):
            raise InputError(f"seeds must be auto or a whole number from 1 to {MOST_SEEDS}, not {self.seeds!r}")
        if self.max_runs is not None and not (type(self.max_runs) is int and self.max_runs > 0):
            raise InputError(f"max_runs must be a whole number above 0, not {self.max_runs!r}")
        check_whole("first_seed", self.first_seed, 0, LAST_FIRST_SEED)
        check_whole("usual_seeds", self.usual_seeds, 1, MOST_SEEDS)
        check_whole("folds", self.folds, 1, MOST_FOLDS)
        if self.seeds != "auto" and self.rounded(self.seeds or self.usual_seeds) > MOST_SEEDS:
            raise InputError(f"with folds={self.folds}, seeds can be at most {MOST_SEEDS - MOST_SEEDS % self.folds}")
        _check_names("candidates", self.candidates)
        _check_names("longer.arms", self.longer)
        for name in self.candidates:
            if "+" in name or name in ("", BASELINE) or self.candidates.count(name) > 1:
                raise InputError(f"each candidate needs a name of its own, without '+', and {name!r} is not one")
        for arm in self.longer:
            parts = parts_of(arm)
            if not set(parts) <= set(self.candidates) or len({group_of(part) for part in parts}) < len(parts):
                raise InputError(f"cannot train {arm!r} for longer: it is no arm of {', '.join(self.candidates)}")
        _ = self.criteria  # checks the direction, margin, level and scale

    @property
    def criteria(self) -> Criteria:
        looks = len(self.looks) if self.seeds == "auto" else 1
        return Criteria(self.higher_is_better, self.margin, self.level, self.scale, looks)

    @property
    def looks(self) -> list[int]:
        """With seeds="auto", the seed counts at which a comparison is examined."""
        return sorted({self.rounded(count) for count in LOOKS})

    @property
    def longer_arms(self) -> list[str]:
        """The arms to train for longer, with the baseline first."""
        return list(dict.fromkeys([BASELINE, *(arm_of(parts_of(arm)) for arm in self.longer)])) if self.longer else []

    def rounded(self, seeds: int) -> int:
        """At least this many seeds. With `whole_folds`, as many for one fold as for another."""
        return seeds + -seeds % self.folds if self.whole_folds else seeds

    def runs(self, arms: list[str], count: int) -> list[PlannedRun]:
        """Every design counts seeds from the same start and gives a seed the same fold, so designs share runs."""
        seeds = range(self.first_seed, self.first_seed + self.rounded(count))
        return [PlannedRun(arm, seed, fold_of(seed, self.folds)) for seed in seeds for arm in arms]


def _check_names(key: str, names: object) -> None:
    if not isinstance(names, tuple | list) or not all(isinstance(name, str) for name in names):
        raise InputError(f"{key} must be a list of names, such as [noise,speed], not {names!r}")
    if len(names) > MOST_CANDIDATES:
        raise InputError(f"{key} has {len(names):,} names and the limit is {MOST_CANDIDATES:,}: use fewer")
