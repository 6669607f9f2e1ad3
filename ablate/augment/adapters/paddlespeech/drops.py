"""SpecAugment's masks on the waveform, for encoders that take audio: the `audio_augment` of PaddleSpeech."""

from typing import Any, Unpack

import numpy as np

from ablate.augment.core import strength, words
from ablate.augment.core.batch import Batch, Draws
from ablate.augment.core.parameters import Parameter, bounds, number, parameter, whole_parameter
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Stage, Transform
from ablate.augment.signal.filters import filtered, grid
from ablate.augment.signal.spectrograms import mask

MOST_DROPS = 100
SECONDS_LIMITS = (0, 3600)
TAPS = np.arange(-50, 51)  # of the windowed sinc whose slopes are a band's edges


class DropBands(Transform):
    """Filters a few bands of frequencies out of a clip, as `FreqMask` does out of features.

    Args:
        count: The number of bands: a number, a (least, most) range that includes both ends, or a Choice.
        width: Each band's share of the spectrum, between the points where half of the amplitude is left.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import DropBands
        >>> noise = torch.rand(8000) - 0.5
        >>> bool(DropBands(count=1, width=0.5)(noise, sample_rate=8000).var() < 0.6 * noise.var())
        True
    """

    stage = Stage.BAND
    moves_targets = False

    def __init__(self, count: Parameter = (0, 3), width: float = 0.095, **common: Unpack[Common]) -> None:
        super().__init__(**common)
        self.count = whole_parameter("count", count, 0, MOST_DROPS)
        self.width = number("width", width, 0, 1)

    def draw(self, batch: Batch, random: Random) -> Draws:
        count, columns = random.count(self.count), int(bounds(self.count)[1])
        in_use, top_hz = np.arange(columns) < count[:, None], batch.sample_rate / 2
        low_hz = random.uniform(columns) * (1 - self.width) * top_hz * in_use
        return {"applied": count > 0, "low_hz": low_hz, "high_hz": low_hz + self.width * top_hz * in_use}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        edges = np.stack([draws["low_hz"], draws["high_hz"]])[..., None] * 2 / batch.sample_rate
        below_low, below_high = edges * np.sinc(edges * TAPS) * np.blackman(len(TAPS))
        waves = np.cos(2 * np.pi * TAPS[:, None] * grid(batch.sample_rate) / batch.sample_rate)
        gains = 1 - (below_high - below_low) @ waves
        return batch.replace(data=filtered(batch, gains.prod(axis=1)))

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        return {"width": strength.times(self.width, factor, 0, 1)}

    def effect_in_words(self) -> str:
        return f"{words.amount(self.count)} dropped bands, each {words.amount(self.width, 100)}% of the spectrum"


class DropChunks(Transform):
    """Silences a few stretches of a clip, as `TimeMask` does in features.

    Args:
        count: The number of stretches: a number, a (least, most) range that includes both ends, or a Choice.
        seconds: The length of each.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import DropChunks
        >>> int((DropChunks(count=1, seconds=0.1)(torch.ones(8000), sample_rate=8000) == 0).sum())
        800
    """

    stage = Stage.PACKET_LOSS
    moves_targets = False

    def __init__(
        self, count: Parameter = (0, 5), seconds: Parameter = (0.0625, 0.125), **common: Unpack[Common]
    ) -> None:
        super().__init__(**common)
        self.count = whole_parameter("count", count, 0, MOST_DROPS)
        self.seconds = parameter("seconds", seconds, *SECONDS_LIMITS)

    def draw(self, batch: Batch, random: Random) -> Draws:
        count, columns, sizes = random.count(self.count), int(bounds(self.count)[1]), batch.sizes[:, None]
        in_use = np.arange(columns) < count[:, None]
        wanted = np.rint(random.sample(self.seconds, columns) * batch.sample_rate).astype(np.int64)
        samples = np.minimum(wanted, sizes) * in_use
        start = random.integers(0, sizes - samples + 1, columns) * in_use
        return {"applied": count > 0, "start": start, "samples": samples}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        runs = {"time_start": draws["start"], "time_width": draws["samples"]}
        masked = mask(batch.replace(data=batch.data[:, :, None]), runs, "zero")
        return masked.replace(data=masked.data[:, :, 0])

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        return {"seconds": strength.times(self.seconds, factor, *SECONDS_LIMITS)}

    def effect_in_words(self) -> str:
        return f"{words.amount(self.count)} silenced stretches of {words.amount(self.seconds, 1000)} ms"
