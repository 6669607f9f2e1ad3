"""One run: train a model with an arm's transforms, then score its last epoch on every condition."""

import io
import math
from collections.abc import Callable, Mapping
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import nn

from ablate.augment import Batch, Compose
from ablate.augment.pipelines.changes import changed_shares
from ablate.data import Corpus, Split
from ablate.errors import DivergedError
from ablate.tasks import Evaluation, Task
from ablate.training.draws import DrawLog
from ablate.training.features import Features, chunks
from ablate.training.network import Network
from ablate.training.order import batches, probe
from ablate.training.result import Result
from ablate.training.settings import Settings
from ablate.training.state import gpus_of, seed_torch, seeded, thread_count

CURVE_POINTS = 8
LARGEST_GRADIENT = 5.0


def train(
    task: Task,
    corpus: Corpus,
    conditions: Mapping[str, Split],
    transforms: Compose,
    *,
    encoder: Callable[..., nn.Module],
    seed: int,
    settings: Settings,
) -> Result:
    """Train a task's head on an encoder, and score the last epoch in every condition.

    Args:
        task: gives the head, the loss and the metrics.
        corpus: gives the training split.
        conditions: the held-out clips to score, by name; `clean` must be among them.
        transforms: the augmentations, in order with the `front_end`.
        encoder: a class or function that builds a fresh encoder. An argument named `bins` is filled in.
        seed: alone decides the initial weights, the batch order and dropout, so arms differ only in `transforms`.
        settings: epochs, batch size, learning rate and the like.

    Example:
        >>> from ablate.augment import Compose, Noise
        >>> from ablate.data import load_demo
        >>> from ablate.models import ConvEncoder
        >>> from ablate.tasks import Classify
        >>> from ablate.training import Settings, front_end, train
        >>> corpus = load_demo(kind="label", train_clips=10, held_out_clips=4)
        >>> conditions, transforms = {"clean": corpus.splits["valid"]}, Compose([Noise(), *front_end(corpus)], seed=0)
        >>> task, settings = Classify(corpus), Settings(epochs=1)
        >>> result = train(task, corpus, conditions, transforms, encoder=ConvEncoder, seed=0, settings=settings)
        >>> list(result.scores["clean"])
        ['accuracy', 'macro_f1']
    """
    task.check([transforms])
    split, device = corpus.splits["train"], settings.torch_device()
    with seeded(seed, gpus_of(device)), thread_count(settings.threads):
        loop = TrainingLoop(task, split, transforms, encoder, seed, settings)
        curves = {name: [math.nan] * settings.epochs for name in ("loss", *task.metrics)}
        measured = {math.ceil(settings.epochs * point / CURVE_POINTS) - 1 for point in range(1, CURVE_POINTS + 1)}
        for epoch in range(settings.epochs):
            curves["loss"][epoch] = loop.train_epoch(epoch)
            if epoch in measured:
                clean = loop.evaluate(conditions["clean"])
                for metric, tally in clean.tallies.items():
                    curves[metric][epoch] = tally.value
        scored = {name: clean if name == "clean" else loop.evaluate(held) for name, held in conditions.items()}
        changed = changed_shares(transforms, probe(split, settings.batch_size, seed), loop.model_input)
    return Result(
        scores={name: {metric: t.value for metric, t in scores.tallies.items()} for name, scores in scored.items()},
        higher_is_better=dict(task.metrics),
        curves=curves,
        per_class={name: scores.per_class for name, scores in scored.items() if scores.per_class},
        changed=changed,
        notes=loop.network.head.notes(),
        files={"draws.parquet": loop.draws.finish(), "examples.npz": _examples(scored, conditions)},
    )


class TrainingLoop:
    """A network in training, with its optimiser and its arm's input."""

    def __init__(
        self,
        task: Task,
        split: Split,
        transforms: Compose,
        encoder: Callable[..., nn.Module],
        seed: int,
        settings: Settings,
    ) -> None:
        self.task, self.split, self.transforms, self.seed, self.settings = task, split, transforms, seed, settings
        self.features, self.masks = Features(split, transforms), _masks(transforms)
        self.network = Network(task, encoder, self.features.stored.bins, settings)
        self.network.check(transforms)
        self.weights = [weight for weight in self.network.parameters() if weight.requires_grad]
        groups = [
            {"params": list(self.network.encoder.parameters()), "factor": 1},
            {"params": list(self.network.head.parameters()), "factor": settings.head_rate_factor},
        ]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=True)
        self.draws = DrawLog("encoder" if self.network.before_masks else "features")

    def train_epoch(self, epoch: int) -> float:
        """Returns the mean loss."""
        random = np.random.default_rng([self.seed, epoch])
        order = batches(self.split, self.settings.batch_size, random, bucketed=self.task.bucketed)
        losses = []
        self.network.train()
        for step, indices in enumerate(order):
            # Afresh at each step: a longer clip uses more numbers, and would shift the dropout of all later steps.
            seed_torch(int(random.integers(2**63)), gpus_of(self.network.device))
            encoded = self.network(self.features.augmented(indices, epoch), self.masks, train=True)
            self.draws.add(encoded, step)
            loss = self.network.head.loss(encoded)
            self._learn(loss, progress=(epoch + (step + 0.5) / len(order)) / self.settings.epochs)
            losses.append(loss.detach())
        self.draws.end_epoch()
        mean = torch.stack(losses).mean()
        if not all(values.isfinite().all() for values in (mean, *self.weights)):
            raise DivergedError(f"training diverged in epoch {epoch + 1}: lower train.learning_rate")
        return mean.item()

    def _learn(self, loss: torch.Tensor, progress: float) -> None:
        warm_up = self.settings.warm_up
        decay = (1 + math.cos(math.pi * (progress - warm_up) / (1 - warm_up))) / 2
        share = progress / warm_up if progress < warm_up else decay
        for group in self.optimizer.param_groups:
            group["lr"] = self.settings.learning_rate * share * group["factor"]
        self.optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.weights, LARGEST_GRADIENT, foreach=True)
        self.optimizer.step()

    @torch.no_grad()
    def evaluate(self, split: Split) -> Evaluation:
        features = Features(split, self.transforms)
        predictions: dict[int, Any] = {}
        self.network.eval()
        # An encoder that may hear padding gets none: only clips with the same number of frames share a batch.
        may_pad = getattr(self.network.encoder, "ignores_padding", False)
        keys = np.zeros(len(split)) if may_pad else features.stored.lengths
        for indices in chain.from_iterable(chunks(split, np.flatnonzero(keys == key)) for key in np.unique(keys)):
            encoded = self.network(features.clean(indices), self.masks, train=False)
            if not encoded.data.isfinite().all():
                raise DivergedError("training diverged, as the output is not finite: lower train.learning_rate")
            predictions.update(zip(indices.tolist(), self.network.head.predict(encoded), strict=True))
        return self.task.score([predictions[index] for index in range(len(split))], split)

    def model_input(self, transforms: Compose, audio: Batch) -> Batch:
        return self.network.eval().augment(transforms.front_end(transforms.waveform(audio)), _masks(transforms))


def _masks(transforms: Compose) -> Compose:
    """The feature transforms, without their check of bins and hop, which an encoder's output would not pass."""
    return Compose(transforms.features.transforms, transforms.seed)


def _examples(scored: Mapping[str, Evaluation], conditions: Mapping[str, Split]) -> bytes:
    arrays: dict[str, Any] = {}
    for name, scores in scored.items():
        arrays[f"{name}/groups"] = np.array([clip.speaker or clip.group or "" for clip in conditions[name].clips])
        for metric, tally in scores.tallies.items():
            arrays[f"{name}/{metric}/numerator"] = tally.numerator
            arrays[f"{name}/{metric}/denominator"] = tally.denominator
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()
