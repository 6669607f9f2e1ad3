"""Overload."""

from typing import Any, Unpack

import numpy as np
import torch

from ablate.augment.core import strength, words
from ablate.augment.core.batch import Batch, Draws, host_array
from ablate.augment.core.parameters import Parameter, parameter
from ablate.augment.core.randomness import Random, RandomForOne
from ablate.augment.core.transform import Common, Stage, Transform

OVERLOAD_LIMITS = (0, 60)


class Clip(Transform):
    """Cuts off a waveform's peaks, for a model that will hear recordings that were made too loud.

    The ceiling is set against each clip's own peak, so quiet clips are distorted as much as loud ones, and what lies
    under it keeps its level. `ablate.data.Clip` is another class: a recording with its label.

    Args:
        overload_db: How far the peak lies above the ceiling, in decibels: a number, a (low, high) range or a Choice.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import Clip
        >>> Clip(overload_db=20)(torch.tensor([0.5, -0.2, 0.01]), sample_rate=16000)
        tensor([ 0.0500, -0.0500,  0.0100])
    """

    stage = Stage.CLIP
    moves_targets = False

    def __init__(self, overload_db: Parameter = (3, 15), **common: Unpack[Common]) -> None:
        super().__init__(**common)
        self.overload_db = parameter("overload_db", overload_db, *OVERLOAD_LIMITS)

    def draw(self, batch: Batch, random: Random) -> Draws:
        return {"overload_db": random.sample(self.overload_db)}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        shares = 10 ** (-draws["overload_db"] / 20)
        if (clips := host_array(batch.data)) is None:
            ceiling = batch.data.detach().abs().amax(dim=1, keepdim=True) * batch.column(shares)
            return batch.replace(data=batch.data.clamp(-ceiling, ceiling))
        out = np.empty_like(clips)
        for clip, share, target in zip(clips, shares.tolist(), out, strict=True):  # each while it is in the cache
            _clipped(clip, share, target)
        return batch.replace(data=torch.from_numpy(out))

    def _shortcut(self, clip: np.ndarray, sample_rate: int, random: RandomForOne) -> np.ndarray:
        return _clipped(clip, 10 ** (-random.number(self.overload_db) / 20))

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        return {"overload_db": strength.times(self.overload_db, factor, *OVERLOAD_LIMITS)}

    def effect_in_words(self) -> str:
        return f"clipping at {words.amount(self.overload_db)} dB under the peak"


def _clipped(clip: np.ndarray, share: float, out: np.ndarray | None = None) -> np.ndarray:
    ceiling = share * max(clip.max(), -clip.min())
    return clip.clip(-ceiling, ceiling, out=out)
