"""Frequency-wise MixStyle (Kim et al. 2022, arXiv:2206.12513)."""

from typing import Unpack

import numpy as np
import torch

from ablate.augment.core.batch import Batch, Draws, beside
from ablate.augment.core.partners import BetaMixer, blend, partners, weights
from ablate.augment.core.rows import with_zero_padding
from ablate.augment.core.transform import Common, Stage

VARIANCE_FLOOR = 1e-6


class MixStyle(BetaMixer):
    """Blends each bin's mean and spread with another clip's, for a model that will hear other devices.

    Those statistics carry much of what a microphone does to a recording (arXiv:2206.12513). Only they are mixed, so
    labels, transcripts and events stay. No gradient flows through them. After each clip has been standardised by its
    own statistics, there is nothing left to mix.

    Args:
        alpha: The clip's own weight is drawn from Beta(α, α). Near 0 it keeps its statistics or takes the other's
            whole, and larger values mix more evenly.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import MixStyle
        >>> features = torch.randn(2, 100, 40) + torch.tensor([0.0, 10.0])[:, None, None]
        >>> MixStyle(alpha=10000)(features).mean(dim=(1, 2)).round().tolist()
        [5.0, 5.0]
    """

    domain = "features"
    stage = Stage.MIX_STYLE

    def __init__(self, alpha: float = 0.3, **common: Unpack[Common]) -> None:
        super().__init__(alpha, **common)

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        partner, weight = partners(draws), weights(draws)
        data, frames = batch.data.detach(), batch.sizes[:, None]
        mean = batch.tracks.pooled(data.sum(dim=1), torch.mean) * beside(data, 1 / np.maximum(frames, 1))
        squares = with_zero_padding(batch.replace(data=(data - mean[:, None]).square_()), overwrite=True).data
        total = batch.tracks.pooled(squares.sum(dim=1), torch.mean)
        spread = (total * beside(data, 1 / np.maximum(frames - 1, 1)) + VARIANCE_FLOOR).sqrt()
        scale = blend(spread, partner, weight) / spread
        shift = blend(mean, partner, weight) - mean * scale
        return batch.replace(data=shift[:, None].addcmul(batch.data, scale[:, None]))

    def effect_in_words(self) -> str:
        return f"frequency-wise MixStyle with an alpha of {self.alpha:g}"
