"""The Hydra app behind `study`, `train`, `preview` and `export`."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from ablate.cli import groups
from ablate.cli.arguments import parse
from ablate.cli.configs import STUDY_KEYS, Request, hydra_errors
from ablate.cli.words import Word, combinations, quote
from ablate.files import work_folder

OmegaConf.register_new_resolver("work_folder", lambda name: str(work_folder(name)), replace=True)


def run(arguments: Namespace) -> int:
    # A `_target_` may name the user's own modules.
    sys.path += [str(folder.absolute()) for folder in (Path.cwd(), arguments.config_dir) if folder]
    if arguments.command == "replay":
        from ablate.cli.listen import replay

        return replay(arguments)
    request = Request(arguments.overrides, arguments.config_dir)
    _check_words(request, arguments)
    with hydra.initialize_config_dir(str(groups.CONF), job_name="ablate", version_base="1.3"), hydra_errors():
        app = GlobalHydra.instance().hydra
        if app is None:
            raise RuntimeError("Hydra did not start")
        if arguments.cfg:
            app.show_cfg("config", request.overrides(combinations(request.words)[-1]), arguments.cfg, package=None)
            return 0
        if arguments.command in ("preview", "export"):
            composed = request.compose(request.words)
            from ablate.cli import listen

            return getattr(listen, arguments.command)(request, composed, arguments)
        other_sweeper = any(word.key == "hydra/sweeper" for word in request.words)
        if arguments.command == "study" or (arguments.multirun and not other_sweeper):
            # The sweeper expands the alternatives itself, from the command as typed.
            request.compose(request.fixed)
            command = f"hydra.sweeper.command=[{','.join(map(quote, arguments.argv))}]"
            return app.multirun("config", _unused, [*request.overrides(request.fixed), command])
        from ablate.cli.train import train_one, tune

        if arguments.multirun:
            return tune(request, app.multirun)
        train_one(request, request.compose(request.words))
        return 0


def sweep(argv: Sequence[str], context: HydraContext, config: DictConfig) -> int:
    """Where the sweeper in `hydra_plugins` comes back in."""
    from ablate.cli import study, train

    OmegaConf.update(config, "hydra.sweeper.command", [])  # each job would copy it
    arguments = parse(argv)
    request = Request(arguments.overrides, arguments.config_dir)
    return (study.study if arguments.command == "study" else train.sweep)(request, context, config)


def _unused(config: DictConfig) -> None:
    """Our sweeper gives the launcher a task function of its own, which knows the frozen jobs."""


def _check_words(request: Request, arguments: Namespace) -> None:
    study = arguments.command == "study"
    for word in request.words:
        if not study and word.root in STUDY_KEYS:
            hint = "; a sweep takes seed=0,1,2" if word.key == "seeds" else ""
            raise ValueError(f"{word.key} is a setting of `ablate study`{hint}")
        if word.is_sweep and (reason := _why_one_value(word, request, arguments)):
            raise ValueError(f"{word.typed} has several values, but {reason}")
        if study and word.key == "hydra/sweeper":
            raise ValueError("a study has its own sweeper: use another with `ablate train -m`")


def _why_one_value(word: Word, request: Request, arguments: Namespace) -> str:
    if len(word.values) == 1:
        tuned = any(other.key == "hydra/sweeper" for other in request.words)
        return "" if tuned else "an interval is for `ablate train -m hydra/sweeper=optuna`; write a range as [a,b]"
    if word.key in ("candidates", "longer.arms"):
        return f"it takes a list: {word.key}=[{','.join(word.values)}]"
    if arguments.command == "study":
        if word.root in request.groups:
            return ""
        return "a study takes seeds=N" if word.key == "seed" else "the arms of a study differ in augmentation alone"
    if not getattr(arguments, "multirun", False):
        return "one run takes one: write a range as [a,b], a choice as 'a|b', or sweep with `ablate train -m`"
    return "a sweep takes one" if word.root in ("metric", "target", "margin", "level", "scale", "hydra") else ""
