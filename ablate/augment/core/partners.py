"""For transforms that pair each example with another of its batch."""

from typing import Any, Unpack

import numpy as np
from torch import Tensor

from ablate.augment.core import strength
from ablate.augment.core.batch import Batch, Draws, beside, take_rows
from ablate.augment.core.parameters import number
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Transform

LARGEST_ALPHA = 10**6  # every weight is a half long before this


class BetaMixer(Transform):
    """Gives each example a weight from Beta(α, α), and its partner the rest."""

    mixes = True

    def __init__(self, alpha: float, **common: Unpack[Common]) -> None:
        super().__init__(**common)
        self.alpha = number("alpha", alpha, 0, LARGEST_ALPHA)

    def draw(self, batch: Batch, random: Random) -> Draws:
        from scipy.special import betaincinv  # slow to import, and most chains never mix

        draws, quantile = draw_partners(batch, random), random.uniform()
        weight = betaincinv(self.alpha, self.alpha, quantile) if self.alpha > 0 else np.ones_like(quantile)
        return draws | {"applied": draws["applied"] & (self.alpha > 0), "weight": weight}

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        return {"alpha": strength.times(self.alpha, factor, 0, LARGEST_ALPHA)}


def draw_partners(batch: Batch, random: Random) -> Draws:
    """Any other example of the batch. A batch of one, as at the end of an epoch, is left alone."""
    rows = np.arange(len(batch))
    partner = (rows + random.integers(1, len(batch))) % max(len(batch), 1)
    draws = {"applied": (partner != rows) & (batch.sizes[partner] > 0), "partner": partner}
    return draws if batch.ids is None else draws | {"partner_id": batch.ids[partner]}


def partners(draws: Draws) -> np.ndarray:
    """An example that is not mixed is its own partner."""
    return np.where(draws["applied"], draws["partner"], np.arange(len(draws["partner"])))


def weights(draws: Draws) -> np.ndarray:
    """Return each example's own share of its mix."""
    return np.where(draws["applied"], draws["weight"], 1.0)


def blend(values: Tensor, partner: np.ndarray, weight: np.ndarray) -> Tensor:
    """Each row of a matrix at its weight, and its partner's at the rest."""
    return take_rows(values, partner).lerp_(values, beside(values, weight[:, None]))
