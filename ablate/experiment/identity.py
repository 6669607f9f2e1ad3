"""Fingerprints of what decides a run's result: content and settings, never a path, a comment or a default."""

import importlib.metadata
import inspect
import os
from collections.abc import Mapping
from dataclasses import asdict, fields
from functools import cache
from typing import Any

from ablate.augment import Transform
from ablate.augment.signal.sources import Recordings
from ablate.config.components import Component, Config
from ablate.config.pretrained import checkpoint_of
from ablate.config.transforms import FUNCTION_KEY, config_of
from ablate.data import digest_files
from ablate.digests import fingerprint
from ablate.usercode import folders, modules, objects

SCHEME = "2"  # of the keys. Stored runs that name none have keys that today's code does not make.


def of_transform(transform: Transform) -> str:
    config, files = config_of(transform), transform.source_files()
    own = [config_of(leaf) for leaf in transform.leaves() if not type(leaf).__module__.startswith("ablate.")]
    named = folders.digest(folders.named_in(own))
    return fingerprint(transform.name, by_content(config), digest_files(files), *filter(None, [named]))


def of_setup(settings: str, named_folders: str) -> str:
    return fingerprint(settings, named_folders) if named_folders else settings


def by_content(node: Any) -> Any:
    """A config with content in place of its paths, and with the code of each `_target_` that is the user's."""
    if not isinstance(node, Mapping):
        return [by_content(item) for item in node] if isinstance(node, list | tuple) else node
    settings = {key: by_content(value) for key, value in node.items()}
    if not (target := settings.pop("_target_", None)):
        return settings
    name = target.rpartition(".")[2]
    if objects.KEY in node or not target.startswith("ablate."):
        code = node.get(objects.KEY) or modules.source_digests(target)
        return {key: _files(value) for key, value in settings.items()} | {"_target_": name, "_code_": code}
    if checkpoint := checkpoint_of(Component("model", target, settings)):
        settings |= {"name": digest_files(checkpoint.files), "revision": None}
    if name == "Foreign":
        settings |= {"function": _foreign_code(node), FUNCTION_KEY: None}
    if source := node.get("source"):  # entry by entry, since each gets an equal share of the draws
        entries = [source] if isinstance(source, str) else source
        settings["source"] = [digest_files(Recordings(entry).paths()) for entry in entries]
    if target.startswith("ablate.tasks."):
        settings.pop("unit", None)  # only reports show it
    return _changed(settings, defaults_of(target)) | {"_target_": name}


def of_settings(settings: Any) -> Config:
    """The fields of a dataclass that are not at their defaults."""
    return _changed(asdict(settings), {field.name: field.default for field in fields(settings)})


@cache
def defaults_of(target: str) -> Config:
    """Of one of our own classes. Leaving them out of a key lets a class gain an argument without changing any key."""
    found = modules.locate(target)
    defaults: Config = {}
    for cls in reversed(found.__mro__) if isinstance(found, type) else ():
        if cls.__module__.startswith("ablate."):
            arguments = inspect.signature(cls.__init__).parameters.values()  # type: ignore[misc]
            defaults |= {each.name: each.default for each in arguments if each.default is not each.empty}
    return defaults


def _changed(settings: Config, defaults: Config) -> Config:
    def is_default(key: str) -> bool:
        default = defaults[key]
        return settings[key] == (list(default) if isinstance(default, tuple) else default)

    return {key: value for key, value in settings.items() if not (key in defaults and is_default(key))}


def _foreign_code(node: Mapping[str, Any]) -> Any:
    """What a Foreign runs. The recordings that it draws from count as its source files, not by their place."""
    function = node["function"]
    if isinstance(function, str):
        return node.get(FUNCTION_KEY) or [function.rpartition(".")[2], modules.source_digests(function)]
    members = [_foreign_code({"function": each}) for each in function.get("transforms", ())]
    settings = {key: value for key, value in function.items() if not key.endswith(("_path", "transforms"))}
    return [importlib.metadata.version("audiomentations"), settings, members]


def _files(argument: Any) -> Any:
    """An argument of the user's may name a checkpoint or a file of settings."""
    if isinstance(argument, Mapping):
        return {key: _files(value) for key, value in argument.items()}
    if isinstance(argument, list):
        return [_files(item) for item in argument]
    is_file = isinstance(argument, str) and os.path.isfile(os.path.expanduser(argument))  # noqa: PTH111, PTH113
    return digest_files([argument]) if is_file else argument
