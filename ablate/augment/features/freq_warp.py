"""Vocal tract length perturbation (Jaitly and Hinton 2013), on mel features."""

from typing import Any, Unpack

import numpy as np

from ablate.augment.core import strength, words
from ablate.augment.core.batch import Batch, Draws, beside
from ablate.augment.core.parameters import Parameter, number, parameter
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Stage, Transform

FACTOR_LIMITS = (0.5, 2)
KNEE = 0.6  # of the top frequency, as 4,800 Hz is of 8,000
MEL_CORNER_HZ = 700  # mels are the logarithm of the frequency plus this


class FreqWarp(Transform):
    """Scales the frequencies in mel features, which passes for a longer or a shorter vocal tract.

    Frequencies are scaled up to a knee at 60% of the top one. Those above it are squeezed or stretched so that the top
    stays in place. Nothing moves in time.

    Args:
        factor: Above 1 moves formants and pitch up, as in a smaller speaker: a number, a range or a Choice.
        top_hz: Where the mel bins end. For `LogMel` that is half the sample rate.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import FreqWarp
        >>> formant = torch.eye(80)[[30]]
        >>> int(FreqWarp(factor=1.2)(formant).argmax())
        34
    """

    domain = "features"
    stage = Stage.FREQ_WARP

    def __init__(self, factor: Parameter = (0.9, 1.1), top_hz: float = 8000, **common: Unpack[Common]) -> None:
        super().__init__(**common)
        self.factor = parameter("factor", factor, *FACTOR_LIMITS)
        self.top_hz = number("top_hz", top_hz, 500, 192_000)

    def draw(self, batch: Batch, random: Random) -> Draws:
        return {"factor": random.sample(self.factor)}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        bins, top, factor = batch.data.shape[2], self.top_hz, draws["factor"][:, None]
        spacing = np.log1p(top / MEL_CORNER_HZ) / (bins + 1)
        centres, knee = MEL_CORNER_HZ * np.expm1(spacing * np.arange(1, bins + 1)), KNEE * top * np.minimum(factor, 1)
        above_knee = top - (top - centres) * (top - knee / factor) / (top - knee)
        origins = np.where(centres <= knee, centres / factor, above_knee)
        position = (np.log1p(origins / MEL_CORNER_HZ) / spacing - 1).clip(0, bins - 1)
        # Linear interpolation as a matrix product, which is quicker than picking bins out of every frame.
        distance = beside(batch.data, position[:, None] - np.arange(bins)[:, None])
        return batch.replace(data=batch.data @ distance.abs_().neg_().add_(1).clamp_(min=0))

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        return {"factor": strength.ratio_times(self.factor, factor, *FACTOR_LIMITS)}

    def effect_in_words(self) -> str:
        return f"frequencies warped by a factor of {words.amount(self.factor)}"
