"""A waveform upside down."""

import numpy as np

from ablate.augment.core.batch import Batch, Draws
from ablate.augment.core.randomness import RandomForOne
from ablate.augment.core.transform import Stage, Transform


class Polarity(Transform):
    """Turns the waveform upside down in all channels, for a model that reads samples. Log-mel features do not change.

    Args:
        p, seed, name, time_axis: As for every `Transform`. With `p=0.5` both signs are equally likely.

    Example:
        >>> import torch
        >>> from ablate.augment import Polarity
        >>> Polarity()(torch.tensor([0.5, -0.25]), sample_rate=16000).tolist()
        [-0.5, 0.25]
    """

    stage = Stage.GAIN
    moves_targets = True

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        return batch.replace(data=-batch.data)

    def _shortcut(self, clip: np.ndarray, sample_rate: int, random: RandomForOne) -> np.ndarray:
        return -clip

    def effect_in_words(self) -> str:
        return "inverted polarity"
