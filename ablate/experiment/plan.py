"""What an experiment stores beside its runs: enough to rebuild its report, and to confirm its recipe again."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self

from ablate.analysis.arms import arm_of, parts_of
from ablate.analysis.stresses import Scale
from ablate.config.components import Component
from ablate.config.goal import Goal
from ablate.experiment.arms import Arm
from ablate.records import PartRecord

Levels = Mapping[str, int]  # by group: 0 is off, and 1 the first rung


@dataclass(frozen=True)
class PlanEntry:
    """A run that was asked for, and the key under which its record is stored once it has ended."""

    arm: str  # its name in the tables
    seed: int
    phase: str
    key: str
    split: str = "valid"
    fold: int | None = None
    setup: str = ""  # a sweep can have several
    levels: Levels = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Ladder:
    """The strengths at which a group is tried."""

    rungs: Sequence[str]  # candidates, from weak to strong
    first_rungs: int  # how many the search starts with
    default: int  # its level in the recipe that needs no search


@dataclass(frozen=True)
class Pilot:
    """The epochs and the validation error of each of the pilot's runs, and why there was no further one."""

    epochs: Sequence[int] = ()
    errors: Sequence[float] = ()
    chosen: int = 0
    stopped_by: Literal["", "budget", "limit", "failure"] = ""  # nothing, if longer training stopped paying


@dataclass(frozen=True)
class Origin:
    """Where a tune's setup came from."""

    preset: str
    overrides: Sequence[str]
    config_dir: str | None
    base: Sequence[dict[str, Any]]  # as it was read, since its file may change
    confirms: str = ""  # the tune whose recipes this tries again, under `changes`
    changes: str = ""
    matched: Sequence[str] = ()  # the groups that the default has from the conditions, and not from the preset


@dataclass(frozen=True)
class Plan:
    kind: Literal["study", "tune", "confirmation", "probe", "sweep", "run"]
    command: str = ""
    follow_up: str = ""  # its overrides apart from the setup's, the design and the seeds, for suggestions to build on
    goal: Goal = field(default_factory=Goal)
    folds: int = 1
    candidates: Mapping[str, PartRecord] = field(default_factory=dict)
    in_words: Mapping[str, str] = field(default_factory=dict)  # what each candidate does
    design: Component | None = None
    epochs_multiple: int = 1  # of the runs that are trained for longer
    ladders: Mapping[str, Ladder] = field(default_factory=dict)
    origin: Origin | None = None
    pilot: Pilot | None = None
    fitted: Mapping[str, str] = field(default_factory=dict)  # what a tune's probe did to the preset, by group
    trial_epochs: int = 0  # for which each trial continues a shared model; 0 where trials are full runs
    search_ended: Literal["", "unneeded", "settled"] = ""  # nothing, if the budget ended it
    finalists: Mapping[str, str] = field(default_factory=dict)  # the arms to confirm, by name; the search's pick last
    scales: Mapping[str, Scale] = field(default_factory=dict)  # a probe's strengths, by group
    recipe: dict[str, Any] | None = None  # the config of a probe's, which no run has; `candidates` are its parts
    doubts: Mapping[str, str] = field(default_factory=dict)
    runs: tuple[PlanEntry, ...] = ()
    finished: bool = False

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        typed = {
            "goal": Goal(**stored["goal"]),
            "design": stored["design"] and Component.from_stored("design", stored["design"]),
            "ladders": {group: Ladder(**ladder) for group, ladder in stored.get("ladders", {}).items()},
            "scales": {group: Scale(**scale) for group, scale in stored.get("scales", {}).items()},
            "origin": stored.get("origin") and Origin(**stored["origin"]),
            "pilot": stored.get("pilot") and Pilot(**stored["pilot"]),
            "runs": tuple(PlanEntry(**entry) for entry in stored["runs"]),
        }
        return cls(**{**stored, **typed})

    def to_stored(self) -> dict[str, Any]:
        return asdict(self) | {"design": self.design and self.design.to_config()}

    @property
    def default_levels(self) -> Levels:
        return {group: ladder.default for group, ladder in self.ladders.items()}

    def arm_named(self, name: str) -> Arm:
        return Arm(name, tuple(self.candidates[part] for part in parts_of(name)))

    def arm_at(self, levels: Levels) -> Arm:
        return self.arm_named(arm_of(self.ladders[group].rungs[level - 1] for group, level in levels.items() if level))

    def levels_of(self, arm: Arm) -> Levels:
        """The level of every ladder in an arm."""
        parts = set(parts_of(arm.name))
        return {
            group: next((level for level, rung in enumerate(ladder.rungs, 1) if rung in parts), 0)
            for group, ladder in self.ladders.items()
        }
