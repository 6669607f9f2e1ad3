"""Changes to the channels themselves. Mono clips are left alone, and recorded as not applied."""

from typing import Unpack

import numpy as np

from ablate.augment.core import words
from ablate.augment.core.batch import Batch, Draws, take_rows
from ablate.augment.core.parameters import Parameter, whole_parameter
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Stage, Transform


class SwapChannels(Transform):
    """Puts the channels in another order, for a model that should not care which side a sound is on.

    Targets that have the channels follow. Leave it out where the label is a direction.

    Args:
        p, seed, name, time_axis: As for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import SwapChannels
        >>> SwapChannels()(torch.tensor([[1.0, 2.0], [3.0, 4.0]]), sample_rate=16000, channel_axis=0).tolist()
        [[3.0, 4.0], [1.0, 2.0]]
    """

    stage = Stage.CHANNELS
    moves_targets = True

    def draw(self, batch: Batch, random: Random) -> Draws:
        order, usual = random.seeds(batch.channels).argsort(axis=1), np.arange(batch.channels)
        order[(order == usual).all(axis=1)] = np.roll(usual, 1)
        return {"applied": np.full(len(batch), batch.channels > 1), "order": order}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        tracks, rows = batch.tracks, np.arange(len(batch))
        for row, order in enumerate(draws["order"].tolist()):
            if not tracks.is_target(row) or tracks.target_channels > 1:
                channel = tracks.channel_of(row).number
                rows[row] += order[channel] - channel
        return batch.replace(data=take_rows(batch.data, rows))

    def effect_in_words(self) -> str:
        return "the channels in another order"


class DropChannels(Transform):
    """Silences some channels, for a model that must go on working when a microphone fails. One always stays.

    Args:
        count: How many are silenced: a number, a (least, most) range that includes both ends, or a Choice.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import DropChannels
        >>> DropChannels(count=3)(torch.ones(4, 100), sample_rate=16000, channel_axis=0).sum().item()
        100.0
    """

    stage = Stage.CHANNELS
    moves_targets = False

    def __init__(self, count: Parameter = 1, **common: Unpack[Common]) -> None:
        super().__init__(**common)
        self.count = whole_parameter("count", count, 0, 1000)

    def draw(self, batch: Batch, random: Random) -> Draws:
        count = np.minimum(random.count(self.count), batch.channels - 1)
        return {"applied": count > 0, "dropped": random.seeds(batch.channels).argsort(axis=1) < count[:, None]}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        rows = np.arange(len(batch))
        return batch.replace(data=batch.data * batch.column(~draws["dropped"][rows, rows % batch.tracks.rows]))

    def effect_in_words(self) -> str:
        return f"{words.amount(self.count)} of the channels silenced"
