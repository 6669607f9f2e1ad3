"""A change of pitch alone."""

from collections.abc import Iterable
from typing import Any, Unpack

import numpy as np

from ablate.augment.core import strength, words
from ablate.augment.core.batch import Batch, Draws
from ablate.augment.core.parameters import Parameter, parameter
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Stage
from ablate.augment.signal.clips import Samples, scaled_lengths
from ablate.augment.signal.kernels import compiled
from ablate.augment.signal.resample import achievable, resample
from ablate.augment.signal.wsola import stretch
from ablate.augment.waveform.clipwise import ClipWise

SEMITONE_LIMITS = (-24, 24)


class Pitch(ClipWise):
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
    moves_targets = True

    def __init__(self, semitones: Parameter = (-2, 2), **common: Unpack[Common]) -> None:
        super().__init__(**common)
        self.semitones = parameter("semitones", semitones, *SEMITONE_LIMITS)
        compiled("splices")
        compiled("banded")

    def draw(self, batch: Batch, random: Random) -> Draws:
        return {"semitones": 12 * np.log2(achievable(2 ** (random.sample(self.semitones) / 12)))}

    def _changed(self, clips: list[Samples], outs: list[Samples], draws: Draws, batch: Batch) -> Iterable[Samples]:
        factors, lengths = achievable(2 ** (draws["semitones"] / 12)), list(map(len, clips))
        stretched = stretch(clips, scaled_lengths(np.array(lengths), factors).tolist(), batch.sample_rate, batch.tracks)
        return map(resample, stretched, factors.tolist(), lengths)

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        return {"semitones": strength.times(self.semitones, factor, *SEMITONE_LIMITS)}

    def effect_in_words(self) -> str:
        return f"a pitch shift of {words.amount(self.semitones, sign='+')} semitones"
