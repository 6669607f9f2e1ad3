"""Corpora whose labels matter and whose audio does not."""

import numpy as np

from ablate.data import Clip, Split
from ablate.data.audio.bank import cached_bank
from ablate.data.corpus import SPLITS, make_corpus

RATE = 1000


def corpus_of(kind, field, values, seconds=1.0, held_out=None):
    """Clips with `field` set to each of `values`. The validation and test splits have the same, or `held_out`."""
    audio = np.ones(round(seconds * RATE))

    def split(values):
        bank = cached_bank("ones", [len(values), seconds], lambda: [(audio, None)] * len(values))
        clips = {row: Clip(str(row), **{field: value}) for row, value in enumerate(values)}
        return Split.from_bank(bank, clips, RATE, kind)

    return make_corpus("test", {**dict.fromkeys(SPLITS, split(held_out or values)), "train": split(values)})


def values_of(scores):
    return {metric: tally.value for metric, tally in scores.tallies.items()}
