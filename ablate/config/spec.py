"""What a user asked for, frozen. Each value is checked here, or by the class that it is an argument of."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, asdict, dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, Literal, Self

from ablate.config import script
from ablate.config.components import Component, Config, is_number, mapping, require
from ablate.config.goal import Goal
from ablate.config.overrides import command_line
from ablate.config.tuning import TuningSpec
from ablate.data.loading.unsplit import Scored
from ablate.errors import InputError
from ablate.records import PartRecord
from ablate.training.settings import Settings

if TYPE_CHECKING:
    from ablate.config.launchers import LauncherSpec

LARGEST_SEED = 2**31 - 1
MOST_TIMES_LONGER = 1000
MOST_FOLDS = 20
MOST_TUNE_SEEDS = 100
DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)  # Windows has no folder of these names

# The user gave them; the task's are raised to what the data needs; or a pilot starts from those.
EpochsFrom = Literal["user", "data", "pilot"]


@dataclass(frozen=True)
class FeatureSpec:
    bins: int = 40
    window_ms: float = 25
    hop_ms: float = 10
    normalize: str = "corpus"

    def __post_init__(self) -> None:
        for key in ("bins", "window_ms", "hop_ms"):
            value = getattr(self, key)
            require(is_number(value) and value > 0, f"features.{key}", "a number above 0", value)
        require(self.normalize in ("corpus", "clip"), "features.normalize", "corpus or clip", self.normalize)


@dataclass(frozen=True)
class SetupSpec:
    """All that the runs of a comparison share."""

    data: Component
    task: Component
    model: Component
    trainer: Component | None  # None: our own training loop
    train: Settings
    features: FeatureSpec
    conditions: Mapping[str, Config]
    base: tuple[Config, ...]  # the transforms that are on in every arm
    untested: tuple[str, ...] = ()  # the digests of clips to leave out of the test split
    predictor: Component | None = None  # in a probe, a trained model of the user's
    scored: Scored | None = None  # in a probe, the clips to score

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Self:
        trainer = mapping("trainer", {} if config.get("trainer") is None else config["trainer"])
        if trainer.get("_target_") is None and trainer.pop("command", None) is not None:
            trainer = script.config_of(config["trainer"], config.get("data"))
        if trainer.get("_target_") is None and (unread := sorted(trainer.keys() - {"_target_"})):
            raise InputError(
                f"trainer.{unread[0]} has no effect without a trainer: "
                "name yours with trainer.command=... or trainer._target_=..."
            )
        conditions = mapping("conditions", {} if config.get("conditions") is None else config["conditions"])
        return cls(
            **{key: Component.from_config(key, config.get(key)) for key in ("data", "task", "model")},
            trainer=None if trainer.get("_target_") is None else Component.from_config("trainer", trainer),
            train=Settings(**mapping("train", config.get("train"), _keys(Settings))),
            features=FeatureSpec(**mapping("features", config.get("features"), _keys(FeatureSpec))),
            conditions={name: mapping(f"conditions.{name}", at) for name, at in conditions.items() if at is not None},
            base=tuple(config["base"]),
            untested=tuple(config.get("untested", ())),
            predictor=Component.from_config("predictor", config["predictor"]) if config.get("predictor") else None,
            scored=Scored(**config["scored"]) if "scored" in config else None,
        )

    @property
    def runs_script(self) -> bool:
        return self.trainer is not None and self.trainer.target == script.TARGET

    @property
    def site(self) -> str | None:
        return self.conditions.get("site", {}).get("site")

    def to_config(self) -> Config:
        """As a run stores it."""
        return {
            **{key: getattr(self, key).to_config() for key in ("data", "task", "model")},
            "trainer": self.trainer.to_config() if self.trainer else {"_target_": None},
            "train": asdict(self.train),
            "features": asdict(self.features),
            "conditions": dict(self.conditions),
            "base": list(self.base),
            **({"untested": list(self.untested)} if self.untested else {}),
            **({"predictor": self.predictor.to_config()} if self.predictor else {}),
            **({"scored": asdict(self.scored)} if self.scored else {}),
        }


SETUP_KEYS = tuple(field.name for field in fields(SetupSpec) if field.default is MISSING)


@dataclass(frozen=True)
class PartSpec:
    """One augmentation with its parameters: a config group at one option, or a transform given as an object."""

    group: str
    option: str
    config: Config
    overrides: tuple[str, ...]  # what to type for it
    stand_in: "PartSpec | None" = None  # the group's usual option, should the site not call for this one


@dataclass(frozen=True)
class CommandLines:
    """How to ask for this again, for a report to show and to build its suggestions on."""

    whole: str  # a shell command, or a Python call where objects were given
    setup_overrides: str | None  # None: no overrides will do, as for objects or a tune's strengths
    follow_up: str  # those that are not about the setup, the design or the seeds
    preset: frozenset[str]  # the groups that a config file of the user's switches on
    implied: frozenset[str] = frozenset()  # those that `setup_overrides` switch on, as `noises=` does

    def with_epochs(self, epochs: int) -> Self:
        """Return these for runs whose epochs a pilot chose, which a single run would not find again."""
        if self.setup_overrides is None:
            return self
        return replace(self, setup_overrides=f"{self.setup_overrides} train.epochs={epochs}".lstrip())

    def train_command(self, parts: Sequence[PartRecord]) -> str:
        """The command that trains an arm, if there is one: nothing is sure to switch off what a file switches on."""
        if self.setup_overrides is None or not self.preset <= {part["group"] for part in parts}:
            return ""
        off = [f"{group}=none" for group in sorted(self.implied - {part["group"] for part in parts})]
        overrides = command_line([*off, *(override for part in parts for override in part["overrides"])])
        return " ".join(filter(None, ["ablate train", self.setup_overrides, overrides]))


@dataclass(frozen=True)
class Spec:
    """What one command asks for, or one setup of a sweep. conf/config.yaml says what each setting means."""

    setup: SetupSpec
    parts: tuple[PartSpec, ...]  # the candidates, or what a single run has switched on
    task_name: str
    name: str | None
    seed: int
    goal: Goal
    design: Component
    seeds: int | Literal["auto"] | None
    folds: int
    max_runs: int | None
    longer_arms: tuple[str, ...]
    longer_multiple: int
    dry_run: bool
    base_file: str | None
    launcher: "LauncherSpec"
    commands: CommandLines
    groups: tuple[str, ...]  # every config group of augmentations
    auto_folds: bool = False  # the data is to decide whether the validation split rotates; until then `folds` is 1
    usual_candidates: bool = False  # the user named none
    usual_conditions: tuple[str, ...] = ()  # those that the user did not ask for
    matched: tuple[str, ...] = ()  # the groups that a site or a ready-made condition brought, at its strength
    tuning: TuningSpec | None = None
    preset: Mapping[str, float] = field(default_factory=dict)  # each of its groups, with its strength
    epochs_from: EpochsFrom = "user"
    notes: tuple[str, ...] = ()  # on what was made of the settings
    warnings: tuple[str, ...] = ()

    @property
    def matched_parts(self) -> tuple[PartSpec, ...]:
        """A first recipe for the conditions. A site's parts are whole only after `preflight.fitted_to_data`."""
        return tuple(part for part in self.parts if part.group in self.matched)

    @property
    def default_strengths(self) -> dict[str, float]:
        """Each group's strength in the recipe that needs no search."""
        return {**self.preset, **dict.fromkeys(self.matched, 1)}

    def with_epochs(self, epochs: int) -> Self:
        return replace(self, setup=replace(self.setup, train=replace(self.setup.train, epochs=epochs)))

    def __post_init__(self) -> None:
        check_seed(self.seed)
        if self.name is not None:
            check_name(self.name)
        is_count = type(self.seeds) is int and self.seeds > 0
        require(is_count or self.seeds in (None, "auto"), "seeds", "a whole number above 0, or auto", self.seeds)
        is_count = type(self.folds) is int and 1 <= self.folds <= MOST_FOLDS
        require(is_count, "folds", f"a whole number from 1 to {MOST_FOLDS}, or auto", self.folds)
        is_count = type(self.max_runs) is int and self.max_runs > 0
        require(is_count or self.max_runs is None, "max_runs", "a whole number above 0", self.max_runs)
        is_multiple = type(self.longer_multiple) is int and 2 <= self.longer_multiple <= MOST_TIMES_LONGER
        require(is_multiple, "longer.multiple", f"a whole number from 2 to {MOST_TIMES_LONGER}", self.longer_multiple)
        require(self.dry_run in (True, False), "dry_run", "true or false", self.dry_run)
        if self.tuning:
            is_count = type(self.seeds) is int and 2 <= self.seeds <= MOST_TUNE_SEEDS
            require(is_count or self.seeds is None, "seeds", f"2 to {MOST_TUNE_SEEDS} in a tune", self.seeds)
            if "mean" in self.setup.conditions:
                raise InputError("in a tune, `mean` is the mean of the conditions: give conditions.mean another name")
        if not self.setup.runs_script:  # whose conditions only its results tell
            self.goal.weights_among(["clean", *self.setup.conditions])
        if self.folds > 1 and self.setup.runs_script:
            raise InputError("folds cannot rotate a script's own data: let the script choose its fold by {seed}")
        if self.longer_arms and self.setup.trainer:
            raise InputError(
                "longer.arms cannot lengthen your own trainer: run the study again with its setting raised"
            )


@dataclass(frozen=True)
class SweepSpec:
    """One setup of a sweep, which trains each pick of one alternative for each group, with each seed."""

    spec: Spec
    alternatives: tuple[tuple[PartSpec | None, ...], ...]  # None: the group is off
    seeds: tuple[int, ...]

    def __post_init__(self) -> None:
        for seed in self.seeds:
            check_seed(seed)


def check_seed(seed: object) -> None:
    require(type(seed) is int and 0 <= seed <= LARGEST_SEED, "seed", f"a whole number from 0 to {LARGEST_SEED}", seed)


def check_name(name: str) -> None:
    barred = '/\\<>:"|?*' if os.name == "nt" else "/\\"
    is_device = os.name == "nt" and (name.endswith((".", " ")) or DEVICES.fullmatch(name))
    if (
        not name.strip(". ")
        or any(mark in barred or mark < " " for mark in name)
        or len(name.encode()) > 200
        or is_device
    ):
        raise InputError(
            f"name={name!r} cannot be a folder under results/: use up to 200 letters, and none of {barred}"
        )


def _keys(cls: type) -> list[str]:
    return [field.name for field in fields(cls)]
