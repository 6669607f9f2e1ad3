"""What a tune stores beside its runs: enough to rebuild its report, and to confirm its recipe again."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from ablate.analysis import arm_of
from ablate.records import PartRecord
from ablate.studies.arms import Arm
from ablate.studies.pilot import Pilot

Levels = Mapping[str, int]  # by group: 0 is off, and 1 the first rung


@dataclass(frozen=True)
class Rung:
    name: str  # as in the name of an arm: `noise:x2`
    part: PartRecord
    in_words: str


@dataclass(frozen=True)
class Ladder:
    rungs: tuple[Rung, ...]
    first_rungs: int  # how many the search starts with
    default: int  # its level in the recipe that needs no search


@dataclass(frozen=True)
class TunePlan:
    ladders: Mapping[str, Ladder]
    weights: Mapping[str, float] | None  # None: every condition that is scored weighs the same
    guards: Mapping[str, float]
    preset: str
    words: tuple[str, ...]  # of its setup and its objective
    config_dir: str | None
    base: tuple[dict[str, Any], ...]  # as it was read, since its file may change
    recipe: Levels | None = None  # None until the search has ended
    costs: tuple[Mapping[str, Any], ...] = ()  # of removing each part, as the search estimates them
    search_runs: int = 0  # 0: the recipe is the default, for want of budget
    confirms: str = ""  # the tune whose recipe this tries again, under `changes`
    changes: str = ""
    pilot: Pilot | None = None  # None: the epochs were given

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        ladders = {
            group: Ladder(**{**ladder, "rungs": tuple(Rung(**rung) for rung in ladder["rungs"])})
            for group, ladder in stored["ladders"].items()
        }
        typed = {"ladders": ladders, "pilot": stored.get("pilot") and Pilot(**stored["pilot"])}
        return cls(**{**stored, **typed, **{key: tuple(stored[key]) for key in ("words", "base", "costs")}})

    @property
    def default(self) -> Levels:
        return {group: ladder.default for group, ladder in self.ladders.items()}

    def rungs_at(self, levels: Levels) -> dict[str, Rung]:
        return {group: ladder.rungs[levels[group] - 1] for group, ladder in self.ladders.items() if levels.get(group)}

    def arm_at(self, levels: Levels) -> Arm:
        rungs = self.rungs_at(levels).values()
        return Arm(arm_of(rung.name for rung in rungs), tuple(rung.part for rung in rungs))

    def weights_for(self, scored: Mapping[str, Any]) -> Mapping[str, float]:
        return self.weights or dict.fromkeys(scored, 1 / len(scored))
