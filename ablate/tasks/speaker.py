"""Speaker verification: embeddings learnt from the training speakers, and compared on unseen ones."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from ablate import augment
from ablate.augment.core.parameters import bounds
from ablate.data import Corpus, Split
from ablate.data.kinds import SPEAKER
from ablate.errors import InputError
from ablate.tasks import heads
from ablate.tasks.task import Evaluation, Tally, Task, active

MOST_CLIPS = 2000  # every pair is a trial, so a larger split is scored on a fixed sample
ROUNDING = 1e-5  # of a cosine: embeddings that are closer count as one
SAME_VOICE = (("Speed", "factor", 0.95, 1.05), ("Pitch", "semitones", -1, 1), ("FreqWarp", "factor", 0.95, 1.05))


class Speaker(Task):
    """Speaker verification, scored by the equal error rate over all pairs of held-out clips.

    Args:
        corpus: loaded with `kind="speaker"`.

    Example:
        >>> from ablate.data import load_demo
        >>> from ablate.tasks import Speaker
        >>> corpus = load_demo(kind="speaker", train_clips=10, held_out_clips=4)
        >>> Speaker(corpus).chance_scores(corpus.splits["valid"])
        {'eer': 0.5}
    """

    kind = SPEAKER

    def __init__(self, corpus: Corpus) -> None:
        super().__init__(corpus)
        counts = Counter(clip.speaker for clip in corpus.splits["train"].clips)
        self.counts = [counts[speaker] for speaker in self.classes]
        self.metrics = {"eer": False}
        self.default_metric = "eer"
        for split in corpus.splits.values():
            _scored_clips(split)

    def head(self, width: int, balance: bool) -> "heads.Head":
        return heads.EmbeddingHead(width, heads.class_weights(self.counts, balance))

    def score(self, predictions: Sequence[np.ndarray], split: Split) -> Evaluation:
        rows, speakers = _scored_clips(split)
        embeddings = np.stack(predictions)[rows].astype(float)
        scored = equal_error_rate(embeddings @ embeddings.T, speakers)
        numerator, denominator = np.zeros((2, len(split), 2))
        numerator[rows], denominator[rows] = scored.numerator, scored.denominator
        return Evaluation({"eer": Tally(numerator, denominator)})

    def constant_guesses(self, split: Split) -> Iterable[np.ndarray]:
        return [np.ones(1)]

    def check(self, transforms: Sequence["augment.Transform"]) -> list[str]:
        warnings = []
        for transform in active(transforms):
            for family, setting, low, high in SAME_VOICE:
                if isinstance(transform, getattr(augment, family)):
                    least, most = bounds(getattr(transform, setting))
                    if least < low or most > high:
                        warnings.append(
                            f"{transform.name}.{setting} runs from {least:g} to {most:g}; beyond {low} to {high} "
                            "a voice can sound like another speaker's while it keeps its label"
                        )
        return warnings


class OwnVoices(Task):
    """Without speakers' names: the share of embeddings that are nearest to the one in their own clip's `value`."""

    kind = SPEAKER

    def __init__(self, corpus: Corpus) -> None:
        super().__init__(corpus)
        self.metrics, self.default_metric = {"agreement": True}, "agreement"

    def head(self, width: int, balance: bool) -> "heads.Head":
        raise InputError("nothing can be trained without labels")

    def score(self, predictions: Sequence[np.ndarray], split: Split) -> Evaluation:
        clean = np.array([clip.value for clip in split.clips])
        similarity, are_rivals = np.stack(predictions) @ clean.T, clean @ clean.T < 1 - ROUNDING
        is_nearest = similarity.diagonal() > np.where(are_rivals, similarity, -1).max(1) + ROUNDING / 2
        return Evaluation({"agreement": Tally.of(is_nearest, np.ones(len(split)))})

    def constant_guesses(self, split: Split) -> Iterable[np.ndarray]:
        return [np.array(value) for value, _ in Counter(clip.value for clip in split.clips).most_common(1)]


def equal_error_rate(similarity: np.ndarray, speakers: np.ndarray) -> Tally:
    """Misses and false accepts over all pairs of clips, at the threshold where their rates are closest."""
    same = speakers[:, None] == speakers
    similarity = np.triu(similarity, 1) + np.triu(similarity, 1).T
    trials = np.stack([same & ~np.eye(len(same), dtype=bool), ~same], axis=2)
    targets, impostors = (np.sort(similarity[np.triu(trials[:, :, side])]) for side in (0, 1))
    thresholds = np.union1d(targets, impostors)
    misses = np.searchsorted(targets, thresholds) / len(targets)
    false_accepts = 1 - np.searchsorted(impostors, thresholds) / len(impostors)
    accepted = similarity >= thresholds[np.abs(misses - false_accepts).argmin()]
    errors, counts = (trials & np.stack([~accepted, accepted], axis=2)).sum(1), trials.sum(1)

    # Leaving a clip out also removes its trials from the other clips' rows, so it moves a rate twice as far as
    # its own row shows. Its excess of errors is therefore counted twice, which leaves the totals as they are.
    # A speaker's misses all lie in that speaker's own rows, so their sum needs no second count.
    excess = errors - counts * errors.sum(0) / counts.sum(0)
    excess[:, 0] -= same @ excess[:, 0] / same.sum(1)
    return Tally(errors + excess, counts.astype(float))


def _scored_clips(split: Split) -> tuple[np.ndarray, np.ndarray]:
    """The rows that take part in trials, and a number for the speaker of each."""
    rows = np.sort(np.random.default_rng(0).permutation(len(split))[:MOST_CLIPS])
    names, speakers = np.unique([split.clips[row].speaker or "" for row in rows], return_inverse=True)
    if not 1 < len(names) < len(rows):
        raise InputError("task=speaker needs two speakers in each split, one of them with two clips: add speakers")
    return rows, speakers
