"""The recipe file: a Compose's config as YAML, under a format version."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from ablate.augment.adapters.paddlespeech.configs import WrittenFor, translate
from ablate.augment.core.config import refuse_unknown, unused_name
from ablate.augment.signal.sources import expanded
from ablate.documents import read_yaml
from ablate.errors import InputError, InputTypeError, MissingFileError
from ablate.files import relative_path

FORMAT = 1
KEYS = ("format", "tested_with", "seed", "p", "name", "time_axis", "transforms")


def to_yaml(config: dict[str, Any], folder: Path) -> str:
    _move_relative_sources(config, lambda source: relative_path(source, folder))
    config = {"format": FORMAT, **config, "p": None if config["p"] == 1 else config["p"]}
    document = {key: config[key] for key in KEYS if config.get(key) is not None}
    return yaml.safe_dump(document, sort_keys=False, default_flow_style=None, allow_unicode=True, width=120)


def read(path: Path, sources: Mapping[str, Any]) -> tuple[dict[str, Any], WrittenFor]:
    """The arguments of a Compose, with its members as configs, and what else a PaddleSpeech config implies."""
    if not path.is_file():
        raise MissingFileError(f"there is no file {path}: give the path of a recipe.yaml or a PaddleSpeech config")
    document = read_yaml(path)
    if isinstance(document, dict) and document.keys() & {"format", "transforms"}:
        config, origin = _checked(_unshared(document), path), WrittenFor()
        # Not resolve(): a `..` must undo the same symbolic link that `to_yaml` saw.
        _move_relative_sources(config, lambda source: os.path.normpath(path.parent / source))
    else:
        steps, origin = translate(document, path)
        config = {"transforms": steps, "tested_with": {}}
    _override_sources(config, sources)
    return config, origin


def _checked(document: dict[str, Any], path: Path) -> dict[str, Any]:
    version = document.pop("format", FORMAT)
    if str(version) != str(FORMAT):
        raise InputError(f"{path} has format {version!r}, but this version reads format {FORMAT}: upgrade ablate-audio")
    refuse_unknown(document, KEYS, f"key in {path}:")
    if not isinstance(document.get("transforms"), list):
        raise InputError(f"{path} needs a list under transforms (write [] for none)")
    return document


def _unshared(value: Any) -> Any:
    """A copy for each YAML alias, so that a source is moved once, and overridden in one member only."""
    if isinstance(value, dict):
        return {key: _unshared(each) for key, each in value.items()}
    return [_unshared(each) for each in value] if isinstance(value, list) else value


def _members(config: Any) -> Iterator[dict[str, Any]]:
    members = config.get("transforms")
    for member in members if isinstance(members, list | tuple) else [config.get("transform")]:
        if isinstance(member, dict):
            yield member
            yield from _members(member)


def _move_relative_sources(config: dict[str, Any], move: Callable[[str], str]) -> None:
    def moved(source: Any) -> Any:
        if isinstance(source, list):
            return [moved(each) for each in source]
        is_relative = isinstance(source, str) and source != "???" and not expanded(source).is_absolute()
        return move(source) if is_relative else source

    for member in _members(config):
        if "source" in member:
            member["source"] = moved(member["source"])


def _override_sources(config: dict[str, Any], sources: Mapping[str, Any]) -> None:
    if not isinstance(sources, Mapping):
        raise InputTypeError('sources must map names of transforms to files, as in {"noise": "~/cafe"}')
    by_name: dict[str, dict[str, Any]] = {}
    for member in _members(config):
        name = str(member.get("name") or str(member.get("_target_")).rpartition(".")[2].lower())
        by_name[unused_name(name, by_name)] = member
    refuse_unknown(sources, by_name, "name in sources:")
    for name, source in sources.items():
        by_name[name]["source"] = source
