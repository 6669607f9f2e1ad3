"""Gaps in a stream."""

import math
import random as python_random
from collections.abc import Iterator
from typing import Any, Unpack

import numpy as np
import torch

from ablate.augment.core import strength, words
from ablate.augment.core.batch import Batch, Draws, beside, host_array
from ablate.augment.core.parameters import Parameter, number, parameter
from ablate.augment.core.randomness import Random, RandomForOne
from ablate.augment.core.transform import Common, Stage, Transform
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
    moves_targets = False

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
        size, clips = self._packet_size(batch.sample_rate), host_array(batch.data)
        # On a GPU, or where gradients flow, the gaps are cut out of ones, which then multiply the audio.
        out = np.ones(batch.data.shape, dtype=np.float32) if clips is None else clips.copy()
        lost = np.zeros((len(batch), -(-out.shape[1] // size)), dtype=bool)
        for row, drawn in enumerate(zip(*(draws[key].tolist() for key in ("loss", "burst", "pattern")), strict=True)):
            for first, stop in _lost_runs(lost.shape[1], *drawn):
                out[row, first * size : stop * size], lost[row, first:stop] = 0, True
        data = batch.data * beside(batch.data, out) if clips is None else torch.from_numpy(out)
        if batch.events is None:
            return batch.replace(data=data)
        events = [still_audible(*each, batch.sample_rate / size) for each in zip(batch.events, lost, strict=True)]
        return batch.replace(data=data, events=events)

    def _shortcut(self, clip: np.ndarray, sample_rate: int, random: RandomForOne) -> np.ndarray:
        size, out = self._packet_size(sample_rate), clip.copy()
        drawn = random.number(self.loss), random.number(self.burst), random.seeds().item()
        for first, stop in _lost_runs(-(-clip.size // size), *drawn):
            out[..., first * size : stop * size] = 0
        return out

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        return {"loss": strength.times(self.loss, factor, *LOSS_LIMITS)}

    def effect_in_words(self) -> str:
        share, run = words.amount(self.loss, 100), words.amount(self.burst)
        return f"{share}% of {self.packet_ms:g} ms packets lost, in bursts of {run} on average"

    def _packet_size(self, sample_rate: float) -> int:
        return max(round(self.packet_ms * sample_rate / 1000), 1)


def _lost_runs(packets: int, loss: float, burst: float, pattern: int) -> Iterator[tuple[int, int]]:
    """Where each run of losses starts and stops. The chain stays in either state for a geometric number of packets."""
    if loss < 1e-9:
        return
    luck, recovery = python_random.Random(pattern).random, min(1 / burst, 1 - loss)
    log_of_staying = {True: math.log1p(-recovery), False: math.log1p(-recovery * loss / (1 - loss))}
    first, is_lost = 0, luck() < loss
    while first < packets:
        stop = first + 1 + int(math.log1p(-luck()) / log_of_staying[is_lost])
        if is_lost:
            yield first, stop
        first, is_lost = stop, not is_lost
