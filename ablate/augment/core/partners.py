"""For transforms that pair each example with another of its batch."""

import numpy as np
from torch import Tensor

from ablate.augment.core.batch import Batch, Draws, beside
from ablate.augment.core.randomness import Random

LARGEST_ALPHA = 10**6  # every weight is a half long before this


def draw_partners(batch: Batch, random: Random) -> Draws:
    """Any other example of the batch. A batch of one, as at the end of an epoch, is left alone."""
    rows = np.arange(len(batch))
    partner = (rows + random.integers(1, len(batch))) % max(len(batch), 1)
    draws = {"applied": (partner != rows) & (batch.sizes[partner] > 0), "partner": partner}
    return draws if batch.ids is None else draws | {"partner_id": batch.ids[partner]}


def partners(draws: Draws) -> np.ndarray:
    """An example that is not mixed is its own partner."""
    return np.where(draws["applied"], draws["partner"], np.arange(len(draws["partner"])))


def beta(alpha: float, random: Random) -> np.ndarray:
    from scipy.special import betaincinv  # slow to import, and most chains never mix

    quantile = random.uniform()
    return betaincinv(alpha, alpha, quantile) if alpha > 0 else np.ones_like(quantile)


def rows_of(values: Tensor, rows: np.ndarray) -> Tensor:
    return values.index_select(0, beside(values, rows))


def blend(values: Tensor, partner: np.ndarray, weight: np.ndarray) -> Tensor:
    """Each row of a matrix at its weight, and its partner's at the rest."""
    return rows_of(values, partner).lerp_(values, beside(values, weight[:, None]))
