"""Read corpora, split them, cache their decoded audio, and make the demo corpora."""

from ablate.data.cache import digest_files
from ablate.data.clip import Clip
from ablate.data.columns import Columns
from ablate.data.conditions import build_conditions, condition_files, condition_warnings
from ablate.data.corpus import Corpus, Split
from ablate.data.demo import load_demo
from ablate.data.folds import rotate
from ablate.data.kinds import Kind
from ablate.data.overview import describe, outline
from ablate.data.public import load_an4, load_fsdd
from ablate.data.soundscapes import load_soundscapes
from ablate.data.sources import load_files
from ablate.data.synthesis import speech

__all__ = [
    "Clip",
    "Columns",
    "Corpus",
    "Kind",
    "Split",
    "build_conditions",
    "condition_files",
    "condition_warnings",
    "describe",
    "digest_files",
    "load_an4",
    "load_demo",
    "load_files",
    "load_fsdd",
    "load_soundscapes",
    "outline",
    "rotate",
    "speech",
]
