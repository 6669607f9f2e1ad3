"""Tell PaddleSpeech's three kinds of config apart, check their steps and hand each to its translator."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ablate.augment.adapters.paddlespeech.translators import AUGMENTATION, BLOCKS, PREPROCESS, Steps, find, step
from ablate.augment.core.config import refuse_unknown
from ablate.augment.core.parameters import number, one_of, whole_number
from ablate.errors import InputError

USUAL_FEATURES = {"bins": 80, "hop_ms": 10}  # fbank_kaldi's defaults, for a file that says nothing of its features
ENCODER_HOP_MS = 20
POINTERS = ("preprocess_config", "augmentation_config")  # in a model's config


@dataclass(frozen=True)
class WrittenFor:
    features: Mapping[str, float] | None = None  # the bins and the hop that its masks were written for
    has_encoder: bool = False  # its halves lie on either side of an encoder, not of a front end


def translate(document: Any, path: Path) -> tuple[Steps, WrittenFor]:
    try:
        if isinstance(document, list):
            return _augmentation_json(document, path), WrittenFor(USUAL_FEATURES)
        if isinstance(document, dict) and "process" in document:
            return _preprocess_yaml(document, path)
        if any(_found(document, name) for name in BLOCKS):
            return _wav2vec2_yaml(document, path)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if named := [file for key in POINTERS for file in _found(document, key) if file and isinstance(file, str)]:
        raise InputError(f"{path} describes a model, whose augmentations are in {named[0]}: give that file")
    raise InputError(
        f"{path} is neither a recipe (with transforms:) nor a PaddleSpeech config "
        "(with process:, with spec_augment: or audio_augment:, or a list of augmentations)"
    )


def _preprocess_yaml(document: dict[str, Any], path: Path) -> tuple[Steps, WrittenFor]:
    refuse_unknown(document, ("mode", "process"), "key")
    one_of("mode", document.get("mode", "sequential"), ["sequential"])
    steps, entries = [], _entries(document["process"] or [])
    for kind, arguments in entries:
        steps += _translated(kind, PREPROCESS, arguments, path)
    return steps, WrittenFor(None if "fbank_kaldi" in dict(entries) else USUAL_FEATURES)


def _augmentation_json(document: list[Any], path: Path) -> Steps:
    waveform: Steps = []
    features: Steps = []
    for kind, entry in _entries(document):
        refuse_unknown(entry, ("params", "prob"), f"key of {kind}")
        # A step that is switched off is not read: it may be of a type that we lack, or name a file that is not there.
        if (p := number("prob", entry.get("prob", 1.0), 0, 1)) > 0:
            steps = _translated(kind, AUGMENTATION, entry.get("params") or {}, path)
            (features if kind == "specaug" else waveform).extend(each | {"p": p} for each in steps)
    return _joined(waveform, features)


def _wav2vec2_yaml(document: dict[str, Any], path: Path) -> tuple[Steps, WrittenFor]:
    waveform, features = (
        _translated(name, BLOCKS, blocks[0] or {}, path) if (blocks := _found(document, name)) else []
        for name in ("audio_augment", "spec_augment")
    )
    sizes = _found(document, "hidden_size")
    channels = {"bins": whole_number("hidden_size", sizes[0], 1)} if sizes else {}
    return _joined(waveform, features), WrittenFor(channels | {"hop_ms": ENCODER_HOP_MS}, bool(waveform and features))


def _joined(waveform: Steps, features: Steps) -> Steps:
    """These files have no front end that we could build, so our default one lies between their halves."""
    return waveform + (step("LogMel") + step("Standardize") if waveform and features else []) + features


def _entries(entries: Any) -> list[tuple[str, dict[str, Any]]]:
    if not isinstance(entries, list) or not all(isinstance(entry, dict) and "type" in entry for entry in entries):
        raise InputError("the steps must be a list, each with a type")
    return [(str(entry["type"]), {key: entry[key] for key in entry if key != "type"}) for entry in entries]


def _found(document: Any, key: str) -> list[Any]:
    """The values under a key, at any depth."""
    if not isinstance(document, dict):
        return []
    return [document[key]] if key in document else [each for inner in document.values() for each in _found(inner, key)]


def _check_arguments(kind: str, translator: Callable[..., Steps], arguments: Any) -> None:
    if not isinstance(arguments, dict):
        raise InputError(f"the arguments of {kind} must be names with values, not {arguments!r}")
    known = inspect.signature(translator).parameters
    refuse_unknown(arguments, known, f"{kind} argument")
    if missing := [name for name, each in known.items() if each.default is each.empty and name not in arguments]:
        raise InputError(f"{kind} needs {' and '.join(missing)}")


def _translated(kind: str, translators: Mapping[str, Callable[..., Steps]], arguments: Any, path: Path) -> Steps:
    refuse_unknown([kind], translators, "type")
    _check_arguments(kind, translators[kind], arguments)
    return translators[kind](
        **{key: find(value, path) if key.endswith("_path") else value for key, value in arguments.items()}
    )
