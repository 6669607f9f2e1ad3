"""Regression: a number for each clip, such as a rating or an age."""

from collections.abc import Iterable, Sequence

import numpy as np

from ablate import augment
from ablate.data import Corpus, Split
from ablate.data.kinds import NUMBER
from ablate.errors import InputError
from ablate.tasks import heads
from ablate.tasks.ratings import given_or, names_source
from ablate.tasks.task import Evaluation, Tally, Task, active

LARGEST = 1e30  # batches carry the numbers as float32
LONGEST_UNIT = 30


class Regress(Task):
    """A number for each clip, scored by mean absolute error and by Pearson's correlation.

    Args:
        corpus: loaded with `kind="number"`.
        unit: what reports call the number's unit, as in "years".
        rates_sound: whether the number rates the sound itself, as a quality score does. By default it is taken to,
            unless its column or its unit names a trait of the source, such as an age.

    Example:
        >>> from ablate.data import load_demo
        >>> from ablate.tasks import Regress
        >>> task = Regress(load_demo(kind="number", train_clips=10, held_out_clips=4), unit="Hz")
        >>> task.metrics, task.units
        ({'mae': False, 'correlation': True}, {'mae': 'Hz'})
    """

    kind = NUMBER
    percent = False

    def __init__(self, corpus: Corpus, unit: str | None = None, rates_sound: bool | None = None) -> None:
        super().__init__(corpus)
        if unit is not None and not (isinstance(unit, str) and len(unit) <= LONGEST_UNIT and unit.isprintable()):
            raise InputError(f"task.unit must be a word of up to {LONGEST_UNIT} letters, as in years, not {unit!r:.60}")
        numbers = {part: _numbers(split) for part, split in corpus.splits.items()}
        if max(np.abs(values).max() for values in numbers.values()) > LARGEST:
            raise InputError(f"task=regress takes numbers of up to {LARGEST:g} in size: give them in a larger unit")
        if not np.ptp(numbers["train"]):
            raise InputError(f"every training clip has the number {numbers['train'][0]:g}: check the table's column")
        self.centre, self.spread = float(np.median(numbers["train"])), float(numbers["train"].std())
        self.metrics = {"mae": False, "correlation": True}
        self.default_metric = "mae"
        self.units = {"mae": unit} if unit else {}
        self.rates_sound = given_or(rates_sound, not names_source(corpus, unit))
        self.warnings = [
            f"Every clip of the {part} split has the number {values[0]:g}, so its correlation counts as 0."
            for part, values in numbers.items()
            if not np.ptp(values)
        ]

    def head(self, width: int, balance: bool) -> "heads.Head":
        if balance:
            raise InputError("numbers have no classes to balance: leave train.balance out with task=regress")
        return heads.NumberHead(width, self.centre, self.spread)

    def score(self, predictions: Sequence[float], split: Split) -> Evaluation:
        predicted, truth = np.array(predictions, dtype=float), _numbers(split)
        errors = Tally.of(np.abs(predicted - truth), np.ones(len(truth)))
        return Evaluation({"mae": errors, "correlation": correlation(predicted, truth)})

    def constant_guesses(self, split: Split) -> Iterable[float]:
        return [float(np.median(_numbers(split)))]

    def check(self, transforms: Sequence["augment.Transform"]) -> list[str]:
        for transform in active(transforms):
            if isinstance(transform, augment.EventMix) or (
                isinstance(transform, augment.Concatenate) and transform.labels == "union"
            ):
                raise InputError(
                    f"task=regress cannot use {transform.name}: it keeps both clips' labels, and a clip has one "
                    "number; use mixup, which takes their weighted mean"
                )
        return []


def correlation(first: np.ndarray, second: np.ndarray) -> Tally:
    """Pearson's, or 0 if either side is constant. Each example carries its effect on it, for resampling."""
    ones = np.ones(len(first))
    if not (np.ptp(first) and np.ptp(second)):
        return Tally.of(0 * ones, ones)
    x, y = ((values - values.mean()) / values.std() for values in (first, second))
    return Tally.of(x * y + np.mean(x * y) * (1 - (x**2 + y**2) / 2), ones)


def _numbers(split: Split) -> np.ndarray:
    return np.array([clip.value for clip in split.clips], dtype=float)
