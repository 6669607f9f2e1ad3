"""The clips that a probe scores. A model that is already trained needs no splits, and can do without labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ablate.data.audio.bank import cached_bank
from ablate.data.checks import check_flag, check_number
from ablate.data.clip import Clip
from ablate.data.corpus import SPLITS, Corpus, Split, summary_of
from ablate.data.kinds import LABEL, Kind
from ablate.data.splits.subset import shuffled_groups, shuffled_in_proportion
from ablate.errors import InputError

FEWEST_CLIPS = 10
MOST_CLIPS = 100_000
CLIPS_OF_A_SPEAKER = 10  # where speakers are compared: a random choice of clips would leave few pairs of one voice


@dataclass(frozen=True)
class Scored:
    """Which clips those are. conf/probe.yaml says what each setting means."""

    max_clips: int = 500
    split: str | None = None
    labels: bool = True

    def __post_init__(self) -> None:
        check_number("max_clips", self.max_clips, FEWEST_CLIPS, MOST_CLIPS, whole=True)
        check_flag("labels", self.labels)
        if self.split not in (None, *SPLITS):
            raise InputError(f"split must be train, valid or test, not {self.split!r:.60}")

    def rows(self, clips: Sequence[Clip], splits: Sequence[str | None], kind: Kind) -> list[int]:
        """Return those of the clips that are scored. `splits` are the ones that the data names."""
        rows = [row for row, split in enumerate(splits) if self.split in (None, split)]
        if not rows:
            raise InputError(f"the data names no {self.split} split: leave split out, to score all its clips")
        if len(rows) < FEWEST_CLIPS:
            raise InputError(f"a probe needs {FEWEST_CLIPS} clips or more, and has {len(rows)}")
        asked = [clips[row] for row in rows]
        if kind.groups_per_split and len(rows) > self.max_clips:
            order = [place for group in shuffled_groups(asked, 0) for place in group[:CLIPS_OF_A_SPEAKER]]
        else:
            order = shuffled_in_proportion(asked, kind, 0)
        return sorted(rows[place] for place in order[: self.max_clips])

    def notes(self, splits: Sequence[str | None], rows: Sequence[int]) -> list[str]:
        total = sum(self.split in (None, split) for split in splits)
        notes = [f"A sample of {len(rows):,} of the {total:,} clips is scored (max_clips)."] * (len(rows) < total)
        if self.split is None and "test" in splits and (trained := sum(splits[row] == "train" for row in rows)):
            notes.append(
                f"{trained:,} of the clips are in the data's train split. If your model trained on them, it will seem "
                "sturdier than it is: add split=test."
            )
        return notes


def unsplit_corpus(name: str, split: Split, warnings: Sequence[str], *, labelled: bool = True) -> Corpus:
    """Return a corpus that has these clips under the name of every split."""
    classes = tuple(sorted({name for clip in split.clips if labelled for name in split.kind.classes(clip)}))
    split = replace(split, classes=classes, kind=split.kind if labelled else LABEL)  # which makes batches without any
    summary = [f"{name}: audio at {split.sample_rate / 1000:g} kHz", f"scored: {summary_of(split, len(classes))}"]
    splits = dict.fromkeys(SPLITS, split)
    return Corpus(
        name, split.sample_rate, classes, splits, split.fingerprint, False, summary, [*warnings], labelled=labelled
    )


def pooled(corpus: Corpus, scored: Scored) -> Corpus:
    """Return the same for a corpus that its loader has split already."""
    places = [(part, row) for part in SPLITS for row in range(len(corpus.splits[part]))]
    clips, splits = [corpus.splits[part].clips[row] for part, row in places], [part for part, _ in places]
    kind = corpus.splits["train"].kind
    rows = scored.rows(clips, splits, kind)
    audio = (corpus.splits[places[row][0]].audio(places[row][1]) for row in rows)
    bank = cached_bank("scored", [corpus.fingerprint, rows], lambda: ((samples, None) for samples in audio))
    chosen = {place: clips[row] if scored.labels else without_label(clips[row], kind) for place, row in enumerate(rows)}
    split = Split.from_bank(bank, chosen, corpus.sample_rate, kind)
    whole = unsplit_corpus(corpus.name, split, scored.notes(splits, rows), labelled=scored.labels)
    return replace(whole, synthetic=corpus.synthetic, backgrounds=corpus.backgrounds)


def with_fewer_to_validate(corpus: Corpus, scored: Scored) -> Corpus:
    """Return the corpus with no more validation clips than a probe scores."""
    valid = corpus.splits["valid"]
    if len(valid) < FEWEST_CLIPS:
        fix = "add clips, or raise data.valid_share"
        raise InputError(f"a probe needs {FEWEST_CLIPS} validation clips, and this data gives {len(valid)}: {fix}")
    splits = [None] * len(valid)
    rows = scored.rows(valid.clips, splits, valid.kind)
    warnings = [*corpus.warnings, *scored.notes(splits, rows)]
    return replace(corpus, splits={**corpus.splits, "valid": valid.select(rows)}, warnings=warnings)


def without_label(clip: Clip, kind: Kind) -> Clip:
    return Clip(clip.name, speaker=None if kind.field == "speaker" else clip.speaker, group=clip.group or clip.speaker)
