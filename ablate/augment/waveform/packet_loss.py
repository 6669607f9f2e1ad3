"""Gaps in a stream."""

from typing import Any, Unpack

import numpy as np

from ablate.augment.core import strength, words
from ablate.augment.core.batch import Batch, Draws, beside
from ablate.augment.core.parameters import Parameter, number, parameter
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Stage, Transform
from ablate.augment.signal.clips import quick_views
from ablate.augment.signal.spectrograms import still_audible

LOSS_LIMITS = (0, 0.9)


class PacketLoss(Transform):
    """Silences short frames of a clip, in bursts, for a model that will hear calls over a poor network.

    Losses follow Gilbert's two-state model, and nothing conceals them. The clip keeps its length. An event leaves the
    labels when more than 80% of it is lost.

    Args:
        loss: The expected share of packets that are lost: a number, a (low, high) range or a Choice.
        burst: The mean number of packets in a run of losses. At 1, each is lost independently of the others.
        packet_ms: The audio in one packet, in milliseconds.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import PacketLoss
        >>> heard = PacketLoss(loss=0.2, seed=0)(torch.ones(60 * 8000), sample_rate=8000)
        >>> round(heard.mean().item(), 1)
        0.8
    """

    stage = Stage.PACKET_LOSS

    def __init__(
        self, loss: Parameter = (0.05, 0.2), burst: Parameter = (1, 4), packet_ms: float = 20, **common: Unpack[Common]
    ) -> None:
        super().__init__(**common)
        self.loss = parameter("loss", loss, *LOSS_LIMITS)
        self.burst = parameter("burst", burst, 1, 1000)
        self.packet_ms = number("packet_ms", packet_ms, 1, 1000)

    def draw(self, batch: Batch, random: Random) -> Draws:
        return {"loss": random.sample(self.loss), "burst": random.sample(self.burst), "pattern": random.seeds()}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        size = max(round(self.packet_ms * batch.sample_rate / 1000), 1)
        whole = batch.data.shape[1] // size
        lost = _lost_packets(draws, whole + 1)
        data = batch.data.clone()
        places = (beside(data, each) for each in (*lost[:, :-1].nonzero(), ~lost[:, -1:]))
        samples, rows, packets, last_arrives = quick_views(data, *places)
        samples[:, : whole * size].reshape(len(batch), whole, size)[rows, packets] = 0
        samples[:, whole * size :] *= last_arrives
        if batch.events is None:
            return batch.replace(data=data)
        events = [still_audible(*each, batch.sample_rate / size) for each in zip(batch.events, lost, strict=True)]
        return batch.replace(data=data, events=events)

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        return {"loss": strength.times(self.loss, factor, *LOSS_LIMITS)}

    def effect_in_words(self) -> str:
        share, run = words.amount(self.loss, 100), words.amount(self.burst)
        return f"{share}% of {self.packet_ms:g} ms packets lost, in bursts of {run} on average"


def _lost_packets(draws: Draws, count: int) -> np.ndarray:
    """Gilbert's chain without a loop: a packet either draws its fate afresh, or shares that of the one before."""
    loss = draws["loss"][:, None]
    afresh = np.ones((len(loss), count))
    afresh[:, 1:] = np.minimum(1 / (draws["burst"][:, None] * (1 - loss)), 1)
    luck = Random((), draws["pattern"]).uniform(count) / afresh  # uniform again where it is under 1
    deciding = np.maximum.accumulate(np.arange(count) * (luck < 1), axis=1)
    return (luck < loss)[np.arange(len(loss))[:, None], deciding]
