"""Tagging: which sounds a clip holds, where it may hold several or none."""

from collections.abc import Iterable, Sequence

import numpy as np

from ablate import augment
from ablate.data import Corpus, Split
from ablate.data.checks import some
from ablate.data.kinds import TAGS
from ablate.errors import InputError
from ablate.tasks import heads
from ablate.tasks.task import Evaluation, Tally, Task, active, f1

MOST_NAMED = 50


class Tag(Task):
    """Any number of tags for each clip, scored by mean average precision, and by F1 at a probability of a half.

    A tag that no clip of a split has is left out of that split's `map` and `macro_f1`, and named in `warnings`.

    Args:
        corpus: loaded with `kind="tags"`.

    Example:
        >>> from ablate.data import load_demo
        >>> from ablate.tasks import Tag
        >>> corpus = load_demo(kind="tags", train_clips=10, held_out_clips=4)
        >>> corpus.splits["train"].clips[0].value, list(Tag(corpus).metrics)
        ((...'mina'...), ['map', 'macro_f1', 'micro_f1'])
    """

    kind = TAGS
    class_metric = "AP"

    def __init__(self, corpus: Corpus) -> None:
        super().__init__(corpus)
        self.columns = {tag: column for column, tag in enumerate(self.classes)}
        self.counts, self.clips = self._truth(corpus.splits["train"]).sum(0), len(corpus.splits["train"])
        self.metrics = {"map": True, "macro_f1": True, "micro_f1": True}
        self.default_metric = "map"
        self.warnings = [
            f"On the {part} split, map and macro_f1 leave out the tags that no clip has: {some(absent, MOST_NAMED)}."
            for part in ("valid", "test")
            if (absent := set(self.classes).difference(*map(self.kind.classes, corpus.splits[part].clips)))
        ]

    def head(self, width: int, balance: bool) -> "heads.Head":
        shares = (self.counts + 0.5) / (self.clips + 1)
        return heads.TagHead(width, shares, heads.class_weights(self.counts.tolist(), balance))

    def score(self, predictions: Sequence[np.ndarray], split: Split) -> Evaluation:
        logits, truth = np.stack(predictions), self._truth(split)
        present, predicted = truth.any(0), logits > 0
        precision, by_tag = average_precision(logits, truth), f1(truth, predicted, truth & predicted)
        tallies = {
            "map": precision.condensed(),
            "macro_f1": Tally(by_tag.numerator[:, present], by_tag.denominator[:, present]).condensed(),
            "micro_f1": by_tag.pooled(),
        }
        return Evaluation(tallies, self.by_class(precision))

    def constant_guesses(self, split: Split) -> Iterable[np.ndarray]:
        """Every tag, which is best for macro F1, and as many of the commonest as is best for micro F1."""
        counts = self._truth(split).sum(0)
        ranked = np.sort(counts)[::-1]
        best = np.argmax(ranked.cumsum() / (ranked.sum() + len(split) * np.arange(1, len(ranked) + 1)))
        return [np.ones(len(counts)), np.where(counts >= ranked[best], 1.0, -1.0)]

    def random_guesses(self, split: Split, random: np.random.Generator) -> Sequence[np.ndarray]:
        """A random order has a higher average precision than a tie."""
        return list(random.standard_normal((len(split), len(self.classes))))

    def check(self, transforms: Sequence["augment.Transform"]) -> list[str]:
        for transform in active(transforms):
            if isinstance(transform, augment.Concatenate) and transform.labels == "blend":
                raise InputError(
                    f"task=tag cannot blend the labels of {transform.name}, as each clip's tags are wholly there: "
                    'use concatenate=tags, or labels="union"'
                )
        return []

    def _truth(self, split: Split) -> np.ndarray:
        return self.kind.targets(split.clips, self.columns)["labels"].numpy() > 0


def average_precision(scores: np.ndarray, truth: np.ndarray) -> Tally:
    """For each column, the mean over its true rows of the precision among the rows that score as high or higher."""
    numerator = np.zeros(scores.shape)
    for column in np.flatnonzero(truth.any(0)):
        is_true = truth[:, column]
        _, rank = np.unique(-scores[:, column], return_inverse=True)  # equal scores share a rank
        hits, accepted = np.bincount(rank, is_true), np.bincount(rank).cumsum()
        precision = hits.cumsum() / accepted

        # A clip also moves the precision of every true clip below it, so resampling it has to move the metric.
        # Each carries that effect. These sum to zero and leave the value as it is.
        raised, lowered = (np.cumsum((hits * part / accepted)[::-1])[::-1] for part in (1, precision))
        numerator[:, column] = is_true * (precision + raised)[rank] - lowered[rank]
    return Tally.of(numerator, truth)
