"""Kaldi's filterbank, for models and statistics that were made with it."""

from typing import Any, Unpack

import numpy as np
from torch import Tensor
from torch.nn.functional import pad

from ablate.augment.core import strength
from ablate.augment.core.batch import Batch, Draws, beside
from ablate.augment.core.parameters import number
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Stage, Transform
from ablate.augment.features.preprocessing import LogMel, import_torchaudio

FULL_SCALE = 32768  # Kaldi reads samples as 16-bit integers


class KaldiFbank(LogMel):
    """LogMel as Kaldi computes it: pre-emphasis, a Povey window, and only the frames that fit inside the clip.

    Args:
        sample_rate, window_ms, hop_ms: As for `LogMel`.
        bins: The number of mel bands, from 4 to 512.
        **common: As for every `Transform`, but `p` must be 1.

    Example:
        >>> import torch
        >>> from ablate.augment import KaldiFbank
        >>> KaldiFbank(sample_rate=16000, bins=40)(torch.zeros(16000)).shape
        torch.Size([98, 40])
    """

    _fewest_bins = 4  # Kaldi's own limit

    def _frames(self, batch: Batch, hop: int) -> tuple[Tensor, np.ndarray]:
        window_size = round(batch.sample_rate * self.window_ms / 1000)
        counts = np.maximum((batch.sizes - window_size) // hop + 1, 0)
        # No frame depends on another, so one call serves the clips laid end to end, each a whole number of hops long.
        slot = -(-batch.data.shape[1] // hop)
        joined = pad(pad(batch.data, (0, slot * hop - batch.data.shape[1])).flatten(), (0, window_size))
        frames = import_torchaudio().compliance.kaldi.fbank(
            joined[None] * FULL_SCALE,
            sample_frequency=batch.sample_rate,
            num_mel_bins=self.bins,
            frame_length=1000 * (window_size + 0.5) / batch.sample_rate,  # it rounds down to samples
            frame_shift=1000 * (hop + 0.5) / batch.sample_rate,
        )
        by_clip = frames[:-1].view(len(batch), slot, self.bins)
        return by_clip[:, : counts.max(initial=0)].contiguous(), counts


class Dither(Transform):
    """Kaldi's dither: faint Gaussian noise, whatever the clip's level. Put it before `KaldiFbank`.

    Args:
        steps: The standard deviation, in steps of a 16-bit sample.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import Dither
        >>> noise = Dither(steps=2, seed=0)(torch.zeros(16000), sample_rate=16000)
        >>> round(noise.std().item() * 32768)
        2
    """

    stage = Stage.NORMALIZE
    moves_targets = False

    def __init__(self, steps: float = 0.1, **common: Unpack[Common]) -> None:
        super().__init__(**common)
        self.steps = number("steps", steps, 0, FULL_SCALE)

    def draw(self, batch: Batch, random: Random) -> Draws:
        return {"seed": random.seeds()}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        width = batch.data.shape[1]
        seeds = draws["seed"] + np.arange(len(batch)) % batch.tracks.rows  # each channel has noise of its own
        noise = np.stack([np.random.default_rng(seed).standard_normal(width, np.float32) for seed in seeds])
        return batch.replace(data=batch.data.add(beside(batch.data, noise), alpha=self.steps / FULL_SCALE))

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        return {"steps": strength.times(self.steps, factor, 0, FULL_SCALE)}

    def effect_in_words(self) -> str:
        return f"dither of {self.steps:g} times the step of 16-bit audio"
