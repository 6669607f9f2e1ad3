"""Read corpora, split them, cache their decoded audio, and make the demo corpora."""

from ablate.data.cache import digest_files
from ablate.data.conditions import build_conditions, condition_files, condition_warnings
from ablate.data.corpus import Clip, Corpus, Split
from ablate.data.demo import load_demo
from ablate.data.public import load_an4, load_fsdd
from ablate.data.soundscapes import load_soundscapes
from ablate.data.sources import load_files
from ablate.data.synthesis import speech

__all__ = [
    "Clip",
    "Corpus",
    "Split",
    "build_conditions",
    "condition_files",
    "condition_warnings",
    "digest_files",
    "load_an4",
    "load_demo",
    "load_files",
    "load_fsdd",
    "load_soundscapes",
    "speech",
]
