"""Corpora whose labels matter and whose audio does not."""

import numpy as np

from ablate.data import Clip, Split
from ablate.data.bank import cached_bank
from ablate.data.corpus import SPLITS, make_corpus

RATE = 1000


def corpus_of(kind, field, values, seconds=1.0):
    """The same clips in every split, with `field` set to each of `values`."""
    audio = np.ones(round(seconds * RATE))
    bank = cached_bank("ones", [len(values), seconds], lambda: [(audio, None)] * len(values))
    clips = {row: Clip(str(row), **{field: value}) for row, value in enumerate(values)}
    return make_corpus("test", dict.fromkeys(SPLITS, Split.from_bank(bank, clips, RATE, kind)))


def values_of(scores):
    return {metric: tally.value for metric, tally in scores.tallies.items()}
