"""What `study` and `train` have in common before any run starts."""

import re
from collections.abc import Sequence

from omegaconf import DictConfig

from ablate import training
from ablate.cli.arms import Part
from ablate.cli.configs import STUDY_KEYS, Config, Request
from ablate.cli.plan import Plan, check_choice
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


def new_plan(request: Request, command: str, config: Config) -> Plan:
    def without(roots: Sequence[str], words: Sequence[Word] = request.words) -> str:
        return command_line([*request.flags(), *(word.typed for word in words if word.root not in roots)])

    return Plan(
        command=f"ablate {command} {without([])}".strip(),
        shared=without([*STUDY_KEYS, *REPORT_KEYS, "name", "seed", "hydra"], request.fixed),
        follow_up=f"ablate study {without(['design', 'seeds', 'longer', 'seed'])}".strip(),
        metric=config["metric"],
        target=config["target"],
        question={key: config[key] for key in REPORT_KEYS},
    )


def introduce(setup: Setup, parts: Sequence[Part], composed: DictConfig) -> None:
    """Check what can be checked before training, and say what the data is."""
    if composed.metric is not None and setup.trainer is None:
        check_choice("metric", composed.metric, list(setup.task.metrics))
    check_choice("target", composed.target, ["clean", *setup.settings["conditions"]])
    if composed.target != "clean" and setup.trainer and not training.check_trainer(setup.trainer):
        raise ValueError(f"target={composed.target} needs a trainer that takes `conditions` and scores them")
    if "submitit" not in composed.hydra.launcher._target_:  # a cluster's nodes may have GPUs that this one lacks
        setup.train_settings.torch_device()
    warnings = dict.fromkeys(warning for arm in ([], *([part] for part in parts)) for warning in setup.check(arm))
    print(*setup.corpus.summary, sep="\n  ")
    for warning in [*setup.about["warnings"], *warnings]:
        print(f"Warning: {warning}")
