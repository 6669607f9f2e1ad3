"""Fixed conditions to score in: held-out clips corrupted once, or real recordings from deployment."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

import numpy as np

from ablate.augment import BandLimit, Clip, Compose, Event, Foreign, Gain, Noise, Reverb, Transform
from ablate.augment.core.config import rebuilt
from ablate.augment.core.parameters import one_of
from ablate.data.audio.bank import Bank, cached_bank
from ablate.data.audio.cache import digest_files
from ablate.data.audio.files import progress
from ablate.data.checks import RULES, check_flag, check_number, counted, naming, some
from ablate.data.clip import Fit
from ablate.data.conditions import READY_RECIPES
from ablate.data.conditions.surroundings import builtin_noises, builtin_rooms
from ablate.data.corpus import SPLITS, Corpus, Split, sharing_warnings
from ablate.data.kinds import Kind, as_kind
from ablate.data.loading.decoding import audio_warnings, decode_all
from ablate.data.loading.pipeline import check, divided
from ablate.data.readers.sources import list_files, read_source
from ablate.data.site.matching import match_site
from ablate.data.splits.copies import find_copies
from ablate.data.splits.even import divide_evenly
from ablate.data.splits.leaks import with_keys
from ablate.errors import InputError

Spec = Mapping[str, Any]

_VERSION = 3  # of the cached conditions: raise it when a transform's output changes
_CORRUPTION_KEYS = {"noise", "snr_db", "rir", "recipe", "site"}
_OF_A_SITE = {"bandlimit": BandLimit, "noise": Noise, "gain": Gain, "clip": Clip}
_READING_KEYS = (
    "layout",
    "columns",
    "audio_root",
    "label_pattern",
    "speaker_pattern",
    "tag_commas",
    "skip_bad",
    "rules",
)
_RECORDING_KEYS = {"path", *_READING_KEYS}
_DEFAULT_SNR_DB = [5, 15]


def build_conditions(corpus: Corpus, specs: Mapping[str, Spec | None], split: str, *, kind: str) -> dict[str, Split]:
    """The clips to score for a held-out split: `clean`, then one condition for each spec that is not None.

    A spec has either `rir`, `noise`, `snr_db`, `site` and `recipe` to corrupt its clips, or the `path` of recordings.
    """
    one_of("split", split, SPLITS)
    conditions = {"clean": corpus.splits[split]}
    for name, spec in _checked(specs).items():
        if "path" in spec:
            conditions[name] = _recordings(name, spec, corpus, split, as_kind(kind))
        else:
            conditions[name] = _corrupted(name, spec, corpus, split)
    return conditions


def condition_warnings(corpus: Corpus, name: str, valid: Split, test: Split) -> list[str]:
    """Speakers or groups that a condition's recordings share with training, or its two halves with each other."""
    if [(clip.name, clip.group) for clip in valid.clips] == [
        (clip.name, clip.group) for clip in corpus.splits["valid"].clips
    ]:
        return []
    shared = sharing_warnings({"train": corpus.splits["train"], "valid": valid, "test": test})
    return [
        f"conditions.{name}: {warning}" for warning in [*shared, *(audio_warnings(valid.bank) if valid.bank else [])]
    ]


def condition_files(specs: Mapping[str, Spec | None]) -> list[Path]:
    """The user's files that the conditions are made from: noises, rooms and recordings."""
    files = []
    for name, spec in _checked(specs).items():
        for key, transform in (("noise", Noise), ("rir", Reverb)):
            if spec.get(key, "builtin") != "builtin":
                with naming(f"conditions.{name}.{key}"):
                    files += transform(source=spec[key]).source_files()
        if "recipe" in spec:
            files += _recipe(name, spec).source_files()
        if "path" in spec:
            files += list_files(key=f"conditions.{name}", **spec)
    return files


def flattery_warnings(specs: Mapping[str, Spec | None], augmentations: Sequence[Transform]) -> list[str]:
    """Training on the very simulation that makes a condition gains more there than on the real thing."""
    trained = {type(leaf) for step in augmentations for leaf in step.leaves() if not leaf.source_files()} - {Foreign}
    warnings = []
    for name, spec in _checked(specs).items():
        leaves = _recipe(name, spec).leaves() if "recipe" in spec else []
        for cls in dict.fromkeys(type(leaf) for leaf in leaves if type(leaf) in trained and not leaf.source_files()):
            warnings.append(
                f"{cls.__name__} is used both in training and to simulate the condition {name}, so its gain there may "
                "be larger than on real recordings."
            )
        if "site" in spec and trained & {BandLimit, Gain, Clip}:
            warnings.append(
                f"The condition {name} is simulated with transforms that also train, so gains there may be larger "
                "than at the site. Labelled clips from there are the better test: add conditions.field.path=FOLDER."
            )
    return warnings


def _recipe(name: str, spec: Spec) -> Compose:
    """What a recipe does to waveforms. Its front end gives way to the model's."""
    key = f"conditions.{name}.recipe"
    with naming(key):
        recipe = Compose.load(READY_RECIPES.get(str(spec["recipe"])) or spec["recipe"])
    if unfit := [
        leaf.name for leaf in recipe.leaves() if leaf.mixes or (leaf.domain == "features" and not leaf.preprocessing)
    ]:
        raise InputError(
            f"{key}: a condition changes each clip's audio by itself, which {some(unfit)} cannot: remove it"
        )
    if not recipe.waveform.leaves():
        raise InputError(f"{key} holds no transform of waveforms, so it would be the same as clean")
    return recipe.waveform


def _checked(specs: Mapping[str, Spec | None]) -> dict[str, Spec]:
    checked: dict[str, Spec] = {}
    for name, given in specs.items():
        if given is None:
            continue
        if name == "clean":
            raise InputError("conditions.clean is always the untouched audio; give your condition another name")
        spec = {key: value for key, value in given.items() if value is not None} if isinstance(given, Mapping) else {}
        if extra := set(spec) - (_RECORDING_KEYS if "path" in spec else _CORRUPTION_KEYS):
            raise InputError(
                f"conditions.{name} cannot take {some(extra)}: a condition has either noise, snr_db, rir, site and "
                f"recipe, or path with any of {', '.join(_READING_KEYS)}"
            )
        if not {"noise", "rir", "recipe", "site", "path"} & set(spec) or ("snr_db" in spec and "noise" not in spec):
            wanted = "noise" if "snr_db" in spec else "noise, rir, recipe, site or path"
            raise InputError(f"conditions.{name} needs {wanted}, as in conditions.{name}.noise=FOLDER")
        check_flag(f"conditions.{name}.skip_bad", spec.get("skip_bad", False))
        check_number(f"conditions.{name}.rules", spec.get("rules", RULES), 1, RULES, whole=True)
        with naming(f"conditions.{name}.snr_db"):
            Noise(snr_db=spec.get("snr_db", _DEFAULT_SNR_DB))
        checked[name] = spec
    return checked


def _corrupted(name: str, spec: Spec, corpus: Corpus, split: str) -> Split:
    clean, rate, seed = corpus.splits[split], corpus.sample_rate, SPLITS.index(split)
    transforms: list[Transform] = []
    if "rir" in spec:
        source = builtin_rooms(rate) if spec["rir"] == "builtin" else spec["rir"]
        with naming(f"conditions.{name}.rir"):
            transforms.append(Reverb(source=source, seed=seed))
    if "noise" in spec:
        source = builtin_noises(rate) if spec["noise"] == "builtin" else spec["noise"]
        with naming(f"conditions.{name}.noise"):
            transforms.append(Noise(snr_db=spec.get("snr_db", _DEFAULT_SNR_DB), source=source, seed=seed))
    if "site" in spec:
        matched = match_site(spec["site"], corpus).condition
        transforms.append(
            Compose([_OF_A_SITE[group](**matched[group]) for group in matched], seed=2 * len(SPLITS) + seed)
        )
    if "recipe" in spec:
        transforms.append(rebuilt(_recipe(name, spec), {"seed": len(SPLITS) + seed}))  # other draws than the two above

    def produce() -> Iterator[tuple[np.ndarray, Any]]:
        for row in progress(range(len(clean)), "Making a condition"):
            batch = clean.batch([row])
            for transform in transforms:
                with naming(f"conditions.{name}"):
                    batch = transform(batch)
            moved = [astuple(event) for event in batch.events[0]] if batch.events and "recipe" in spec else None
            yield batch.unpadded(0).numpy(), moved

    sources = digest_files(file for transform in transforms for file in transform.source_files())
    if set(sources) & set(digest_files(corpus.backgrounds)):
        raise InputError(f"conditions.{name}.noise has a recording of data.background; give each its own files")
    key = [_VERSION, clean.fingerprint, sources, spec, seed, [transform.to_config() for transform in transforms]]
    leaves = [leaf for transform in transforms for leaf in transform.leaves()]
    if any(isinstance(leaf, Foreign) or not type(leaf).__module__.startswith("ablate.") for leaf in leaves):
        key.append([zlib.crc32(audio.tobytes()) for audio, _ in produce()])  # the user's code may have been edited
    bank = cached_bank("condition", key, produce)
    clips = {
        row: clip if moved is None else replace(clip, events=tuple(Event(*event) for event in moved))
        for row, (clip, moved) in enumerate(zip(clean.clips, bank.notes, strict=True))
    }
    return replace(Split.from_bank(bank, clips, rate, clean.kind), classes=clean.classes)


def _recordings(name: str, spec: Spec, corpus: Corpus, split: str, kind: Kind) -> Split:
    """One half of the recordings chooses the recipe, and the other half, from other groups, confirms it."""
    clean, skip_bad = corpus.splits[split], spec.get("skip_bad", False)
    key, rules = f"conditions.{name}", spec.get("rules", RULES)
    entries = read_source(kind=kind, key=key, **spec)
    entries, headers, problems = check(entries, kind, clean.fit, skip_bad, key, corpus.window, rules=rules)
    bank, _ = decode_all(
        entries, headers, corpus.sample_rate, problems, skip_bad, key, keep_channels=clean.channels > 1
    )
    if (channels := bank.channels.max()) != clean.channels:
        raise InputError(
            f"{key} has {counted(channels, 'channel')} and the data {clean.channels}: use data.channels=mix"
        )

    labels = {label for entry in entries for label in kind.classes(entry.clip)}
    if kind.shares_classes and (unknown := labels - set(corpus.classes)):
        raise InputError(f"{key} has labels that the corpus lacks ({some(unknown)}); it has {some(corpus.classes)}")
    known = {content: part for part in SPLITS[::-1] for content in corpus.splits[part].digests if content}
    rows: dict[str, int] = {}  # a copy could land in the other half, so only the first is kept
    for row, content in enumerate(bank.digests):
        if known.get(content) == "train":
            raise InputError(f"{key} holds audio that is also in the train split: {entries[row]}; remove it from one")
        if bank.lengths[row]:
            rows.setdefault(content or str(row), row)

    kept = _unheard(list(rows.values()), bank, corpus.splits["train"], key) if rules > 1 else list(rows.values())
    entries, shares = with_keys(entries), {"valid": 0.5, "test": 0.5}
    if rules > 1:
        halves = divided([entries[row] for row in kept], shares, kind, 0, rules)
    else:
        halves = divide_evenly([entries[row].clip for row in kept], shares, kind, 0, [None] * len(kept))
    if len(set(halves)) < 2:
        raise InputError(f"{key} has too few recordings to halve; it needs two or more of a class")
    clips = {row: entries[row].clip for row, half in zip(kept, halves, strict=True) if half == split}
    return replace(Split.from_bank(bank, clips, corpus.sample_rate, kind, clean.fit), classes=clean.classes)


def _unheard(rows: list[int], bank: Bank, train: Split, key: str) -> list[int]:
    """Those of the rows whose sound is neither in training nor in an earlier row."""
    count, uncut = len(train), replace(train, fit=Fit(), lengths=np.diff(train.spans).ravel() // train.channels)

    with bank.opened() as unseen:

        def audio(place: int) -> np.ndarray:
            return uncut.mono(place) if place < count else unseen(rows[place - count])

        originals = find_copies(audio, [*train.digests, *(bank.digests[row] for row in rows)], train.sample_rate)
    unheard = [row for place, row in enumerate(rows, count) if originals[place] == place]
    if rows and not unheard:
        raise InputError(f"{key} holds nothing but copies of training clips; give it recordings of its own")
    return unheard
