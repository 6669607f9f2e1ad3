"""Additive noise."""

from pathlib import Path
from typing import Unpack

import torch

from ablate.augment.core.batch import Batch, Draws, beside
from ablate.augment.core.parameters import Parameter, one_of, parameter
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Stage, Transform
from ablate.augment.signal.background import COLORS, Background
from ablate.augment.signal.clips import level_ratio, on_host
from ablate.augment.signal.sources import Source


class Noise(Transform):
    """Adds noise at a signal-to-noise ratio, for a model that will listen in noisy places.

    The noise is a stretch of a recording in `source` or, without one, synthetic: `color` is "white" or "pink". The
    ratio compares RMS over the clip's valid samples. Silence has no ratio, so where the clip or the stretch of noise
    is all zeros, the clip is left alone and recorded as not applied.
    """

    stage = Stage.NOISE

    def __init__(
        self, snr_db: Parameter = (10, 25), source: Source | None = None, color: str = "white", **common: Unpack[Common]
    ) -> None:
        super().__init__(**common)
        self.snr_db = parameter("snr_db", snr_db, -100, 200)
        self.source = source
        self.color = one_of("color", color, COLORS)
        self._background = Background(source, color)

    def draw(self, batch: Batch, random: Random) -> Draws:
        snr_db = random.sample(self.snr_db)
        stretch = self._background.draw(batch.sizes, batch.sample_rate, random)
        audible = self._background.audible(stretch, batch.sizes, batch.sample_rate)
        sounding = on_host(torch.linalg.vector_norm(batch.data, dim=1)) > 0
        return {"snr_db": snr_db, **stretch, "applied": audible & sounding}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        rows = self._background.read(draws, batch.sizes, batch.sample_rate, batch.data.shape[1])
        noise = beside(batch.data, rows)
        scale = level_ratio(batch.data, noise) * batch.column(10 ** (-draws["snr_db"] / 20))
        return batch.replace(data=noise.mul_(scale).add_(batch.data))

    def source_files(self) -> list[Path]:
        return self._background.paths()
