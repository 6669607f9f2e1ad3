"""Fixed conditions to score in: held-out clips corrupted once, or real recordings from deployment."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ablate.augment import Noise, Reverb, Transform
from ablate.data.audio import progress
from ablate.data.cache import cached_bank, digest_files
from ablate.data.corpus import SPLITS, Corpus, Split, sharing_warnings, some
from ablate.data.loading import check, decode_all
from ablate.data.sources import read_source
from ablate.data.splitting import divide
from ablate.data.surroundings import builtin_noises, builtin_rooms

Spec = Mapping[str, Any]

_CORRUPTION_KEYS = {"noise", "snr_db", "rir"}
_RECORDING_KEYS = {"path", "columns", "audio_root", "speaker_pattern", "skip_bad"}
_DEFAULT_SNR_DB = [5, 15]


def build_conditions(corpus: Corpus, specs: Mapping[str, Spec | None], split: str, *, kind: str) -> dict[str, Split]:
    """The clips to score for a split: `clean`, then one condition for each spec that is not None."""
    conditions = {"clean": corpus.splits[split]}
    for name, spec in _checked(specs).items():
        if "path" in spec:
            conditions[name] = _recordings(name, spec, corpus, split, kind)
        else:
            conditions[name] = _corrupted(name, spec, corpus, split)
    return conditions


def condition_warnings(corpus: Corpus, name: str, valid: Split, test: Split) -> list[str]:
    """Speakers or groups that a condition's recordings share with training, or its two halves with each other."""
    if valid.clips == corpus.splits["valid"].clips:
        return []
    shared = sharing_warnings({"train": corpus.splits["train"], "valid": valid, "test": test})
    return [f"conditions.{name}: {warning}" for warning in shared]


def condition_files(specs: Mapping[str, Spec | None]) -> list[Path]:
    """The user's files that the conditions are made from: noises, rooms and recordings."""
    files = []
    for spec in _checked(specs).values():
        for key, transform in (("noise", Noise), ("rir", Reverb)):
            if spec.get(key, "builtin") != "builtin":
                files += transform(source=spec[key]).source_files()
        if "path" in spec:
            entries = read_source(spec["path"], None, spec.get("columns"), spec.get("audio_root"))
            files += [file for file in dict.fromkeys(entry.path for entry in entries) if file.is_file()]
    return files


def _checked(specs: Mapping[str, Spec | None]) -> dict[str, Spec]:
    checked: dict[str, Spec] = {}
    for name, given in specs.items():
        if given is None:
            continue
        if name == "clean":
            raise ValueError("conditions.clean is always the untouched audio; give your condition another name")
        spec = {key: value for key, value in given.items() if value is not None} if isinstance(given, Mapping) else {}
        if extra := set(spec) - (_RECORDING_KEYS if "path" in spec else _CORRUPTION_KEYS):
            raise ValueError(
                f"conditions.{name} cannot take {some(extra)}: a condition has either noise, snr_db and rir, "
                "or path with columns, audio_root, speaker_pattern and skip_bad"
            )
        if not {"noise", "rir", "path"} & set(spec) or ("snr_db" in spec and "noise" not in spec):
            wanted = "noise" if "snr_db" in spec else "noise, rir or path"
            raise ValueError(f"conditions.{name} needs {wanted}, as in conditions.{name}.noise=FOLDER")
        checked[name] = spec
    return checked


def _corrupted(name: str, spec: Spec, corpus: Corpus, split: str) -> Split:
    clean, rate, seed = corpus.splits[split], corpus.sample_rate, SPLITS.index(split)
    transforms: list[Transform] = []
    if "rir" in spec:
        transforms.append(Reverb(source=builtin_rooms(rate) if spec["rir"] == "builtin" else spec["rir"], seed=seed))
    if "noise" in spec:
        source = builtin_noises(rate) if spec["noise"] == "builtin" else spec["noise"]
        transforms.append(Noise(snr_db=spec.get("snr_db", _DEFAULT_SNR_DB), source=source, seed=seed))

    def produce() -> Iterator[tuple[np.ndarray, None]]:
        for row in progress(range(len(clean)), "Making a condition"):
            batch = clean.batch([row])
            for transform in transforms:
                batch = transform(batch)
            yield batch.data[0].numpy(), None

    sources = digest_files(file for transform in transforms for file in transform.source_files())
    if set(sources) & set(digest_files(corpus.backgrounds)):
        raise ValueError(f"conditions.{name}.noise has a recording of data.background; give each its own files")
    bank = cached_bank("condition", [clean.fingerprint, sources, spec, seed], produce)
    return replace(Split.from_bank(bank, dict(enumerate(clean.clips)), rate, clean.kind), classes=clean.classes)


def _recordings(name: str, spec: Spec, corpus: Corpus, split: str, kind: str) -> Split:
    """One half of the recordings chooses the recipe, and the other half, from other groups, confirms it."""
    clean, skip_bad = corpus.splits[split], bool(spec.get("skip_bad"))
    key = f"conditions.{name}"
    entries = read_source(spec["path"], kind, spec.get("columns"), spec.get("audio_root"), spec.get("speaker_pattern"))
    entries, headers, problems = check(entries, kind, clean.fit, skip_bad, key)
    bank, _ = decode_all(entries, headers, corpus.sample_rate, problems, skip_bad, key)

    labels = {label for entry in entries for label in entry.clip.classes(kind)}
    if kind != "speaker" and (unknown := labels - set(corpus.classes)):
        raise ValueError(f"{key} has labels that the corpus lacks ({some(unknown)}); it has {some(corpus.classes)}")
    known = {content: part for part in SPLITS[::-1] for content in corpus.splits[part].digests if content}
    rows: dict[str, int] = {}  # a copy could land in the other half, so only the first is kept
    for row, content in enumerate(bank.digests):
        if known.get(content) == "train":
            raise ValueError(f"{key} holds audio that is also in the train split: {entries[row]}; remove it from one")
        if bank.lengths[row]:
            rows.setdefault(content or str(row), row)

    halves = divide([entries[row].clip for row in rows.values()], {"valid": 0.5, "test": 0.5}, kind, seed=0)
    if len(set(halves)) < 2:
        raise ValueError(f"{key} has too few recordings to halve; it needs two or more of a class")
    clips = {row: entries[row].clip for row, half in zip(rows.values(), halves, strict=True) if half == split}
    return replace(Split.from_bank(bank, clips, corpus.sample_rate, kind, clean.fit), classes=clean.classes)
