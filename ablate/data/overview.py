"""A corpus in words: the few lines that open a study, and the page that `ablate data` prints."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ablate.data.checks import counted, some
from ablate.data.corpus import Corpus, Split
from ablate.data.entries import ReadingNotes
from ablate.data.layouts.patterns import suggestions

_CLASSES_NAMED, _CLASSES_COUNTED = 10, 30
_LONG_CLIP_SECONDS = 60


def outline(corpus: Corpus) -> list[str]:
    """The corpus's summary, and a line each on its classes, on what was left aside and on every guess.

    Args:
        corpus: from any loader.

    Example:
        >>> from ablate.data import load_demo, outline
        >>> outline(load_demo(kind="label", train_clips=10, held_out_clips=4))
        ['demo: synthetic audio at 8 kHz', 'train: 10 clips, ...', 'valid: ...', 'test: ...', 'classes: ...']
    """
    findings = _findings(corpus)
    lines = [_title(corpus), *corpus.summary[1:]]
    if _has_classes(corpus):
        lines.append(f"classes: {some(corpus.classes, _CLASSES_NAMED)}")
    if findings.unused_columns:
        lines.append(f"columns not used: {some(findings.unused_columns, _CLASSES_NAMED)}")
    if findings.passed_over:
        names = some((path.name for path, _ in findings.passed_over), 3)
        lines.append(f"passed over: {counted(len(findings.passed_over), 'file')} ({names}); `ablate data` says why")
    return [*lines, *(f"assumed: {guess}" for guess in findings.guesses)]


def describe(corpus: Corpus, others: Mapping[str, Split] | None = None) -> str:
    """All that is worth checking before a study, as `ablate data` prints it.

    Args:
        corpus: from any loader.
        others: more splits to give a row each, by name, such as those of a condition.

    Example:
        >>> from ablate.data import describe, load_demo
        >>> print(describe(load_demo(kind="text", train_clips=8, held_out_clips=4)))
        demo: synthetic audio at 8 kHz
        ...
        Leaks between splits
          None found: ...
    """
    findings, splits = _findings(corpus), {**corpus.splits, **(others or {})}
    sections = {
        "Splits": _table([_facts(name, split, _has_classes(corpus)) for name, split in splits.items()]),
        "Examples of each class": _class_counts(corpus) if _has_classes(corpus) else [],
        "First training clips": _examples(corpus),
        "Columns": list(_columns(findings)),
        "Passed over": list(_passed_over(findings)),
        "Assumed": list(findings.guesses),
        "Parts of the names that may be speakers or sources": _name_parts(_source(corpus)),
        "Leaks between splits": _leaks(corpus) or [_no_leaks(corpus)],
        "Warnings": [*(each for each in corpus.warnings if each not in _leaks(corpus)), *_length_advice(corpus)],
    }
    parts = ["\n  ".join([heading, *lines]) for heading, lines in sections.items() if lines]
    return "\n\n".join([_title(corpus), *parts])


def _findings(corpus: Corpus) -> ReadingNotes:
    return _source(corpus).findings


def _source(corpus: Corpus) -> Corpus:
    """For scenes, the clips that they are made of."""
    return corpus.made_from[0] if corpus.made_from else corpus


def _leaks(corpus: Corpus) -> list[str]:
    return list(dict.fromkeys([*_source(corpus).leaks, *corpus.leaks]))


def _has_classes(corpus: Corpus) -> bool:
    return bool(corpus.classes) and corpus.splits["train"].kind.shares_classes


def _title(corpus: Corpus) -> str:
    layouts = " and ".join(_findings(corpus).layouts)
    return corpus.summary[0] + (f", read with the layout {layouts}" if layouts else "")


def _facts(name: str, split: Split, with_classes: bool) -> dict[str, str]:
    seconds = split.lengths / split.sample_rate
    speakers, groups = ({getattr(clip, unit) for clip in split.clips} - {None} for unit in ("speaker", "group"))
    classes = {label for clip in split.clips for label in split.kind.classes(clip)} if with_classes else ()
    return {
        "": name,
        "clips": f"{len(split):,}",
        "hours": f"{seconds.sum() / 3600:,.3f}",
        "shortest": f"{seconds.min():.2f} s",
        "longest": f"{seconds.max():.2f} s",
        "classes": f"{len(classes):,}" if classes else "",
        "speakers": f"{len(speakers):,}" if speakers else "",
        "groups": f"{len(groups):,}" if groups and groups != speakers else "",
    }


def _class_counts(corpus: Corpus) -> list[str]:
    """If there are many, the commonest and the rarest."""
    counts = {
        part: Counter(name for clip in split.clips for name in split.kind.classes(clip))
        for part, split in corpus.splits.items()
    }
    rows = [{"": name, **{part: f"{counts[part][name]:,}" for part in counts}} for name in corpus.classes]
    if len(rows) <= _CLASSES_COUNTED:
        return _table(rows)
    rows.sort(key=lambda row: -counts["train"][row[""]])
    half = _CLASSES_COUNTED // 3
    gap = {"": f"({len(rows) - 2 * half:,} more)", **dict.fromkeys(counts, "")}
    return _table([*rows[:half], gap, *rows[-half:]])


def _examples(corpus: Corpus) -> list[str]:
    """Labels that are no classes cannot be counted, but a few of them show whether the right column was read."""
    split = corpus.splits["train"]
    clips = () if _has_classes(corpus) else split.clips[:3]
    return [f"{clip.name}: {getattr(clip, split.kind.field)!s:.80}" for clip in clips]


def _columns(findings: ReadingNotes) -> Iterator[str]:
    used = [column if column == field else f"{column} (as {field})" for field, column in findings.used_columns]
    if used:
        yield f"used: {', '.join(used)}"
    if findings.unused_columns:
        yield f"not used: {some(findings.unused_columns, 50)}"


def _passed_over(findings: ReadingNotes) -> Iterator[str]:
    by_reason = defaultdict(list)
    for path, reason in findings.passed_over:
        by_reason[reason].append(f"{path.parent.name}/{path.name}")
    for reason, names in by_reason.items():
        yield f"{counted(len(names), 'file')}, {reason}: {some(names)}"


def _name_parts(corpus: Corpus) -> list[str]:
    """Only where nothing says which clips belong together."""
    clips = [clip for split in corpus.splits.values() for clip in split.clips]
    if not corpus.findings.layouts or any(clip.group for clip in clips):
        return []
    return suggestions([clip.name for clip in clips], "data.speaker_pattern", [clip.label for clip in clips])


def _no_leaks(corpus: Corpus) -> str:
    train = _source(corpus).splits["train"]
    tested = "no clip has a copy in another split, by its samples or its sound" if train.clips[0].key else ""
    found = f"None found: {tested or 'no two splits have a clip with the same samples'}"
    excerpts = "Excerpts that were saved as files of their own were not looked for."
    if train.group_count:
        return f"{found}, and the splits share no {train.group_word}. {excerpts}"
    return f"{found}. Speakers and sources are not known, so they were not checked. {excerpts}"


def _length_advice(corpus: Corpus) -> Iterator[str]:
    longest = max(split.lengths.max() for split in corpus.splits.values()) / corpus.sample_rate
    if longest > _LONG_CLIP_SECONDS:
        yield f"Clips last up to {longest:.0f} s, which makes training slow. data.window cuts them into shorter ones."


def _table(rows: Sequence[Mapping[str, str]]) -> list[str]:
    """Names to the left and numbers to the right, without the columns that are empty."""
    rows = [{heading: heading for heading in rows[0]}, *rows]
    widths = {key: max(len(row[key]) for row in rows) for key in rows[0] if any(row[key] for row in rows[1:])}
    return [
        "  ".join((str.rjust if key else str.ljust)(row[key], widths[key]) for key in widths).rstrip() for row in rows
    ]
