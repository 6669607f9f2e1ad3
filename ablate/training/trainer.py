"""What a study needs from whatever trains its runs."""

from collections.abc import Mapping
from typing import Protocol, runtime_checkable

from ablate.augment import Compose
from ablate.data import Corpus, Split
from ablate.training.result import Result


@runtime_checkable
class Trainer(Protocol):
    """Trains one run and scores it. It is our own loop, a user's function or a user's script."""

    @property
    def scores_conditions(self) -> bool:
        """Whether it can score other conditions than `clean`."""

    @property
    def metrics(self) -> Mapping[str, bool] | None:
        """Each metric's name, and whether higher is better. None where only its results tell."""

    @property
    def default_metric(self) -> str | None:
        """The metric that decides unless the user names one. None where only its results tell."""

    @property
    def threads(self) -> int | None:
        """The number of threads that it gives torch. None if it takes what the process has."""

    def check(self, bins: int) -> None:
        """Raise now what would otherwise fail every run on features of `bins` bins."""

    def chance_scores(self, split: Split) -> dict[str, float]:
        """The best that a guess reaches on each metric, or nothing where that is unknown."""

    def train(
        self, corpus: Corpus, conditions: Mapping[str, Split], transforms: Compose, *, seed: int, split: str
    ) -> Result:
        """Train with `transforms`, and score `conditions`: the held-out split named `split`, in each condition."""
