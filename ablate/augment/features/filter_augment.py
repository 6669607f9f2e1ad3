"""FilterAugment (Nam et al. 2022, arXiv:2110.03282): random gains for bands of a log spectrogram."""

from typing import Any, Unpack

import numpy as np

from ablate.augment.core import strength, words
from ablate.augment.core.batch import Batch, Draws, beside
from ablate.augment.core.parameters import Parameter, bounds, number, one_of, parameter, whole_parameter
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Stage, Transform

GAIN_LIMITS = (-60, 60)
NARROWEST = 6 / 128  # a band's least share of the bins, as in the authors' setting
MOST_BANDS = 20


class FilterAugment(Transform):
    """Raises and lowers bands of log features, which passes for other microphones and rooms (arXiv:2110.03282).

    Each clip draws its own bands. The defaults are the authors' linear filter; their step filter has 2 to 4 bands.

    Args:
        gain_db: Each gain in decibels: a number, a (low, high) range or a Choice.
        bands: How many bands the bins are split into, at random places. A range includes both of its ends.
        shape: "linear" draws a gain for each edge and joins them by straight lines. "step" draws one for each band.
        db_per_unit: The decibels that a difference of 1 in the features stands for: 4.343 for `LogMel`, 1 for features
            in decibels, about 15 after `Standardize`, and 40 for Whisper's.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import FilterAugment
        >>> filtered = FilterAugment(bands=3, shape="step", db_per_unit=1)(torch.zeros(100, 40))
        >>> len(filtered.unique()), bool(filtered.abs().max() <= 6)
        (3, True)
    """

    domain = "features"
    stage = Stage.FILTER

    def __init__(
        self,
        gain_db: Parameter = (-6, 6),
        bands: Parameter = (3, 5),
        shape: str = "linear",
        db_per_unit: float = 4.343,
        **common: Unpack[Common],
    ) -> None:
        super().__init__(**common)
        self.gain_db = parameter("gain_db", gain_db, *GAIN_LIMITS)
        self.bands = whole_parameter("bands", bands, 1, MOST_BANDS)
        self.shape = one_of("shape", shape, ["linear", "step"])
        self.db_per_unit = number("db_per_unit", db_per_unit, 0.001, 1000)

    def draw(self, batch: Batch, random: Random) -> Draws:
        """`edges` are shares of the bins, from 0 to 1. Clips with fewer bands than the most repeat the 1."""
        bands, most = random.count(self.bands), int(bounds(self.bands)[1])
        edge, count = np.arange(most + 1), bands[:, None]
        # Each band gets its least width, and random cuts share out the rest.
        spare = np.sort(np.where(edge < count, random.uniform(most + 1) * (edge > 0), 1), axis=1)
        edges = np.where(edge < count, spare * (1 - count * NARROWEST) + edge * NARROWEST, 1)
        gains = random.sample(self.gain_db, most + 1) * (edge < count + (self.shape == "linear"))
        return {"bands": bands, "edges": edges, "gain_db": gains}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        bins, is_linear = batch.data.shape[2], self.shape == "linear"
        centres, curves = np.arange(0.5, bins) / bins, np.empty((len(batch), 1, bins))
        for curve, edges, gains in zip(curves, draws["edges"], draws["gain_db"] / self.db_per_unit, strict=True):
            curve[:] = np.interp(centres, edges, gains) if is_linear else gains[edges.searchsorted(centres) - 1]
        return batch.replace(data=batch.data + beside(batch.data, curves))

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        return {"gain_db": strength.times(self.gain_db, factor, *GAIN_LIMITS)}

    def effect_in_words(self) -> str:
        return f"a {self.shape} filter of {words.amount(self.gain_db, sign='+')} dB in {words.amount(self.bands)} bands"
