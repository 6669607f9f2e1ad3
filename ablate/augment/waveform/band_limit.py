"""A narrower band of frequencies."""

import math
from typing import Any, Unpack

import numpy as np

from ablate.augment.core import strength, words
from ablate.augment.core.batch import Batch, Draws
from ablate.augment.core.parameters import Parameter, bounds, flag, parameter, whole_number
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Stage, Transform
from ablate.augment.signal.filters import filtered, grid
from ablate.errors import InputError

LOW_LIMITS, HIGH_LIMITS = (0, 10**6), (1, 10**6)
USUAL_BAND = (50, 400), (3000, 7500)


class BandLimit(Transform):
    """Cuts the low or the high frequencies, or both, for a model that will listen through telephones or small devices.

    Each edge has the magnitude of a Butterworth filter, 3 dB down at the cut-off, and delays nothing. With neither
    cut-off given, the band starts at 50 to 400 Hz and ends at 3,000 to 7,500 Hz.

    Args:
        low_hz: What lies below is cut: a number, a (low, high) range or a Choice. Alone, it makes a high-pass.
        high_hz: What lies above is cut. Alone, it makes a low-pass. From half the sample rate up, it cuts nothing.
        order: How steep the edges are. Each step adds 6 dB an octave.
        before_noise: Puts it ahead of `Noise` in the default order, for noise that was recorded through the band.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import BandLimit
        >>> hum = torch.sin(2 * torch.pi * 60 * torch.arange(16000) / 16000)
        >>> bool(BandLimit(low_hz=300, high_hz=3400)(hum, sample_rate=16000).norm() < 0.02 * hum.norm())
        True
    """

    stage: int = Stage.BAND
    moves_targets = False

    def __init__(
        self,
        low_hz: Parameter | None = None,
        high_hz: Parameter | None = None,
        order: int = 4,
        before_noise: bool = False,
        **common: Unpack[Common],
    ) -> None:
        super().__init__(**common)
        if low_hz is None and high_hz is None:
            low_hz, high_hz = USUAL_BAND
        self.low_hz = None if low_hz is None else parameter("low_hz", low_hz, *LOW_LIMITS)
        self.high_hz = None if high_hz is None else parameter("high_hz", high_hz, *HIGH_LIMITS)
        self.order = whole_number("order", order, 1, 16)
        self.before_noise = flag("before_noise", before_noise)
        self.stage = Stage.NOISE - 1 if before_noise else Stage.BAND
        start, end = self._narrowest()
        if start > end:
            raise InputError(
                f"low_hz reaches {start:g}, above a high_hz of {end:g}: the band that is kept starts at low_hz and "
                "ends at high_hz, so put all of low_hz below high_hz"
            )

    def draw(self, batch: Batch, random: Random) -> Draws:
        nyquist = batch.sample_rate / 2
        if self._narrowest()[0] >= nyquist:
            raise InputError(
                f"low_hz={self.low_hz} would leave nothing of audio at {batch.sample_rate:g} Hz, which ends at "
                f"{nyquist:g} Hz: lower it"
            )
        low, high = random.sample(self.low_hz or 0), np.minimum(random.sample(self.high_hz or nyquist), nyquist)
        return {"low_hz": low, "high_hz": high, "applied": (low > 0) | (high < nyquist)}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        def warped(hertz: np.ndarray) -> np.ndarray:  # as the bilinear transform does
            return np.tan(np.pi * hertz / batch.sample_rate)

        # Just inside the ends, so that an edge that lies on an end cuts nothing.
        at = warped(grid(batch.sample_rate)).clip(1e-6, 1e6)
        below, above = warped(draws["low_hz"])[:, None] / at, at / warped(draws["high_hz"])[:, None]
        gains = 1 / (np.hypot(1, below**self.order) * np.hypot(1, above**self.order))
        return batch.replace(data=filtered(batch, gains))

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        """A doubling moves each edge in by half an octave, and never takes more than half of the band's octaves."""
        start, end = self._narrowest()
        inward = min(factor**0.5, (end / start) ** 0.25 if start else math.inf)
        return {
            "low_hz": None if self.low_hz is None else strength.times(self.low_hz, inward, *LOW_LIMITS),
            "high_hz": None if self.high_hz is None else strength.times(self.high_hz, 1 / inward, *HIGH_LIMITS),
        }

    def effect_in_words(self) -> str:
        edges = {"below": self.low_hz, "above": self.high_hz}
        cuts = [f"{side} {words.amount(hertz)} Hz" for side, hertz in edges.items() if hertz is not None]
        return f"frequencies cut {words.listed(cuts)}"

    def _narrowest(self) -> tuple[float, float]:
        return bounds(self.low_hz or 0)[1], bounds(self.high_hz or math.inf)[0]
