"""Two clips in a row."""

import dataclasses
from typing import Unpack

import numpy as np
import torch

from ablate.augment.core import words
from ablate.augment.core.batch import Batch, Draws, take_rows
from ablate.augment.core.parameters import Parameter, number, one_of, parameter
from ablate.augment.core.partners import blend, draw_partners, partners
from ablate.augment.core.randomness import Random
from ablate.augment.core.transform import Common, Stage, Transform
from ablate.augment.signal.clips import empty_rows, quick_views


class Concatenate(Transform):
    """Appends another clip of the batch, for a model that will hear longer audio or a change of speaker.

    Transcripts are joined with a space, and the second clip's events move to their new times. Only `p` makes it
    stronger.

    Args:
        gap_seconds: The silence between the two: a number, a (low, high) range or a Choice.
        max_seconds: A pair that would be longer than this is not joined.
        labels: "blend" weighs the two clips' labels by their durations, which suits classes and ratings. "union"
            keeps both at full weight, which suits tags.
        **common: `p`, `seed` and `name`, as for every `Transform`.

    Example:
        >>> import torch
        >>> from ablate.augment import Batch, Concatenate
        >>> out = Concatenate()(Batch(torch.rand(2, 800), 8000, lengths=[800, 500], transcripts=["one", "two"]))
        >>> out.lengths.tolist(), out.transcripts
        ([1300, 1300], ['one two', 'two one'])
    """

    stage = Stage.CONCATENATE
    moves_targets = True
    mixes = True

    def __init__(
        self, gap_seconds: Parameter = 0.0, max_seconds: float = 30.0, labels: str = "blend", **common: Unpack[Common]
    ) -> None:
        super().__init__(**common)
        self.gap_seconds = parameter("gap_seconds", gap_seconds, 0, 60)
        self.max_seconds = number("max_seconds", max_seconds, 0, 3600)
        self.labels = one_of("labels", labels, ["blend", "union"])

    def draw(self, batch: Batch, random: Random) -> Draws:
        draws = draw_partners(batch, random)
        gap = np.rint(random.sample(self.gap_seconds) * batch.sample_rate)
        fits = batch.sizes + gap + batch.sizes[draws["partner"]] <= self.max_seconds * batch.sample_rate
        return draws | {"applied": draws["applied"] & fits, "gap_seconds": gap / batch.sample_rate}

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        joined, partner, sizes = draws["applied"], partners(draws), batch.sizes
        starts = sizes + np.where(joined, np.rint(draws["gap_seconds"] * batch.sample_rate), 0).astype(np.int64)
        added = sizes[partner] * joined
        data = empty_rows(batch.data, int((starts + added).max()))
        if batch.data.dtype == torch.float64:  # so that the clips that are left alone lose no precision
            data = data.double()
        target, clips = quick_views(data, batch.data.to(data.dtype))
        for row, (size, start, other, more) in enumerate(np.column_stack([sizes, starts, partner, added]).tolist()):
            target[row, :size] = clips[row, :size]
            target[row, size:start] = 0
            target[row, start : start + more] = clips[other, :more]

        out = batch.replace(data=data, lengths=torch.from_numpy(starts + added))
        if batch.labels is not None and self.labels == "union":
            out = out.replace(labels=torch.maximum(batch.labels, take_rows(batch.labels, partner)))
        elif batch.labels is not None:
            out = out.replace(labels=blend(batch.labels, partner, 1 - added / np.maximum(sizes + added, 1)))
        if (texts := batch.transcripts) is not None:
            pairs = zip(texts, partner, joined, strict=True)
            out = out.replace(transcripts=[f"{own} {texts[i]}".strip() if join else own for own, i, join in pairs])
        if batch.events is not None:
            events = [list(own) for own in batch.events]
            for row in np.flatnonzero(joined).tolist():
                delay = float(starts[row] / batch.sample_rate)
                later = batch.events[partner[row]]
                events[row] += [dataclasses.replace(e, onset=e.onset + delay, offset=e.offset + delay) for e in later]
            out = out.replace(events=events)
        return out

    def effect_in_words(self) -> str:
        gap = f" after {words.amount(self.gap_seconds)} s of silence" if self.gap_seconds else ""
        return f"another clip appended{gap}"
