"""A change of level."""

from typing import Unpack

import numpy as np
import torch

from ablate.augment.batch import Batch, Draws
from ablate.augment.clips import on_host
from ablate.augment.parameters import Parameter, parameter
from ablate.augment.randomness import Random
from ablate.augment.transform import Common, Stage, Transform

# Just under 1, so that rounding cannot carry a peak past it.
FULL_SCALE = 1 - 1e-6


class Gain(Transform):
    """Makes a clip louder or quieter, for a model that will hear other microphones and distances.

    It never clips: a gain stops where the peak reaches full scale, and a clip that is already past it gets no louder.
    The record holds the gain that was achieved. Normalising each clip afterwards undoes this transform.
    """

    stage = Stage.GAIN

    def __init__(self, gain_db: Parameter = (-3.09, 2.92), **common: Unpack[Common]) -> None:
        super().__init__(**common)
        self.gain_db = parameter("gain_db", gain_db, -120, 120)

    def draw(self, batch: Batch, random: Random) -> Draws:
        gain_db = random.sample(self.gain_db)
        if batch.data.numel() and gain_db.max() > 0:
            peaks = on_host(torch.maximum(batch.data.amax(dim=1), -batch.data.amin(dim=1))).astype(np.float64)
            gain_db = np.fmin(gain_db, 20 * np.log10(FULL_SCALE / peaks.clip(1e-20, FULL_SCALE)))
        return {"gain_db": gain_db}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        return batch.replace(data=batch.data * batch.column(10 ** (draws["gain_db"] / 20)))
