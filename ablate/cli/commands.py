"""What `study` and `train` have in common before any run starts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from omegaconf import DictConfig

from ablate import training
from ablate.cli.arms import Part
from ablate.cli.configs import STUDY_KEYS, Config, Request
from ablate.cli.plan import Plan, check_choice, check_margin
from ablate.cli.setup import Setup
from ablate.cli.words import Word, command_line

REPORT_KEYS = ("margin", "level", "scale")


def name_of(config: Config, composed: DictConfig, setup: Setup, suffix: str = "") -> str:
    task = composed.hydra.runtime.choices.task
    default = setup.corpus.name + ("" if task == "classify" else f"-{task}") + suffix
    name = default if config["name"] is None else str(config["name"])
    if not name.strip(". ") or re.search(r"[/\\\x00-\x1f]", name) or len(name.encode()) > 200:
        raise ValueError(f"name={name!r} cannot be a folder under results/: use up to 200 letters and no slash")
    return name


@dataclass(frozen=True)
class Typed:
    """What to type for a setup, and the groups that a config file of the user's switches on with it."""

    setup: str
    preset: frozenset[str]

    @classmethod
    def of(cls, request: Request, shared: Sequence[Word], composed: DictConfig) -> "Typed":
        """`composed` comes from `shared` alone."""
        words = _without(request, shared, [*STUDY_KEYS, *REPORT_KEYS, "name", "seed", "hydra"])
        return cls(words, frozenset(group for group in request.groups if composed.get(group)))

    def train_command(self, parts: Sequence[Part]) -> str:
        if not self.preset <= {part.group for part in parts}:
            return ""  # no word is sure to switch off what a file has switched on
        words = command_line(word for part in parts for word in part.words)
        return " ".join(filter(None, ["ablate train", self.setup, words]))


def new_plan(request: Request, command: str, config: Config) -> Plan:
    own = (*STUDY_KEYS, *REPORT_KEYS, *request.groups, *(["name", "hydra"] if command == "study" else []))
    kept = [word for word in request.words if word.root in own and word.root not in ("design", "seeds", "longer")]
    return Plan(
        command=f"ablate {command} {_without(request, request.words, [])}".strip(),
        follow_up=command_line(word.typed for word in kept),
        metric=config["metric"],
        target=config["target"],
        question={key: config[key] for key in REPORT_KEYS},
    )


def _without(request: Request, words: Sequence[Word], roots: Sequence[str]) -> str:
    return command_line([*request.flags(), *(word.typed for word in words if word.root not in roots)])


def protect_base(name: str, config: Config) -> None:
    base = Path(config["base"] or "").expanduser().resolve()
    folder = Path("results", name).resolve()
    if base == folder / "recipe.yaml" or str(base).startswith(f"{folder}@"):
        raise ValueError(
            f"the new recipe would replace the base, {config['base']}: add another name, as in name=second"
        )


def introduce(setup: Setup, parts: Sequence[Part], composed: DictConfig) -> None:
    """Check what can be checked before training, and say what the data is."""
    if composed.metric is not None and setup.trainer is None:
        check_choice("metric", composed.metric, list(setup.task.metrics))
    check_choice("target", composed.target, ["clean", *setup.settings["conditions"]])
    if composed.target != "clean" and setup.trainer and not training.check_trainer(setup.trainer):
        raise ValueError(f"target={composed.target} needs a trainer that takes `conditions` and scores them")
    check_margin(composed.margin, percent=setup.trainer is None)
    if "submitit" not in composed.hydra.launcher._target_:  # a cluster's nodes may have GPUs that this one lacks
        setup.train_settings.torch_device()
    warnings = dict.fromkeys(warning for arm in ([], *([part] for part in parts)) for warning in setup.check(arm))
    print(*setup.corpus.summary, sep="\n  ")
    for warning in [*setup.about["warnings"], *warnings]:
        print(f"Warning: {warning}")
