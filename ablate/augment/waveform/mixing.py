"""Transforms that blend each clip with a partner from its batch, and its labels with the partner's."""

import dataclasses
import math
from collections.abc import Callable, Sequence
from typing import Any, Unpack

import numpy as np
import torch

from ablate.augment.core import strength, words
from ablate.augment.core.batch import Batch, Draws, Event, take_rows
from ablate.augment.core.parameters import Parameter, parameter
from ablate.augment.core.partners import BetaMixer, blend, draw_partners, partners, weights
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Stage, Transform
from ablate.errors import InputError

Events = Sequence[Event]
RATIO_LIMITS = (-100, 100)


class Mixup(BetaMixer):
    """Blends each clip and its labels with another of the batch, in a weighted sum (arXiv:1710.09412).

    Args:
        alpha: The weight is drawn from Beta(α, α). Near 0 one clip dominates, and larger values mix more evenly.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import Batch, Mixup
        >>> mixed = Mixup(alpha=1000, seed=0)(Batch(torch.rand(2, 800), 8000, labels=torch.eye(2)))
        >>> mixed.labels[0].round(decimals=1).tolist()
        [0.5, 0.5]
    """

    stage = Stage.MIX
    moves_targets = True

    def __init__(self, alpha: float = 0.2, **common: Unpack[Common]) -> None:
        super().__init__(alpha, **common)

    def draw(self, batch: Batch, random: Random) -> Draws:
        return super().draw(_without_transcripts(self, batch), random)

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        partner, weight = partners(draws), weights(draws)
        return batch.replace(
            data=blend(batch.data, partner, weight),
            lengths=torch.from_numpy(np.maximum(batch.sizes, batch.sizes[partner])),
            labels=None if batch.labels is None else blend(batch.labels, partner, weight),
            events=_joined(
                batch, partner, lambda row, own, other: _weighted(own, weight[row]) + _weighted(other, 1 - weight[row])
            ),
        )

    def effect_in_words(self) -> str:
        return f"mixup with an alpha of {self.alpha:g}"


class CutMix(BetaMixer):
    """Replaces a stretch of each clip with the same stretch of another of the batch (arXiv:1905.04899).

    Labels mix by the share of the clip that was replaced.

    Args:
        alpha: The stretch's share of the shorter clip is drawn from Beta(α, α).
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import Batch, CutMix
        >>> clips = torch.stack([torch.zeros(800), torch.ones(800)])
        >>> mixed = CutMix(seed=0)(Batch(clips, 8000, labels=torch.eye(2)))
        >>> torch.allclose(mixed.data[0].mean(), mixed.labels[0, 1])
        True
    """

    stage = Stage.MIX
    moves_targets = True

    def __init__(self, alpha: float = 1.0, **common: Unpack[Common]) -> None:
        super().__init__(alpha, **common)

    def draw(self, batch: Batch, random: Random) -> Draws:
        draws = super().draw(_without_transcripts(self, batch), random)
        shared = np.minimum(batch.sizes, batch.sizes[draws["partner"]])
        width = np.rint(shared * (1 - draws["weight"])).astype(np.int64)
        start = random.integers(0, shared - width + 1)
        return draws | {
            "applied": draws["applied"] & (width > 0),
            "start": start,
            "stop": start + width,
            "weight": 1 - width / np.maximum(batch.sizes, 1),
        }

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        partner, weight = partners(draws), weights(draws)
        data = batch.data.clone()
        for row in np.flatnonzero(draws["applied"]).tolist():
            span = slice(draws["start"][row], draws["stop"][row])
            data[row, span] = batch.data[partner[row], span]

        def cut(row: int, own: Events, other: Events) -> list[Event]:
            start, stop = draws["start"][row] / batch.sample_rate, draws["stop"][row] / batch.sample_rate
            pieces = [(own, 0.0, start), (other, start, stop), (own, stop, math.inf)]
            return [part for events, first, last in pieces for event in events for part in event.within(first, last)]

        labels = None if batch.labels is None else blend(batch.labels, partner, weight)
        return batch.replace(data=data, labels=labels, events=_joined(batch, partner, cut))

    def effect_in_words(self) -> str:
        return f"CutMix with an alpha of {self.alpha:g}"


class EventMix(Transform):
    """Adds another clip of the batch to each clip. Both keep their events and labels at full weight.

    Args:
        ratio_db: How far the added clip lies below this one in mean energy: a number, a range or a Choice.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import Batch, Event, EventMix
        >>> batch = Batch(torch.rand(2, 8000), 8000, events=[[Event("dog", 0.1, 0.4)], [Event("bell", 0.3, 0.9)]])
        >>> [event.label for event in EventMix()(batch).events[0]]
        ['dog', 'bell']
    """

    stage = Stage.MIX
    moves_targets = True
    mixes = True

    def __init__(self, ratio_db: Parameter = (-6, 6), **common: Unpack[Common]) -> None:
        super().__init__(**common)
        self.ratio_db = parameter("ratio_db", ratio_db, *RATIO_LIMITS)

    def draw(self, batch: Batch, random: Random) -> Draws:
        draws = draw_partners(_without_transcripts(self, batch), random)
        audible = (batch.rms() > 0).flatten().cpu().numpy()  # silence has no ratio to anything
        applied = draws["applied"] & audible & audible[draws["partner"]]
        return draws | {"applied": applied, "ratio_db": random.sample(self.ratio_db)}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        partner, level = partners(draws), batch.rms()
        share = batch.column(np.where(draws["applied"], 10 ** (-draws["ratio_db"] / 20), 0))
        scale = share * level / take_rows(torch.where(level > 0, level, 1), partner)
        return batch.replace(
            data=torch.addcmul(batch.data, take_rows(batch.data, partner), scale),
            lengths=torch.from_numpy(np.maximum(batch.sizes, batch.sizes[partner])),
            labels=None if batch.labels is None else torch.maximum(batch.labels, take_rows(batch.labels, partner)),
            events=_joined(batch, partner, lambda row, own, other: [*own, *other]),
        )

    def scaled_arguments(self, factor: float) -> dict[str, Any]:
        return {"ratio_db": strength.louder(self.ratio_db, factor, *RATIO_LIMITS)}

    def effect_in_words(self) -> str:
        return f"another clip added at a level ratio of {words.amount(self.ratio_db, sign='+')} dB"


def _without_transcripts(mixer: Transform, batch: Batch) -> Batch:
    if batch.transcripts is not None:
        raise InputError(
            f"{type(mixer).__name__} cannot mix clips that have transcripts, since no transcript fits two "
            "overlapping utterances: leave mixing out for speech recognition"
        )
    return batch


def _weighted(events: Events, weight: float) -> list[Event]:
    return [dataclasses.replace(event, weight=event.weight * float(weight)) for event in events if weight > 0]


def _joined(batch: Batch, partner: np.ndarray, join: Callable[[int, Events, Events], Events]) -> list[Events] | None:
    if (events := batch.events) is None:
        return None
    return [events[row] if other == row else join(row, events[row], events[other]) for row, other in enumerate(partner)]
