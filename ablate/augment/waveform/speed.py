"""A change of pace and pitch together."""

from typing import Unpack

from ablate.augment.core.batch import Batch, Draws
from ablate.augment.core.parameters import Parameter, parameter
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Stage, Transform
from ablate.augment.signal.clips import clips_of, collect, scaled_lengths
from ablate.augment.signal.resample import achievable, resample


class Speed(Transform):
    """Plays a clip faster (a factor above 1: shorter and higher) or slower, which passes for another speaker.

    `Choice(0.9, 1.0, 1.1)` is Kaldi's recipe. A factor is rounded to a multiple of 1/800, and recorded as such.
    """

    stage = Stage.SPEED

    def __init__(self, factor: Parameter = (0.9, 1.1), **common: Unpack[Common]) -> None:
        super().__init__(**common)
        self.factor = parameter("factor", factor, 0.25, 4)

    def draw(self, batch: Batch, random: Random) -> Draws:
        return {"factor": achievable(random.sample(self.factor))}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        lengths = scaled_lengths(batch.sizes, 1 / draws["factor"])
        clips = map(resample, clips_of(batch), draws["factor"].tolist(), lengths.tolist())
        return batch.stretched(collect(clips, batch.data, int(lengths.max())), lengths)
