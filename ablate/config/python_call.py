"""From the arguments of a Python call to the overrides that the shell would give."""

import os
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ablate.augment import Choice, Compose, Foreign, Transform
from ablate.augment.adapters import audiomentations
from ablate.config import groups
from ablate.config.call import Call
from ablate.config.overrides import PATTERN_KEYS, TEXT_KEYS, check_runs, parse, quote
from ablate.digests import fingerprint
from ablate.documents import check_size
from ablate.errors import InputError, InputTypeError
from ablate.files import work_folder, write_atomically
from ablate.usercode import objects

FLAGS = {"-m": "multirun", "--multirun": "multirun", "-cd": "config_dir", "--config-dir": "config_dir"}


class PythonCall(Call):
    """A call that takes settings as Python values."""

    def add(self, key: str, value: Any) -> None:
        value = _adopted(value)
        if key == "config_dir":
            self.config_dir = (
                None if value is None else Path(_expect(key, value, str | os.PathLike, "a folder")).expanduser()
            )
        elif key == "multirun":
            self.multirun = _expect(key, value, bool, "True or False")
        elif key == "candidates" and isinstance(value, list | tuple | Transform):
            self._add_candidates([value] if isinstance(value, Transform) else value)
        elif key == "base" and isinstance(value, list | tuple | Transform):
            self.base = value if isinstance(value, Compose) else Compose([value] if callable(value) else value)
        elif isinstance(value, pd.DataFrame):
            self.overrides += ["data=manifest"] if key == "data" else []
            self._add_table("data.path" if key == "data" else key, value)
        elif isinstance(value, Transform) and key.startswith("conditions."):
            raise InputTypeError(f'{key} takes a file: write one with Compose([...]).save("recipe.yaml")')
        elif isinstance(value, Transform):
            raise InputTypeError(f"{key} takes no transform: give it as candidates=[{type(value).__name__}(...)]")
        elif key == "design" and hasattr(value, "rounds") and not isinstance(value, type):
            raise InputTypeError(f"design must be a class: give {type(value).__name__} itself, and design.NAME=...")
        elif callable(value) and key.removesuffix("._target_") in groups.SETUP_GROUPS:
            self._add_code(key.removesuffix("._target_"), value)
        elif isinstance(value, Mapping) and value:
            for name, member in value.items():
                self.add(f"{key}.{name}", member)
        else:
            self.overrides.append(f"{key}={_typed(key, value)}")

    def _add_candidates(self, candidates: Sequence[Any]) -> None:
        if not candidates and self.command != "train":
            raise InputError("candidates is empty: list some, or leave it out for the task's usual ones")
        self.listed = []
        self.overrides = [override for override in self.overrides if not override.startswith("candidates=")]
        for each in candidates:
            _expect("a candidate", each, str | Transform, 'a transform such as Noise(), or a name such as "pitch"')
        self.transforms = [each for each in candidates if isinstance(each, Transform)]
        self.overrides += [each for each in candidates if isinstance(each, str) and "=" in each]
        names = [each for each in candidates if isinstance(each, str) and "=" not in each]
        if self.command == "train":
            self.listed += names
        elif names:
            self.overrides.append(f"candidates={_value('candidates', names)}")

    def _add_code(self, group: str, value: Any) -> None:
        if hasattr(type(value), "state_dict") and group != "predictor":
            raise InputTypeError(
                f"{group} must be a class, as each run builds its own: give {type(value).__name__} itself"
            )
        self.overrides += [f"++{group}.{key}={_value(key, text)}" for key, text in objects.reference(value).items()]

    def _add_table(self, key: str, table: pd.DataFrame) -> None:
        """A table becomes a manifest, so that workers can read it and it gets every check that a file gets."""
        table = table.reset_index(drop=not any(table.index.names) or any(name in table for name in table.index.names))
        if not table.columns.is_unique:
            raise InputError(f"the table for {key} has two columns of one name: rename or drop one")
        table = table.astype(object).map(lambda cell: cell if pd.api.types.is_scalar(cell) else str(cell))
        text = table.to_json(orient="records", lines=True, default_handler=str, double_precision=15)
        file = work_folder("tables") / fingerprint(text) / "table" / "manifest.jsonl"
        write_atomically(file, text)
        group = key.rpartition(".")[0]
        self.overrides[:0] = [*(["data=manifest"] if group == "data" else []), f"{group}.audio_root=."]
        self.add(key, file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)


def read_call(command: str, settings: Sequence[Any], keywords: Mapping[str, Any]) -> Call:
    call = PythonCall(command)
    check_size([settings, keywords], "a setting")
    switched_on = []
    given = _spread([*settings, keywords])
    for item in given:
        if isinstance(item, Mapping):
            for key, value in item.items():
                call.add(str(key), value)
        elif isinstance(item := _adopted(item), Transform):
            switched_on.append(item)
        elif not isinstance(item, str):
            raise InputTypeError(f"a setting is a KEY=VALUE string, a mapping or a keyword, not {type(item).__name__}")
        elif (flag := item.partition("="))[0] in FLAGS:
            call.add(FLAGS[flag[0]], FLAGS[flag[0]] == "multirun" or flag[2] or next(given, ""))
        else:
            call.overrides.append(item)
    call.transforms += switched_on
    call.overrides = _without_replaced_objects(call.overrides)
    if call.transforms or call.base is not None or any(f".{objects.KEY}=" in override for override in call.overrides):
        arguments = [*map(_shown, settings), *(f"{key}={_shown(value)}" for key, value in keywords.items())]
        call.python = f"ablate.{command}({', '.join(arguments)})"
    return call


def _adopted(value: Any) -> Any:
    """With ours in place of each transform from audiomentations."""
    if isinstance(value, list | tuple) and any(map(audiomentations.is_theirs, value)):
        return [_adopted(each) for each in value]
    return Foreign(value) if audiomentations.is_theirs(value) else value


def _without_replaced_objects(overrides: list[str]) -> list[str]:
    """An object is two overrides. A later choice for its group must replace both."""
    keys = [override.lstrip("+").partition("=")[0] for override in overrides]

    def is_replaced(place: int) -> bool:
        group, _, name = keys[place].partition(".")
        is_of_object = name == objects.KEY or (name == "_target_" and overrides[place].startswith("++"))
        return is_of_object and not {group, f"{group}._target_"}.isdisjoint(keys[place + 1 :])

    return [override for place, override in enumerate(overrides) if not is_replaced(place)]


def _spread(settings: Sequence[Any]) -> Iterator[Any]:
    for item in settings:
        yield from _spread(item) if isinstance(item, list | tuple) else [item]


def _expect(key: str, value: Any, types: Any, what: str) -> Any:
    if not isinstance(value, types):
        raise InputTypeError(f"{key} must be {what}, not {value!r:.80}")
    return value


def _typed(key: str, value: Any) -> str:
    """A value as one would type it. Several options of a group, or several seeds, are alternatives."""
    is_group = re.fullmatch(r"[+~]*[\w/-]+", key) and not TEXT_KEYS.fullmatch(key)
    if (is_group or key.endswith(PATTERN_KEYS)) and isinstance(value, str):
        return value
    if is_group and isinstance(value, list | tuple | range) and value and key != "seeds":
        check_runs(len(value))
        return ",".join(_value(key, each) for each in value)
    if isinstance(value, Mapping):  # an empty one, which Hydra would merge, and so change nothing
        return "null" if key == "conditions" else "{}"
    if isinstance(value, str | os.PathLike) and TEXT_KEYS.fullmatch(key):
        literal = quote(os.path.expanduser(value))  # noqa: PTH111
        return os.fspath(value) if parse(f"{key}={os.fspath(value)}").values == (literal,) else literal
    return _value(key, value)


def _value(key: str, value: Any) -> str:
    """In Hydra's grammar."""
    if isinstance(value, np.generic | np.ndarray):
        return _value(key, value.tolist())
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, int | float):
        return repr(value)
    if isinstance(value, str | os.PathLike | Choice):
        text = str(value)
        is_plain = re.fullmatch(r"[a-zA-Z_][\w.]*", text, re.ASCII) and not TEXT_KEYS.fullmatch(key)
        return text if is_plain and text.lower() not in ("null", "true", "false", "inf", "nan") else quote(text)
    if isinstance(value, list | tuple):
        return f"[{','.join(_value(key, each) for each in value)}]"
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{name}:{_value(key, each)}" for name, each in value.items()) + "}"
    hint = (
        "; hand other objects over with functools.partial"
        if key.startswith(("model.", "trainer.", "predictor."))
        else ""
    )
    raise InputTypeError(f"{key} cannot be {value!r:.60}: settings are numbers, text, paths and lists of them{hint}")


def _shown(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key!r}: {_shown(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, os.PathLike):
        return repr(os.fspath(value))
    if isinstance(value, pd.DataFrame):
        return "table"
    if audiomentations.is_theirs(value):
        with warnings.catch_warnings(action="ignore"):  # of each argument that its repr leaves out
            return repr(value)
    is_code = callable(value) and not isinstance(value, Transform)
    return getattr(getattr(value, "func", value), "__name__", "...") if is_code else repr(value)
