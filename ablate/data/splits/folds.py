"""Rotate the training and validation clips, so that a verdict does not rest on one choice of speakers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ablate.data.audio.bank import cached_bank
from ablate.data.checks import check_number, some
from ablate.data.corpus import Corpus, Split, make_corpus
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
    parts = deal(pool.clips, folds, pool.kind, pool.group_word if pool.group_count else "clips")
    _check_classes_are_trained(pool, parts)
    train = [row for row, part in enumerate(parts) if part != fold]
    heard = {pool.digests[row] for row in train} - {""}
    valid = [row for row, part in enumerate(parts) if part == fold and pool.digests[row] not in heard]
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


def _check_classes_are_trained(pool: Split, parts: Sequence[int]) -> None:
    """Of all folds at once, so that a study stops before its first run."""
    if not pool.kind.shares_classes:
        return
    homes: dict[str, set[int]] = {}
    for clip, part in zip(pool.clips, parts, strict=True):
        for name in pool.kind.classes(clip):
            homes.setdefault(name, set()).add(part)
    if untrained := [name for name, found in homes.items() if len(found) == 1]:
        raise InputError(
            f"With folds={max(parts) + 1}, one fold holds every clip of {some(untrained)} and leaves none to train on; "
            f"add clips of other {pool.group_word}, or leave out folds"
        )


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
    return replace(pool, path=bank.path, spans=np.stack([bank.starts, bank.starts + bank.lengths], axis=1), bank=bank)


def _taken(split: Split, rows: list[int]) -> Split:
    return replace(
        split,
        clips=[split.clips[row] for row in rows],
        lengths=split.lengths[rows],
        digests=[split.digests[row] for row in rows],
        spans=split.spans[rows],
    )
