"""Read corpora, split them, cache their decoded audio, and make the demo corpora."""

from typing import TYPE_CHECKING

from ablate.exports import lazy_exports

if TYPE_CHECKING:
    from ablate.data.audio.cache import digest_files as digest_files
    from ablate.data.audio.synthesis import speech
    from ablate.data.clip import Clip
    from ablate.data.columns import Columns
    from ablate.data.conditions.building import build_conditions as build_conditions
    from ablate.data.conditions.building import condition_files as condition_files
    from ablate.data.conditions.building import condition_warnings as condition_warnings
    from ablate.data.conditions.division import divide_recordings as divide_recordings
    from ablate.data.corpus import Corpus, Split
    from ablate.data.kinds import Kind
    from ablate.data.overview import describe, outline
    from ablate.data.readers.demo import load_demo
    from ablate.data.readers.none import load_none as load_none
    from ablate.data.readers.public import load_an4, load_fsdd
    from ablate.data.readers.soundscapes import load_soundscapes
    from ablate.data.readers.sources import load_files
    from ablate.data.site.matching import match_site as match_site
    from ablate.data.site.measuring import measure_site as measure_site
    from ablate.data.site.speech import with_much_speech as with_much_speech
    from ablate.data.splits.folds import rotate
else:
    __getattr__, __dir__ = lazy_exports(__name__)

__all__ = [
    "Clip",
    "Columns",
    "Corpus",
    "Kind",
    "Split",
    "describe",
    "load_an4",
    "load_demo",
    "load_files",
    "load_fsdd",
    "load_soundscapes",
    "outline",
    "rotate",
    "speech",
]
