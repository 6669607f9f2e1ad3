"""A corpus: labelled clips in three splits, read from the cache a batch at a time."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path

import numpy as np
import torch

from ablate.augment import Batch, Event
from ablate.data.cache import Bank, digest

SPLITS = ("train", "valid", "test")


@dataclass(frozen=True)
class Clip:
    name: str
    label: str | None = None
    text: str | None = None
    events: tuple[Event, ...] | None = None
    speaker: str | None = None
    group: str | None = None  # clips that must not be parted: a speaker's, or those cut from one recording

    def classes(self, kind: str) -> list[str]:
        """The classes that this clip is an example of, for a kind of task."""
        if kind == "events":
            return [event.label for event in self.events or ()]
        name = {"label": self.label, "speaker": self.speaker}.get(kind)
        return [] if name is None else [name]


@dataclass(frozen=True)
class Fit:
    """Cut clips to `seconds`. Shorter ones are left alone (crop), filled with silence (pad) or looped (repeat)."""

    seconds: float | None = None
    mode: str = "pad"

    def lengths(self, lengths: np.ndarray, sample_rate: int) -> np.ndarray:
        if self.seconds is None:
            return lengths
        wanted = max(1, round(self.seconds * sample_rate))
        return np.minimum(lengths, wanted) if self.mode == "crop" else np.full_like(lengths, wanted)

    def clip(self, clip: Clip, seconds: float) -> Clip:
        """The clip with its events where they lie after fitting."""
        if not clip.events:
            return clip
        end = self.seconds or seconds
        starts = np.arange(0, end, seconds).tolist() if self.mode == "repeat" else [0.0]
        events = [
            replace(event, onset=start + event.onset, offset=min(start + event.offset, start + seconds, end))
            for start in starts
            for event in clip.events
            if start + event.onset < min(start + seconds, end)
        ]
        return replace(clip, events=tuple(events))


@dataclass(frozen=True, eq=False)
class Split:
    clips: Sequence[Clip]
    sample_rate: int
    lengths: np.ndarray  # in samples, after fitting
    kind: str
    classes: tuple[str, ...]
    fit: Fit
    digests: Sequence[str]
    path: Path
    spans: np.ndarray  # (clips, 2): where each clip starts and ends in the file at `path`

    @classmethod
    def from_bank(
        cls, bank: Bank, clips: Mapping[int, Clip], sample_rate: int, kind: str, fit: Fit | None = None
    ) -> "Split":
        """The split of these clips, each under its place in the bank."""
        fit, rows = fit or Fit(), list(clips)
        starts, lengths = bank.starts[rows], bank.lengths[rows]
        return cls(
            clips=[fit.clip(clips[row], int(bank.lengths[row]) / sample_rate) for row in rows],
            sample_rate=sample_rate,
            lengths=fit.lengths(lengths, sample_rate),
            kind=kind,
            classes=(),
            fit=fit,
            digests=[bank.digests[row] for row in rows],
            path=bank.path,
            spans=np.stack([starts, starts + lengths], axis=1),
        )

    def __len__(self) -> int:
        return len(self.clips)

    def __repr__(self) -> str:
        return f"Split({len(self)} clips at {self.sample_rate} Hz)"

    @cached_property
    def fingerprint(self) -> str:
        labels = [
            (clip.label, clip.text, clip.speaker, clip.group, [(e.label, e.onset, e.offset) for e in clip.events or ()])
            for clip in self.clips
        ]
        return digest([self.sample_rate, self.digests, self.lengths.tolist(), self.fit.mode == "repeat", labels])

    def audio(self, index: int) -> np.ndarray:
        return self._read([index])[0]

    def batch(self, indices: Iterable[int], epoch: int = 0, *, audio: bool = True) -> Batch:
        """Without `audio` the clips are empty, for a caller that has their features and needs only the labels."""
        ids = [int(index) for index in indices]
        clips = [self.clips[index] for index in ids]
        labels = None
        if self.classes and self.kind != "events":
            labels = torch.zeros(len(ids), len(self.classes))
            labels[range(len(ids)), self._class_numbers[ids]] = 1
        return Batch(
            torch.from_numpy(self._read(ids)) if audio else torch.empty(len(ids), 0),
            sample_rate=self.sample_rate,
            lengths=torch.from_numpy(self.lengths[ids] * audio),
            labels=labels,
            transcripts=[clip.text or "" for clip in clips] if self.kind == "text" else None,
            events=[list(clip.events or ()) for clip in clips] if self.kind == "events" else None,
            ids=ids,
            epoch=epoch,
        )

    @cached_property
    def _class_numbers(self) -> np.ndarray:
        numbers = {name: number for number, name in enumerate(self.classes)}
        return np.array([numbers[clip.classes(self.kind)[0]] for clip in self.clips])

    def _read(self, indices: list[int]) -> np.ndarray:
        # Mapped anew for each batch: a lasting map would keep every page that it has touched in the process's memory.
        stored = np.asarray(np.memmap(str(self.path), dtype=np.float32, mode="r"))
        lengths = self.lengths[indices]
        data = np.zeros((len(indices), lengths.max()), dtype=np.float32)
        for row, (start, end), length in zip(data, self.spans[indices].tolist(), lengths.tolist(), strict=True):
            audio = stored[start : min(end, start + length)]
            if self.fit.mode == "repeat":
                audio = np.resize(audio, length)
            row[: len(audio)] = audio
        return data


@dataclass(frozen=True)
class Corpus:
    name: str
    sample_rate: int
    classes: tuple[str, ...]  # labels, event labels or training speakers; empty for text
    splits: Mapping[str, Split]
    fingerprint: str
    synthetic: bool
    summary: list[str]
    warnings: list[str]
    backgrounds: tuple[Path, ...] = ()  # recordings mixed into the clips, which no noise may be drawn from as well


def make_corpus(
    name: str, splits: Mapping[str, Split], *, synthetic: bool = False, warnings: Iterable[str] = ()
) -> Corpus:
    """Give the splits their classes, and describe them."""
    kind, sample_rate = splits["train"].kind, splits["train"].sample_rate
    present = {part: {name for clip in splits[part].clips for name in clip.classes(kind)} for part in SPLITS}
    labelled = ["train"] if kind == "speaker" else SPLITS
    classes = tuple(sorted(set().union(*(present[part] for part in labelled))))
    _check_classes(present, kind)
    splits = {part: replace(splits[part], classes=classes if part in labelled else ()) for part in SPLITS}
    return Corpus(
        name=name,
        sample_rate=sample_rate,
        classes=classes,
        splits=splits,
        fingerprint=digest([split.fingerprint for split in splits.values()]),
        synthetic=synthetic,
        summary=[
            f"{name}: {'synthetic audio' if synthetic else 'audio'} at {sample_rate / 1000:g} kHz",
            *(f"{part}: {_describe(splits[part], len(present[part]))}" for part in SPLITS),
        ],
        warnings=[
            *warnings,
            *sharing_warnings(splits),
            *_case_warnings(splits, present),
            *([] if kind == "speaker" else _class_warnings(present)),
        ],
    )


def some(names: Iterable[str], most: int = 5) -> str:
    """Names for a message: the first few, and how many more there are."""
    ordered = sorted(names)
    return ", ".join(ordered[:most]) + (f" and {len(ordered) - most} more" if len(ordered) > most else "")


def _check_classes(present: Mapping[str, set[str]], kind: str) -> None:
    for part, names in present.items():
        if kind == "speaker" and len(names) < 2:
            raise ValueError(f"The {part} split has one speaker ({some(names)}); each split needs two or more")
        if kind == "events" and not names:
            raise ValueError(f"The {part} split holds no events; each split needs clips with labelled events")
        if kind == "label" and part == "train" and len(names) < 2:
            raise ValueError(f"The train split has one class ({some(names)}); a classifier needs two or more")
        if kind in ("label", "events") and not names & present["train"]:
            raise ValueError(f"No class of the {part} split ({some(names)}) is in the train split; check the labels")


def _describe(split: Split, classes: int) -> str:
    hours = split.lengths.sum() / split.sample_rate / 3600
    speakers = {clip.speaker for clip in split.clips} - {None}
    groups = {clip.group for clip in split.clips} - {None}
    parts = [_count(len(split), "clip", "clips"), f"{hours:.2f} hours" if hours >= 0.1 else f"{hours:.2g} hours"]
    if split.kind in ("label", "events"):
        parts.append(_count(classes, "class", "classes"))
    if speakers:
        parts.append(_count(len(speakers), "speaker", "speakers"))
    if groups != speakers or not groups:
        parts.append(_count(len(groups), "group", "groups") if groups else "no known groups")
    return ", ".join(parts)


def _count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


def sharing_warnings(splits: Mapping[str, Split]) -> list[str]:
    warnings = []
    for first, second in combinations(SPLITS, 2):
        for field in ("speaker", "group"):
            values = [{getattr(clip, field) for clip in splits[part].clips} - {None} for part in (first, second)]
            if shared := values[0] & values[1]:
                warnings.append(
                    f"The {first} and {second} splits share {_count(len(shared), field, field + 's')} "
                    f"({some(shared)}), so scores may be better than they would be on new {field}s."
                )
                break
    return warnings


def _class_warnings(present: Mapping[str, set[str]]) -> list[str]:
    classes = set().union(*present.values())
    lacking = {part: classes - names for part, names in present.items()}
    return [f"The {part} split has no example of {some(names)}." for part, names in lacking.items() if names]


def _case_warnings(splits: Mapping[str, Split], present: Mapping[str, set[str]]) -> list[str]:
    speakers = {clip.speaker for split in splits.values() for clip in split.clips if clip.speaker}
    alike = set()
    for names in (speakers, set().union(*present.values())):
        spellings = Counter(name.casefold() for name in names)
        alike |= {name for name in names if spellings[name.casefold()] > 1}
    return [f"Labels or speakers that differ only in letter case count as different: {some(alike)}."] if alike else []
