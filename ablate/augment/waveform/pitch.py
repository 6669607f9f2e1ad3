"""A change of pitch alone."""

from typing import Any, Unpack

import numpy as np

from ablate.augment.core import strength, words
from ablate.augment.core.batch import Batch, Draws
from ablate.augment.core.parameters import Parameter, parameter
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Stage, Transform
from ablate.augment.signal.clips import collect, quick_views, scaled_lengths, to_tensor
from ablate.augment.signal.resample import achievable, resample
from ablate.augment.signal.wsola import compiled, stretch

SEMITONE_LIMITS = (-24, 24)


class Pitch(Transform):
    """Raises or lowers a clip's pitch and formants and keeps its length, for voices that training lacks.

    The clip is stretched in time, then resampled to its old length. The record holds the shift that was achieved,
    which is about a cent from the one drawn. Leave it out where pitch decides the label.

    Args:
        semitones: The shift, upwards if positive: a number, a (low, high) range or a Choice.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import Pitch
        >>> tone = torch.sin(2 * torch.pi * 200 * torch.arange(8000) / 8000)  # a second of 200 Hz
        >>> int(torch.fft.rfft(Pitch(semitones=12)(tone, sample_rate=8000)).abs().argmax())
        400
    """

    stage = Stage.PITCH

    def __init__(self, semitones: Parameter = (-2, 2), **common: Unpack[Common]) -> None:
        super().__init__(**common)
        self.semitones = parameter("semitones", semitones, *SEMITONE_LIMITS)
        compiled()

    def draw(self, batch: Batch, random: Random) -> Draws:
        return {"semitones": 12 * np.log2(achievable(2 ** (random.sample(self.semitones) / 12)))}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        factors = achievable(2 ** (draws["semitones"] / 12))
        (rows,) = quick_views(batch.data)
        stretched = stretch(batch, scaled_lengths(batch.sizes, factors))
        clips = map(resample, stretched, factors.tolist(), batch.sizes.tolist())
        return batch.replace(data=to_tensor(collect(clips, rows, rows.shape[1])))

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        return {"semitones": strength.times(self.semitones, factor, *SEMITONE_LIMITS)}

    def effect_in_words(self) -> str:
        return f"a pitch shift of {words.amount(self.semitones, sign='+')} semitones"
