"""Additive noise."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from ablate.augment.core import strength, words
from ablate.augment.core.batch import Batch, Draws, beside, host_array
from ablate.augment.core.parameters import Parameter, one_of, parameter
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Stage
from ablate.augment.signal.background import COLORS, Background
from ablate.augment.signal.clips import Samples, norms, on_host, quick_views
from ablate.augment.signal.sources import Source
from ablate.augment.waveform.clipwise import ClipWise

SNR_LIMITS = (-100, 200)


class Noise(ClipWise):
    """Adds noise at a signal-to-noise ratio, for a model that will listen in noisy places.

    The ratio compares RMS over the clip's valid samples. Silence has no ratio, so where the clip or the stretch of
    noise is all zeros, the clip is left alone and recorded as not applied.

    Args:
        snr_db: The ratio in decibels: a number, a (low, high) range or a Choice. Lower is noisier.
        source: Recordings of noise: a file, a folder, a glob pattern or a list of them.
        color: The synthetic noise that is used without a source: "white" or "pink".
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import Noise
        >>> clip = torch.sin(torch.arange(8000) / 5)
        >>> noise = Noise(snr_db=20)(clip, sample_rate=8000) - clip
        >>> round((clip.norm() / noise.norm()).item())
        10
    """

    stage = Stage.NOISE

    def __init__(
        self, snr_db: Parameter = (10, 25), source: Source | None = None, color: str = "white", **common: Unpack[Common]
    ) -> None:
        super().__init__(**common)
        self.snr_db = parameter("snr_db", snr_db, *SNR_LIMITS)
        self.source = source
        self.color = one_of("color", color, COLORS)
        self._background = Background(source, color)

    def draw(self, batch: Batch, random: Random) -> Draws:
        snr_db = random.sample(self.snr_db)
        stretch = self._background.draw(batch.sizes, batch.sample_rate, random)
        audible = self._background.audible(stretch, batch.sizes, batch.sample_rate)
        (clips,) = quick_views(batch.data.float())
        sounding = on_host(norms(clips, batch.sizes)) > 0
        return {"snr_db": snr_db, **stretch, "applied": audible & sounding}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        """On a GPU, the whole batch at once."""
        clips, sizes = batch.data, batch.sizes
        if host_array(clips) is not None:
            return super().apply(batch, draws)
        noise = beside(clips, self._background.read(draws, sizes, batch.sample_rate, clips.shape[1]))
        ratio = (norms(clips, sizes) / (norms(noise, sizes) + 1e-20))[:, None]
        return batch.replace(data=clips + noise * ratio * batch.column(10 ** (draws["snr_db"] / -20)))

    def _changed(
        self, clips: list[Samples], outs: list[Samples], draws: Draws, sample_rate: float
    ) -> Iterable[Samples]:
        noises = self._background.stretches(draws, np.array(list(map(len, clips))), sample_rate)
        for clip, out, noise, level in zip(clips, outs, noises, (10 ** (draws["snr_db"] / -20)).tolist(), strict=True):
            gain = level * math.sqrt(clip.dot(clip)) / (math.sqrt(noise.dot(noise)) + 1e-20)
            yield np.add(np.multiply(noise, gain, out=None if out is clip else out), clip, out=out)

    def source_files(self) -> list[Path]:
        return self._background.paths()

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        return {"snr_db": strength.louder(self.snr_db, factor, *SNR_LIMITS)}

    def effect_in_words(self) -> str:
        return f"{self.color if self.source is None else 'recorded'} noise at {words.amount(self.snr_db)} dB SNR"
