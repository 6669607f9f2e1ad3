"""Our own training loop as a trainer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from torch import nn

from ablate.augment import Compose
from ablate.data import Corpus, Split
from ablate.tasks import Task
from ablate.training.loop import train
from ablate.training.network import check_encoder
from ablate.training.result import Result
from ablate.training.settings import Settings
from ablate.training.state import seeded


@dataclass(frozen=True)
class ReferenceTrainer:
    """The `Trainer` that puts a task's head on an encoder, and trains both with our loop.

    Args:
        task: gives the head, the loss and the metrics.
        encoder: a class or function that builds a fresh encoder. An argument named `bins` is filled in.
        settings: epochs, batch size, learning rate and the like.

    Example:
        >>> from ablate.data import load_demo
        >>> from ablate.models import ConvEncoder
        >>> from ablate.tasks import Classify
        >>> from ablate.training import ReferenceTrainer, Settings
        >>> corpus = load_demo(kind="label", train_clips=10, held_out_clips=10)
        >>> trainer = ReferenceTrainer(Classify(corpus), ConvEncoder, Settings(epochs=1))
        >>> trainer.default_metric, trainer.trivial_scores(corpus.splits["valid"])["accuracy"]
        ('accuracy', 0.1)
    """

    task: Task
    encoder: Callable[..., nn.Module]
    settings: Settings

    scores_conditions = True

    @property
    def metrics(self) -> Mapping[str, bool]:
        return self.task.metrics

    @property
    def default_metric(self) -> str:
        return self.task.default_metric

    @property
    def threads(self) -> int | None:
        return self.settings.threads

    def check(self, bins: int) -> None:
        check_encoder(self.encoder, bins)
        with seeded(0):
            self.task.head(bins, self.settings.balance)  # any width will do: a task may refuse to balance

    def trivial_scores(self, split: Split) -> dict[str, float]:
        return self.task.trivial_scores(split)

    def train(
        self, corpus: Corpus, conditions: Mapping[str, Split], transforms: Compose, *, seed: int, split: str
    ) -> Result:
        return train(self.task, corpus, conditions, transforms, encoder=self.encoder, seed=seed, settings=self.settings)
