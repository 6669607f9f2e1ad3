"""From the words of a command to plain, resolved configs. Config objects go no further."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import hydra
import yaml
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from ablate.cli import groups
from ablate.cli.arguments import nearest
from ablate.cli.words import Word, quote, read

Config = dict[str, Any]
STUDY_KEYS = ("design", "candidates", "seeds", "max_runs", "longer", "dry_run")


class Request:
    """A command's overrides: those for an augmentation group, and those that all arms share."""

    def __init__(self, overrides: Sequence[str], config_dir: Path | None) -> None:
        self.config_dir = config_dir
        self.options = groups.options(config_dir)
        self.groups = groups.augmentations(config_dir)
        self.words = [
            replace(word, values=tuple(value.strip("'\"") for value in word.values)) if key in self.options else word
            for key, word in {word.key: word for word in map(read, overrides)}.items()
        ]
        self.shared = [word for word in self.words if word.root not in self.groups]
        self.fixed = [word for word in self.shared if not word.is_sweep]
        for word in self.words:
            for option in word.values if word.key in self.options else ():
                if option not in (known := self.options_of(word.key)):
                    raise ValueError(f"{word.key} has no option {option}; {nearest(option, known)}")

    def options_of(self, group: str) -> list[str]:
        return sorted({*self.options[group], "none"}) if group in self.groups else self.options[group]

    def words_for(self, group: str) -> list[Word]:
        return [word for word in self.words if word.root == group]

    def flags(self) -> list[str]:
        return ["--config-dir", str(self.config_dir)] if self.config_dir else []

    def overrides(self, words: Sequence[Word]) -> list[str]:
        """The words as Hydra needs them: with the `+` and `++` that a user should not have to know about."""
        own_model = any(word.key == "model._target_" for word in words)
        open_keys = r"(conditions|trainer|data\.columns" + (r"|model)\." if own_model else r")\.")
        listed = re.findall(r"^  - (\w+):", (groups.CONF / "config.yaml").read_text(), re.MULTILINE)
        overrides = ["model=custom"] if own_model and not any(word.key == "model" for word in words) else []
        if self.config_dir:
            overrides.append(f"hydra.searchpath=[{quote(f'file://{self.config_dir.absolute()}')}]")
        for word in words:
            if word.key in self.options and word.values:
                if word.values == ("none",) and "none" not in self.options[word.key]:
                    continue
                options = tuple(map(quote, word.values))  # or an option named 10 would be a number
                word = replace(word, prefix="" if word.key in listed else "+", values=options)
            elif not word.prefix and re.match(open_keys, word.key):
                word = replace(word, prefix="++")
            overrides.append(str(word))
        return overrides

    def compose(self, words: Sequence[Word]) -> DictConfig:
        with hydra_errors():
            try:
                return hydra.compose("config", self.overrides(words), return_hydra_config=True)
            except HydraException as error:
                if unknown := re.match(r"Could not override '(.*?)'", str(error)):
                    raise self._no_such_key(unknown[1], words) from None
                raise

    def _no_such_key(self, key: str, words: Sequence[Word]) -> ValueError:
        choices = [word for word in words if word.key in self.options or word.key.startswith("hydra/")]
        config = hydra.compose("config", self.overrides(choices), return_hydra_config=True)
        root = key.partition(".")[0]
        if root in self.groups and not config.get(root):
            return ValueError(f"{key} has no effect, as {root} is off: add {root}={self.first_option(root)}")
        keys = [*flatten(OmegaConf.to_container(config)), *self.options]  # type: ignore[arg-type]
        near = [known for known in keys if known.startswith(f"{root}.")]
        others = dict.fromkeys(known for known in keys if not known.startswith("hydra"))
        hint = nearest(key, near or others)
        return ValueError(f"there is no setting {key}; {hint if near or hint.endswith('?') else 'see --help'}")

    def first_option(self, group: str) -> str:
        """The option to suggest: one that needs no files of the user's, `mild` where there is one."""
        usable = [option for option in self.options[group] if option not in ("none", "recordings")]
        return "mild" if "mild" in usable else usable[-1]


def resolve(config: DictConfig, *, leave_out: Sequence[str] = ()) -> Config:
    with hydra_errors():
        keys = [key for key in config if key != "hydra" and key not in leave_out]
        return {str(key): _plain(config[key]) for key in keys}


def _plain(node: Any) -> Any:
    return OmegaConf.to_container(node, resolve=True, throw_on_missing=True) if OmegaConf.is_config(node) else node


def flatten(config: Mapping[str, Any], prefix: str = "") -> Config:
    flat: Config = {}
    for key, value in config.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat


def locate(target: str) -> Any:
    try:
        return hydra.utils.get_object(target)
    except (ImportError, ValueError) as error:
        raise ImportError(f"cannot import {target}: {error.__cause__ or error}".splitlines()[0]) from error


def arguments_of(node: Mapping[str, Any]) -> Config:
    return {key: value for key, value in node.items() if key != "_target_"}


def build(node: Mapping[str, Any], **extra: Any) -> Any:
    """Unlike Hydra's `instantiate`, this lets the target's own one-line errors through."""
    return locate(node["_target_"])(**arguments_of(node), **extra)


@contextmanager
def hydra_errors() -> Iterator[None]:
    """Hydra's messages run to many lines, of which the first names the cause."""
    try:
        yield
    except MissingMandatoryValue as error:
        raise ValueError(f"{error.full_key} needs a value: add {error.full_key}=...") from error
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from error
    except (HydraException, OmegaConfBaseException) as error:
        cause = f": {error.__cause__}" if error.__cause__ else ""
        raise ValueError(f"{str(error).splitlines()[0]}{cause}".splitlines()[0]) from error
