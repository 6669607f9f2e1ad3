"""Compose the overrides of a call with the YAML files, through a Hydra that nobody else in the process can see."""

import copy
import itertools
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.singleton import Singleton
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.basecontainer import BaseContainer
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from ablate.config import groups, script
from ablate.config.call import Call
from ablate.config.components import Config, flatten
from ablate.config.overrides import Override, combinations, parse, quote
from ablate.data.conditions import READY_RECIPES
from ablate.documents import read_yaml
from ablate.errors import InputError, nearest
from ablate.files import work_folder

STUDY_KEYS = ("design", "candidates", "seeds", "folds", "max_runs", "longer", "dry_run")
REPORT_KEYS = ("margin", "level", "scale")
TUNE_KEYS = ("budget", "guard", "preset")
PROBE_KEYS = ("predictor", "max_clips", "split", "labels")
NOT_FOR_PROBE = ("design", "seeds", "folds", "max_runs", "longer", "margin", "scale", "target")
NOT_FOR_TUNE = ("design", "max_runs", "longer", "margin", "scale")
NOT_FOR_CONFIRM = ("budget", "preset", "candidates", "folds", "dry_run")


@contextmanager
def own_hydra() -> Iterator[None]:
    """Hydra keeps its state in globals. Set the caller's aside, who may be a Hydra app too, and put it back."""
    instances, resolvers = Singleton._instances, BaseContainer._resolvers
    stored = ConfigStore.instance().repo
    Singleton._instances, BaseContainer._resolvers = {}, dict(resolvers)
    try:
        ConfigStore.instance().repo = {
            key: copy.deepcopy(stored[key]) for key in ("hydra", "_dummy_empty_config_.yaml")
        }
        OmegaConf.register_new_resolver("work_folder", lambda name: str(work_folder(name)), replace=True)
        hydra.initialize_config_dir(str(groups.CONF), job_name="ablate", version_base="1.3")
        yield
    finally:
        Singleton._instances, BaseContainer._resolvers = instances, resolvers


class Composer:
    """A call's overrides, sorted into those for an augmentation group and those that all arms share."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self.is_tune = call.command in ("tune", "confirm")
        self.is_probe = call.command == "probe"
        self.chooses_own_runs = call.command == "study" or self.is_tune or self.is_probe
        self.config_name = "tune" if self.is_tune else "probe" if self.is_probe else "config"
        self.options = groups.options(call.config_dir)
        self.groups = groups.augmentations(call.config_dir)
        given = list(_with_ready_conditions(call.overrides))
        last = {override.key: override for override in given}
        given = [override for override in given if last[override.key] is override]
        self.overrides = [
            replace(override, values=tuple(value.strip("'\"") for value in override.values))
            if override.key in self.options
            else override
            for override in given
        ]
        self.shared = [override for override in self.overrides if override.root not in self.groups]
        self.fixed = [override for override in self.shared if not override.is_sweep]
        self.has_other_sweeper = any(override.key == "hydra/sweeper" for override in self.overrides)
        self._check_overrides()
        # Hydra would read a file that expands without end, so look first at those that it may be led to.
        self.own_files = sorted(call.config_dir.glob("[!.]*/[!.]*.yaml")) if call.config_dir else []
        mentioned = " ".join([*call.overrides, *(file.read_text("utf-8", "replace") for file in self.own_files)])
        for file in self.own_files:
            if file.stem in mentioned or file.parent.name in mentioned.replace(f"{file.parent.name}=", ""):
                read_yaml(file)

    def overrides_for(self, group: str) -> list[Override]:
        return [override for override in self.overrides if override.root == group]

    def names_own_code(self, group: str) -> bool:
        return any(override.key == f"{group}._target_" for override in self.overrides)

    def first_option(self, group: str) -> str:
        """The option to suggest: one that needs no files and assumes no channel, `mild` where there is one."""
        usable = [
            option
            for option in self.options[group]
            if option not in ("none", "recordings", "site", "telephone", "stream")
        ]
        return "mild" if "mild" in usable else (usable or self.options[group])[-1]

    def for_hydra(self, overrides: Sequence[Override]) -> list[str]:
        """The overrides with the `+` and `++` that a user should not have to know about."""
        own_model = any(override.key == "model._target_" for override in overrides)
        open_keys: tuple[str, ...] = (
            "conditions.",
            "trainer.",
            "data.columns.",
            *(["guard.", "target."] if self.is_tune else []),
        )
        open_keys += tuple(f"{group}." for group in groups.SETUP_GROUPS if self.names_own_code(group))
        listed = re.findall(r"^  - (\w+):", (groups.CONF / "config.yaml").read_text(), re.MULTILINE)
        texts = ["model=custom"] if own_model and not any(override.key == "model" for override in overrides) else []
        if script.names_command(overrides) and all(override.key != "data" for override in overrides):
            texts.append("data=none")
        if self.call.config_dir:
            texts.append(f"hydra.searchpath=[{quote(f'file://{self.call.config_dir.absolute()}')}]")
        for override in itertools.filterfalse(is_auto_epochs, overrides):
            if override.key in self.options and override.values:
                if override.values == ("none",) and "none" not in self.options[override.key]:
                    continue
                options = tuple(map(quote, override.values))  # or an option named 10 would be a number
                override = replace(override, prefix="" if override.key in listed else "+", values=options)
            elif not override.prefix and override.key.startswith(open_keys):
                override = replace(override, prefix="++")
            texts.append(str(override))
        # Relative paths, the store and the work folder all start where the user stands.
        return [*texts, "hydra.job.chdir=false"]

    def compose(self, overrides: Sequence[Override]) -> DictConfig:
        with hydra_errors():
            try:
                return hydra.compose(self.config_name, self.for_hydra(overrides), return_hydra_config=True)
            except HydraException as error:
                if unknown := re.match(r"Could not override '(.*?)'", str(error)):
                    raise self._no_such_key(unknown[1], overrides) from None
                raise
            except (ValueError, TypeError, AssertionError, RecursionError) as error:  # only its input can be at fault
                cause = f"{type(error).__name__}: {error}".splitlines()[0]
                raise InputError(f"Hydra cannot put these settings together ({cause})") from error

    def show(self, what: str) -> str:
        """The config as YAML: Hydra's own part, the job's, or all."""
        config = self.compose(combinations(self.overrides)[-1])
        keys = [str(key) for key in config if what == "all" or (key == "hydra") == (what == "hydra")]
        return OmegaConf.to_yaml(OmegaConf.masked_copy(config, keys))

    def refuse_unread(self, config: DictConfig, known: Sequence[str]) -> None:
        """A key of the user's own is fine only as long as another value refers to it."""
        for key in (str(key) for key in config if key not in (*known, *self.groups, "hydra")):
            texts = [*self.call.overrides, *(file.read_text("utf-8", "replace") for file in self.own_files)]
            if not any(re.search(rf"\$\{{[^}}]*\b{re.escape(key)}\b", text) for text in texts):
                raise InputError(f"nothing reads the setting {key}; {nearest(key, known)}")

    def _no_such_key(self, key: str, overrides: Sequence[Override]) -> InputError:
        choices = [
            override for override in overrides if override.key in self.options or override.key.startswith("hydra/")
        ]
        config = hydra.compose(self.config_name, self.for_hydra(choices), return_hydra_config=True)
        root = key.partition(".")[0]
        if root in self.groups and not config.get(root):
            return InputError(f"{key} has no effect, as {root} is off: add {root}={self.first_option(root)}")
        if key in ("data.path", "data.train") and all(override.key != "data" for override in overrides):
            return InputError(f"{key} needs a kind of data: add data=folder, or data=manifest for a table")
        if key in ("model.name", "model.freeze", "model.revision"):
            return InputError(f"{key} is a setting of a pretrained encoder: add model=pretrained")
        keys = [*flatten(OmegaConf.to_container(config)), *self.options]  # type: ignore[arg-type]
        near = [known for known in keys if known.startswith(f"{root}.")]
        others = dict.fromkeys(known for known in keys if not known.startswith("hydra"))
        hint = nearest(key, near or others)
        return InputError(f"there is no setting {key}; {hint if near or hint.endswith('?') else 'see --help'}")

    def _check_overrides(self) -> None:
        for override in self.overrides:
            for option in override.values if override.key in self.options else ():
                known = sorted({*self.options[override.key], *(["none"] if override.key in self.groups else [])})
                if option not in known:
                    raise InputError(f"{override.key} has no option {option}; {nearest(option, known)}")
            if not self.chooses_own_runs and override.root in STUDY_KEYS:
                hint = "; a sweep takes seed=0,1,2" if override.key == "seeds" else ""
                raise InputError(f"{override.key} is a setting of `ablate study`{hint}")
            if (
                not self.is_tune
                and override.root in TUNE_KEYS
                and not override.prefix
                and override.root not in self.groups
            ):
                raise InputError(f"{override.key} is a setting of `ablate tune`")
            if self.is_probe and override.root in NOT_FOR_PROBE:
                raise InputError(f"{override.key} is a setting of `ablate study`: a probe scores one model, once")
            if not self.is_probe and override.root == "predictor":
                raise InputError("predictor is a setting of `ablate probe`: the other commands train their models")
            if self.is_tune and override.root in NOT_FOR_TUNE:
                raise InputError(
                    f"{override.key} is a setting of `ablate study`: a tune has its own search, within budget="
                )
            if self.call.command == "confirm" and override.root in (*NOT_FOR_CONFIRM, *self.groups):
                raise InputError(f"confirm trains the tune's own recipes, so it takes no {override.key}")
            if override.is_sweep and (reason := self._why_one_value(override)):
                raise InputError(f"{override.typed:.200} has several values, but {reason}")
        if self.chooses_own_runs and self.has_other_sweeper:
            raise InputError("a study chooses its own runs: use another sweeper with `ablate train -m`")

    def _why_one_value(self, override: Override) -> str:
        if len(override.values) == 1:
            advice = "an interval is for `ablate train -m hydra/sweeper=optuna`; write a range as [a,b]"
            return "" if self.has_other_sweeper else advice
        if override.key in ("candidates", "longer.arms"):
            return f"it takes a list: {override.key}=[{','.join(override.values)}]"
        if self.chooses_own_runs:
            if override.root in self.groups:
                return ""
            return (
                "for several seeds, give seeds=N" if override.key == "seed" else "the arms differ in augmentation alone"
            )
        if not self.call.multirun:
            return "one run takes one: write a range as [a,b], a choice as 'a|b', or sweep with `ablate train -m`"
        return "a sweep takes one" if override.root in ("metric", "target", *REPORT_KEYS, "hydra") else ""


def is_auto_epochs(override: Override) -> bool:
    """Hydra never sees this override: the config keeps the task's number, which is the least that is trained."""
    return override.key == "train.epochs" and [value.strip("'\"").lower() for value in override.values] == ["auto"]


def _with_ready_conditions(overrides: Sequence[str]) -> Iterator[Override]:
    """`conditions=telephone` is short for `conditions.telephone.recipe=telephone`. Several make a list."""
    for override in map(parse, overrides):
        is_names = override.key == "conditions" and re.fullmatch(
            r"""[\['"]*[a-zA-Z][\w, '"]*\]?""", ",".join(override.values)
        )
        if not is_names or override.values == ("null",):
            yield override
            continue
        for name in re.findall(r"\w+", is_names[0]):
            if name not in READY_RECIPES:
                raise InputError(f"conditions has no option {name}; {nearest(name, READY_RECIPES)}")
            yield parse(f"conditions.{name}.recipe={name}")


def resolve(config: DictConfig, keys: Sequence[str]) -> Config:
    """The values of these keys as plain data. One that is absent is None."""
    with hydra_errors():
        return {key: _plain(config[key]) if key in list(config) else None for key in keys}


def _plain(node: Any) -> Any:
    return OmegaConf.to_container(node, resolve=True, throw_on_missing=True) if OmegaConf.is_config(node) else node


@contextmanager
def hydra_errors() -> Iterator[None]:
    """Hydra's messages run to many lines, of which the first names the cause."""
    try:
        yield
    except MissingMandatoryValue as error:
        raise InputError(f"{error.full_key} needs a value: add {error.full_key}=...") from error
    except (yaml.YAMLError, UnicodeDecodeError) as error:
        raise InputError(" ".join(str(error).split())) from error
    except (HydraException, OmegaConfBaseException) as error:
        cause = f": {error.__cause__}" if error.__cause__ else ""
        raise InputError(f"{str(error).partition(chr(10))[0]}{cause}".splitlines()[0]) from error
