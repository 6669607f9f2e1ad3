"""A user's own training function in place of ours."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, SupportsFloat

from ablate.augment import Compose
from ablate.augment.pipelines.changes import changed_shares
from ablate.data import Corpus, Split
from ablate.errors import DivergedError, InputError, InputTypeError
from ablate.training.network import signature_of
from ablate.training.order import probe
from ablate.training.result import Result
from ablate.training.settings import Settings
from ablate.training.state import gpu_count, seeded, thread_count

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

    def chance_scores(self, split: Split) -> dict[str, float]:
        return {}

    def train(
        self, corpus: Corpus, conditions: Mapping[str, Split], transforms: Compose, *, seed: int, split: str
    ) -> Result:
        arguments = {"transforms": transforms, "seed": seed, "splits": corpus.splits, "score": split}
        if check_trainer(self.function):
            arguments["conditions"] = conditions
        gpus = range(gpu_count())
        with seeded(seed, gpus):  # first, as the trainer may leave the transforms in evaluation mode
            changed = changed_shares(transforms, probe(corpus.splits["train"], Settings.batch_size, seed))
        with seeded(seed, gpus), thread_count(None):
            metrics = _checked(self.function(**arguments))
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
    """Raise a one-line error for a function that cannot be called as a trainer. Says whether it takes `conditions`."""
    signature = signature_of("trainer", function)
    takes_conditions = "conditions" in signature.parameters
    try:
        signature.bind(
            **dict.fromkeys(["transforms", "seed", "splits", "score", *(["conditions"] if takes_conditions else [])])
        )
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
