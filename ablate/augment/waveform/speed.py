"""A change of pace and pitch together."""

from collections.abc import Iterable
from typing import Any, Unpack

from ablate.augment.core import strength, words
from ablate.augment.core.batch import Batch, Draws
from ablate.augment.core.parameters import Parameter, parameter
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Stage
from ablate.augment.signal.clips import Samples
from ablate.augment.signal.kernels import compiled
from ablate.augment.signal.resample import achievable, resample
from ablate.augment.waveform.clipwise import ClipWise

FACTOR_LIMITS = (0.25, 4)


class Speed(ClipWise):
    """Plays a clip faster or slower, which changes its pitch too and passes for another speaker.

    Args:
        factor: Above 1 is faster, so shorter and higher: a number, a (low, high) range or a Choice.
            `Choice(0.9, 1.0, 1.1)` is Kaldi's recipe. It is rounded to a multiple of 1/800, and recorded as such.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import Speed
        >>> len(Speed(factor=1.25)(torch.rand(8000), sample_rate=8000))
        6400
    """

    stage = Stage.SPEED
    moves_targets = True
    _pace = "factor"

    def __init__(self, factor: Parameter = (0.9, 1.1), **common: Unpack[Common]) -> None:
        super().__init__(**common)
        self.factor = parameter("factor", factor, *FACTOR_LIMITS)
        compiled("banded")

    def draw(self, batch: Batch, random: Random) -> Draws:
        return {"factor": achievable(random.sample(self.factor))}

    def _changed(self, clips: list[Samples], outs: list[Samples], draws: Draws, batch: Batch) -> Iterable[Samples]:
        return map(resample, clips, draws["factor"].tolist(), map(len, outs))

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        return {"factor": strength.ratio_times(self.factor, factor, *FACTOR_LIMITS)}

    def effect_in_words(self) -> str:
        return f"{words.amount(self.factor)} times the speed"
