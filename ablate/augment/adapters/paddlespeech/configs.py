"""Tell PaddleSpeech's three kinds of config apart, check their steps and hand each to its translator."""

import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ablate.augment.adapters.paddlespeech.translators import AUGMENTATION, PREPROCESS, Steps, find, step, wav2vec2
from ablate.augment.core.config import refuse_unknown
from ablate.augment.core.parameters import number, one_of
from ablate.errors import InputError


def translate(document: Any, path: Path) -> Steps:
    try:
        if isinstance(document, list):
            return _augmentation_json(document, path)
        if isinstance(document, dict) and "process" in document:
            return _preprocess_yaml(document, path)
        if blocks := _blocks(document):
            return _translated("spec_augment", wav2vec2, blocks[0] or {}, path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    raise InputError(
        f"{path} is neither a recipe (with transforms:) nor a PaddleSpeech config "
        "(with process:, with spec_augment:, or a list of augmentations)"
    )


def _preprocess_yaml(document: dict[str, Any], path: Path) -> Steps:
    refuse_unknown(document, ("mode", "process"), "key")
    one_of("mode", document.get("mode", "sequential"), ["sequential"])
    steps = []
    for kind, arguments in _entries(document["process"] or [], PREPROCESS):
        steps += _translated(kind, PREPROCESS[kind], arguments, path)
    return steps


def _augmentation_json(document: list[Any], path: Path) -> Steps:
    waveform: Steps = []
    features: Steps = []
    for kind, entry in _entries(document, AUGMENTATION):
        refuse_unknown(entry, ("params", "prob"), f"key of {kind}")
        p, arguments = number("prob", entry.get("prob", 1.0), 0, 1), entry.get("params") or {}
        _check_arguments(kind, AUGMENTATION[kind], arguments)
        if p > 0:  # a step that is switched off often names a manifest that is not there
            steps = _translated(kind, AUGMENTATION[kind], arguments, path)
            (features if kind == "specaug" else waveform).extend(each | {"p": p} for each in steps)
    # This kind of file says nothing of features, so our default front end joins its halves.
    front_end = step("LogMel") + step("Standardize") if waveform and features else []
    return waveform + front_end + features


def _entries(entries: Any, types: Mapping[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    if not isinstance(entries, list) or not all(isinstance(entry, dict) and "type" in entry for entry in entries):
        raise InputError("the steps must be a list, each with a type")
    refuse_unknown((str(entry["type"]) for entry in entries), types, "type")
    return [(entry["type"], {key: entry[key] for key in entry if key != "type"}) for entry in entries]


def _blocks(document: Any) -> list[Any]:
    if not isinstance(document, dict):
        return []
    if "spec_augment" in document:
        return [document["spec_augment"]]
    return [block for value in document.values() for block in _blocks(value)]


def _check_arguments(kind: str, translator: Callable[..., Steps], arguments: Any) -> None:
    if not isinstance(arguments, dict):
        raise InputError(f"the arguments of {kind} must be names with values, not {arguments!r}")
    known = inspect.signature(translator).parameters
    refuse_unknown(arguments, known, f"{kind} argument")
    if missing := [name for name, each in known.items() if each.default is each.empty and name not in arguments]:
        raise InputError(f"{kind} needs {' and '.join(missing)}")


def _translated(kind: str, translator: Callable[..., Steps], arguments: Any, path: Path) -> Steps:
    _check_arguments(kind, translator, arguments)
    return translator(
        **{key: find(value, path) if key.endswith("_path") else value for key, value in arguments.items()}
    )
