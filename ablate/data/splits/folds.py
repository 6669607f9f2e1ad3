"""Rotate the training and validation clips, so that a verdict does not rest on one choice of speakers."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ablate.data.audio.bank import cached_bank
from ablate.data.checks import check_number, some
from ablate.data.corpus import Corpus, Split, make_corpus
from ablate.data.splits.even import deal_evenly
from ablate.data.splits.splitting import deal
from ablate.errors import InputError

MOST_FOLDS = 100


def rotate(corpus: Corpus, fold: int, folds: int) -> Corpus:
    """The corpus with other speakers in its validation split. The test split never moves.

    Args:
        corpus: whose training and validation groups are pooled.
        fold: the part that validates, counted from 0. The other parts train.
        folds: into how many parts the groups are dealt, up to 100. With 1 nothing moves.

    Example:
        >>> from ablate.data import load_demo, rotate
        >>> corpus = load_demo(kind="text", train_clips=8, held_out_clips=4)
        >>> [split.group_count for split in rotate(corpus, 0, folds=2).splits.values()]
        [3, 3, 2]
    """
    check_number("folds", folds, 1, MOST_FOLDS, whole=True)
    check_number("fold", fold, 0, folds - 1, whole=True)
    if folds == 1:
        return corpus
    if corpus.made_from:
        clips, compose = corpus.made_from
        return compose(rotate(clips, fold, folds))

    pool = _pooled(corpus.splits["train"], corpus.splits["valid"])
    parts = _dealt(pool, folds)
    train = [row for row, part in enumerate(parts) if part != fold]
    sounds = [clip.key or digest for clip, digest in zip(pool.clips, pool.digests, strict=True)]
    heard = {sounds[row] for row in train} - {""}
    valid = [row for row, part in enumerate(parts) if part == fold and sounds[row] not in heard]
    if not valid:
        raise InputError(f"folds={folds} leaves a fold with nothing but copies of training clips; remove the copies")

    # What was said of the old splits no longer holds.
    stale = make_corpus(corpus.name, corpus.splits).warnings
    warnings = [warning for warning in corpus.warnings if warning not in stale]
    if copies := parts.count(fold) - len(valid):
        warnings.append(f"Left out {copies:,} clips of fold {fold} whose audio is also in training.")
    splits = {"train": _taken(pool, train), "valid": _taken(pool, valid), "test": corpus.splits["test"]}
    rotated = make_corpus(corpus.name, splits, synthetic=corpus.synthetic, warnings=warnings)
    return replace(rotated, backgrounds=corpus.backgrounds, findings=corpus.findings, window=corpus.window)


def _dealt(pool: Split, folds: int) -> list[int]:
    """Each clip's fold. All folds are checked at once, so that a study stops before its first run."""
    fewest, word = max(pool.kind.groups_per_split, 1), pool.group_word if pool.group_count else "clips"
    groups = len({(clip.group or "").casefold() or clip.name for clip in pool.clips})
    if (most := groups // fewest) < folds:
        raise InputError(
            f"folds={folds} needs {fewest * folds} {word} outside the test split, and this data has "
            f"{groups}; {f'use folds={most} or fewer' if most > 1 else 'leave out folds'}"
        )
    parts = (deal if pool.clips[0].key else deal_evenly)(pool.clips, folds, pool.kind)
    homes: dict[str, set[int]] = {}
    for clip, part in zip(pool.clips, parts, strict=True):
        for name in pool.kind.classes(clip) if pool.kind.shares_classes else ():
            homes.setdefault(name, set()).add(part)
    untrained = [name for name, found in homes.items() if len(found) == 1]
    if len(set(parts) - {-1}) < folds or any(homes[name] != {-1} for name in untrained):
        cause = f"one fold would hold every clip of {some(untrained)}" if untrained else "copies would leave one empty"
        raise InputError(f"With folds={folds}, {cause}; add clips of other {pool.group_word}, or use fewer folds")
    return parts


def _pooled(train: Split, valid: Split) -> Split:
    """Both as one split. That needs their audio in one file, where a corpus of the user's files already has it."""
    pool = replace(
        train,
        clips=[*train.clips, *valid.clips],
        lengths=np.concatenate([train.lengths, valid.lengths]),
        digests=[*train.digests, *valid.digests],
        spans=np.concatenate([train.spans, valid.spans]),
    )
    if train.path == valid.path:
        return pool

    def produce() -> Iterator[tuple[np.ndarray, None]]:
        return ((split.audio(row), None) for split in (train, valid) for row in range(len(split)))

    bank = cached_bank("pool", [train.fingerprint, valid.fingerprint], produce)
    return replace(pool, path=bank.path, spans=bank.spans, bank=bank)


def _taken(split: Split, rows: list[int]) -> Split:
    return replace(
        split,
        clips=[split.clips[row] for row in rows],
        lengths=split.lengths[rows],
        digests=[split.digests[row] for row in rows],
        spans=split.spans[rows],
    )
