"""A change of pace alone."""

from collections.abc import Iterable
from typing import Any, Unpack

from ablate.augment.core import strength, words
from ablate.augment.core.batch import Batch, Draws
from ablate.augment.core.parameters import Parameter, parameter
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Stage
from ablate.augment.signal.clips import Samples
from ablate.augment.signal.kernels import compiled
from ablate.augment.signal.wsola import stretch
from ablate.augment.waveform.clipwise import ClipWise

FACTOR_LIMITS = (0.25, 4)


class Tempo(ClipWise):
    """Makes a clip faster or slower at the same pitch, for other rates of speaking.

    It repeats or skips whole periods of the waveform (WSOLA), which suits a voice or one sound better than chords.

    Args:
        factor: Above 1 is faster, so shorter: a number, a (low, high) range or a Choice.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import Tempo
        >>> len(Tempo(factor=0.8)(torch.rand(8000), sample_rate=8000))
        10000
    """

    stage = Stage.SPEED
    moves_targets = True
    _pace = "factor"

    def __init__(self, factor: Parameter = (0.8, 1.25), **common: Unpack[Common]) -> None:
        super().__init__(**common)
        self.factor = parameter("factor", factor, *FACTOR_LIMITS)
        compiled("splices")

    def draw(self, batch: Batch, random: Random) -> Draws:
        return {"factor": random.sample(self.factor)}

    def _changed(self, clips: list[Samples], outs: list[Samples], draws: Draws, batch: Batch) -> Iterable[Samples]:
        return stretch(clips, list(map(len, outs)), batch.sample_rate, batch.tracks)

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        return {"factor": strength.ratio_times(self.factor, factor, *FACTOR_LIMITS)}

    def effect_in_words(self) -> str:
        return f"{words.amount(self.factor)} times the tempo"
