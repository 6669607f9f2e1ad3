"""Compose the words of a call with the YAML files, through a Hydra that nobody else in the process can see."""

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
from ablate.config.words import Override, combinations, parse, quote
from ablate.data.conditions.building import READY_RECIPES
from ablate.documents import read_yaml
from ablate.errors import InputError, nearest
from ablate.files import work_folder

STUDY_KEYS = ("design", "candidates", "seeds", "folds", "max_runs", "longer", "dry_run")
REPORT_KEYS = ("margin", "level", "scale")
TUNE_KEYS = ("budget", "guard", "preset")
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
        self.chooses_own_runs = call.command == "study" or self.is_tune
        self.config_name = "tune" if self.is_tune else "config"
        self.options = groups.options(call.config_dir)
        self.groups = groups.augmentations(call.config_dir)
        given = list(_with_ready_conditions(call.words))
        last = {word.key: word for word in given}
        given = [word for word in given if last[word.key] is word]
        self.words = [
            replace(word, values=tuple(value.strip("'\"") for value in word.values))
            if word.key in self.options
            else word
            for word in given
        ]
        self.shared = [word for word in self.words if word.root not in self.groups]
        self.fixed = [word for word in self.shared if not word.is_sweep]
        self.has_other_sweeper = any(word.key == "hydra/sweeper" for word in self.words)
        self._check_words()
        # Hydra would read a file that expands without end, so look first at those that it may be led to.
        self.own_files = sorted(call.config_dir.glob("[!.]*/[!.]*.yaml")) if call.config_dir else []
        mentioned = " ".join([*call.words, *(file.read_text("utf-8", "replace") for file in self.own_files)])
        for file in self.own_files:
            if file.stem in mentioned or file.parent.name in mentioned.replace(f"{file.parent.name}=", ""):
                read_yaml(file)

    def words_for(self, group: str) -> list[Override]:
        return [word for word in self.words if word.root == group]

    def names_own_code(self, group: str) -> bool:
        return any(word.key == f"{group}._target_" for word in self.words)

    def first_option(self, group: str) -> str:
        """The option to suggest: one that needs no files and assumes no channel, `mild` where there is one."""
        usable = [
            option for option in self.options[group] if option not in ("none", "recordings", "telephone", "stream")
        ]
        return "mild" if "mild" in usable else (usable or self.options[group])[-1]

    def for_hydra(self, words: Sequence[Override]) -> list[str]:
        """The words with the `+` and `++` that a user should not have to know about."""
        own_model = any(word.key == "model._target_" for word in words)
        open_keys: tuple[str, ...] = ("conditions.", "trainer.", "data.columns.", *["guard.", "target."] * self.is_tune)
        open_keys += tuple(f"{group}." for group in groups.SETUP_GROUPS if self.names_own_code(group))
        listed = re.findall(r"^  - (\w+):", (groups.CONF / "config.yaml").read_text(), re.MULTILINE)
        overrides = ["model=custom"] if own_model and not any(word.key == "model" for word in words) else []
        if script.names_command(words) and all(word.key != "data" for word in words):
            overrides.append("data=none")
        if self.call.config_dir:
            overrides.append(f"hydra.searchpath=[{quote(f'file://{self.call.config_dir.absolute()}')}]")
        for word in itertools.filterfalse(is_auto_epochs, words):
            if word.key in self.options and word.values:
                if word.values == ("none",) and "none" not in self.options[word.key]:
                    continue
                options = tuple(map(quote, word.values))  # or an option named 10 would be a number
                word = replace(word, prefix="" if word.key in listed else "+", values=options)
            elif not word.prefix and word.key.startswith(open_keys):
                word = replace(word, prefix="++")
            overrides.append(str(word))
        # Relative paths, the store and the work folder all start where the user stands.
        return [*overrides, "hydra.job.chdir=false"]

    def compose(self, words: Sequence[Override]) -> DictConfig:
        with hydra_errors():
            try:
                return hydra.compose(self.config_name, self.for_hydra(words), return_hydra_config=True)
            except HydraException as error:
                if unknown := re.match(r"Could not override '(.*?)'", str(error)):
                    raise self._no_such_key(unknown[1], words) from None
                raise
            except (ValueError, TypeError, AssertionError, RecursionError) as error:  # only its input can be at fault
                cause = f"{type(error).__name__}: {error}".splitlines()[0]
                raise InputError(f"Hydra cannot put these settings together ({cause})") from error

    def show(self, what: str) -> str:
        """The config as YAML: Hydra's own part, the job's, or all."""
        config = self.compose(combinations(self.words)[-1])
        keys = [str(key) for key in config if what == "all" or (key == "hydra") == (what == "hydra")]
        return OmegaConf.to_yaml(OmegaConf.masked_copy(config, keys))

    def refuse_unread(self, config: DictConfig, known: Sequence[str]) -> None:
        """A key of the user's own is fine only as long as another value refers to it."""
        for key in (str(key) for key in config if key not in (*known, *self.groups, "hydra")):
            texts = [*self.call.words, *(file.read_text("utf-8", "replace") for file in self.own_files)]
            if not any(re.search(rf"\$\{{[^}}]*\b{re.escape(key)}\b", text) for text in texts):
                raise InputError(f"nothing reads the setting {key}; {nearest(key, known)}")

    def _no_such_key(self, key: str, words: Sequence[Override]) -> InputError:
        choices = [word for word in words if word.key in self.options or word.key.startswith("hydra/")]
        config = hydra.compose(self.config_name, self.for_hydra(choices), return_hydra_config=True)
        root = key.partition(".")[0]
        if root in self.groups and not config.get(root):
            return InputError(f"{key} has no effect, as {root} is off: add {root}={self.first_option(root)}")
        if key in ("data.path", "data.train") and all(word.key != "data" for word in words):
            return InputError(f"{key} needs a kind of data: add data=folder, or data=manifest for a table")
        if key in ("model.name", "model.freeze", "model.revision"):
            return InputError(f"{key} is a setting of a pretrained encoder: add model=pretrained")
        keys = [*flatten(OmegaConf.to_container(config)), *self.options]  # type: ignore[arg-type]
        near = [known for known in keys if known.startswith(f"{root}.")]
        others = dict.fromkeys(known for known in keys if not known.startswith("hydra"))
        hint = nearest(key, near or others)
        return InputError(f"there is no setting {key}; {hint if near or hint.endswith('?') else 'see --help'}")

    def _check_words(self) -> None:
        for word in self.words:
            for option in word.values if word.key in self.options else ():
                known = sorted({*self.options[word.key], *["none"] * (word.key in self.groups)})
                if option not in known:
                    raise InputError(f"{word.key} has no option {option}; {nearest(option, known)}")
            if not self.chooses_own_runs and word.root in STUDY_KEYS:
                hint = "; a sweep takes seed=0,1,2" if word.key == "seeds" else ""
                raise InputError(f"{word.key} is a setting of `ablate study`{hint}")
            if not self.is_tune and word.root in TUNE_KEYS and not word.prefix and word.root not in self.groups:
                raise InputError(f"{word.key} is a setting of `ablate tune`")
            if not self.is_tune and is_auto_epochs(word):
                raise InputError("train.epochs=auto is for `ablate tune`, whose pilot finds the number: give one here")
            if self.is_tune and word.root in NOT_FOR_TUNE:
                raise InputError(
                    f"{word.key} is a setting of `ablate study`: a tune has its own search, within budget="
                )
            if self.call.command == "confirm" and word.root in (*NOT_FOR_CONFIRM, *self.groups):
                raise InputError(f"confirm trains the tune's own recipes on the test split, so it takes no {word.key}")
            if word.is_sweep and (reason := self._why_one_value(word)):
                raise InputError(f"{word.typed:.200} has several values, but {reason}")
        if self.chooses_own_runs and self.has_other_sweeper:
            raise InputError("a study chooses its own runs: use another sweeper with `ablate train -m`")

    def _why_one_value(self, word: Override) -> str:
        if len(word.values) == 1:
            advice = "an interval is for `ablate train -m hydra/sweeper=optuna`; write a range as [a,b]"
            return "" if self.has_other_sweeper else advice
        if word.key in ("candidates", "longer.arms"):
            return f"it takes a list: {word.key}=[{','.join(word.values)}]"
        if self.chooses_own_runs:
            if word.root in self.groups:
                return ""
            return "for several seeds, give seeds=N" if word.key == "seed" else "the arms differ in augmentation alone"
        if not self.call.multirun:
            return "one run takes one: write a range as [a,b], a choice as 'a|b', or sweep with `ablate train -m`"
        return "a sweep takes one" if word.root in ("metric", "target", *REPORT_KEYS, "hydra") else ""


def is_auto_epochs(word: Override) -> bool:
    """Hydra never sees this word: the config keeps the task's number, from which the pilot starts."""
    return word.key == "train.epochs" and [value.strip("'\"").lower() for value in word.values] == ["auto"]


def _with_ready_conditions(words: Sequence[str]) -> Iterator[Override]:
    """`conditions=telephone` is short for `conditions.telephone.recipe=telephone`. Several make a list."""
    for word in map(parse, words):
        is_names = word.key == "conditions" and re.fullmatch(r"""[\['"]*[a-zA-Z][\w, '"]*\]?""", ",".join(word.values))
        if not is_names or word.values == ("null",):
            yield word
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
