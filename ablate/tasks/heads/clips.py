"""Heads that make one prediction from a whole clip."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ablate.augment import Batch
from ablate.tasks.heads.head import Head, labels_of, mean_and_peak, mean_over_time

ROUNDED_WITHIN = 0.1  # the loss is the absolute error, rounded off within this many standard deviations of 0
EMBEDDING_SIZE = 64
COSINE_SCALE = 15
SMOOTHING = 0.1  # the share of each label that is spread over all classes


class ClassHead(Head):
    weights: Tensor

    def __init__(self, width: int, weights: Tensor) -> None:
        super().__init__()
        self.register_buffer("weights", weights)
        self.output = nn.Sequential(nn.Dropout(0.2), nn.Linear(2 * width, len(weights)))

    def forward(self, encoded: Batch) -> Tensor:
        return self.output(mean_and_peak(encoded))

    def loss(self, encoded: Batch) -> Tensor:
        return weighted_cross_entropy(self(encoded), encoded, self.weights)

    def predict(self, encoded: Batch) -> list[np.ndarray]:
        return list(self(encoded).cpu().double().log_softmax(1).numpy())


def weighted_cross_entropy(logits: Tensor, batch: Batch, weights: Tensor) -> Tensor:
    """Against soft labels. Weights scale examples, not classes: smoothing would otherwise favour the rare ones."""
    labels = labels_of(batch)
    targets = (labels * (1 - SMOOTHING) + SMOOTHING / labels.shape[1]) * (labels @ weights / -len(labels))[:, None]
    return (logits.log_softmax(1) * targets).sum()


class TagHead(Head):
    weights: Tensor

    def __init__(self, width: int, shares: np.ndarray, weights: Tensor) -> None:
        super().__init__()
        self.register_buffer("weights", weights)
        self.dropout, self.output = nn.Dropout(0.2), nn.Linear(2 * width, len(shares))
        # Or the first epochs go to learning that most tags are rare.
        self.output.bias = nn.Parameter(torch.tensor(shares, dtype=torch.float32).logit())

    def forward(self, encoded: Batch) -> Tensor:
        return self.output(self.dropout(mean_and_peak(encoded)))

    def loss(self, encoded: Batch) -> Tensor:
        logits, labels = self(encoded), labels_of(encoded)
        losses = functional.binary_cross_entropy_with_logits(logits, labels, reduction="none", pos_weight=self.weights)
        return losses.sum(1).mean()

    def predict(self, encoded: Batch) -> list[np.ndarray]:
        return list(self(encoded).float().cpu().numpy())


class NumberHead(Head):
    """It learns in standard deviations from the median, so that training is the same in any unit."""

    def __init__(self, width: int, centre: float, spread: float) -> None:
        super().__init__()
        self.centre, self.spread = centre, spread
        self.output = nn.Linear(2 * width, 1)
        for weights in self.output.parameters():
            nn.init.zeros_(weights)  # so it starts as the best constant guess, whatever the encoder's scale

    def forward(self, encoded: Batch) -> Tensor:
        return self.output(mean_and_peak(encoded))

    def loss(self, encoded: Batch) -> Tensor:
        targets = (labels_of(encoded) - self.centre) / self.spread
        return functional.smooth_l1_loss(self(encoded), targets, beta=ROUNDED_WITHIN)

    def predict(self, encoded: Batch) -> list[float]:
        return (self(encoded)[:, 0].cpu().to(torch.float64) * self.spread + self.centre).tolist()


class EmbeddingHead(Head):
    weights: Tensor

    def __init__(self, width: int, weights: Tensor) -> None:
        super().__init__()
        self.register_buffer("weights", weights)
        self.embed = nn.Sequential(nn.Linear(2 * width, EMBEDDING_SIZE, bias=False), nn.BatchNorm1d(EMBEDDING_SIZE))
        self.speakers = nn.Parameter(torch.randn(len(weights), EMBEDDING_SIZE) * 0.1)

    def forward(self, encoded: Batch) -> Tensor:
        mean = mean_over_time(encoded.data, encoded)
        variance = mean_over_time(encoded.data.square(), encoded) - mean.square()
        return functional.normalize(self.embed(torch.cat([mean, variance.clamp(min=1e-4).sqrt()], 1)))

    def loss(self, encoded: Batch) -> Tensor:
        cosines = self(encoded) @ functional.normalize(self.speakers).T
        return weighted_cross_entropy(COSINE_SCALE * cosines, encoded, self.weights)

    def predict(self, encoded: Batch) -> list[np.ndarray]:
        return list(self(encoded).cpu().numpy())
