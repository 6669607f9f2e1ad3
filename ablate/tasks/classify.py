"""One label per clip: keywords, sound classes, a wake word."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from ablate.augment.core.parameters import number, one_of
from ablate.data import Corpus, Split
from ablate.data.kinds import LABEL
from ablate.data.kinds.label import are_fractions
from ablate.errors import InputError
from ablate.tasks import heads
from ablate.tasks.ratings import given_or, names_quality
from ablate.tasks.task import Evaluation, Tally, Task, f1

SKEWED = 2  # the largest class against the smallest, beyond which accuracy hides the small ones


class Classify(Task):
    """One label for each clip, scored by accuracy and macro F1.

    Args:
        corpus: loaded with `kind="label"`.
        wake_word: one of the labels. It adds `miss_rate`: the share of that label's clips that are missed.
        false_accept_rate: the share of the other clips that may be accepted when misses are counted.
        rates_sound: whether the classes rate the sound itself. By default their column's name or their own tell.

    Example:
        >>> from ablate.data import load_demo
        >>> from ablate.tasks import Classify
        >>> corpus = load_demo(kind="label", train_clips=10, held_out_clips=4)
        >>> Classify(corpus).default_metric, Classify(corpus, wake_word="mina").default_metric
        ('accuracy', 'miss_rate')
    """

    kind = LABEL

    def __init__(
        self,
        corpus: Corpus,
        wake_word: str | int | None = None,
        false_accept_rate: float = 0.01,
        rates_sound: bool | None = None,
    ) -> None:
        super().__init__(corpus)
        counts = Counter(clip.label for clip in corpus.splits["train"].clips)
        self.counts = [counts[label] for label in self.classes]
        self.false_accept_rate = number("task.false_accept_rate", false_accept_rate, 0, 1)
        self.wake_word = None if wake_word is None else one_of("task.wake_word", str(wake_word), self.classes)
        self.rates_sound = given_or(rates_sound, names_quality(corpus))
        self.metrics = {"accuracy": True, "macro_f1": True}
        self.default_metric = "macro_f1" if max(counts.values()) > SKEWED * min(counts.values()) else "accuracy"
        if are_fractions(self.classes):
            self.warnings = ["The classes are numbers, and a near miss counts as wrong. For ratings, use task=regress."]
        if self.wake_word is not None:
            self.metrics = {**self.metrics, "miss_rate": False}
            self.default_metric = "miss_rate"
            for split in corpus.splits.values():
                self._is_wake_word(split)

    def head(self, width: int, balance: bool) -> "heads.Head":
        return heads.ClassHead(width, heads.class_weights(self.counts, balance))

    def score(self, predictions: Sequence[np.ndarray], split: Split) -> Evaluation:
        log_probabilities = np.stack(predictions)
        truth = np.array([clip.label for clip in split.clips])[:, None] == np.array(self.classes)
        predicted = log_probabilities.argmax(1)[:, None] == np.arange(len(self.classes))
        predicted &= log_probabilities > -np.inf  # a user's model may answer with none of the classes
        hits = truth & predicted
        tallies = {"accuracy": Tally.of(hits.sum(1), np.ones(len(hits))), "macro_f1": f1(truth, predicted, hits)}
        if self.wake_word is not None:
            confidence = log_probabilities[:, self.classes.index(self.wake_word)]
            tallies["miss_rate"] = miss_rate(confidence, self._is_wake_word(split), self.false_accept_rate)
        return Evaluation(tallies, self.by_class(tallies["macro_f1"]))

    def constant_guesses(self, split: Split) -> Iterable[np.ndarray]:
        [(commonest, _)] = Counter(clip.label for clip in split.clips).most_common(1)
        return [np.where(np.array(self.classes) == commonest, 0.0, -np.inf)]

    def random_guesses(self, split: Split, random: np.random.Generator) -> Sequence[np.ndarray]:
        """Each class is guessed as often as it occurs, which is about the best for macro F1."""
        truth = np.array([clip.label for clip in split.clips])[:, None] == np.array(self.classes)
        return list(random.permutation(truth) + random.random(truth.shape) / 2)

    def _is_wake_word(self, split: Split) -> np.ndarray:
        is_wake_word = np.array([clip.label == self.wake_word for clip in split.clips])
        if is_wake_word.all() or not is_wake_word.any():
            raise InputError(f"task.wake_word needs clips with and without {self.wake_word} in each split: add some")
        return is_wake_word


def miss_rate(confidence: np.ndarray, is_target: np.ndarray, false_accept_rate: float) -> Tally:
    """Misses at the lowest threshold that accepts no more than that share of the other clips."""
    others = np.append(np.sort(confidence[~is_target])[::-1], -np.inf)
    count = len(others) - 1
    allowed = int(false_accept_rate * count + 1e-9)
    missed = is_target & (confidence <= others[allowed])

    # The other clips set the threshold, so resampling them has to move the metric too. Each one carries its
    # effect, the misses that one more false accept would cost. These sum to zero and leave the value as it is.
    reach = max(1, round(allowed**0.5))
    strict, lenient = max(allowed - reach, 0), min(allowed + reach, count)
    between = is_target & (confidence <= others[strict]) & (confidence > others[lenient])
    accepted = confidence[~is_target] >= others[max(allowed - 1, 0)]
    numerator = missed.astype(float)
    numerator[~is_target] = between.sum() / (lenient - strict) * (accepted - accepted.mean())
    return Tally.of(numerator, is_target)
