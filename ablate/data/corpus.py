"""A corpus: labelled clips in three splits, read from the cache a batch at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path

import numpy as np

from ablate import augment
from ablate.augment.signal.decoder import mixed_down
from ablate.data.audio.bank import Bank
from ablate.data.audio.cache import digest
from ablate.data.checks import counted, some
from ablate.data.clip import Clip, Fit
from ablate.data.entries import ReadingNotes
from ablate.data.kinds import Kind, as_kind

SPLITS = ("train", "valid", "test")


@dataclass(frozen=True, eq=False)
class Split:
    """Labelled clips whose audio stays on disk until a batch needs it. Loaders make these.

    Args:
        clips: each clip's name and labels.
        sample_rate: of all the audio, in Hz.
        lengths: each clip's samples, after fitting.
        kind: the kind of label that batches carry.
        classes: the names of the columns of a batch's `labels`.
        fit: how clips are cut, padded or looped to one length.
        digests: a hash of each clip's samples.
        path: the file of float32 samples.
        spans: (clips, 2): where each clip starts and ends in that file.
        bank: the cache's record of that file, against which the audio is checked.
        channels: of every clip. With more than one, a batch is (batch, channels, samples).

    Example:
        >>> from ablate.data import load_demo
        >>> split = load_demo(kind="label", train_clips=10, held_out_clips=4).splits["train"]
        >>> split, split.clips[0].label, split.batch([0, 1, 2], epoch=0).labels.shape
        (Split(10 clips at 8000 Hz), 'mina', torch.Size([3, 10]))
    """

    clips: Sequence[Clip]
    sample_rate: int
    lengths: np.ndarray
    kind: Kind
    classes: tuple[str, ...]
    fit: Fit
    digests: Sequence[str]
    path: Path
    spans: np.ndarray
    bank: Bank | None = None
    channels: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", as_kind(self.kind))

    @classmethod
    def from_bank(
        cls, bank: Bank, clips: Mapping[int, Clip], sample_rate: int, kind: str, fit: Fit | None = None
    ) -> "Split":
        """The split of these clips, each under its place in the bank."""
        fit, rows = fit or Fit(), list(clips)
        return cls(
            clips=[fit.clip(clips[row], int(bank.lengths[row]) / sample_rate) for row in rows],
            sample_rate=sample_rate,
            lengths=fit.lengths(bank.lengths[rows], sample_rate),
            kind=as_kind(kind),
            classes=(),
            fit=fit,
            digests=[bank.digests[row] for row in rows],
            path=bank.path,
            spans=bank.spans[rows],
            bank=bank,
            channels=int(bank.channels[rows].max(initial=1)),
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
        parts = [self.sample_rate, self.digests, self.lengths.tolist(), self.fit.mode == "repeat", labels]
        if any(clip.value is not None for clip in self.clips):
            parts.append([clip.value for clip in self.clips])
        return digest(parts)

    @property
    def group_count(self) -> int:
        """How many speakers or other groups the clips come from; 0 if the data names none."""
        return len({clip.group.casefold() for clip in self.clips if clip.group})

    @property
    def group_word(self) -> str:
        """What to call them: "speakers" or "groups"."""
        grouped = [clip for clip in self.clips if clip.group]
        return "speakers" if grouped and all(clip.group == clip.speaker for clip in grouped) else "groups"

    def select(self, rows: Sequence[int]) -> "Split":
        clips, digests = [self.clips[row] for row in rows], [self.digests[row] for row in rows]
        return replace(self, clips=clips, digests=digests, lengths=self.lengths[rows], spans=self.spans[rows])

    def audio(self, index: int) -> np.ndarray:
        """Return a clip as (samples,), or as (channels, samples) if there are several."""
        return self._read([index])[0]

    def mono(self, index: int) -> np.ndarray:
        return mixed_down(np.atleast_2d(self.audio(index)).T, set())

    def batch(self, indices: Iterable[int], epoch: int = 0, *, audio: bool = True) -> "augment.Batch":
        """Without `audio` the clips are empty, for a caller that has their features and needs only the labels."""
        import torch  # reading a corpus needs none

        from ablate.augment import Batch

        ids = [int(index) for index in indices]
        return Batch(
            torch.from_numpy(self._read(ids)) if audio else torch.empty(len(ids), 0),
            sample_rate=self.sample_rate,
            lengths=torch.from_numpy(self.lengths[ids] * audio),
            ids=ids,
            epoch=epoch,
            channel_axis=1 if audio and self.channels > 1 else None,
            **self.kind.targets([self.clips[index] for index in ids], self._class_numbers),
        )

    @cached_property
    def _class_numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.classes)}

    def _read(self, indices: list[int]) -> np.ndarray:
        if self.bank:
            self.bank.verify(self.spans[indices, 0])
        lengths = self.lengths[indices] * self.channels  # which are interleaved
        data = np.zeros((len(indices), lengths.max()), dtype=np.float32)
        # Read, not mapped: a map would keep every page that it has touched in the process's memory.
        with self.path.open("rb", buffering=0) as file:
            for row, (start, end), length in zip(data, self.spans[indices].tolist(), lengths.tolist(), strict=True):
                file.seek(start * data.itemsize)
                file.readinto(row[: min(end - start, length)].data)
                if self.fit.mode == "repeat":
                    row[:length] = np.resize(row[: end - start], length)
        return data if self.channels == 1 else data.reshape(len(data), -1, self.channels).swapaxes(1, 2).copy()


@dataclass(frozen=True)
class Corpus:
    """The three splits of a data set, as a loader returns them.

    Args:
        name: what reports call it.
        sample_rate: of all the audio, in Hz.
        classes: the labels, the event labels or the training speakers; empty for a kind that has no classes.
        splits: `train`, `valid` and `test`.
        fingerprint: a hash of the audio and its labels, which does not depend on where the files lie.
        synthetic: whether the audio is made up.
        summary: a line on the corpus, and one on each split.
        warnings: what may make its scores mislead.
        backgrounds: recordings mixed into the clips, which no noise may be drawn from as well.
        made_from: for scenes, the corpus of their clips and the function that composes them from it.
        findings: how its files were read: the layout, the columns, what was passed over and what was assumed.
        leaks: those of the warnings that say what two splits have in common.
        window: the seconds that its long recordings were asked to be cut to.
        may_rotate: whether any other clips would serve as well for validation, so that a tune may rotate them unasked.
        labelled: False for clips that only a probe of a trained model can use.

    Example:
        >>> from ablate.data import load_demo
        >>> corpus = load_demo(kind="label", train_clips=10, held_out_clips=4)
        >>> corpus.summary[0], len(corpus.classes), list(corpus.splits)
        ('demo: synthetic audio at 8 kHz', 10, ['train', 'valid', 'test'])
    """

    name: str
    sample_rate: int
    classes: tuple[str, ...]
    splits: Mapping[str, Split]
    fingerprint: str
    synthetic: bool
    summary: list[str]
    warnings: list[str]
    backgrounds: tuple[Path, ...] = ()
    made_from: tuple["Corpus", Callable[["Corpus"], "Corpus"]] | None = field(default=None, repr=False, compare=False)
    findings: ReadingNotes = field(default_factory=ReadingNotes, repr=False)
    leaks: tuple[str, ...] = ()
    window: float | None = None
    may_rotate: bool = False
    labelled: bool = True

    @property
    def channels(self) -> int:
        return max((split.channels for split in self.splits.values()), default=1)


def make_corpus(
    name: str,
    splits: Mapping[str, Split],
    *,
    synthetic: bool = False,
    warnings: Iterable[str] = (),
    leaks: Iterable[str] = (),
) -> Corpus:
    """Give the splits their classes, and describe them."""
    kind, sample_rate = splits["train"].kind, splits["train"].sample_rate
    present = {part: {name for clip in splits[part].clips for name in kind.classes(clip)} for part in SPLITS}
    labelled = SPLITS if kind.shares_classes else ["train"]
    classes = tuple(sorted(set().union(*(present[part] for part in labelled))))
    for part in SPLITS:
        kind.check_classes(part, present[part], present["train"])
    splits = {part: replace(splits[part], classes=classes if part in labelled else ()) for part in SPLITS}
    in_channels = f", in {channels} channels" if (channels := splits["train"].channels) > 1 else ""
    leaks = (*leaks, *sharing_warnings(splits))
    return Corpus(
        name=name,
        sample_rate=sample_rate,
        classes=classes,
        splits=splits,
        fingerprint=digest([split.fingerprint for split in splits.values()]),
        synthetic=synthetic,
        summary=[
            f"{name}: {'synthetic audio' if synthetic else 'audio'} at {sample_rate / 1000:g} kHz{in_channels}",
            *(f"{part}: {summary_of(splits[part], len(present[part]))}" for part in SPLITS),
        ],
        warnings=[
            *warnings,
            *leaks,
            *_case_warnings(splits, present),
            *(_class_warnings(present) if kind.shares_classes else []),
        ],
        leaks=leaks,
    )


def summary_of(split: Split, classes: int) -> str:
    hours = split.lengths.sum() / split.sample_rate / 3600
    speakers = {clip.speaker for clip in split.clips} - {None}
    groups = {clip.group for clip in split.clips} - {None}
    parts = [counted(len(split), "clip"), f"{hours:.2f} hours" if hours >= 0.1 else f"{hours:.2g} hours"]
    if split.classes and split.kind.shares_classes:
        parts.append(counted(classes, "class", "classes"))
    if speakers:
        parts.append(counted(len(speakers), "speaker"))
    if groups != speakers or not groups:
        parts.append(counted(len(groups), "group") if groups else "no known groups")
    return ", ".join(parts)


def sharing_warnings(splits: Mapping[str, Split]) -> list[str]:
    warnings = []
    for first, second in combinations(SPLITS, 2):
        for unit in ("speaker", "group"):
            values = [{getattr(clip, unit) for clip in splits[part].clips} - {None} for part in (first, second)]
            if shared := values[0] & values[1]:
                warnings.append(
                    f"The {first} and {second} splits share {counted(len(shared), unit)} "
                    f"({some(shared)}), so scores may be better than they would be on new {unit}s."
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
