"""A user's own training function in place of ours."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, SupportsFloat

import torch

from ablate.augment import Compose
from ablate.augment.pipelines.changes import changed_shares
from ablate.data import Corpus, Split
from ablate.errors import DivergedError, InputError, InputTypeError
from ablate.training.network import signature_of
from ablate.training.order import probe
from ablate.training.result import Result
from ablate.training.settings import Settings
from ablate.training.state import seeded, thread_count

EXAMPLE = '{"accuracy": Metric(0.9, higher_is_better=True)}'


class Metric(NamedTuple):
    """What a training function returns for each of its metrics.

    Args:
        value: the clean score, or the scores by the conditions' names, `clean` included.
        higher_is_better: True for an accuracy, False for an error rate.

    Example:
        >>> from ablate.training import Metric
        >>> Metric({"clean": 0.08, "noisy": 0.21}, higher_is_better=False).value["noisy"]
        0.21
    """

    value: float | Mapping[str, float]
    higher_is_better: bool


@dataclass(frozen=True)
class FunctionTrainer:
    """The `Trainer` that leaves the model, the loop and the metrics to a function of yours.

    Args:
        function: takes `transforms`, `seed`, `splits`, `score` and optionally `conditions`, and returns a `Metric`
            under each metric's name. The global generators of Python, NumPy and torch are seeded for it.

    Example:
        >>> from ablate.augment import Compose
        >>> from ablate.data import load_demo
        >>> from ablate.training import FunctionTrainer, Metric
        >>> def fit(transforms, seed, splits, score):
        ...     return {"clips": Metric(len(splits[score]), higher_is_better=True)}
        >>> corpus = load_demo(kind="label", train_clips=10, held_out_clips=4)
        >>> conditions = {"clean": corpus.splits["valid"]}
        >>> FunctionTrainer(fit).train(corpus, conditions, Compose([]), seed=0, split="valid").scores
        {'clean': {'clips': 4.0}}
    """

    function: Callable[..., Any]

    metrics = None
    default_metric = None
    threads = None

    @property
    def scores_conditions(self) -> bool:
        return check_trainer(self.function)

    def check(self, bins: int) -> None:
        check_trainer(self.function)

    def trivial_scores(self, split: Split) -> dict[str, float]:
        return {}

    def train(
        self, corpus: Corpus, conditions: Mapping[str, Split], transforms: Compose, *, seed: int, split: str
    ) -> Result:
        return train_with(self.function, corpus, conditions, transforms, seed=seed, split=split)


def train_with(
    function: Callable[..., Any],
    corpus: Corpus,
    conditions: Mapping[str, Split],
    transforms: Compose,
    *,
    seed: int,
    split: str,
) -> Result:
    """Call `function(transforms=, seed=, splits=, score=)`, with `conditions=` too if it takes them.

    Args:
        function: trains a model, and returns a `Metric` under each metric's name.
        corpus: gives `splits`.
        conditions: the held-out clips to score, by name.
        transforms: the arm, from waveform to features.
        seed: also seeds the global generators of Python, NumPy and torch during the call.
        split: the name of the split to score, which the function gets as `score`.

    Example:
        >>> from ablate.augment import Compose
        >>> from ablate.data import load_demo
        >>> from ablate.training import Metric, train_with
        >>> def fit(transforms, seed, splits, score):
        ...     return {"accuracy": Metric(0.9, higher_is_better=True)}
        >>> corpus = load_demo(kind="label", train_clips=10, held_out_clips=4)
        >>> train_with(fit, corpus, {"clean": corpus.splits["valid"]}, Compose([]), seed=0, split="valid").scores
        {'clean': {'accuracy': 0.9}}
    """
    arguments = {"transforms": transforms, "seed": seed, "splits": corpus.splits, "score": split}
    if check_trainer(function):
        arguments["conditions"] = conditions
    gpus = range(torch.cuda.device_count())
    with seeded(seed, gpus):  # first, as the trainer may leave the transforms in evaluation mode
        changed = changed_shares(transforms, probe(corpus.splits["train"], Settings.batch_size, seed))
    with seeded(seed, gpus), thread_count(None):
        metrics = _checked(function(**arguments))
    scores: dict[str, dict[str, float]] = {}
    for name, (value, _) in metrics.items():
        by_condition = value if isinstance(value, Mapping) else {"clean": value}
        if "clean" not in by_condition or not set(by_condition) <= set(conditions):
            known = ", ".join(conditions)
            raise InputError(f"the trainer scored {name} on {list(by_condition)}: give clean, and any of {known}")
        for condition, score in by_condition.items():
            scores.setdefault(condition, {})[name] = _finite(name, score)
    return Result(scores, {name: metric.higher_is_better for name, metric in metrics.items()}, changed=changed)


def check_trainer(function: Callable[..., Any]) -> bool:
    """Raise a one-line error for a function that cannot be called as a trainer. Says whether it takes `conditions`.

    Args:
        function: is not called.

    Example:
        >>> from ablate.training import check_trainer
        >>> check_trainer(lambda transforms, seed, splits, score: {})
        False
    """
    signature = signature_of("trainer", function)
    takes_conditions = "conditions" in signature.parameters
    try:
        signature.bind(**dict.fromkeys(["transforms", "seed", "splits", "score", *["conditions"] * takes_conditions]))
    except TypeError as error:
        raise InputTypeError(
            f"the trainer does not fit ({error}): it takes transforms, seed, splits and score, "
            "and any other argument as trainer.<argument>=..."
        ) from None
    return takes_conditions


def _checked(returned: Any) -> dict[str, Metric]:
    if not isinstance(returned, Mapping) or not returned:
        raise InputTypeError(f"the trainer returned {returned!r:.60}: return its metrics, as in {EXAMPLE}")
    for name, entry in returned.items():
        if not (isinstance(name, str) and isinstance(entry, tuple) and len(entry) == 2 and isinstance(entry[1], bool)):
            raise InputTypeError(f"the trainer's {name!r} needs a value and a direction, as in {EXAMPLE}")
    return {name: Metric(*entry) for name, entry in returned.items()}


def _finite(name: str, score: Any) -> float:
    if not isinstance(score, SupportsFloat) or math.prod(getattr(score, "shape", ())) != 1:
        raise InputTypeError(f"the trainer's {name} is a {type(score).__name__}: return one number, as in {EXAMPLE}")
    if not math.isfinite(score):
        raise DivergedError(f"the trainer's {name} is {float(score)}: the run diverged")
    return float(score)
