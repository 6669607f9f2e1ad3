"""Our own training loop as a trainer."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

from torch import nn

from ablate.augment import Compose
from ablate.data import Corpus, Split
from ablate.tasks import Task
from ablate.training.features import Features
from ablate.training.loop import Fitted, TrainingLoop, Weights
from ablate.training.network import Network, check_encoder, masks_of
from ablate.training.result import Result
from ablate.training.scoring import predict, score
from ablate.training.settings import Settings
from ablate.training.state import gpus_of, seeded, thread_count
from ablate.training.stress import Case, Model, score_stressed


@dataclass(frozen=True)
class ReferenceTrainer:
    """The `Trainer` that puts a task's head on an encoder, and trains both with our loop.

    Args:
        task: gives the head, the loss and the metrics.
        encoder: a class or function that builds a fresh encoder. An argument named `bins` is filled in.
        settings: epochs, batch size, learning rate and the like.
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

    def chance_scores(self, split: Split) -> dict[str, float]:
        return self.task.chance_scores(split)

    def train(
        self, corpus: Corpus, conditions: Mapping[str, Split], transforms: Compose, *, seed: int, split: str
    ) -> Result:
        return self.result_of(self.fit(corpus, transforms, seed, conditions["clean"]), conditions, transforms)

    def fit(
        self, corpus: Corpus, transforms: Compose, seed: int, watched: Split | None = None, start: Weights | None = None
    ) -> Fitted:
        """The seed alone decides the initial weights, the batch order and dropout, so arms differ in nothing else."""
        self.task.check([transforms])
        with self._settled(seed):
            loop = TrainingLoop(self.task, corpus.splits["train"], transforms, self.encoder, seed, self.settings)
            return loop.fit(watched, start)

    def restore(self, weights: Weights, split: Split, transforms: Compose) -> Network:
        """The network that had these weights, for the features that `transforms` make of `split`."""
        with self._settled(0):
            network = Network(self.task, self.encoder, Features(split, transforms).stored.bins, self.settings)
        network.load_state_dict(weights)
        return network

    def score(self, network: Network, conditions: Mapping[str, Split], transforms: Compose) -> Result:
        with self._settled(0):
            return score(self.task, network, conditions, transforms)

    def score_stressed(self, network: Network, cases: Mapping[str, Case], transforms: Compose) -> Result:
        waveform, front_end, masks = transforms.waveform, transforms.front_end, masks_of(transforms)
        model = Model(
            self.task, lambda audio: predict(network, front_end(waveform(audio, train=False), train=False), masks)
        )
        with self._settled(0):
            return score_stressed(model, cases)

    def result_of(self, fitted: Fitted, conditions: Mapping[str, Split], transforms: Compose) -> Result:
        """Its scores, with what its training showed."""
        result = self.score(fitted.network, conditions, transforms)
        ends = {metric: [*fitted.curves[metric][:-1], last] for metric, last in result.scores["clean"].items()}
        return replace(
            result,
            curves=fitted.curves | ends,
            changed=fitted.changed,
            notes=fitted.network.head.notes(),
            files={"draws.parquet": fitted.draws, **result.files},
        )

    @contextmanager
    def _settled(self, seed: int) -> Iterator[None]:
        with seeded(seed, gpus_of(self.settings.torch_device())), thread_count(self.settings.threads):
            yield
