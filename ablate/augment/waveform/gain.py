"""A change of level."""

import math
from typing import Any, Unpack

import numpy as np
from torch import Tensor

from ablate.augment.core import strength, words
from ablate.augment.core.batch import Batch, Draws, host_array
from ablate.augment.core.parameters import Parameter, parameter
from ablate.augment.core.randomness import Random, RandomForOne
from ablate.augment.core.transform import Common, Stage, Transform
from ablate.augment.signal.clips import alike, on_host, quick_views, to_tensor

# Just under 1, so that rounding cannot carry a peak past it.
FULL_SCALE = 1 - 1e-6
GAIN_LIMITS = (-120, 120)


class Gain(Transform):
    """Makes a clip louder or quieter, for a model that will hear other microphones and distances.

    It never clips: a gain stops where the peak reaches full scale, and a clip that is already past it gets no louder.
    The record holds the gain that was achieved. Normalising each clip afterwards undoes this transform.

    Args:
        gain_db: The change of level in decibels: a number, a (low, high) range or a Choice.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import Gain
        >>> Gain(gain_db=-20)(torch.tensor([0.5, -0.2]), sample_rate=16000)
        tensor([ 0.0500, -0.0200])
    """

    stage = Stage.GAIN
    moves_targets = True
    needs_full_scale = True

    def __init__(self, gain_db: Parameter = (-3.09, 2.92), **common: Unpack[Common]) -> None:
        super().__init__(**common)
        self.gain_db = parameter("gain_db", gain_db, *GAIN_LIMITS)

    def draw(self, batch: Batch, random: Random) -> Draws:
        gain_db = random.sample(self.gain_db)
        louder = [row for row, decibels in enumerate(gain_db.tolist()) if decibels > 0]
        if louder and batch.data.numel():
            for row, peak in zip(louder, _peaks(batch.data, louder), strict=True):
                if peak * 10 ** (gain_db[row] / 20) > FULL_SCALE:
                    gain_db[row] = 20 * math.log10(FULL_SCALE / min(peak, FULL_SCALE))
        return {"gain_db": gain_db}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        (data,) = quick_views(batch.data)
        return batch.replace(data=to_tensor(data * alike(data, 10 ** (draws["gain_db"][:, None] / 20))))

    def _shortcut(self, clip: np.ndarray, sample_rate: int, random: RandomForOne) -> np.ndarray:
        gain = 10 ** (random.number(self.gain_db) / 20)
        if gain > 1 and (peak := _peak(clip)) * gain > FULL_SCALE:
            gain = FULL_SCALE / min(peak, FULL_SCALE)
        return clip * gain

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        return {"gain_db": strength.times(self.gain_db, factor, *GAIN_LIMITS)}

    def effect_in_words(self) -> str:
        return f"a gain of {words.amount(self.gain_db, sign='+')} dB"


def _peaks(data: Tensor, rows: list[int]) -> list[float]:
    if (array := host_array(data)) is None:
        return on_host(data.abs().flatten(1).amax(dim=1))[rows].tolist()
    return [_peak(array[row]) for row in rows]


def _peak(clip: np.ndarray) -> float:
    return float(max(clip.max(), -clip.min()))
