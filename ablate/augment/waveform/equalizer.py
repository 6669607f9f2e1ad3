"""Another microphone's frequency response."""

from typing import Any, Unpack

import numpy as np

from ablate.augment.core import strength, words
from ablate.augment.core.batch import Batch, Draws
from ablate.augment.core.parameters import Parameter, parameter, whole_number
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Stage, Transform
from ablate.augment.signal.cache import remembered
from ablate.augment.signal.filters import filtered, grid, mels

GAIN_LIMITS = (-40, 40)


class Equalizer(Transform):
    """Gives a clip a random smooth frequency response, for a model that will hear other microphones.

    A gain is drawn at each of a few frequencies, evenly spaced in mels from 0 Hz to half the sample rate. The response
    passes through these gains, never beyond them, and delays nothing.

    Args:
        gain_db: Each band's gain in decibels: a number, a (low, high) range or a Choice.
        bands: How many gains are drawn. More make a rougher response.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import Batch, Equalizer
        >>> out = Equalizer(gain_db=(-6, 6), bands=5)(Batch(torch.randn(2, 8000), sample_rate=8000))
        >>> out.draws["equalizer"]["gain_db"].shape
        (2, 5)
    """

    stage = Stage.MICROPHONE
    moves_targets = False

    def __init__(self, gain_db: Parameter = (-12, 12), bands: int = 8, **common: Unpack[Common]) -> None:
        super().__init__(**common)
        self.gain_db = parameter("gain_db", gain_db, *GAIN_LIMITS)
        self.bands = whole_number("bands", bands, 2, 32)

    def draw(self, batch: Batch, random: Random) -> Draws:
        return {"gain_db": random.sample(self.gain_db, self.bands)}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        response_db = draws["gain_db"] @ _shares(self.bands, batch.sample_rate)
        return batch.replace(data=filtered(batch, 10 ** (response_db / 20)))

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        return {"gain_db": strength.times(self.gain_db, factor, *GAIN_LIMITS)}

    def effect_in_words(self) -> str:
        return f"an equalizer with {self.bands} bands of {words.amount(self.gain_db, sign='+')} dB"


@remembered
def _shares(bands: int, sample_rate: float) -> np.ndarray:
    """Each band's share in the response, as (bands, frequencies): raised cosines that sum to 1."""
    position = mels(grid(sample_rate)) / mels(sample_rate / 2) * (bands - 1)
    distance = np.abs(position - np.arange(bands)[:, None]).clip(max=1)
    return np.cos(np.pi / 2 * distance) ** 2
